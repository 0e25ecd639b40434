//! A task works on the state that it names. These are the refusals for when the directory would lead it elsewhere.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use serde::de::IgnoredAny;
use serde_json::{Map, Value};

use super::init::Init;
use super::open::Project;
use super::probe::Probe;
use super::{source, state};
use crate::engine::failure::Failure;
use crate::engine::output::cause::Cause;
use crate::model::backend::Backend;
use crate::model::backend_catalog;
use crate::notice::Notice;

/// A destroy that names no workspace could mean `default` or the one selected in the directory, and must not guess.
pub fn refuse_guessed_workspace(project: &Project) -> Result<()> {
    let Some(selected) = project.location.ignored_selection.as_ref().filter(|_| project.source.state_file.is_none())
    else {
        return Ok(());
    };
    bail!(Notice::new(
        "The task names no workspace to destroy, and the directory has another one selected than the default",
        format!(". Set workspace to default or to {selected}")
    ))
}

/// An earlier init may have overridden a setting of the block or the environment, and the engine keeps that until init
/// is given another.
pub fn refuse_overridden_block(project: &mut Project, init: &Init, is_destroy: bool) -> Result<()> {
    let (location, environment) = (&project.location, &project.engine.environment);
    let has_unread_flags = !init.has_succeeded && !environment.flags_for("init").values("backend-config").is_empty();
    let wanted = match location.wanted.clone() {
        _ if project.engine.launcher.may_add_flags() => return Ok(()),
        None if has_unread_flags && project.allows_scratch_project() => Backend {
            kind: location.backend.kind.clone(),
            settings: ask_for_settings(project, "TF_CLI_ARGS".as_ref())?,
        },
        Some(wanted) if wanted.kind == location.backend.kind => wanted,
        _ => return Ok(()),
    };
    let mut open = location.backend.clone();
    open.settings.retain(|name, _| {
        wanted.settings.contains_key(name)
            || !backend_catalog::is_set_by_environment(&wanted.kind, name, &environment.lookup())
    });
    let overridden = location
        .backend
        .differing(&wanted.settings)
        .into_iter()
        .map(|name| (name.to_string(), wanted.settings[name].clone()));
    let (named, used) = (location.state_id_of(&open.with(overridden), location.workspace_name()), location.state_id());
    // After an edit of the block, the engine asks for init by itself.
    if used.differences(&named).is_empty() || !init.has_succeeded && !is_accepted_by_engine(project) {
        return Ok(());
    }
    let notice = Notice::new(
        "The backend block or the environment names another state than the one that an earlier init chose",
        format!(
            ": {named}, not {used}. For the latter, repeat that init's backend_config. For the former, set force_init \
             and init_reconfigure"
        ),
    );
    // Many people give the settings to one init and leave them out afterwards, so that gets only a warning. A destroy
    // is too much to risk, and a task that may run init can put it right.
    ensure!(!is_destroy && !init.policy.is_allowed, notice.clone());
    project.transcript.warn(notice);
    Ok(())
}

fn is_accepted_by_engine(project: &Project) -> bool {
    !state::pull::<IgnoredAny>(project).is_err_and(|error| Failure::cause_of(&error).is_some_and(Cause::asks_for_init))
}

/// With no backend block, the engine would only warn of the settings, and start a local state.
pub fn refuse_idle_settings(project: &Project) -> Result<()> {
    ensure!(
        project.source.backend_settings().is_ok_and(|settings| settings.is_empty()),
        Notice::plain(
            "The task has backend settings, but the configuration has no backend block, so the state would be local. \
             Add the block, or remove backend_config and backend_config_files"
        )
    );
    Ok(())
}

/// Where we cannot read every file, the engine shows whether there is a backend block: it records one at init, and
/// until then refuses to read the state.
pub fn refuse_idle_settings_by_engine(project: &Project, init: &Init) -> Result<()> {
    let Err(refusal) = refuse_idle_settings(project) else { return Ok(()) };
    if !init.has_succeeded {
        state::pull::<IgnoredAny>(project)?;
    }
    Err(refusal)
}

/// The engine does not notice changed backend settings, and would work on the old state.
pub fn refuse_other_backend(project: &mut Project, init: &Init) -> Result<()> {
    let (source, recorded) = (project.source, &project.location.backend);
    source.backend_config_files.iter().try_for_each(|file| source::require_file("backend_config_files", file))?;
    let wanted = match source.backend_settings() {
        Ok(wanted) => wanted,
        Err(file) => ask_for_settings(project, file)?,
    };
    let differing = recorded.differing(&wanted);
    let mut settings = project
        .location
        .differences(&recorded.with(differing.iter().map(|name| (name.to_string(), wanted[*name].clone()))));
    // The record lists every setting that the backend has. Any other is misspelt, and may have meant anything.
    let (known, misspelt): (Vec<&str>, Vec<&str>) =
        differing.into_iter().partition(|name| recorded.settings.contains_key(*name));
    settings.extend(misspelt.into_iter().map(String::from));
    settings.dedup();
    let way_out = if init.policy.is_allowed { "Remove overwrite_init: false" } else { "Set force_init: true" };
    if !settings.is_empty() {
        bail!(Notice::plain(format!(
            "The directory is initialised for another backend: backend_config differs in {}. {way_out}, and add \
             init_reconfigure: true to switch to the other state, or migrate_state: true to carry this one over",
            settings.join(", ")
        )));
    }
    if !known.is_empty() {
        let headline = "init did not run, so the backend still uses the earlier value of";
        project.transcript.warn(Notice::listing(headline, known));
    }
    Ok(())
}

/// The task's backend settings as the engine reads them, when we cannot read `file`.
fn ask_for_settings(project: &Project, file: &Path) -> Result<Map<String, Value>> {
    let headline = "Cannot tell whether backend_config_files name the state that the directory is initialised for";
    ensure!(
        project.allows_scratch_project(),
        Notice::new(headline, format!(": {} holds more than constants. Correct it, or let init run", file.display()))
    );
    let mut settings = Probe::of_wanted(project).context(Notice::plain(headline))?.backend.settings;
    // What neither the block nor the task sets still comes from the last init.
    settings.retain(|_, value| !value.is_null());
    Ok(settings)
}
