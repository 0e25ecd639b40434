//! The list of modules. The executable, its manuals and its installer all go by it.

use std::path::Path;

use anyhow::Result;

use super::{output, terraform};
use crate::ansible::call::Mode;
use crate::ansible::docs::Manual;
use crate::ansible::reply::Reply;
use crate::engine::environment::Environment;

/// An Ansible module that this executable can act as.
pub struct Module {
    pub manual: Manual,
    /// Takes the arguments once they have been converted to the types in the manual.
    pub run: fn(serde_json::Value, Mode, &Environment) -> Result<Reply>,
}

pub const TERRAFORM: Module = Module {
    manual: terraform::manual::MANUAL,
    run: |arguments, mode, environment| terraform::run::run(serde_json::from_value(arguments)?, mode, environment),
};

const OUTPUT: Module = Module {
    manual: output::MANUAL,
    run: |arguments, _, environment| output::run(serde_json::from_value(arguments)?, environment),
};

pub const MODULES: [&Module; 2] = [&TERRAFORM, &OUTPUT];

pub fn named(name: &str) -> Option<&'static Module> {
    MODULES.into_iter().find(|module| module.manual.name == name)
}

/// The module that the executable acts as when it is called by this path.
pub fn called_as(executable: &Path) -> &'static Module {
    let is_output = executable.file_name().is_some_and(|name| name.to_string_lossy().contains(OUTPUT.manual.name));
    if is_output { &OUTPUT } else { &TERRAFORM }
}
