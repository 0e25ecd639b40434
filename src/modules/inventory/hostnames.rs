//! The option `hostnames`.

use anyhow::{Context, Result};
use serde::Deserialize;
use serde_json::Value;

use super::paths::texts_at;

/// Where providers keep a machine's map of tags.
const TAG_MAPS: [&str; 3] = ["tags", "labels", "freeform_tags"];

/// One way to name a host.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Preference {
    name: String,
    prefix: Option<String>,
    separator: Option<String>,
}

impl Preference {
    pub fn parse(typed: &Value) -> Result<Self> {
        match typed {
            Value::String(name) => Ok(Self { name: name.clone(), prefix: None, separator: None }),
            _ => Self::deserialize(typed)
                .context("each of hostnames must be text, or a dictionary of name, prefix and separator"),
        }
    }

    fn apply(&self, attributes: &Value) -> Option<String> {
        let name = look_up(&self.name, attributes)?;
        // A prefix that is no attribute at all stands for itself. One that is merely unset is left off.
        let prefix = self.prefix.as_ref().filter(|prefix| !prefix.is_empty()).and_then(|prefix| {
            let is_attribute =
                prefix.starts_with("tag:") || prefix.split('.').next().is_some_and(|top| attributes.get(top).is_some());
            if is_attribute { look_up(prefix, attributes) } else { Some(prefix.clone()) }
        });
        Some(match prefix {
            Some(prefix) => format!("{prefix}{}{name}", self.separator.as_deref().unwrap_or("_")),
            None => name,
        })
    }
}

/// The name that the first preference to be set gives.
pub fn preferred(preferences: &[Preference], attributes: &Value) -> Option<String> {
    preferences.iter().find_map(|preference| preference.apply(attributes))
}

/// `tag:K` is that tag's value. `tag:K=V` is `K_V`, if the tag has that value.
fn look_up(term: &str, attributes: &Value) -> Option<String> {
    let Some(tag) = term.strip_prefix("tag:") else { return texts_at(attributes, term).into_iter().next() };
    let value_of =
        |key: &str| TAG_MAPS.iter().find_map(|map| attributes[map][key].as_str().filter(|text| !text.is_empty()));
    // A tag's own name may have an equals sign.
    value_of(tag).map(String::from).or_else(|| {
        let (key, wanted) = tag.split_once('=')?;
        (value_of(key)? == wanted).then(|| format!("{key}_{wanted}"))
    })
}
