//! As much of HCL as we need, the same for native syntax and JSON: blocks, constants and references.
//!
//! Guards rely on what is read here, so what we cannot understand comes out as unknown: never as absent, and never
//! as another value. The grammar is written out because `hcl-edit`, the parser library for Rust, does not keep to
//! that: it ends heredocs in other places than the engines do, which drops whole blocks without an error.

mod cursor;
mod expression;
mod json;
mod native;
mod number;
mod template;
#[cfg(test)]
mod tests;
mod write;

use std::fs;
use std::path::Path;

pub use expression::{constant_of, is_expression, name_pairs};
use serde_json::Value;
pub use write::{encode, quote};

use super::backend::is_credential;
use super::variables::scalar_text;

/// All that a file or a block holds, in the order written. In JSON syntax, a nested block that only a provider's
/// schema could tell from an object is an attribute.
#[derive(Default)]
pub struct Body {
    pub attributes: Vec<Attribute>,
    pub blocks: Vec<Block>,
}

/// `kind "label" { ... }`, starting on `line`, which counts from 1. Its `Display` is native syntax.
pub struct Block {
    pub kind: String,
    pub labels: Vec<String>,
    pub line: usize,
    pub body: Body,
}

/// `name = expression`.
pub struct Attribute {
    pub name: String,
    /// The expression in native syntax; in a JSON file of values, as it is written.
    pub source: String,
    /// Known only if the expression is a constant, and then as the engine holds it: text in NFC, and numbers in
    /// full with no idle zeros.
    pub value: Option<Value>,
    pub usage: Usage,
}

/// What an expression draws on: all of it, unless `is_unread`.
#[derive(Default)]
pub struct Usage {
    pub references: Vec<Reference>,
    /// It calls a function that gives a new result in every plan.
    pub is_volatile: bool,
    /// Some of it could not be analysed, so it may refer to anything, and its value is unknown. That is a JSON string
    /// that we cannot read as a template. In native syntax, such an expression leaves its whole file unread.
    pub is_unread: bool,
    /// Its whole strings, object keys and numbers, as the engine holds them. Left out is whatever may be a secret:
    /// all inside `sensitive(...)`, under a computed key, or under a key, attribute or kind of block that is named
    /// like a credential. A block's labels and its `sensitive` argument are for the caller to judge.
    pub literals: Vec<String>,
}

impl Usage {
    fn note_literal(&mut self, literal: &Value) {
        self.literals.extend(scalar_text(literal));
    }

    /// Drops the literals from number `first` on, if the key that they are under is a credential's or is unknown.
    fn withhold_credentials(&mut self, key: Option<&str>, first: usize) {
        if self.literals.len() > first && key.is_none_or(is_credential) {
            self.literals.truncate(first);
        }
    }
}

/// A name that an expression looks up outside itself, so not the variable of a `for`. `names` is never empty.
pub struct Reference {
    /// `a.b[0].c` as `["a", "b", "c"]`, ending at the first index that is not a constant.
    pub names: Vec<String>,
    pub line: usize,
}

impl Body {
    /// Reads a configuration file. `None` if we cannot: the engine is the judge of that file.
    pub fn read_config(path: &Path) -> Option<Self> {
        read(path, json::config)
    }

    /// Reads a file of plain assignments, such as variable values or backend settings.
    pub fn read_values(path: &Path) -> Option<Self> {
        read(path, json::values)
    }

    pub fn attribute(&self, name: &str) -> Option<&Attribute> {
        self.attributes.iter().find(|attribute| attribute.name == name)
    }

    pub fn text(&self, name: &str) -> Option<&str> {
        self.attribute(name)?.value.as_ref()?.as_str()
    }

    /// Its own attributes and those of all nested blocks.
    pub fn all_attributes(&self) -> Vec<&Attribute> {
        self.attributes.iter().chain(self.blocks.iter().flat_map(|block| block.body.all_attributes())).collect()
    }

    fn withhold_literals(&mut self) {
        self.attributes.iter_mut().for_each(|attribute| attribute.usage.literals.clear());
        self.blocks.iter_mut().for_each(|block| block.body.withhold_literals());
    }
}

impl Block {
    fn new(kind: &str, labels: Vec<String>, line: usize, mut body: Body) -> Self {
        if is_credential(kind) {
            body.withhold_literals();
        }
        body.attributes.shrink_to_fit();
        body.blocks.shrink_to_fit();
        Self { kind: kind.into(), labels, line, body }
    }

    pub fn name(&self) -> &str {
        self.labels.first().map_or("", String::as_str)
    }
}

/// A string as the engine holds it: in Unicode's composed form, NFC.
pub fn normalised(text: &str) -> std::borrow::Cow<'_, str> {
    icu_normalizer::ComposingNormalizerBorrowed::new_nfc().normalize(text)
}

/// Only of a regular file. Reading a pipe would take its content from the engine.
fn read_bytes(path: &Path) -> Option<Vec<u8>> {
    path.is_file().then(|| fs::read(path).ok())?
}

/// The text of a regular file.
pub fn read_text(path: &Path) -> Option<String> {
    Some(String::from_utf8_lossy(&read_bytes(path)?).trim_start_matches('\u{feff}').into())
}

fn read(path: &Path, parse_json: fn(&str) -> Option<Body>) -> Option<Body> {
    let bytes = read_bytes(path)?;
    if path.as_os_str().as_encoded_bytes().ends_with(b".json") {
        return parse_json(&String::from_utf8_lossy(&bytes));
    }
    native::file(&bytes)
}

/// Turns byte offsets into line numbers.
struct Lines(Vec<usize>);

impl Lines {
    fn of(text: &str) -> Self {
        Self(text.match_indices('\n').map(|(offset, _)| offset).collect())
    }

    fn at(&self, offset: usize) -> usize {
        1 + self.0.partition_point(|newline| *newline < offset)
    }
}
