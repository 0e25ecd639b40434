//! Makes a directory ready to plan in: the right backend, initialised, with its state locked.

pub mod init;
pub mod init_record;
mod migrate;
mod providers;

use anyhow::{Result, bail, ensure};

use self::init::Init;
use super::workdir::Workdir;
use crate::model::backend;
use crate::model::backend::Backend;
use crate::notice::Notice;

pub enum Readiness {
    Ready,
    /// In check mode: the state would have to be rewritten first, so there can be no plan.
    AwaitsRewrite,
}

pub fn prepare(workdir: &mut Workdir, init: &mut Init) -> Result<Readiness> {
    let request = &workdir.session.request;
    refuse_idle_settings(workdir)?;
    if request.mode.check && providers::is_pending_without_init(workdir) {
        return Ok(Readiness::AwaitsRewrite);
    }
    let initialised = match init.is_due(workdir)? {
        true if request.options.migrate_state => match migrate::run(workdir, init)? {
            Readiness::AwaitsRewrite => return Ok(Readiness::AwaitsRewrite),
            Readiness::Ready => Ok(()),
        },
        true => init.run(workdir),
        false => Ok(()),
    };
    if initialised.as_ref().is_err_and(|error| !providers::may_mend(workdir, error)) {
        return initialised.map(|()| Readiness::Ready);
    }
    workdir.is_initialised = init.has_succeeded;
    if !init.has_succeeded {
        refuse_other_backend(workdir)?;
    }
    let backend = &workdir.location.backend;
    let ignores_file =
        || Notice::plain(format!("state_file cannot be used with the {} backend, which would ignore it", backend.kind));
    ensure!(!request.uses("state_file") || backend.is_local(), ignores_file());

    if request.uses("replace_providers") {
        workdir.lock_state()?;
        match (providers::pending(workdir), initialised) {
            (Ok(pending), _) if !pending.is_empty() => {
                if !may_rewrite_state(workdir, "replace_providers")? {
                    return Ok(Readiness::AwaitsRewrite);
                }
                providers::replace(workdir, &pending)?;
                if init.is_allowed(workdir) {
                    init.run(workdir)?;
                }
            }
            (pending, initialised) => initialised.and(pending.map(drop))?,
        }
    }
    if !(!workdir.session.engine.launcher.allows_overlap() || request.refactors() || init.has_borrowed_lock_file()) {
        workdir.share()?;
    }
    workdir.lock_state()?;
    Ok(Readiness::Ready)
}

fn may_rewrite_state(workdir: &Workdir, option: &str) -> Result<bool> {
    let request = &workdir.session.request;
    if request.uses("state: planned") && !request.mode.check {
        bail!(Notice::plain(format!(
            "{option} has to rewrite the state before a plan can be made, which state: planned never does"
        )));
    }
    Ok(!request.mode.check)
}

/// The engine would only warn, and start a local state.
fn refuse_idle_settings(workdir: &Workdir) -> Result<()> {
    let options = &workdir.session.request.options;
    ensure!(
        workdir.config.root.may_have_backend()
            || backend::effective_settings(&options.backend_config, &options.backend_config_files).is_empty(),
        Notice::plain(
            "The task has backend settings, but the configuration has no backend block, so the state would be local. \
             Add the block, or remove backend_config and backend_config_files"
        )
    );
    Ok(())
}

/// The engine does not notice changed backend settings, and would work on the old state.
fn refuse_other_backend(workdir: &Workdir) -> Result<()> {
    let options = &workdir.session.request.options;
    let Some(recorded) = Backend::recorded(&workdir.location.data_dir) else { return Ok(()) };
    if let Some(missing) = options.backend_config_files.iter().find(|file| !file.exists()) {
        bail!(Notice::new("Could not find backend_config_files", format!(" \"{}\"", missing.display())));
    }
    let wanted = backend::effective_settings(&options.backend_config, &options.backend_config_files);
    let (credentials, settings): (Vec<_>, Vec<_>) =
        recorded.differing(&wanted).into_iter().partition(|name| backend::only_grants_access(name));
    let way_out = if options.force_init { "Remove overwrite_init: false" } else { "Set force_init: true" };
    if !settings.is_empty() {
        bail!(Notice::plain(format!(
            "The directory is initialised for another backend: backend_config differs in {}. {way_out}, and add \
             init_reconfigure: true to switch to the other state, or migrate_state: true to carry this one over",
            settings.join(", ")
        )));
    }
    if !credentials.is_empty() {
        workdir
            .session
            .warn(Notice::listing("init did not run, so the backend still uses the earlier value of", credentials));
    }
    Ok(())
}
