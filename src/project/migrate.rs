//! `migrate_state`. Told to copy without asking, the engine overwrites whatever is at the destination, so both
//! backends are inspected first.

use anyhow::{Result, bail};

use super::init::Init;
use super::open::Project;
use super::probe::Probe;
use super::recovery;
use crate::engine::commands::InitFlags;
use crate::model::backend::DEFAULT_WORKSPACE;
use crate::model::backend_catalog;
use crate::model::hosted::Mapping;
use crate::model::snapshot::Snapshot;
use crate::model::state::State;
use crate::notice::Notice;

/// Runs init, carrying the state over if the backend has changed. Returns false if check mode keeps it from that.
pub fn run(project: &mut Project, init: &mut Init) -> Result<bool> {
    project.locks.lock_exclusive()?;
    let survey = survey(project)?;
    if survey == Survey::StateToCarry && !init.may_rewrite_state("migrate_state")? {
        return Ok(false);
    }
    let reconfigure = survey == Survey::NothingToCarry;
    let before = project.location.backend.clone();
    let outcome = init.run(project, &InitFlags { reconfigure, copy_state: !reconfigure, ..init.flags() });
    // Init moves the state first, and may then fail over a provider.
    init.has_rewritten_state |= survey == Survey::StateToCarry && !project.location.differences(&before).is_empty();
    outcome.map(|()| true)
}

#[derive(Clone, Copy, PartialEq)]
enum Survey {
    NothingToCarry,
    /// Nothing moves, but init still needs `-force-copy`: with `-reconfigure` it would stop to ask whether to copy the
    /// named workspaces onto themselves.
    SameLocalFiles,
    StateToCarry,
}

fn survey(project: &Project) -> Result<Survey> {
    let location = &project.location;
    if location.declared_kind.is_none() {
        bail!(Notice::plain(
            "migrate_state cannot check the destination, because it cannot read the backend block; move that to a file of its own"
        ));
    }
    if location.is_hosted() || Mapping::of(&location.backend).is_some() {
        bail!(Notice::plain(
            "migrate_state cannot be used with a cloud or remote backend: the engine migrates those only interactively"
        ));
    }
    let destination = Probe::of_wanted(project)?;
    if location.differences(&destination.backend).is_empty() {
        if location.backend.is_local() {
            // An empty file cannot be a destination that awaits its state here, so it may be what a killed engine left.
            recovery::refuse_truncated(project, &location.local_state())?;
        }
        refuse_sourceless(&destination)?;
        return Ok(if location.backend.is_local() { Survey::SameLocalFiles } else { Survey::NothingToCarry });
    }
    let source = Probe::of_recorded(project)?;

    let occupied = destination.workspaces()?;
    let (mut survey, mut conflicts, mut has_source) = (Survey::NothingToCarry, Vec::new(), location.is_recorded);
    for workspace in source.workspaces()? {
        let found = if occupied.contains(&workspace) { destination.state(&workspace)? } else { Snapshot::Absent };
        let stored = source.state(&workspace)?;
        recovery::refuse_migrating_past(project, &workspace, &stored)?;
        let Snapshot::Whole(carried) = stored else {
            // An earlier migration leaves the same emptied file as a killed engine does, but then the state has arrived.
            if let (Some(file), true) = (source.local_state(&workspace), found.state().is_some_and(State::is_empty)) {
                recovery::refuse_truncated(project, &file)?;
            }
            continue;
        };
        has_source = true;
        if !carried.is_empty()
            && workspace != DEFAULT_WORKSPACE
            && !backend_catalog::has_workspaces(&destination.backend.kind)
        {
            bail!(Notice::listing(
                "migrate_state would leave state behind, because the new backend has no workspaces",
                [workspace]
            ));
        }
        if !carried.is_empty() {
            survey = Survey::StateToCarry;
        }
        // The engine also copies a state whose resources have all been destroyed, and that would overwrite the other.
        if !carried.lineage.is_empty()
            && found.state().is_none_or(|found| !found.is_empty() && !found.has_same_content(&carried))
        {
            conflicts.push(workspace);
        }
    }
    if survey == Survey::StateToCarry && !conflicts.is_empty() {
        bail!(Notice::listing(
            "migrate_state would overwrite different state in the new backend, in workspace",
            conflicts
        ));
    }
    if !has_source {
        refuse_sourceless(&destination)?;
    }
    Ok(survey)
}

/// With no trace of where the state was, an empty destination most likely means that it was left behind.
fn refuse_sourceless(destination: &Probe) -> Result<()> {
    for workspace in destination.workspaces()? {
        // Some backends write an empty state as soon as they are opened, but one that has been used has a later serial.
        if destination.state(&workspace)?.state().is_none_or(|state| !state.is_empty() || state.serial > 1) {
            return Ok(());
        }
    }
    bail!(Notice::plain(
        "migrate_state finds no state to carry over, and the destination is empty, so everything would be created again. \
         First initialise this directory for the old backend, with its settings in backend_config and not in the \
         environment. For a new project, drop migrate_state"
    ))
}
