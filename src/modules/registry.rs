//! The list of modules. The executable, its manuals and its installer all go by it.

use std::path::Path;

use anyhow::{Context, Result};
use serde::Deserialize;
use serde_json::{Map, Value};

use super::{info, inventory, lookup, output, reading, terraform};
use crate::ansible::call::Mode;
use crate::ansible::docs::{self, Manual};
use crate::ansible::reply::Reply;
use crate::engine::environment::Environment;
use crate::notice::Notice;

/// An Ansible module that this executable can act as.
pub struct Module {
    pub manual: Manual,
    /// Takes the arguments once they have been converted to the types in the manual.
    pub run: fn(Value, Mode, &Environment) -> Result<Reply>,
    /// The results that the manual promises always, for a task that failed before it began. Takes the arguments as typed.
    pub blank_reply: fn(&Map<String, Value>) -> Reply,
}

pub const TERRAFORM: Module = Module {
    manual: terraform::manual::MANUAL,
    run: |arguments, mode, environment| terraform::run::run(serde_json::from_value(arguments)?, mode, environment),
    blank_reply: terraform::report::blank,
};

const OUTPUT: Module = Module {
    manual: output::MANUAL,
    run: |arguments, mode, environment| {
        output::run(Deserialize::deserialize(&arguments)?, Deserialize::deserialize(&arguments)?, mode, environment)
    },
    blank_reply: |_| reading::blank_reply(),
};

const INFO: Module = Module {
    manual: info::MANUAL,
    run: |arguments, mode, environment| {
        info::run(Deserialize::deserialize(&arguments)?, Deserialize::deserialize(&arguments)?, mode, environment)
    },
    blank_reply: |_| reading::blank_reply(),
};

pub const MODULES: [&Module; 3] = [&TERRAFORM, &OUTPUT, &INFO];

/// The options of the lookup and of the inventory plugin, as the collection's documentation fragments.
pub fn plugin_options() -> String {
    docs::fragments(&[("LOOKUP", &lookup::specs()), ("INVENTORY", &inventory::options::specs())])
}

pub fn named(name: &str) -> Option<&'static Module> {
    MODULES.into_iter().find(|module| module.manual.name == name)
}

/// The module that the executable acts as when it is called by this path. Any other name is refused: taking a
/// misspelt `terraform_output` for `terraform` would apply.
pub fn called_as(executable: &Path) -> Result<&'static Module> {
    let file_name = executable.file_name().unwrap_or_default().to_string_lossy();
    // Ansible uploads a module under a prefix, and the collection has a copy for each platform.
    let name = file_name.strip_prefix("AnsiballZ_").unwrap_or(&file_name);
    let is_platform = |suffix: &str| {
        let (system, machine) = suffix.split_once(['_', '-']).unwrap_or_default();
        ["linux", "darwin"].contains(&system) && ["x86_64", "aarch64"].contains(&machine)
    };
    let is_called = |own: &str| {
        name.strip_prefix(own)
            .is_some_and(|rest| rest.is_empty() || rest.strip_prefix(['_', '-']).is_some_and(is_platform))
    };
    let module = MODULES.into_iter().find(|module| is_called(module.manual.name));
    module.or(is_called("ansible-terraform").then_some(&TERRAFORM)).with_context(|| {
        Notice::plain(format!(
            "This executable was called as {name}, which is none of its modules. Name it {}",
            names()
        ))
    })
}

/// The modules' names, for messages.
pub fn names() -> String {
    MODULES.map(|module| module.manual.name).join(" or ")
}
