//! The root module's input variables.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::Value;

use super::config::Module;
use super::hcl;
use super::types::Type;
use crate::files;

/// What the engine makes of the text in `-var name=text`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Reading {
    #[default]
    Literal,
    Expression,
    Unknown,
}

#[derive(Default)]
struct Declaration {
    reading: Reading,
    /// The type expression, if there is one.
    constraint: Option<String>,
    is_sensitive: bool,
    is_ephemeral: bool,
    /// `nullable = false`, which puts the default in the place of null.
    refuses_null: bool,
    default: Option<Value>,
}

/// The root module's `variable` blocks.
pub struct Declarations {
    known: HashMap<String, Declaration>,
    /// Every file could be read, so a name that is not known is not declared.
    is_complete: bool,
}

impl Declarations {
    pub fn of(module: &Module) -> Self {
        let mut known: HashMap<String, Declaration> = HashMap::new();
        for block in module.blocks_of("variable") {
            let declaration = known.entry(block.name().into()).or_default();
            for attribute in &block.body.attributes {
                let is_on = attribute.value != Some(false.into());
                match attribute.name.as_str() {
                    "type" => {
                        let constraint = block.body.text("type").unwrap_or(&attribute.source);
                        (declaration.reading, declaration.constraint) = (reading(constraint), Some(constraint.into()));
                    }
                    "sensitive" => declaration.is_sensitive = is_on,
                    "ephemeral" => declaration.is_ephemeral = is_on,
                    "nullable" => declaration.refuses_null = !is_on,
                    "default" => declaration.default = attribute.value.clone(),
                    _ => {}
                }
            }
        }
        if module.files.iter().any(|file| file.is_override && file.body.is_none()) {
            known
                .values_mut()
                .for_each(|declaration| (declaration.reading, declaration.is_sensitive) = (Reading::Unknown, true));
        }
        Self { known, is_complete: module.is_wholly_read() }
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.known.keys().map(String::as_str)
    }

    pub fn reading(&self, name: &str) -> Reading {
        self.known.get(name).map_or(Reading::Unknown, |declaration| declaration.reading)
    }

    pub fn is_undeclared(&self, name: &str) -> bool {
        self.is_complete && !self.known.contains_key(name)
    }

    pub fn is_ephemeral(&self, name: &str) -> bool {
        self.known.get(name).is_some_and(|declaration| declaration.is_ephemeral)
    }

    pub fn may_have_ephemeral(&self) -> bool {
        !self.is_complete || self.names().any(|name| self.is_ephemeral(name))
    }

    /// A variable that may be declared in a file that we cannot read may be sensitive.
    pub fn is_secret(&self, name: &str) -> bool {
        self.known
            .get(name)
            .map_or(!self.is_complete, |declaration| declaration.is_sensitive || declaration.is_ephemeral)
    }

    /// Whether it is sure to be declared, and neither sensitive nor ephemeral.
    pub fn is_plain(&self, name: &str) -> bool {
        self.known.contains_key(name) && !self.is_secret(name)
    }

    pub fn may_have_secrets(&self) -> bool {
        !self.is_complete || self.names().any(|name| self.is_secret(name))
    }

    /// Whether two values for a variable come to the same. `None` if we cannot tell.
    pub fn are_equal(&self, name: &str, a: &Value, b: &Value) -> Option<bool> {
        let declaration = self.known.get(name).filter(|declaration| declaration.reading != Reading::Unknown)?;
        let kind = declaration.constraint.as_deref().map_or(Some(Type::default()), Type::parse)?;
        let effective = |value: &Value| {
            Some(kind.canonical(if value.is_null() && declaration.refuses_null {
                declaration.default.as_ref()?
            } else {
                value
            }))
        };
        Some(effective(a)? == effective(b)?)
    }

    /// What the engine makes of an entry of the option `variables`, in which a scalar means what it does after `-var`.
    pub fn interpret(&self, name: &str, typed: &Value) -> Option<Value> {
        match (hcl::scalar_text(typed), self.reading(name)) {
            (None, _) => Some(typed.clone()),
            (Some(text), Reading::Literal) => Some(text.into()),
            (Some(text), Reading::Expression) => hcl::constant_of(&text),
            (Some(_), Reading::Unknown) => None,
        }
    }

    /// The constant defaults, by variable.
    pub fn defaults(&self) -> impl Iterator<Item = (String, Value)> {
        self.known.iter().filter_map(|(name, known)| Some((name.clone(), known.default.clone()?)))
    }
}

fn reading(type_expression: &str) -> Reading {
    match type_expression.split('(').next().unwrap_or_default().trim() {
        "string" | "number" | "bool" => Reading::Literal,
        "any" | "list" | "set" | "map" | "object" | "tuple" => Reading::Expression,
        _ => Reading::Unknown,
    }
}

/// The variable files that the engine reads without being told.
pub fn automatic_files(working_dir: &Path) -> Result<Vec<PathBuf>> {
    let is_automatic = |name: &String| {
        let stem = name.strip_suffix(".json").unwrap_or(name);
        stem == "terraform.tfvars" || stem.ends_with(".auto.tfvars")
    };
    Ok(files::file_names(working_dir)?.into_iter().filter(is_automatic).map(|name| working_dir.join(name)).collect())
}
