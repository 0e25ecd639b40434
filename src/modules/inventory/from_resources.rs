//! Makes a host of one resource instance.

use serde_json::{Map, Value};

use super::hostnames::{self, Preference};
use super::hosts::{Host, Origin, Source};
use super::{names, reserved};
use crate::secrets::attributes::SecretPlaces;

/// An instance with all its attributes, secrets included.
pub struct Instance<'a> {
    pub origin: Origin,
    pub attributes: Value,
    pub secret_places: &'a SecretPlaces,
}

impl Instance<'_> {
    /// The host of an `ansible_host` resource.
    pub fn into_declared(mut self, preferences: &[Preference]) -> Host {
        let own_name = self.attributes["name"].as_str().filter(|name| !name.is_empty());
        let own_name = own_name.map_or_else(|| names::of_address(&self.origin.address), String::from);
        let name = hostnames::preferred(preferences, &self.attributes).unwrap_or_else(|| own_name.clone());
        let (groups, variables) = (names_in(&self.attributes["groups"]), into_map(self.attributes["variables"].take()));
        Host { name: names::safe(&name), ..Host::declared(own_name, groups, variables, self.origin) }
    }

    /// The host of any other resource, and whether its name or its variables hold a secret of the instance.
    pub fn into_machine(self, addresses: Vec<String>, preferences: &[Preference], keeps_secrets: bool) -> (Host, bool) {
        let Self { origin, mut attributes, secret_places } = self;
        let name = hostnames::preferred(preferences, &attributes);
        let (withheld, omitted) = match keeps_secrets {
            true => (Map::new(), Vec::new()),
            false => (secret_places.remove_from(&mut attributes), secret_places.paths()),
        };
        let is_withheld = |address: &String| {
            withheld.iter().any(|(name, whole)| {
                whole.to_string().contains(address) && !attributes[name].to_string().contains(address)
            })
        };
        let is_named_or_reached_by_secret =
            || name != hostnames::preferred(preferences, &attributes) || addresses.first().is_some_and(is_withheld);
        let holds_secrets = !secret_places.is_empty() && (keeps_secrets || is_named_or_reached_by_secret());
        let mut variables = into_map(attributes);
        let prefixed: Vec<String> = variables.keys().filter(|name| reserved::is_reserved(name)).cloned().collect();
        for plain in &prefixed {
            let value = variables.swap_remove(plain).unwrap_or_default();
            variables.insert(format!("{}{plain}", reserved::PREFIX), value);
        }
        variables.extend(addresses.first().map(|address| ("ansible_host".into(), address.as_str().into())));
        variables.extend(origin.variables(omitted));
        let name = name.map_or_else(|| names::of_address(&origin.address), |name| names::safe(&name));
        let source = Source::Machine(addresses);
        (Host { name, groups: Vec::new(), variables, prefixed, withheld, origin, source }, holds_secrets)
    }
}

pub fn names_in(list: &Value) -> Vec<String> {
    list.as_array()
        .into_iter()
        .flatten()
        .filter_map(Value::as_str)
        .filter(|name| !name.is_empty())
        .map(names::safe)
        .collect()
}

pub fn into_map(value: Value) -> Map<String, Value> {
    if let Value::Object(entries) = value { entries } else { Map::new() }
}
