//! Reads a project's state, by the cheapest way that is sure to be right. Its secrets are masked from then on.

use anyhow::Result;
use serde::de::DeserializeOwned;

use super::open::Project;
use super::probe;
use crate::engine::output::answers;
use crate::engine::pull;
use crate::engine::version::Feature;
use crate::model::snapshot::Snapshot;
use crate::model::state::{Outputs, Stored};

/// The state as it is stored now.
pub fn read(project: &mut Project) -> Result<Snapshot> {
    if let Some(snapshot) = read_local(project) {
        return Ok(snapshot);
    }
    let pulled = || pull(project).map(Snapshot::of);
    let outputs_only = |_| ask_outputs(project).map(Snapshot::OutputsOnly);
    let snapshot = match &project.source.state_file {
        // `state pull` cannot be pointed at a file, so where no probe can decrypt one, the engine tells only its outputs.
        Some(file) => probe::read_file(project, file).or_else(outputs_only),
        // A token for a hosted workspace may be allowed to read the outputs alone.
        None if project.location.is_hosted() => pulled().or_else(outputs_only),
        None => pulled(),
    }?;
    project.transcript.secrets.learn_state(&snapshot);
    Ok(snapshot)
}

/// The state, if that takes no process. `None` leaves a file that we cannot read, such as an encrypted one, to the engine.
pub fn read_local(project: &mut Project) -> Option<Snapshot> {
    let snapshot = project.location.is_surely_local.then(|| Snapshot::read(&project.location.local_state()).ok())??;
    project.transcript.secrets.learn_state(&snapshot);
    Some(snapshot)
}

/// Asks the engine for the whole state. `None` if there is none.
pub fn pull<I: DeserializeOwned>(project: &Project) -> Result<Option<Stored<I>>> {
    pull::pull(&project.commands, &project.early_variables(Feature::VARIABLES_AT_INIT)?, |command| {
        project.engine.run(command)
    })
}

pub fn ask_outputs(project: &Project) -> Result<Outputs> {
    let command = project.commands.output(&project.early_variables(Feature::VARIABLES_EVERYWHERE)?);
    answers::outputs(&project.engine.run(&command)?.stdout)
}
