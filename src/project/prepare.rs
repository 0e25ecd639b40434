//! Makes a directory ready to plan in: the right backend, initialised, with its state locked.

use anyhow::{Result, ensure};

use super::init::{Footprint, Init};
use super::open::Project;
use super::providers::{self, Replacement};
use super::{hosted, identity, migrate, plugin_cache, recovery};
use crate::engine::failure::Failure;
use crate::engine::output::cause::Cause;
use crate::notice::Notice;
use crate::policy::init::Decision;

/// What a task needs of the directory, besides its init.
pub struct Needs<'a> {
    pub replacements: &'a [Replacement],
    /// Other tasks must stay out afterwards, because this one will write a file there.
    pub stays_exclusive: bool,
    pub is_destroy: bool,
}

/// Whether a plan can be made.
pub enum Readiness {
    Ready,
    /// In check mode: the state would have to be rewritten first, so there can be no plan.
    AwaitsRewrite,
    /// The hosted workspace does not exist, and the task must not create it.
    NoWorkspace,
}

pub fn prepare(project: &mut Project, init: &mut Init, needs: Needs) -> Result<Readiness> {
    let Needs { replacements, stays_exclusive, is_destroy } = needs;
    if is_destroy {
        identity::refuse_guessed_workspace(project)?;
    }
    if project.location.is_hosted() && !init.footprint.may_create_workspace() && hosted::is_missing(project)? {
        return Ok(Readiness::NoWorkspace);
    }
    if !project.config.root.may_have_backend() {
        identity::refuse_idle_settings(project)?;
    }
    if init.footprint == Footprint::Nothing && providers::is_pending_without_init(project, replacements) {
        return Ok(Readiness::AwaitsRewrite);
    }
    let initialised = if !init.is_due(project)? {
        plugin_cache::protect(project)
    } else if !init.policy.migrates {
        init.run_in_place(project)
    } else if migrate::run(project, init)? {
        Ok(())
    } else {
        return Ok(Readiness::AwaitsRewrite);
    };
    // Init fails on a state that names a provider which no longer exists, but it has set up the backend by then.
    let may_be_mended =
        |error| !replacements.is_empty() && Failure::cause_of(error).is_some_and(Cause::is_about_provider);
    if initialised.as_ref().is_err_and(|error| !may_be_mended(error)) {
        return initialised.map(|()| Readiness::Ready);
    }
    if project.location.is_recorded {
        if !init.has_succeeded {
            identity::refuse_other_backend(project, init)?;
        }
        identity::refuse_overridden_block(project, init, is_destroy)?;
    } else if project.config.root.backend().is_none() {
        identity::refuse_idle_settings_by_engine(project, init)?;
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
    // `state: initialized` is exempt, because the user needs an initialised directory in order to push a stranded
    // state.
    if !init.policy.is_the_task {
        project.lock_state()?;
        recovery::refuse_forking(project, init)?;
    }
    Ok(Readiness::Ready)
}
