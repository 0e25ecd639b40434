//! Reads a project's state, by the cheapest way that is sure to be right.

use anyhow::Result;
use serde::de::DeserializeOwned;

use super::open::Project;
use super::{hosted, probe};
use crate::engine::pull;
use crate::engine::version::Feature;
use crate::model::snapshot::Snapshot;
use crate::model::state::Stored;

/// The state as it is stored now. Its secrets are masked from then on.
pub fn read(project: &mut Project) -> Result<Snapshot> {
    if let Some(snapshot) = read_local(project) {
        return Ok(snapshot);
    }
    let snapshot = match &project.source.state_file {
        // `state pull` cannot be pointed at a file. If no scratch project can decrypt it, we get only its outputs.
        Some(file) => probe::read_file(project, file).or_else(|_| project.ask_outputs().map(Snapshot::OutputsOnly))?,
        None => Snapshot::of(pull(project)?),
    };
    project.transcript.secrets.learn_state(&snapshot);
    Ok(snapshot)
}

/// The state, if reading it takes no process. `None` leaves a file that we cannot read, such as an encrypted one, to
/// the engine.
pub fn read_local(project: &mut Project) -> Option<Snapshot> {
    let snapshot = project.location.is_surely_local.then(|| Snapshot::read(&project.location.local_state()).ok())??;
    project.transcript.secrets.learn_state(&snapshot);
    Some(snapshot)
}

/// Asks the engine for as much of the state as it may see. `None` if there is none.
pub fn pull<I: DeserializeOwned>(project: &Project) -> Result<Option<Stored<I>>> {
    match project.ask(Feature::VARIABLES_AT_INIT, |variables, run| pull::pull(&project.commands, variables, run)) {
        // To a token that may read only the outputs, a hosted workspace shows no state at all.
        Ok(None) if project.location.is_hosted() => Ok(hosted::outputs_alone(project)?.map(Stored::of_outputs)),
        Err(error) if project.location.is_hosted() => match hosted::outputs_alone(project) {
            Ok(Some(outputs)) => Ok(Some(Stored::of_outputs(outputs))),
            _ => Err(error),
        },
        pulled => pulled,
    }
}
