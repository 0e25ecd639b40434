//! Paths into attributes, such as `tags.Name` or `network_interface.0.network_ip`.

use serde_json::Value;

use crate::model::hcl::scalar_text;

/// The strings, numbers and booleans at a path, as text and without the empty ones. A step `*` takes every item.
pub fn texts_at(value: &Value, path: &str) -> Vec<String> {
    let mut reached = vec![value];
    for step in path.split('.') {
        reached = reached.into_iter().flat_map(|value| children(value, step)).collect();
    }
    reached.into_iter().filter_map(scalar_text).filter(|text| !text.is_empty()).collect()
}

fn children<'a>(value: &'a Value, step: &str) -> Vec<&'a Value> {
    match (value, step) {
        (Value::Array(items), "*") => items.iter().collect(),
        (Value::Object(entries), "*") => entries.values().collect(),
        (Value::Array(items), _) => step.parse().ok().and_then(|index: usize| items.get(index)).into_iter().collect(),
        _ => value.get(step).into_iter().collect(),
    }
}
