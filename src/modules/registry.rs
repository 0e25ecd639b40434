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
    // Ansible uploads a module under a prefix.
    let name = file_name.strip_prefix("AnsiballZ_").unwrap_or(&file_name);
    // The collection's executables have their platform after the program's name.
    let is_own_name = name == "ansible-terraform"
        || ["ansible-terraform-Linux-", "ansible-terraform-Darwin-"].iter().any(|start| name.starts_with(start));
    named(name).or(is_own_name.then_some(&TERRAFORM)).with_context(|| {
        Notice::plain(format!(
            "This executable was called as {name}, which is none of its modules. Name it {}",
            names()
        ))
    })
}

/// The module that a task names, with or without its collection.
pub fn of_action(action: &str) -> Result<&'static Module> {
    let name = action.rsplit('.').next().unwrap_or(action);
    named(name).with_context(|| Notice::plain(format!("The task calls {action}, but the module must be {}", names())))
}

/// The modules' names, for messages.
pub fn names() -> String {
    MODULES.map(|module| module.manual.name).join(" or ")
}
