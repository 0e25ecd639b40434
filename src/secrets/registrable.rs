//! From 2.22 on, Ansible takes a list of secrets from a module or a plugin, and hides them wherever it prints. It hides
//! every occurrence however short, and for the rest of the run, so an ordinary word on that list blots out other text.

use std::collections::{BTreeSet, HashSet};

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

/// The secrets that cannot be taken for ordinary text, so that to meet one elsewhere is to meet a copy of it.
pub struct Distinctive {
    texts: HashSet<String>,
    secrets: Secrets,
}

impl Distinctive {
    /// Those among the `sensitive` values. `known` has learnt these, and tells which parts are evidently public.
    pub fn among(sensitive: &[Value], known: &Secrets) -> Self {
        let mut texts = Vec::new();
        sensitive.iter().for_each(|value| collect(value, false, &mut texts));
        texts.retain(|text| known.occur_in(text));
        let mut secrets = Secrets::default();
        secrets.learn_credentials(&texts.iter().map(|text| text.as_str().into()).collect::<Vec<Value>>());
        Self { texts: texts.into_iter().collect(), secrets }
    }

    /// The strings in `values` that are or hold one of them, each once. All are registrable.
    pub fn copies_in<'a>(&self, values: impl IntoIterator<Item = &'a Value>) -> Vec<String> {
        let mut pending: Vec<&Value> = values.into_iter().collect();
        let mut copies = BTreeSet::new();
        while let Some(value) = pending.pop() {
            match value {
                Value::String(text) if self.is_copy(text) => drop(copies.insert(text)),
                Value::Array(items) => pending.extend(items),
                Value::Object(entries) => {
                    copies.extend(entries.keys().filter(|key| self.is_copy(key)));
                    pending.extend(entries.values());
                }
                _ => {}
            }
        }
        copies.into_iter().cloned().collect()
    }

    pub fn is_copy(&self, text: &str) -> bool {
        self.texts.contains(text) || text.trim().len() >= SHORTEST && !is_ordinary(text) && self.secrets.occur_in(text)
    }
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
