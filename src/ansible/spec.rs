//! A module's options, defined once for parsing, validation and documentation.

use anyhow::{Result, bail};
use serde_json::{Map, Value};

use super::coerce;
use super::coerce::Variables;
use crate::notice::Notice;

/// An option's type, in Ansible's terms.
#[derive(Clone, Copy)]
pub enum Kind {
    Bool,
    /// A whole number, not below the given one.
    Int(u64),
    Str,
    Choice(&'static [&'static str]),
    Path,
    Dict,
    List(&'static Kind),
    /// A dictionary with the given options.
    Record(&'static [Spec]),
    /// Anything. Its user checks it.
    Raw,
}

/// One option, for both the parser and the manual.
#[derive(Clone, Copy)]
pub struct Spec {
    pub name: &'static str,
    pub doc: &'static str,
    pub kind: Kind,
    pub required: bool,
    /// As a user could type it.
    pub default: Option<&'static str>,
    pub alias: Option<&'static str>,
}

impl Spec {
    pub const fn new(name: &'static str, doc: &'static str, kind: Kind) -> Self {
        Self { name, doc, kind, required: false, default: None, alias: None }
    }

    pub const fn required(self) -> Self {
        Self { required: true, ..self }
    }

    pub const fn default(self, value: &'static str) -> Self {
        Self { default: Some(value), ..self }
    }

    pub const fn alias(self, name: &'static str) -> Self {
        Self { alias: Some(name), ..self }
    }
}

/// Declares a struct of options and, as `SPECS`, the table that describes it. Doc comments become the manual.
macro_rules! options {
    ($(#[doc = $about:literal])+ pub struct $name:ident {
        $($(#[doc = $doc:literal])+ $field:ident: $type:ty = $kind:expr $(=> $rule:ident($($argument:expr)?))*,)+
    }) => {
        $(#[doc = $about])+
        #[allow(dead_code, reason = "an option may be accepted only for the sake of existing playbooks")]
        #[derive(serde::Deserialize)]
        pub struct $name {
            $($(#[doc = $doc])+ pub $field: $type,)+
        }

        impl $name {
            pub const SPECS: &'static [$crate::ansible::spec::Spec] = &[$(
                $crate::ansible::spec::Spec::new(stringify!($field), concat!($($doc),+), $kind)$(.$rule($($argument)?))*,
            )+];
        }
    };
}
pub(crate) use options;

/// Checks the arguments and converts them to their types, with every option present and defaults filled in.
pub fn parse(
    module: &str,
    specs: &[Spec],
    given: Map<String, Value>,
    variables: Variables,
    warnings: &mut Vec<Notice>,
) -> Result<Value> {
    reject_unknown(&format!("({module}) module"), specs, &given)?;
    for spec in specs {
        if let Some(alias) = spec.alias.filter(|alias| is_set(&given, alias) && is_set(&given, spec.name)) {
            warnings.push(Notice::plain(format!("Both option {} and its alias {alias} are set.", spec.name)));
        }
    }
    convert_all(specs, given, variables)
}

fn is_set(given: &Map<String, Value>, name: &str) -> bool {
    given.get(name).is_some_and(|value| !value.is_null())
}

fn reject_unknown(owner: &str, specs: &[Spec], given: &Map<String, Value>) -> Result<()> {
    let mut known: Vec<&str> = specs.iter().flat_map(|spec| [Some(spec.name), spec.alias]).flatten().collect();
    let mut unknown: Vec<&str> = given.keys().map(String::as_str).filter(|name| !known.contains(name)).collect();
    if unknown.is_empty() {
        return Ok(());
    }
    known.sort_unstable();
    unknown.sort_unstable();
    let suggestions: String = unknown
        .iter()
        .filter_map(|name| {
            closest(name, known.iter().copied()).map(|meant| format!(" Did you mean {meant} for {name}?"))
        })
        .collect();
    bail!(Notice::plain(format!(
        "Unsupported parameters for {owner}: {}.{suggestions} Supported parameters include: {}.",
        unknown.join(", "),
        known.join(", ")
    )))
}

/// The candidate that `typed` is most likely a misspelling of.
pub fn closest<'a>(typed: &str, candidates: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let scored = candidates.map(|candidate| (strsim::jaro_winkler(typed, candidate), candidate));
    scored.filter(|(score, _)| *score > 0.85).max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, candidate)| candidate)
}

fn convert_all(specs: &[Spec], mut given: Map<String, Value>, variables: Variables) -> Result<Value> {
    let missing = specs.iter().filter(|spec| spec.required && !is_set(&given, spec.name));
    let missing: Vec<&str> = missing.map(|spec| spec.name).collect();
    if !missing.is_empty() {
        bail!(Notice::plain(format!("missing required arguments: {}", missing.join(", "))));
    }
    let mut converted = Map::new();
    for spec in specs {
        let name = spec.alias.filter(|alias| is_set(&given, alias)).unwrap_or(spec.name);
        // An empty string is what an unset variable in a template gives, and no path.
        let is_path = matches!(spec.kind, Kind::Path | Kind::List(Kind::Path)) && !spec.required;
        let value = given
            .remove(name)
            .filter(|value| !(value.is_null() || is_path && value == ""))
            .or(spec.default.map(Value::from));
        let value = match (value, spec.kind) {
            (Some(value), kind) => convert(spec.name, kind, value, variables)?,
            (None, Kind::List(_)) => Value::Array(Vec::new()),
            (None, Kind::Dict) => Value::Object(Map::new()),
            (None, _) => Value::Null,
        };
        converted.insert(spec.name.into(), value);
    }
    Ok(converted.into())
}

fn convert(name: &str, kind: Kind, value: Value, variables: Variables) -> Result<Value> {
    let found = coerce::python_type(&value);
    // The value is left out: it may be a secret.
    let unfit = |wanted: &str| {
        Notice::plain(format!("argument '{name}' is of type {found} and we were unable to convert to {wanted}"))
    };
    Ok(match kind {
        Kind::Bool => coerce::boolean(&value).ok_or_else(|| unfit("bool: use true or false"))?.into(),
        Kind::Int(least) => {
            let number = coerce::integer(&value).ok_or_else(|| unfit("int"))?;
            let allowed = u32::try_from(number).ok().filter(|number| u64::from(*number) >= least);
            allowed.ok_or_else(|| Notice::plain(format!("{name} must be between {least} and {}", u32::MAX)))?.into()
        }
        Kind::Raw => value,
        Kind::Str => coerce::text(value).ok_or_else(|| unfit("str"))?.into(),
        Kind::Path => coerce::path(&coerce::text(value).ok_or_else(|| unfit("path"))?, variables).into(),
        Kind::Choice(choices) => {
            let choice = coerce::text(value).ok_or_else(|| unfit("str"))?;
            if !choices.contains(&choice.as_str()) {
                let headline = format!("value of {name} must be one of: {}", choices.join(", "));
                bail!(Notice::new(headline, format!(", got: {choice}")));
            }
            choice.into()
        }
        Kind::Dict => coerce::dictionary(value).ok_or_else(|| unfit("dict: use JSON or key=value pairs"))?.into(),
        Kind::List(element) => {
            let items = coerce::list(value).ok_or_else(|| unfit("list"))?;
            items
                .into_iter()
                .filter(|item| !matches!(element, Kind::Path) || item != "")
                .map(|item| convert(name, *element, item, variables))
                .collect::<Result<_>>()?
        }
        Kind::Record(specs) => {
            let fields = coerce::dictionary(value).ok_or_else(|| unfit("dict"))?;
            reject_unknown(name, specs, &fields)?;
            convert_all(specs, fields, variables).map_err(|error| Notice::plain(format!("{error} found in {name}")))?
        }
    })
}
