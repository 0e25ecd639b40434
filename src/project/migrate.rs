//! `migrate_state`. Told to copy without asking, the engine overwrites whatever is at the destination, so both
//! backends are inspected first.

use anyhow::{Result, bail};

use super::init::Init;
use super::open::Project;
use super::probe::Probe;
use super::recovery;
use crate::engine::commands::InitFlags;
use crate::model::backend;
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
    let before = project.location.backend.location();
    let outcome = init.run(project, &InitFlags { reconfigure, copy_state: !reconfigure, ..init.flags() });
    // Init moves the state first, and may then fail over a provider.
    init.has_rewritten_state |=
        survey == Survey::StateToCarry && (outcome.is_ok() || before != project.location.backend.location());
    outcome.map(|()| true)
}

#[derive(Clone, Copy, PartialEq)]
enum Survey {
    NothingToCarry,
    /// Told to reconfigure, the engine would ask about copying the named workspaces, onto themselves.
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
    if location.is_hosted() || backend::is_hosted(&location.backend.kind) {
        bail!(Notice::plain(
            "migrate_state cannot be used with a cloud or remote backend: the engine migrates those only interactively"
        ));
    }
    let destination = Probe::of_wanted(project)?;
    if destination.backend.differences(&location.backend).is_empty() {
        return Ok(if location.backend.is_local() { Survey::SameLocalFiles } else { Survey::NothingToCarry });
    }
    let source = Probe::of_recorded(project)?;

    let occupied = destination.workspaces()?;
    let (mut survey, mut conflicts) = (Survey::NothingToCarry, Vec::new());
    for workspace in source.workspaces()? {
        let found = if occupied.contains(&workspace) { destination.state(&workspace)? } else { Snapshot::Absent };
        let Snapshot::Whole(carried) = source.state(&workspace)? else {
            // An earlier migration leaves the same emptied file as a killed engine does, but then the state has arrived.
            if let (Some(file), true) = (source.local_state(&workspace), found.state().is_some_and(State::is_empty)) {
                recovery::refuse_truncated(project, &file)?;
            }
            continue;
        };
        if !carried.is_empty() {
            survey = Survey::StateToCarry;
        }
        // The engine copies a state that has been emptied, too.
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
    Ok(survey)
}
