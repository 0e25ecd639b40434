//! The options of an inventory file, apart from those that Ansible gives every such plugin.

use std::path::PathBuf;

use serde_json::Value;

use crate::ansible::spec::Kind::{Bool, List, Path, Raw, Str};
use crate::ansible::spec::{Spec, options};
use crate::modules::reading::StateOptions;

options! {
    /// The inventory's own options. Its `project_path` takes the place of the other readers'.
    pub struct Options {
        /// One root module or several. They need not be initialised. Unset, it is the inventory file's folder, unless
        /// `backend_type` names a state that needs no project.
        project_path: Vec<PathBuf> = List(&Path),
        /// The types whose instances become hosts. Unset, the machine types of the common providers, and `ansible_host`.
        resource_types: Vec<String> = List(&Str),
        /// Whether resources in child modules become hosts too.
        search_child_modules: bool = Bool => default("true"),
        /// Outputs that hold more hosts. Each is a list of addresses, or a map from host name to an address or to an
        /// object of host variables, in which `groups` lists the host's groups.
        from_outputs: Vec<String> = List(&Str),
        /// What to name a host by. The first that is set counts, and without one a host is named after its resource
        /// address. Each is an attribute such as `private_ip` or `tags.Name`, `tag:KEY`, `tag:KEY=VALUE`, or a
        /// dictionary of `name`, `prefix` and `separator`.
        hostnames: Vec<Value> = List(&Raw),
        /// Keep secrets among a host's variables. Otherwise the attributes that are marked sensitive, named like a
        /// credential or a copy of the same instance's secrets are left out, and listed in `terraform_omitted`.
        include_sensitive: bool = Bool => default("false"),
    }
}

/// The inventory's own options, and those that name a state.
pub fn specs() -> Vec<Spec> {
    let shared = StateOptions::SPECS.iter().filter(|spec| spec.name != "project_path");
    Options::SPECS.iter().chain(shared).copied().collect()
}
