//! Makes hosts of an output that `from_outputs` names.

use anyhow::{Result, bail};
use serde_json::{Map, Value};

use super::hosts::{Host, Origin};
use super::names;

/// The hosts in an output's value. No error quotes the value, which may be sensitive.
pub fn hosts_in(value: &Value, origin: &Origin) -> Result<Vec<Host>> {
    let host = |name: &str, groups, variables| Host {
        name: names::safe(name),
        ..Host::declared(name.into(), groups, variables, origin.clone())
    };
    let reached_at = |address: &str| Map::from_iter([("ansible_host".into(), address.into())]);
    let listed = |item: &Value| match item.as_str() {
        Some(address) if !address.is_empty() => Ok(host(address, Vec::new(), reached_at(address))),
        _ => bail!("each item of a list must be an address, and one is empty or not text; compact() drops empty ones"),
    };
    let named = |(name, item): (&String, &Value)| match item {
        _ if name.is_empty() => bail!("a host's name is empty"),
        Value::String(address) if !address.is_empty() => Ok(host(name, Vec::new(), reached_at(address))),
        // Like a machine that has no address yet.
        Value::String(_) | Value::Null => Ok(host(name, Vec::new(), Map::new())),
        Value::Object(variables) => {
            let mut variables = variables.clone();
            Ok(host(name, groups_in(variables.shift_remove("groups").unwrap_or_default())?, variables))
        }
        _ => bail!("each value of a map must be an address, or an object of host variables"),
    };
    match value {
        Value::Array(items) => items.iter().map(listed).collect(),
        Value::Object(entries) => entries.iter().map(named).collect(),
        _ => bail!("it must be a list of addresses, or a map from host names to addresses or to host variables"),
    }
}

fn groups_in(list: Value) -> Result<Vec<String>> {
    match serde_json::from_value::<Option<Vec<String>>>(list).map(Option::unwrap_or_default) {
        Ok(groups) if !groups.contains(&String::new()) => Ok(groups.iter().map(|name| names::safe(name)).collect()),
        _ => bail!("a host's groups must be a list of names"),
    }
}
