//! Hosts and groups, as the plugin gets them.

use std::collections::BTreeMap;

use anyhow::{Result, bail};
use serde::Serialize;
use serde_json::{Map, Value};

/// The answer to the plugin. The hosts' names are unique.
#[derive(Serialize)]
pub struct Inventory {
    pub hosts: Vec<Host>,
    pub groups: BTreeMap<String, Group>,
    pub warnings: Vec<String>,
    /// Whether there is a secret in it apart from [`Host::withheld`]. `None` unless the plugin asked.
    pub holds_secrets: Option<bool>,
}

/// One host. Its names are safe to use in Ansible's patterns and paths.
#[derive(Serialize)]
pub struct Host {
    pub name: String,
    pub groups: Vec<String>,
    pub variables: Map<String, Value>,
    /// The attributes that are among the variables under a prefix. Expressions know them by these plain names too.
    pub prefixed: Vec<String>,
    /// For expressions alone: each attribute that lost something on its way into the variables, whole.
    pub withheld: Map<String, Value>,
    #[serde(skip)]
    pub origin: Origin,
    #[serde(skip)]
    pub source: Source,
}

/// Where a host is written down. It tells the host from another that wants the same name.
#[derive(Clone)]
pub struct Origin {
    /// Which of the states, in the order that they were read.
    pub state: usize,
    pub project: String,
    /// A resource's address, or `output.NAME`.
    pub address: String,
    /// A resource's type, or `output`.
    pub kind: String,
}

/// How a host came to be one.
pub enum Source {
    /// The user wrote it for Ansible under this name, in an `ansible_host` or an output.
    Declared(String),
    /// It is a resource, with these network addresses, best first.
    Machine(Vec<String>),
}

/// A group that `ansible_group` resources declare.
#[derive(Default, Serialize)]
pub struct Group {
    pub children: Vec<String>,
    pub variables: Map<String, Value>,
}

impl Origin {
    /// The variables that every host gets.
    pub fn variables(&self, omitted: Vec<String>) -> impl Iterator<Item = (String, Value)> {
        let variables: [(&str, Value); 4] = [
            ("terraform_address", self.address.as_str().into()),
            ("terraform_type", self.kind.as_str().into()),
            ("terraform_project", self.project.as_str().into()),
            ("terraform_omitted", omitted.into()),
        ];
        variables.into_iter().map(|(name, value)| (name.into(), value))
    }
}

impl Host {
    /// A host whose variables were written for Ansible, and so are taken as they are. It gets those of its origin once
    /// all declarations of its name have been merged.
    pub fn declared(name: String, groups: Vec<String>, variables: Map<String, Value>, origin: Origin) -> Self {
        let source = Source::Declared(name.clone());
        Self { name, groups, variables, prefixed: Vec::new(), withheld: Map::new(), origin, source }
    }
}

/// Adds the variables of another declaration of the same host or group. Which of two values is meant cannot be told,
/// so that is an error. It names no value, since that may be a password.
pub fn merge_variables(into: &mut Map<String, Value>, more: Map<String, Value>) -> Result<()> {
    for (name, value) in more {
        if into.get(&name).is_some_and(|earlier| *earlier != value) {
            bail!("they give the variable {name} different values");
        }
        into.insert(name, value);
    }
    Ok(())
}
