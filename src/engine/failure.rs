//! A command that the engine could not carry out.

use std::{fmt, fs};

use anyhow::Result;

use super::commands::Command;
use super::output::cause::Cause;
use super::output::lock::{self, StateLock};
use crate::notice::Notice;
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
        match self.run.rc {
            ..0 => write!(f, ": the engine was killed by signal {}", -self.run.rc),
            0 if self.cause == Cause::Unstated => {
                write!(f, ": the command exited with 0, but nothing shows that it did its work")
            }
            _ => Ok(()),
        }
    }
}

impl std::error::Error for Failure {}

impl Failure {
    pub fn of(command: &Command, run: Finished) -> Self {
        Self { verb: command.verb, is_query: command.is_query(), cause: Cause::read(command.verb, &run.stderr), run }
    }

    /// The exit code to report. A playbook that tests `rc` must not take this for a success.
    pub fn rc(&self) -> i32 {
        let means_success = self.run.rc == 0 || self.verb == "plan" && self.run.rc == 2 && self.cause != Cause::Crashed;
        if means_success { 1 } else { self.run.rc }
    }

    /// The lock that kept the command from the state, if that is why it failed.
    pub fn state_lock(&self) -> Option<StateLock> {
        let stderr = (self.cause == Cause::StateLocked).then(|| fs::read(&self.run.stderr).ok())??;
        lock::holder(&String::from_utf8_lossy(&stderr))
    }

    /// The failure as an error, under a message of our own if there is one.
    pub fn told_as(self, notice: Option<Notice>) -> anyhow::Error {
        notice.into_iter().fold(self.into(), anyhow::Error::context)
    }

    /// The cause of `error`, if that is a failure of the engine.
    pub fn cause_of(error: &anyhow::Error) -> Option<&Cause> {
        error.downcast_ref::<Self>().map(|failure| &failure.cause)
    }

    pub fn unless_ok(command: &Command, run: Finished) -> Result<Finished> {
        if run.rc == 0 { Ok(run) } else { Err(Self::of(command, run).into()) }
    }
}
