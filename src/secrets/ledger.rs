//! Decides which strings are secret.
//!
//! The engine marks a whole object as sensitive when one field of it is a password. Masking all its fields would turn
//! every `prod` and `eu-west-1` in the result into stars. So a string inside a sensitive object is spared if it is
//! evidently public, unless its key is named like a credential. All else that is sensitive is secret.

use std::collections::{HashMap, HashSet};

use serde_json::Value;

use crate::model::credentials::is_credential;
use crate::model::hcl;

const SHORTEST_KEY: usize = 8;
/// In an object, a shorter number is a count or a size.
pub const SHORTEST_NUMBER: usize = 4;

/// Why a string is under suspicion, from the weakest ground to the strongest. The strongest that was seen counts.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Ground {
    /// A state or a plan marks it. If it is also seen inside an object, the mark has only spread from there.
    Marked,
    /// It is a short number inside a sensitive object.
    Count,
    /// It is inside a sensitive object.
    Member,
    /// It is a credential, or all of a sensitive variable.
    Certain,
}

/// The strings under suspicion.
#[derive(Default)]
pub struct Ledger {
    values: HashMap<String, Ground>,
    /// The keys of sensitive maps that may themselves be tokens.
    keys: HashMap<String, Ground>,
}

impl Ledger {
    /// Takes note of a sensitive value, with `ground` for one that is no collection. Returns whether anything is new.
    pub fn note(&mut self, value: &Value, ground: Ground) -> bool {
        self.note_within(value, ground, Ground::Member)
    }

    /// Takes note of a value all of whose parts are secret.
    pub fn note_wholly(&mut self, value: &Value) -> bool {
        self.note_within(value, Ground::Certain, Ground::Certain)
    }

    fn note_within(&mut self, value: &Value, ground: Ground, inner: Ground) -> bool {
        match value {
            Value::String(text) => {
                // The engine takes JSON text apart to print it, and so does a variable of a collection type.
                raise(&mut self.values, text, ground)
                    | parts_of(text).is_some_and(|parts| self.note_within(&parts, inner, inner))
            }
            Value::Number(number) => {
                let is_count = ground == Ground::Member && number.as_str().len() < SHORTEST_NUMBER;
                raise(&mut self.values, number.as_str(), if is_count { Ground::Count } else { ground })
            }
            Value::Array(items) => {
                items.iter().fold(false, |is_new, item| is_new | self.note_within(item, inner, inner))
            }
            Value::Object(entries) => entries.iter().fold(false, |is_new, (key, item)| {
                let looks_like_name = key.chars().all(|c| c.is_ascii_alphabetic() || c == '_');
                let is_new_key = key.len() >= SHORTEST_KEY && !looks_like_name && raise(&mut self.keys, key, inner);
                let inner = if is_credential(key) { Ground::Certain } else { inner };
                is_new | is_new_key | self.note_within(item, inner, inner)
            }),
            Value::Bool(_) | Value::Null => false,
        }
    }

    /// The values and the keys that are secret. `public` is asked only if that depends on it.
    pub fn secrets<'a, 'p>(
        &'a self,
        public: &'a impl Fn() -> &'p HashSet<String>,
    ) -> [impl Iterator<Item = &'a str>; 2] {
        let is_secret = move |(text, ground): &(&String, &Ground)| match ground {
            Ground::Marked | Ground::Certain => true,
            Ground::Member => !public().contains(*text),
            Ground::Count => false,
        };
        [&self.values, &self.keys].map(|noted| noted.iter().filter(is_secret).map(|(text, _)| text.as_str()))
    }
}

/// The collection that `text` spells out, even if `jsonencode` has been applied to it more than once.
pub fn parts_of(text: &str) -> Option<Value> {
    let unquoted = || text.starts_with('"').then(|| serde_json::from_str::<String>(text).ok())?;
    hcl::collection_in(text).or_else(|| parts_of(&unquoted()?))
}

fn raise(noted: &mut HashMap<String, Ground>, text: &str, ground: Ground) -> bool {
    let is_stronger = noted.get(text) < Some(&ground);
    if is_stronger {
        noted.insert(text.into(), ground);
    }
    is_stronger
}
