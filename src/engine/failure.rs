//! A command that the engine could not carry out.

use std::fmt;

use anyhow::Result;

use super::commands::Command;
use super::output::cause::Cause;
use crate::system::process::Finished;

/// A command that the engine could not carry out.
#[derive(Debug)]
pub struct Failure {
    pub verb: &'static str,
    pub run: Finished,
    /// Its standard output is an answer to us, which may hold secrets and is never shown.
    pub is_query: bool,
    pub cause: Cause,
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.verb {
            "plan" => write!(f, "Terraform plan could not be created")?,
            verb => write!(f, "Terraform {verb} failed")?,
        }
        if self.run.rc < 0 { write!(f, ": the engine was killed by signal {}", -self.run.rc) } else { Ok(()) }
    }
}

impl std::error::Error for Failure {}

impl Failure {
    pub fn of(command: &Command, run: Finished) -> Self {
        Self { verb: command.verb, is_query: command.is_query(), cause: Cause::read(command.verb, &run.stderr), run }
    }

    /// The cause of `error`, if that is a failure of the engine.
    pub fn cause_of(error: &anyhow::Error) -> Option<&Cause> {
        error.downcast_ref::<Self>().map(|failure| &failure.cause)
    }

    pub fn unless_ok(command: &Command, run: Finished) -> Result<Finished> {
        if run.rc == 0 { Ok(run) } else { Err(Self::of(command, run).into()) }
    }
}
