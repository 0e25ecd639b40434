//! The one JSON object that a module prints.

use serde::ser::{Serialize, SerializeMap, Serializer};
use serde_json::{Map, Value};

use crate::notice::Notice;

#[derive(Default)]
pub struct Reply {
    pub fields: Map<String, Value>,
    pub failure: Option<Notice>,
    pub warnings: Vec<Notice>,
    pub no_log: bool,
}

impl Reply {
    pub fn failed(error: &anyhow::Error) -> Self {
        let mut reply = Self { failure: Some(Notice::of(error)), ..Self::default() };
        reply.set("changed", false);
        reply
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
