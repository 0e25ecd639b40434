//! Small plans, states and projects. They go through the real readers, so a new field does not break the tests.

use std::fs;

use proptest::test_runner::RngSeed;
use serde_json::{Value, json};
use tempfile::{NamedTempFile, TempDir};

use crate::model::address;
use crate::model::address::Pattern;
use crate::model::config::Config;
use crate::model::plan::{Origin, Plan};
use crate::model::snapshot::Snapshot;
use crate::model::state::{State, Stored};

/// A plan from addresses and their actions as the engine lists them, such as `("a.b", "delete,create")`.
pub fn plan(changes: &[(&str, &str)]) -> Plan {
    let entry = |(address, actions): &(&str, &str)| resource_change(address, actions);
    plan_of(json!({"resource_changes": changes.iter().map(entry).collect::<Value>()}))
}

pub fn resource_change(address: &str, actions: &str) -> Value {
    json!({"address": address, "mode": "managed", "change": {"actions": actions.split(',').collect::<Value>()}})
}

/// A plan from a part of its JSON.
pub fn plan_of(mut document: Value) -> Plan {
    document["format_version"] = "1.2".into();
    Plan::of(serde_json::from_str(&document.to_string()).unwrap(), Origin::default()).unwrap()
}

/// A state with one object at each address.
pub fn state(addresses: &[&str]) -> State {
    let resource = |text: &&str| {
        let last = *address::split(text).0.last().unwrap();
        let (kind, name) = last.name.split_once('.').unwrap();
        let module = text[..text.len() - last.name.len() - last.key.len()].trim_end_matches('.');
        let key = serde_json::from_str::<Value>(last.key).unwrap_or_default()[0].clone();
        json!({"module": module, "mode": "managed", "type": kind, "name": name, "instances": [{"index_key": key}]})
    };
    let resources: Value = addresses.iter().map(resource).collect();
    let document = json!({"version": 4, "lineage": "first", "serial": 7, "resources": resources});
    State::of(Stored::parse(document.to_string().as_bytes()).unwrap().unwrap())
}

pub fn snapshot(addresses: &[&str]) -> Snapshot {
    Snapshot::Whole(state(addresses))
}

pub fn patterns(texts: &[&str]) -> Vec<Pattern> {
    texts.iter().map(|text| Pattern::new(text)).collect()
}

pub fn strings(texts: &[&str]) -> Vec<String> {
    texts.iter().map(|text| text.to_string()).collect()
}

pub fn sorted<T: ToString>(items: impl IntoIterator<Item = T>) -> Vec<String> {
    let mut texts: Vec<String> = items.into_iter().map(|item| item.to_string()).collect();
    texts.sort_unstable();
    texts
}

pub fn file(content: impl AsRef<[u8]>) -> NamedTempFile {
    let file = NamedTempFile::new().unwrap();
    fs::write(&file, content).unwrap();
    file
}

/// A configuration from file names and their text. It can be used for as long as the folder is kept.
pub fn config(files: &[(&str, &str)]) -> (TempDir, Config) {
    let folder = tempfile::tempdir().unwrap();
    let dir = folder.path().canonicalize().unwrap();
    for (name, text) in files {
        crate::files::replace_privately(&dir.join(name), text.as_bytes()).unwrap();
    }
    (folder, Config::read(&dir, || false))
}

/// Every run tries the same cases, so a failure can be repeated and needs no file to remember it.
pub fn seeded() -> proptest::test_runner::Config {
    proptest::test_runner::Config {
        cases: 512,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    }
}
