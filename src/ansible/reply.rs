//! The one JSON object that a module prints.

use std::io::{self, Write};

use serde::ser::{Serialize, SerializeMap, Serializer};
use serde_json::ser::Formatter;
use serde_json::{Map, Value};

use super::call::Mode;
use crate::notice::Notice;

/// A module's result. Its maker has masked it already; `no_log` only cuts the details off its messages.
#[derive(Default)]
pub struct Reply {
    pub fields: Map<String, Value>,
    pub failure: Option<Notice>,
    pub warnings: Vec<Notice>,
    pub no_log: bool,
}

impl Reply {
    pub fn failing(self, error: &anyhow::Error) -> Self {
        Self { failure: Some(Notice::of(error)), ..self }
    }

    /// Asks Ansible to hide these wherever it prints, if it can.
    pub fn register_secrets(&mut self, mode: Mode, secrets: impl FnOnce() -> Vec<String>) {
        if let Some(secrets) = mode.takes_secrets.then(secrets).filter(|secrets| !secrets.is_empty()) {
            self.set("_ansible_new_secrets", secrets);
        }
    }

    /// Writes the reply as one line.
    pub fn write(&self, mut output: impl Write) -> io::Result<()> {
        self.serialize(&mut serde_json::Serializer::with_formatter(&mut output, OneLine))?;
        writeln!(output)?;
        output.flush()
    }

    pub fn set(&mut self, key: &str, value: impl Serialize) {
        self.fields.insert(key.into(), serde_json::to_value(value).expect("results have text keys"));
    }

    fn spell(&self, notice: &Notice) -> String {
        match notice.headline.as_str() {
            _ if !self.no_log || notice.detail.is_empty() => notice.to_string(),
            "" => "The task failed (details hidden by no_log)".into(),
            headline => format!("{headline} (details hidden by no_log)"),
        }
    }
}

/// Ansible splits a reply with Python's `splitlines()`, and prints all of it if that breaks the JSON. These three
/// characters are line breaks to Python, and the only ones that JSON does not escape anyway.
struct OneLine;

impl Formatter for OneLine {
    fn write_string_fragment<W: ?Sized + Write>(&mut self, writer: &mut W, text: &str) -> io::Result<()> {
        let mut written = 0;
        for (start, line_break) in text.match_indices(['\u{85}', '\u{2028}', '\u{2029}']) {
            writer.write_all(&text.as_bytes()[written..start])?;
            line_break.encode_utf16().try_for_each(|unit| write!(writer, "\\u{unit:04x}"))?;
            written = start + line_break.len();
        }
        writer.write_all(&text.as_bytes()[written..])
    }
}

/// Streams the lines: megabytes of short ones would take many times their size as a list.
struct Lines<'a>(&'a str);

impl Serialize for Lines<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0.lines())
    }
}

impl Serialize for Reply {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut object = serializer.serialize_map(None)?;
        if let Some(failure) = &self.failure {
            object.serialize_entry("failed", &true)?;
            object.serialize_entry("msg", &self.spell(failure))?;
        }
        for (key, value) in &self.fields {
            object.serialize_entry(key, value)?;
            if let ("stdout" | "stderr", Some(text)) = (key.as_str(), value.as_str()) {
                object.serialize_entry(&format!("{key}_lines"), &Lines(text))?;
            }
        }
        if !self.warnings.is_empty() {
            let warnings: Vec<String> = self.warnings.iter().map(|warning| self.spell(warning)).collect();
            object.serialize_entry("warnings", &warnings)?;
        }
        object.end()
    }
}
