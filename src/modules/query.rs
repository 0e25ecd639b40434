//! What a plugin on the controller asks of the executable.

use anyhow::{Result, anyhow};
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::ansible::spec::{self, Spec};
use crate::engine::environment::Environment;
use crate::notice::Notice;
use crate::project::reader::Reader;

/// The user's options as typed. As in a module's arguments, what the plugin adds has a key that starts with `_ansible_`.
pub struct Query(pub Map<String, Value>);

impl Query {
    /// Takes out one of the plugin's own keys.
    pub fn take<T: DeserializeOwned + Default>(&mut self, key: &str) -> Result<T> {
        Ok(self.0.remove(key).map(serde_json::from_value).transpose()?.unwrap_or_default())
    }

    /// Checks and converts the options just as a module's are.
    pub fn parse(self, plugin: &str, specs: &[Spec], environment: &Environment) -> Result<Value> {
        let variables = |name: &str| environment.exactly(name).map(String::from);
        // The parser warns only about aliases, and the plugins have none.
        spec::parse(plugin, specs, self.0, &variables, &mut Vec::new())
    }
}

pub fn warnings(reader: &Reader) -> Vec<String> {
    reader.transcript.warnings().iter().map(Notice::to_string).collect()
}

/// An error as the user should see it. A plugin that fails has no other way to show its warnings.
pub fn explained(reader: &Reader, error: &anyhow::Error) -> anyhow::Error {
    anyhow!([vec![reader.explain(error).to_string()], warnings(reader)].concat().join("\n"))
}
