//! Makes a directory ready to plan in: the right backend, initialised, with its state locked.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use serde::de::IgnoredAny;
use serde_json::{Map, Value};

use super::init::{Footprint, Init};
use super::open::Project;
use super::probe::{self, Probe};
use super::providers::Replacement;
use super::{migrate, plugin_cache, providers, recovery, state};
use crate::engine::failure::Failure;
use crate::engine::output::cause::Cause;
use crate::model::backend;
use crate::notice::Notice;
use crate::policy::init::Decision;

/// Whether a plan can be made.
pub enum Readiness {
    Ready,
    /// In check mode: the state would have to be rewritten first, so there can be no plan.
    AwaitsRewrite,
}

/// `stays_exclusive` keeps other tasks out of the directory afterwards, for a task that will write a file there.
pub fn prepare(
    project: &mut Project,
    init: &mut Init,
    replacements: &[Replacement],
    stays_exclusive: bool,
) -> Result<Readiness> {
    if !project.config.root.may_have_backend() {
        refuse_idle_settings(project)?;
    }
    if init.footprint == Footprint::Nothing && providers::is_pending_without_init(project, replacements) {
        return Ok(Readiness::AwaitsRewrite);
    }
    let initialised = match init.is_due(project)? {
        true if init.policy.migrates => match migrate::run(project, init)? {
            true => Ok(()),
            false => return Ok(Readiness::AwaitsRewrite),
        },
        true => init.run(project, &init.flags()),
        false => plugin_cache::protect(project),
    };
    // Init fails on a state that names a provider which no longer exists, but it has set up the backend by then.
    let may_be_mended =
        |error| !replacements.is_empty() && Failure::cause_of(error).is_some_and(Cause::is_about_provider);
    if initialised.as_ref().is_err_and(|error| !may_be_mended(error)) {
        return initialised.map(|()| Readiness::Ready);
    }
    if !project.location.is_recorded && project.config.root.backend().is_none() {
        refuse_idle_settings_by_engine(project, init)?;
    }
    if project.location.is_recorded && !init.has_succeeded {
        refuse_other_backend(project, init)?;
    }
    let backend = &project.location.backend;
    let ignores_file =
        || Notice::plain(format!("state_file cannot be used with the {} backend, which would ignore it", backend.kind));
    ensure!(project.source.state_file.is_none() || backend.is_local(), ignores_file());

    if !replacements.is_empty() {
        project.lock_state()?;
        match (providers::pending(project, replacements), initialised) {
            (Ok(pending), _) if !pending.is_empty() => {
                if !init.may_rewrite_state("replace_providers")? {
                    return Ok(Readiness::AwaitsRewrite);
                }
                providers::replace(project, init, &pending)?;
                if init.has_succeeded || init.decide(project) != Decision::Forbidden {
                    init.run(project, &init.flags())?;
                }
            }
            (pending, initialised) => initialised.and(pending.map(drop))?,
        }
    }
    if project.engine.launcher.allows_overlap() && !stays_exclusive && !init.has_changed_lock_file() {
        project.locks.share()?;
    }
    project.lock_state()?;
    recovery::refuse_forking(project, init)?;
    Ok(Readiness::Ready)
}

/// With no backend block, the engine would only warn of the settings, and start a local state.
fn refuse_idle_settings(project: &Project) -> Result<()> {
    let source = project.source;
    let settings = backend::effective_settings(&source.backend_config, &source.backend_config_files);
    ensure!(
        settings.is_ok_and(|settings| settings.is_empty()),
        Notice::plain(
            "The task has backend settings, but the configuration has no backend block, so the state would be local. \
             Add the block, or remove backend_config and backend_config_files"
        )
    );
    Ok(())
}

/// Where we cannot read every file, the engine shows whether there is a backend block: it records one at init, and
/// until then refuses to read the state.
fn refuse_idle_settings_by_engine(project: &Project, init: &Init) -> Result<()> {
    let Err(refusal) = refuse_idle_settings(project) else { return Ok(()) };
    if !init.has_succeeded {
        state::pull::<IgnoredAny>(project)?;
    }
    Err(refusal)
}

/// The engine does not notice changed backend settings, and would work on the old state.
fn refuse_other_backend(project: &mut Project, init: &Init) -> Result<()> {
    let (source, recorded) = (project.source, &project.location.backend);
    if let Some(missing) = source.backend_config_files.iter().find(|file| !file.exists()) {
        bail!(Notice::new("Could not find backend_config_files", format!(" \"{}\"", missing.display())));
    }
    let wanted = match backend::effective_settings(&source.backend_config, &source.backend_config_files) {
        Ok(wanted) => wanted,
        Err(file) => ask_for_settings(project, file)?,
    };
    let (credentials, settings): (Vec<_>, Vec<_>) =
        recorded.differing(&wanted).into_iter().partition(|name| backend::only_grants_access(name));
    let way_out = if init.policy.is_allowed { "Remove overwrite_init: false" } else { "Set force_init: true" };
    if !settings.is_empty() {
        bail!(Notice::plain(format!(
            "The directory is initialised for another backend: backend_config differs in {}. {way_out}, and add \
             init_reconfigure: true to switch to the other state, or migrate_state: true to carry this one over",
            settings.join(", ")
        )));
    }
    if !credentials.is_empty() {
        let headline = "init did not run, so the backend still uses the earlier value of";
        project.transcript.warn(Notice::listing(headline, credentials));
    }
    Ok(())
}

/// The task's backend settings as the engine reads them, when we cannot read `file`.
fn ask_for_settings(project: &Project, file: &Path) -> Result<Map<String, Value>> {
    let headline = "Cannot tell whether backend_config_files name the state that the directory is initialised for";
    ensure!(
        probe::is_possible(project),
        Notice::new(headline, format!(": {} holds more than constants. Correct it, or let init run", file.display()))
    );
    let mut settings = Probe::of_wanted(project).context(Notice::plain(headline))?.backend.settings;
    // What neither the block nor the task sets still comes from the last init.
    settings.retain(|_, value| !value.is_null());
    Ok(settings)
}
