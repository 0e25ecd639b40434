//! Text as the engine sees it.

use serde_json::Value;

/// A string as the engine holds it: in Unicode's composed form, NFC.
pub fn normalised(text: &str) -> std::borrow::Cow<'_, str> {
    icu_normalizer::ComposingNormalizerBorrowed::new_nfc().normalize(text)
}

/// A string, number or bool as it would be typed on a command line.
pub fn scalar_text(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
        _ => None,
    }
}

pub fn is_identifier(name: &str) -> bool {
    !name.is_empty() && name.chars().all(|c| !c.is_ascii() || c.is_ascii_alphanumeric() || c == '_' || c == '-')
}

/// Turns byte offsets into line numbers.
pub(super) struct Lines(Vec<usize>);

impl Lines {
    pub fn of(text: &str) -> Self {
        Self(text.match_indices('\n').map(|(offset, _)| offset).collect())
    }

    pub fn at(&self, offset: usize) -> usize {
        1 + self.0.partition_point(|newline| *newline < offset)
    }
}
