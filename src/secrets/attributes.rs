//! Which of an instance's attributes are secret: those marked sensitive, those named like credentials, and copies of
//! either within the same instance.
//!
//! The marks alone are not enough. A copy of a sensitive value carries none, and older engines do not store the marks
//! that come from a provider's schema.

use serde_json::{Map, Value};

use super::known::Secrets;
use super::ledger::SHORTEST_NUMBER;
use crate::model::credentials::{is_credential, with_telling_name};
use crate::model::state::{Stored, StoredInstance};

/// Attributes that hold credentials though their names do not say so.
const UNTELLING_NAMES: [&str; 3] = ["custom_data", "raw_key", "rsa_encrypted_key"];
/// An attribute such as `secret_arn` usually says where a secret is, and its value is all over the instance.
const REFERENCE_ENDINGS: [&str; 5] = ["_id", "_ids", "_arn", "_name", "_type"];
/// A name is weak evidence, so shorter text under it is not looked for in other attributes.
const SHORTEST_COPIED: usize = 8;

/// The secret places in the attributes of one instance. Null and empty values are never among them.
pub struct SecretPlaces {
    /// The keys and indexes that lead to each. None lies inside another.
    places: Vec<Vec<String>>,
    /// The secrets whose copies count as secret too.
    pub originals: Vec<Value>,
}

impl SecretPlaces {
    /// `attributes` are all of the instance's.
    pub fn find(instance: &StoredInstance, attributes: &Value) -> Self {
        let (unmarked, mut originals) =
            if instance.has_secrets() { instance.split(attributes.clone()) } else { (Value::Null, Vec::new()) };
        originals.retain(has_content);
        collect_by_name(attributes, &mut originals);
        let mut secrets = Secrets::default();
        secrets.learn_marked(&originals);
        let mut walk =
            Walk { secrets: (!originals.is_empty()).then_some(&secrets), path: Vec::new(), places: Vec::new() };
        walk.enter(attributes, instance.has_secrets().then_some(&unmarked));
        Self { places: walk.places, originals }
    }

    pub fn is_empty(&self) -> bool {
        self.places.is_empty()
    }

    /// Each as `tags.Pin` or `disk.0.key`.
    pub fn paths(&self) -> Vec<String> {
        self.places.iter().map(|place| place.join(".")).collect()
    }

    /// Takes the secrets out of `attributes`, and returns each attribute that this changed, as it was. A secret in a
    /// list leaves a null, so that the other items keep their indexes.
    pub fn remove_from(&self, attributes: &mut Value) -> Map<String, Value> {
        let mut originals = Map::new();
        for place in &self.places {
            originals.entry(&place[0]).or_insert_with(|| attributes[&place[0]].clone());
            remove(attributes, place);
        }
        originals
    }
}

/// What a state marks as sensitive, in any instance or output.
///
/// An output is marked as a whole if any part of it is sensitive, and it is often a whole resource. So of a collection
/// only the parts that are named like credentials count; the resource has its own marks for the rest.
pub fn marked_in(stored: &Stored<StoredInstance>) -> Vec<Value> {
    let instances = stored.resources.iter().flatten().flat_map(|resource| &resource.instances);
    let mut marked: Vec<Value> = instances
        .filter(|instance| instance.has_secrets())
        .flat_map(|instance| instance.split_attributes().1)
        .collect();
    for (name, mut output) in stored.outputs().into_iter().filter(|(_, output)| output["sensitive"] == true) {
        match output["value"].take() {
            value @ (Value::Object(_) | Value::Array(_)) if !is_credential(&name) => {
                collect_by_name(&value, &mut marked)
            }
            value => marked.push(with_telling_name(&name, value)),
        }
    }
    marked
}

/// Whether a value is a credential by the name that it has.
pub fn is_named_secret(name: &str, value: &Value) -> bool {
    // On AWS, `http_tokens` is "required" or "optional".
    has_text(value) && (is_credential(name) || UNTELLING_NAMES.contains(&name)) && name != "http_tokens"
}

fn collect_by_name(value: &Value, into: &mut Vec<Value>) {
    match value {
        Value::Object(entries) => {
            for (name, item) in entries {
                match item {
                    Value::String(text) if text.len() >= SHORTEST_COPIED && is_named_secret(name, item) => {
                        if !REFERENCE_ENDINGS.iter().any(|ending| name.ends_with(ending)) {
                            into.push(with_telling_name(name, item.clone()));
                        }
                    }
                    _ => collect_by_name(item, into),
                }
            }
        }
        Value::Array(items) => items.iter().for_each(|item| collect_by_name(item, into)),
        _ => {}
    }
}

fn any_leaf(value: &Value, test: &impl Fn(&Value) -> bool) -> bool {
    match value {
        Value::Object(entries) => entries.values().any(|item| any_leaf(item, test)),
        Value::Array(items) => items.iter().any(|item| any_leaf(item, test)),
        leaf => test(leaf),
    }
}

fn has_content(value: &Value) -> bool {
    any_leaf(value, &|leaf| !leaf.is_null() && leaf != "")
}

fn has_text(value: &Value) -> bool {
    any_leaf(value, &|leaf| text_of(leaf).is_some())
}

/// The text of a value that could be a secret.
fn text_of(value: &Value) -> Option<&str> {
    match value {
        Value::String(text) if !text.is_empty() => Some(text),
        Value::Number(number) if number.as_str().len() >= SHORTEST_NUMBER => Some(number.as_str()),
        _ => None,
    }
}

enum Step<'a> {
    Key(&'a str),
    Index(usize),
}

/// One pass over an instance's attributes.
struct Walk<'a> {
    /// `None` if there are none, which is the usual case and saves the search.
    secrets: Option<&'a Secrets>,
    path: Vec<Step<'a>>,
    places: Vec<Vec<String>>,
}

impl<'a> Walk<'a> {
    /// `unmarked` is the same value with what is marked taken out, or `None` if the instance has no marks.
    fn enter(&mut self, value: &'a Value, unmarked: Option<&Value>) {
        match value {
            Value::Object(entries) => {
                entries.iter().for_each(|(key, item)| self.visit(Step::Key(key), item, unmarked.map(|all| &all[key])));
            }
            Value::Array(items) => {
                for (index, item) in items.iter().enumerate() {
                    self.visit(Step::Index(index), item, unmarked.map(|all| &all[index]));
                }
            }
            _ => {}
        }
    }

    fn visit(&mut self, step: Step<'a>, value: &'a Value, unmarked: Option<&Value>) {
        let is_secret = unmarked.is_some_and(Value::is_null) && has_content(value)
            || matches!(step, Step::Key(name) if is_named_secret(name, value))
            || self.is_copy(value);
        self.path.push(step);
        if is_secret {
            let spell = |step: &Step| match step {
                Step::Key(key) => key.to_string(),
                Step::Index(index) => index.to_string(),
            };
            self.places.push(self.path.iter().map(spell).collect());
        } else {
            self.enter(value, unmarked);
        }
        self.path.pop();
    }

    /// A map with a secret for a key goes as a whole, since the path of that one entry would spell the secret out.
    fn is_copy(&self, value: &Value) -> bool {
        let Some(secrets) = self.secrets else { return false };
        let may_be_value =
            |key: &&String| key.len() >= SHORTEST_COPIED && !key.chars().all(|c| c.is_ascii_lowercase() || c == '_');
        match value {
            Value::Object(entries) => entries.keys().filter(may_be_value).any(|key| secrets.occur_in(key)),
            _ => text_of(value).is_some_and(|text| secrets.occur_in(text)),
        }
    }
}

fn remove(value: &mut Value, place: &[String]) {
    let inner = match (value, place) {
        (Value::Object(entries), [key]) => return drop(entries.shift_remove(key)),
        (Value::Object(entries), [key, ..]) => entries.get_mut(key),
        (Value::Array(items), [index, ..]) => index.parse().ok().and_then(|index: usize| items.get_mut(index)),
        (item, _) => return *item = Value::Null,
    };
    inner.into_iter().for_each(|inner| remove(inner, &place[1..]));
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn sift(attributes: Value, marked: &[&str]) -> (Value, Vec<String>) {
        let step = |step: &str| json!({"value": step.parse::<u32>().map_or(json!(step), Value::from)});
        let marks: Vec<Value> = marked.iter().map(|path| path.split('.').map(step).collect()).collect();
        let stored = json!({"attributes": attributes, "sensitive_attributes": marks}).to_string();
        let instance: StoredInstance = serde_json::from_str(&stored).unwrap();
        let mut attributes = instance.attributes().unwrap();
        let places = SecretPlaces::find(&instance, &attributes);
        places.remove_from(&mut attributes);
        (attributes, places.paths())
    }

    #[test]
    fn marks_names_and_copies_are_left_out() {
        let attributes = json!({
            "tags": {"Name": "web", "Code": "topsecret"}, "user_data": "code=topsecret", "list": ["a", "b", "c"],
            "admin_password": "unmarked-1", "script": "dW5tYXJrZWQtMQ==", "secrets": {"db": "x"},
            "by_token": {"topsecret-1": true}, "number": 987654, "same": 987654,
        });
        let (shown, omitted) = sift(attributes, &["tags.Code", "list.1", "number"]);
        assert_eq!(shown, json!({"tags": {"Name": "web"}, "list": ["a", null, "c"]}));
        assert_eq!(
            omitted,
            ["tags.Code", "user_data", "list.1", "admin_password", "script", "secrets", "by_token", "number", "same"]
        );
    }

    #[test]
    fn what_holds_nothing_or_only_sounds_secret_stays() {
        let attributes = json!({
            "admin_password": null, "password_data": "", "get_password_data": false, "password_length": 16,
            "metadata_options": [{"http_tokens": "required"}], "secret": [],
        });
        assert_eq!(sift(attributes.clone(), &["admin_password", "password_data"]), (attributes, Vec::new()));
        let (shown, _) = sift(json!({"secret_arn": "arn:aws:x:1", "id": "arn:aws:x:1"}), &[]);
        assert_eq!(shown, json!({"id": "arn:aws:x:1"}));
    }
}
