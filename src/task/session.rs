//! What all parts of one task share.

use std::cell::{RefCell, RefMut};
use std::time::Duration;

use anyhow::Result;
use serde_json::Value;

use super::journal::Journal;
use super::log::Log;
use super::request::Request;
use crate::engine::cli::Engine;
use crate::engine::commands::Command;
use crate::engine::environment::Environment;
use crate::engine::failure::Failure;
use crate::engine::output::events::EventStream;
use crate::engine::output::provisioner;
use crate::model::progress::Progress;
use crate::notice::Notice;
use crate::secrets::Secrets;
use crate::system::lock::Claim;
use crate::system::process::Finished;

pub const LOCK_TIMEOUT: Duration = Duration::from_secs(1800);

/// When a command's output may go into the log.
#[derive(Clone, Copy, PartialEq)]
pub enum Logging {
    Live,
    /// At the next `flush_log`, once the secrets in it are known.
    Held,
}

pub struct Session {
    pub request: Request,
    pub engine: Engine,
    pub secrets: RefCell<Secrets>,
    journal: RefCell<Journal>,
    log: Option<RefCell<Log>>,
    holder: String,
}

impl Session {
    pub fn new(request: Request, environment: &Environment) -> Result<Self> {
        let options = &request.options;
        let engine = Engine::new(options.binary_path.as_deref(), &options.project_path, environment);
        engine.program()?;
        if engine.launcher.runs_in_copy() {
            request.refuse_under_terragrunt()?;
        }
        let log = options.log_file.as_deref().map(Log::open).transpose()?.map(RefCell::new);
        let workspace = options.workspace.as_ref().map(|name| format!(", workspace {name}")).unwrap_or_default();
        // Every user of the host can read this.
        let holder = match request.mode.no_log {
            true => "a no_log task".into(),
            false => format!("a task in {}{workspace}", options.project_path.display()),
        };
        Ok(Self { request, engine, secrets: RefCell::default(), journal: RefCell::default(), log, holder })
    }

    pub fn journal(&self) -> RefMut<'_, Journal> {
        self.journal.borrow_mut()
    }

    pub fn warn(&self, warning: Notice) {
        self.journal().warn(warning);
    }

    pub fn learn<'a>(&self, secrets: impl IntoIterator<Item = &'a Value>) {
        self.secrets.borrow_mut().learn(secrets);
    }

    pub fn claim<'a>(&'a self, subject: &'a str, timeout: Duration) -> Claim<'a> {
        Claim { subject, holder: Some(&self.holder), timeout, temp_dir: self.engine.environment.temp_dir() }
    }

    /// Runs a command whose output the user may want to read, whatever its exit code.
    pub fn run_logged(&self, command: &Command, logging: Logging) -> Result<(Finished, Progress)> {
        let running = self.engine.start(command)?;
        let mut events = EventStream::open(&running.stdout)?;
        let mut log = self.log.as_ref().map(RefCell::borrow_mut);
        if let Some(log) = &mut log {
            log.queue_heading(&self.engine.command_line(command)?);
            log.queue_output(&running.stdout);
            if logging == Logging::Live {
                running.follow(|| {
                    if events.catch_up().is_ok() {
                        log.follow(&self.secrets.borrow(), events.showable_length())
                    }
                });
            }
        }
        let run = running.wait();
        let progress = events.finish()?;
        if run.rc != 0 {
            self.learn(&provisioner::exposed_text(&run, &progress.suppressed));
        }
        if let Some(log) = &mut log {
            log.queue_output(&run.stderr);
        }
        Ok((run, progress))
    }

    /// For commands that print no value from the plan or the state.
    pub fn run(&self, command: &Command) -> Result<Finished> {
        let (run, _) = self.run_logged(command, Logging::Live)?;
        self.flush_log();
        Failure::unless_ok(command, run)
    }

    pub fn flush_log(&self) {
        let Some(log) = &self.log else { return };
        let mut log = log.borrow_mut();
        log.flush(&self.secrets.borrow());
        if let Some(error) = log.error.take() {
            self.warn(Notice::new("log_file is incomplete", format!(": {error}")));
        }
    }
}
