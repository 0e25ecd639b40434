//! From 2.22 on, Ansible takes a list of secrets from a module or a plugin, and hides them wherever it prints. It hides
//! every occurrence however short, and for the rest of the run, so an ordinary word on that list blots out other text.

use serde_json::Value;

use super::known::Secrets;
use crate::model::credentials::is_credential;
use crate::model::state::Outputs;

const SHORTEST: usize = 8;
/// No word of this length is ordinary.
const LONGEST_WORD: usize = 15;

/// The strings in sensitive outputs that are worth hiding everywhere.
pub fn registrable(outputs: &Outputs, secrets: &Secrets) -> Vec<String> {
    let mut found = Vec::new();
    let sensitive = outputs.iter().filter(|(_, output)| output["sensitive"] == true);
    sensitive.for_each(|(name, output)| collect(&output["value"], is_credential(name), &mut found));
    // What the ledger spares is evidently public.
    found.retain(|text| secrets.occur_in(text));
    found.sort_unstable();
    found.dedup();
    found
}

fn collect(value: &Value, is_named_credential: bool, into: &mut Vec<String>) {
    match value {
        Value::String(text)
            if text.trim().len() >= SHORTEST && (is_named_credential && !is_word(text) || !is_ordinary(text)) =>
        {
            into.push(text.clone())
        }
        Value::Array(items) => items.iter().for_each(|item| collect(item, is_named_credential, into)),
        Value::Object(entries) => entries.iter().for_each(|(key, item)| collect(item, is_credential(key), into)),
        _ => {}
    }
}

/// Such as `postgres`, which is everybody's first password and also a part of many other strings.
fn is_word(text: &str) -> bool {
    text.len() <= LONGEST_WORD && text.chars().all(|c| c.is_ascii_lowercase())
}

/// A word, an address such as `127.0.0.1`, or a short name such as `eu-west-1`.
fn is_ordinary(text: &str) -> bool {
    let is_part = |part: &str| {
        part.chars().all(|c| c.is_ascii_lowercase())
            || part.len() <= 3 && part.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit())
    };
    text.len() <= LONGEST_WORD && text.split(['-', '.', '_']).all(is_part)
}
