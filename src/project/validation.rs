//! The engine's `validate`, with no backend, credentials or variables, and with the project left as it is.

use std::fs;
use std::path::PathBuf;

use anyhow::Result;

use super::open::Project;
use super::plugin_cache;
use crate::engine::commands::{Command, InitFlags};
use crate::engine::failure::Failure;
use crate::engine::output::cause::Cause;
use crate::engine::version::Feature;
use crate::files;
use crate::model::backend::DEFAULT_WORKSPACE;
use crate::model::config::LOCK_FILE;
use crate::system::process::Finished;

/// Uses the providers and modules that the project has. If those do not do, it installs others in a data directory
/// of its own: in the project's, init would open the recorded backend even when told to leave that alone.
pub fn validate(project: &mut Project, plugin_dirs: &[PathBuf]) -> Result<Finished> {
    let commands = project.commands.in_workspace(Some(DEFAULT_WORKSPACE));
    let validate = commands.validate(&project.early_variables(Feature::VARIABLES_EVERYWHERE)?);
    plugin_cache::protect(project)?;
    match project.run(&validate) {
        Err(error) if Failure::cause_of(&error).is_some_and(Cause::asks_for_init) => project.locks.lock_exclusive()?,
        validated => return validated,
    }
    let data_dir = Some(project.location.data_dir.join("ansible-terraform-validate"));
    let flags = InitFlags { skips_backend: true, plugin_dirs: plugin_dirs.into(), ..InitFlags::default() };
    let init = commands.init(&flags, &Default::default(), &project.early_variables(Feature::VARIABLES_AT_INIT)?);
    let init =
        Command { data_dir: data_dir.clone(), plugin_cache: plugin_cache::claim_for_init(project, false)?, ..init };

    let lock_file = project.config.dir.join(LOCK_FILE);
    let original = files::read_if_present(&lock_file)?;
    let validated = project.run(&init).and_then(|_| project.run(&Command { data_dir, ..validate }));
    match (files::read_if_present(&lock_file)?, original) {
        (Some(now), Some(original)) if now != original => fs::write(&lock_file, original)?,
        (Some(_), None) => fs::remove_file(&lock_file)?,
        _ => {}
    }
    validated
}
