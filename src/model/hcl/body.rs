//! What a file holds, whichever syntax it is in.

use serde_json::Value;

use super::text::scalar_text;
use crate::model::credentials::is_credential;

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
    /// It has a JSON string that we cannot read as a template, so its value is unknown and its references are
    /// incomplete. In native syntax, such an expression leaves its whole file unread.
    pub is_unread: bool,
    /// Its whole strings, object keys and numbers, as the engine holds them. Left out is whatever may be a secret:
    /// all inside `sensitive(...)`, under a computed key, or under a key, attribute or kind of block that is named
    /// like a credential. A block's labels and its `sensitive` argument are for the caller to judge.
    pub literals: Vec<String>,
}

impl Usage {
    pub(super) fn note_literal(&mut self, literal: &Value) {
        self.literals.extend(scalar_text(literal));
    }

    /// Drops the literals from number `first` on, if the key that they are under is a credential's or is unknown.
    pub(super) fn withhold_credentials(&mut self, key: Option<&str>, first: usize) {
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

    pub(super) fn withhold_literals(&mut self) {
        self.attributes.iter_mut().for_each(|attribute| attribute.usage.literals.clear());
        self.blocks.iter_mut().for_each(|block| block.body.withhold_literals());
    }
}

impl Block {
    pub(super) fn new(kind: &str, labels: Vec<String>, line: usize, mut body: Body) -> Self {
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

    /// The provider of a resource or data source that names none: `aws` for `aws_instance`.
    pub fn implied_provider(&self) -> &str {
        self.name().split('_').next().unwrap_or_default()
    }
}
