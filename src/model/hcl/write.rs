//! Writes native syntax in which text stays text.

use std::fmt;

use serde_json::Value;

use super::body::Block;

pub fn quote(text: &str) -> String {
    format!("\"{}\"", escaped(text))
}

/// Text as it is written between quotes.
pub(super) fn escaped(text: &str) -> String {
    let mut quoted = String::new();
    let mut chars = text.chars().peekable();
    while let Some(c) = chars.next() {
        // `$${` would do for one `$`, but the engines misread longer runs of them before a brace.
        let may_open_template = matches!(c, '$' | '%') && chars.peek().is_some_and(|next| *next == '{' || *next == c);
        match c {
            '"' | '\\' | '\n' | '\r' | '\t' => quoted.extend(c.escape_default()),
            _ if may_open_template || c.is_control() => quoted += &format!("\\u{:04x}", u32::from(c)),
            _ => quoted.push(c),
        }
    }
    quoted
}

pub fn encode(value: &Value) -> String {
    match value {
        Value::String(text) => quote(text),
        Value::Array(items) => format!("[{}]", items.iter().map(encode).collect::<Vec<_>>().join(", ")),
        Value::Object(entries) => {
            let entries = entries.iter().map(|(key, value)| format!("{} = {}", quote(key), encode(value)));
            format!("{{{}}}", entries.collect::<Vec<_>>().join(", "))
        }
        plain => plain.to_string(),
    }
}

impl fmt::Display for Block {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let labels: Vec<String> = self.labels.iter().map(|label| quote(label)).collect();
        writeln!(f, "{} {} {{", self.kind, labels.join(" "))?;
        for attribute in &self.body.attributes {
            writeln!(f, "{} = {}", attribute.name, attribute.source)?;
        }
        self.body.blocks.iter().try_for_each(|block| block.fmt(f))?;
        writeln!(f, "}}")
    }
}
