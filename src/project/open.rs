//! Opens a project directory: locks it, reads its configuration, and learns its secrets.

use std::fs::File;
use std::rc::Rc;
use std::time::Duration;

use anyhow::Result;

use super::init_record::InitRecord;
use super::location::Location;
use super::locks::{LOCK_TIMEOUT, Locks};
use super::scratch_project::ScratchProject;
use super::source::Source;
use super::transcript::Transcript;
use super::values::Values;
use crate::engine::cli::Engine;
use crate::engine::commands::{Command, Commands, Inputs};
use crate::engine::inputs;
use crate::engine::output::answers;
use crate::engine::version::{Feature, Product};
use crate::files;
use crate::model::backend;
use crate::model::config::{Config, GENERATED_FILE};
use crate::model::state::Outputs;
use crate::notice::Notice;
use crate::system::lock::{Access, Claimant};
use crate::system::process::Finished;
use crate::system::stop;

/// Runs a command that must succeed.
pub type Run<'a> = &'a dyn Fn(&Command) -> Result<Finished>;

/// How a writer wants to use a project. A reader needs to say none of this.
pub struct Writer<'a> {
    /// The flags for all its commands.
    pub commands: &'a Commands,
    /// It will need the directory to itself, so it takes the exclusive lock from the start.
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
    /// A scratch project that a reader has initialised in this one's place. All questions then go to it.
    substitute: Option<ScratchProject<'a>>,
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
                // A living task holds the directory exclusively while its generated file exists, so this is a dead task's.
                files::remove_if_present(&source.dir.join(GENERATED_FILE))?;
                locks
            }
            None => Locks::for_reader(&source.dir, access, &engine.environment.claimant(None))?,
        };
        let working_dir = engine.working_dir()?;
        let data_dir = engine.environment.data_dir(&working_dir);
        match InitRecord::read(&data_dir).and_then(|record| record.version_of(engine)) {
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
        let config =
            if source.has_no_project { Config::empty(&working_dir) } else { Config::read(&working_dir, is_tofu) };
        // A reader that names its backend takes nothing from the last init, not even the selected workspace.
        let is_on_its_own = writer.is_none() && source.has_backend_options();
        let data_dir = if is_on_its_own { engine.scratch().new_path("no-data")? } else { data_dir };
        let location = Location::of(&config, source, &engine.environment, data_dir)?;
        let values = Values::gather(engine, source, &config, &location, &mut transcript.secrets)?;
        if let Some(selected) = &location.ignored_selection {
            let headline =
                "Using the default workspace; set the workspace option to use the one selected in the directory";
            transcript.warn(Notice::listing(headline, [selected]));
        }
        let commands = Commands {
            state_file: source.state_file.clone(),
            workspace: location.workspace.clone(),
            ..writer.map(|writer| writer.commands.clone()).unwrap_or_default()
        };
        Ok(Self { engine, source, transcript, config, location, commands, values, locks, substitute: None })
    }

    /// Takes note of what init has recorded.
    pub fn relocate(&mut self) -> Result<()> {
        self.location =
            Location::of(&self.config, self.source, &self.engine.environment, self.location.data_dir.clone())?;
        self.commands.workspace.clone_from(&self.location.workspace);
        Ok(())
    }

    pub fn lock_state(&mut self) -> Result<()> {
        let timeout = self.commands.lock_timeout.map_or(LOCK_TIMEOUT, Duration::from_secs);
        let state = self.location.state_id();
        self.transcript.live.will_lock(&state, &self.transcript.secrets);
        self.locks.lock_state(&state, timeout)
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

    /// Whether a scratch project would have this one's backend and encryption blocks, and the engine can be run there.
    pub fn allows_scratch_project(&self) -> bool {
        let root = &self.config.root;
        let needs_provider = self.location.declared_kind.as_deref() == Some("state_store");
        !self.engine.launcher.runs_in_copy()
            && !needs_provider
            && (root.is_wholly_read() || root.settings().next().is_some())
    }

    /// A scratch project with this project's `backend` or `cloud` block, if it has one.
    pub fn scratch_project(&self) -> Result<ScratchProject<'a>> {
        self.write_scratch_project(None)
    }

    /// A scratch project with `block` in the place of this project's.
    pub fn scratch_project_with(&self, block: &str) -> Result<ScratchProject<'a>> {
        self.write_scratch_project(Some(block))
    }

    fn write_scratch_project(&self, other_block: Option<&str>) -> Result<ScratchProject<'a>> {
        ScratchProject::write(self.engine, self.source, &self.config, &self.values.variables, other_block)
    }

    /// The flags that give init the task's backend settings.
    pub fn backend_flags(&self) -> Result<Inputs> {
        inputs::backend_settings(&self.source.backend_config, &self.source.backend_config_files, self.engine.scratch())
    }

    /// From now on, the state is the one that `scratch` has been initialised for.
    pub fn substitute(&mut self, scratch: ScratchProject<'a>) -> Result<()> {
        self.location.data_dir = scratch.data_dir();
        self.substitute = Some(scratch);
        self.relocate()
    }

    /// Puts a question about the state to the engine. `question` gets the flags for the variables and a way to run
    /// commands, and may be asked twice. The command takes variables in engines that have `taken_since`.
    pub fn ask<T>(&self, taken_since: Feature, question: impl Fn(&Inputs, Run) -> Result<T>) -> Result<T> {
        let in_scratch = |scratch: &ScratchProject| question(&scratch.variables, &|command| scratch.run(command));
        if let Some(substitute) = &self.substitute {
            return in_scratch(substitute);
        }
        // With a copy of the backend record, a scratch project gives the same answer without checking any provider.
        // If it gives none, the project's own answer counts.
        let location = &self.location;
        let is_same = location.is_recorded
            && !location.backend.is_local()
            && location.workspace.is_some()
            && self.config.root.is_wholly_read();
        if is_same && self.allows_scratch_project() {
            let answer = self.scratch_project().and_then(|scratch| {
                let record = File::open(backend::record_path(&location.data_dir))?;
                files::replace_privately(&backend::record_path(&scratch.data_dir()), record)?;
                in_scratch(&scratch)
            });
            if answer.is_ok() || stop::check().is_err() {
                return answer;
            }
        }
        question(&self.early_variables(taken_since)?, &|command| self.engine.run(command))
    }

    pub fn ask_outputs(&self) -> Result<Outputs> {
        self.ask(Feature::VARIABLES_EVERYWHERE, |variables, run| {
            answers::outputs(&run(&self.commands.output(variables))?.stdout)
        })
    }

    /// See [`Transcript::run_to_success`].
    pub fn run(&mut self, command: &Command) -> Result<Finished> {
        self.transcript.run_to_success(self.engine, command)
    }
}
