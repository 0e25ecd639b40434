//! Opens a project directory: locks it, reads its configuration, and learns its secrets.

use std::fs;
use std::path::Path;
use std::rc::Rc;
use std::time::Duration;

use anyhow::{Context, Result};

use super::init_record::InitRecord;
use super::location::Location;
use super::locks::{LOCK_TIMEOUT, Locks};
use super::source::Source;
use super::transcript::Transcript;
use super::values::Values;
use crate::engine::cli::Engine;
use crate::engine::commands::{Command, Commands, Inputs};
use crate::engine::version::{Feature, Product};
use crate::model::config::{Config, GENERATED_FILE};
use crate::system::lock::{Access, Claimant};

/// How a writer wants to use a project. A reader needs to say none of this.
pub struct Writer<'a> {
    /// The flags for all its commands.
    pub commands: &'a Commands,
    /// It will need the directory alone, so it had better not share it first.
    pub is_exclusive: bool,
    pub claimant: &'a Claimant,
}

/// A locked directory whose configuration has been read. Every secret that could be learnt without asking the
/// backend is in the transcript.
pub struct Project<'a> {
    pub engine: &'a Engine,
    pub source: &'a Source,
    pub transcript: &'a mut Transcript,
    pub config: Config,
    pub location: Location,
    /// Builds commands for this project's workspace and state file.
    pub commands: Commands,
    pub values: Values,
    pub locks: Locks,
}

impl<'a> Project<'a> {
    /// With no `writer`, it changes nothing and starts no process unless the directory cannot be read without one.
    pub fn open(
        engine: &'a Rc<Engine>,
        source: &'a Source,
        transcript: &'a mut Transcript,
        writer: Option<Writer>,
    ) -> Result<Self> {
        let is_exclusive =
            !engine.launcher.allows_overlap() || writer.as_ref().is_some_and(|writer| writer.is_exclusive);
        let access = if is_exclusive { Access::Exclusive } else { Access::Shared };
        let locks = match &writer {
            Some(writer) => {
                let locks = Locks::for_writer(&source.dir, access, writer.claimant)?;
                remove_leftover(&source.dir.join(GENERATED_FILE))?;
                locks
            }
            None => Locks::for_reader(&source.dir, access, &engine.environment.claimant(None))?,
        };
        let working_dir = engine.working_dir()?;
        match InitRecord::read(&engine.environment.data_dir(&working_dir)).and_then(|record| record.version_of(engine))
        {
            Some(version) => engine.assume_version(version),
            None if writer.is_some() => engine.ask_version()?,
            None => {}
        }
        let asked = Rc::downgrade(engine);
        // An engine that cannot tell its version fails the task later.
        let is_tofu = move || {
            asked
                .upgrade()
                .is_some_and(|engine| engine.version().is_ok_and(|version| version.name == Product::OpenTofu))
        };
        let config = Config::read(&working_dir, is_tofu);
        let location = Location::of(&config, source, &engine.environment)?;
        let values = Values::gather(engine, source, &config, &location, &mut transcript.secrets)?;
        location.ignored_selection().into_iter().for_each(|warning| transcript.warn(warning));
        let commands = Commands {
            state_file: source.state_file.clone(),
            workspace: location.workspace.clone(),
            ..writer.map(|writer| writer.commands.clone()).unwrap_or_default()
        };
        Ok(Self { engine, source, transcript, config, location, commands, values, locks })
    }

    /// Takes note of what init has recorded.
    pub fn relocate(&mut self) -> Result<()> {
        self.location = Location::of(&self.config, self.source, &self.engine.environment)?;
        self.commands.workspace.clone_from(&self.location.workspace);
        Ok(())
    }

    pub fn lock_state(&mut self) -> Result<()> {
        let timeout = self.commands.lock_timeout.map_or(LOCK_TIMEOUT, Duration::from_secs);
        self.locks.lock_state(&self.location.state_id(), timeout)
    }

    /// The variables for a command other than plan and destroy, if it may need them and the engine takes them.
    pub fn early_variables(&self, taken_since: Feature) -> Result<Inputs> {
        let inputs = &self.values.variables;
        let is_given = !inputs.flags.is_empty() || !inputs.hidden_flags.is_empty();
        let may_be_needed =
            || self.config.may_use_variables_early() || self.engine.environment.get("TF_ENCRYPTION").is_some();
        let is_passed = is_given && may_be_needed() && self.engine.has(taken_since)?;
        Ok(if is_passed { inputs.clone() } else { Inputs::default() })
    }

    /// See [`Transcript::run_to_success`].
    pub fn run(&mut self, command: &Command) -> Result<()> {
        self.transcript.run_to_success(self.engine, command)
    }
}

/// A living task holds the directory exclusively while its generated file exists, so this one is a dead task's.
fn remove_leftover(generated: &Path) -> Result<()> {
    match fs::remove_file(generated) {
        Err(error) if generated.exists() => {
            Err(error).with_context(|| format!("cannot remove the leftover {}", generated.display()))
        }
        _ => Ok(()),
    }
}
