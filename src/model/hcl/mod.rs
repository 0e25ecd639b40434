//! As much of HCL as we need, the same for native syntax and JSON: blocks, constants and references.

mod json;
mod native;
mod write;

use std::fs;
use std::path::Path;

pub use native::{constant_of, is_expression, name_pairs};
use serde_json::Value;
pub use write::{encode, quote};

#[derive(Default)]
pub struct Body {
    pub attributes: Vec<Attribute>,
    pub blocks: Vec<Block>,
}

pub struct Block {
    pub kind: String,
    pub labels: Vec<String>,
    pub line: usize,
    pub body: Body,
}

pub struct Attribute {
    pub name: String,
    /// The expression in native syntax; in a JSON file of values, as it is written.
    pub source: String,
    /// Known only if the expression is a constant.
    pub value: Option<Value>,
    pub usage: Usage,
}

/// What an expression draws on.
#[derive(Default)]
pub struct Usage {
    pub references: Vec<Reference>,
    /// It calls a function that gives a new result in every plan.
    pub is_volatile: bool,
}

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
}

impl Block {
    pub fn name(&self) -> &str {
        self.labels.first().map_or("", String::as_str)
    }
}

/// A string as the engine holds it: in Unicode's composed form, NFC.
pub fn normalised(text: &str) -> std::borrow::Cow<'_, str> {
    icu_normalizer::ComposingNormalizerBorrowed::new_nfc().normalize(text)
}

/// The text of a regular file. Reading a pipe would take its content from the engine.
pub fn read_text(path: &Path) -> Option<String> {
    let bytes = path.is_file().then(|| fs::read(path).ok())??;
    Some(String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').into())
}

fn read(path: &Path, parse_json: fn(&str) -> Option<Body>) -> Option<Body> {
    let text = read_text(path)?;
    let parse = if path.extension().is_some_and(|extension| extension == "json") { parse_json } else { native::body };
    std::panic::catch_unwind(|| parse(&text)).ok()?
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
