//! Asks the engine for a whole state.

use anyhow::{Context, Result, bail};
use serde::de::DeserializeOwned;

use super::commands::{Command, Commands, Inputs};
use super::failure::Failure;
use super::output::answers;
use super::output::cause::Cause;
use crate::model::state::Stored;
use crate::system::process::Finished;

/// `None` if there is no state. `run` runs a command that must succeed.
pub fn pull<I: DeserializeOwned>(
    commands: &Commands,
    variables: &Inputs,
    run: impl Fn(&Command) -> Result<Finished>,
) -> Result<Option<Stored<I>>> {
    let pulled = run(&commands.state_pull(variables))?;
    if let Some(stored) = answers::pulled_state(&pulled.stdout).context("cannot read what `state pull` printed")? {
        return Ok(Some(stored).filter(|stored| !stored.is_blank()));
    }
    // `state pull` prints nothing if there is no state, but also if its output cannot be written. `state list` tells
    // the two apart, because it says when there is no state.
    let stderr = match run(&commands.state_list(variables)) {
        Ok(listed) => listed.stderr,
        Err(error) => error.downcast::<Failure>()?.run.stderr,
    };
    if Cause::read("state list", &stderr) != Cause::NoState {
        bail!(
            "`state pull` printed no state, and the engine does not confirm that there is none. Is the temporary folder full?"
        );
    }
    Ok(None)
}
