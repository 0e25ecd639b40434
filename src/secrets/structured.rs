//! Masks values and addresses, keeping their shape. Two names that differ still differ afterwards.

use std::collections::HashMap;

use serde_json::{Map, Value};

use super::known::{MASK, Secrets};
use crate::model::state::{Outputs, without_sensitive_values};

/// Masks names so that no two become one: the second to be masked alike gets `********(2)`, and so on.
#[derive(Default)]
pub struct DistinctNames {
    /// For each masked form, the number of each name that has it.
    numbers: HashMap<String, HashMap<String, usize>>,
}

impl DistinctNames {
    fn tell_apart(&mut self, name: &str, mut masked: String) -> String {
        let Some(stars) = masked.rfind(MASK) else { return masked };
        let numbers = self.numbers.entry(masked.clone()).or_default();
        let next = numbers.len() + 1;
        if let number @ 2.. = *numbers.entry(name.into()).or_insert(next) {
            masked.insert_str(stars + MASK.len(), &format!("({number})"));
        }
        masked
    }

    /// Only an instance key can be a copy of a value, so the names around the keys stay whole.
    pub fn mask_address(&mut self, address: &str, secrets: &Secrets) -> String {
        let Some(start) = address.find("[\"") else { return address.into() };
        // Masking spares a very short secret in an instance key, which it knows by a name before the bracket. So a
        // letter stands in for the name, and is cut off again.
        let masked = format!("{}{}", &address[..start], &secrets.mask(&format!("a{}", &address[start..]))[1..]);
        self.tell_apart(address, masked)
    }
}

/// Masks an entry of `outputs`. The type of an object spells out its keys, so that needs masking too.
fn mask_output(output: &mut Value, secrets: &Secrets) {
    let mut names = DistinctNames::default();
    output.get_mut("value").into_iter().for_each(|value| mask_value(value, secrets, &mut names, true));
    output.get_mut("type").into_iter().for_each(|kind| mask_value(kind, secrets, &mut names, false));
}

/// Masks the values of an instance's attributes. Their names come from the provider's schema, and stay whole.
pub fn mask_attributes(attributes: &mut Map<String, Value>, secrets: &Secrets) {
    let mut names = DistinctNames::default();
    attributes.values_mut().for_each(|value| mask_value(value, secrets, &mut names, true));
}

fn mask_value(value: &mut Value, secrets: &Secrets, names: &mut DistinctNames, masks_leaves: bool) {
    match value {
        Value::String(text) if masks_leaves => *text = secrets.mask(text),
        Value::Number(number) if secrets.occur_in(number.as_str()) => *value = secrets.mask(number.as_str()).into(),
        Value::Array(items) => items.iter_mut().for_each(|item| mask_value(item, secrets, names, masks_leaves)),
        Value::Object(entries) => {
            for (key, mut item) in std::mem::take(entries) {
                mask_value(&mut item, secrets, names, masks_leaves);
                entries.insert(names.tell_apart(&key, secrets.mask(&key)), item);
            }
        }
        _ => {}
    }
}

/// `hide_sensitive_outputs`: a sensitive output loses its value, and any other its copies of secrets.
pub fn hide_sensitive(outputs: Outputs, secrets: &Secrets) -> Outputs {
    let mut outputs = without_sensitive_values(outputs);
    outputs.values_mut().for_each(|output| mask_output(output, secrets));
    outputs
}
