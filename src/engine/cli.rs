//! Runs the engine's commands for one project.

use std::cell::{Cell, OnceCell};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use anyhow::{Context, Result, anyhow};

use super::commands::{Command, Commands};
use super::environment::Environment;
use super::failure::Failure;
use super::launcher::Launcher;
use super::output::{answers, diagnostics};
use super::user_flags::UserFlags;
use super::version::{Feature, Version};
use super::{launcher, terragrunt};
use crate::system::process::{Finished, Invocation, Overrides, Runner, Running};
use crate::system::scratch::Scratch;
use crate::system::{memory, process};

/// Terraform or OpenTofu, bound to one project. It asks each question about itself at most once.
pub struct Engine {
    /// The program's path, or why it was not found. That is no error until a command has to run, because local state
    /// can be read without one.
    program: Result<PathBuf, String>,
    project: PathBuf,
    version_query: Cell<Option<Running>>,
    version: OnceCell<Version>,
    rendered: OnceCell<terragrunt::Rendered>,
    pub launcher: Launcher,
    pub environment: Environment,
    pub runner: Runner,
}

impl Engine {
    pub fn new(binary_path: Option<&Path>, project: &Path, environment: &Environment) -> Rc<Self> {
        let program = launcher::locate(binary_path, project, environment).map_err(|error| format!("{error:#}"));
        Rc::new(Self {
            launcher: program.as_deref().map_or(Launcher::Direct, Launcher::of),
            program,
            project: project.into(),
            version_query: Cell::default(),
            version: OnceCell::new(),
            rendered: OnceCell::new(),
            environment: environment.clone(),
            runner: Runner::new(environment.temp_dir()),
        })
    }

    pub fn program(&self) -> Result<&Path> {
        self.program.as_deref().map_err(|reason| anyhow!("{reason}"))
    }

    pub fn scratch(&self) -> &Scratch {
        &self.runner.scratch
    }

    /// See [`launcher::fingerprint`].
    pub fn fingerprint(&self) -> Option<String> {
        launcher::fingerprint(self.program.as_ref().ok()?)
    }

    /// Takes a version that was noted for the same fingerprint, which spares a process.
    pub fn assume_version(&self, version: Version) {
        let _ = self.version.set(version);
    }

    /// Asks in the background, so that the answer is there by the time it is needed.
    pub fn ask_version(&self) -> Result<()> {
        if self.version.get().is_none() {
            let query = self.version_query.take().map_or_else(|| self.start(&self.version_command()), Ok)?;
            self.version_query.set(Some(query));
        }
        Ok(())
    }

    fn version_command(&self) -> Command {
        let args = self.launcher.version_arguments().iter().map(|word| word.to_string()).collect();
        Command { args, ..Commands::default().bare("version") }
    }

    pub fn version(&self) -> Result<&Version> {
        self.ask_version()?;
        self.collect_version()?;
        self.version.get().context("the engine's version is unknown")
    }

    pub fn has(&self, feature: Feature) -> Result<bool> {
        Ok(self.version()?.has(feature))
    }

    /// The version if it has been asked for, without starting a process.
    pub fn known_version(&self) -> Option<&Version> {
        self.collect_version().ok().and(self.version.get())
    }

    fn collect_version(&self) -> Result<()> {
        let Some(query) = self.version_query.take() else { return Ok(()) };
        let run = Failure::unless_ok(&self.version_command(), query.wait())?;
        let (version, program) = (answers::version(&run.stdout)?, self.program()?);
        self.assume_version(version.with_context(|| {
            format!("{} is neither Terraform nor OpenTofu: `version` names neither", program.display())
        })?);
        Ok(())
    }

    /// Where the engine runs: the project, or Terragrunt's copy of it.
    pub fn working_dir(&self) -> Result<PathBuf> {
        if !self.launcher.runs_in_copy() {
            return Ok(self.project.clone());
        }
        self.version()?;
        terragrunt::working_dir(&self.ask_terragrunt("info print")?.stdout, &self.project)
    }

    /// The project's Terragrunt configuration, if it is run through Terragrunt. Asking copies nothing into the cache.
    pub fn rendered(&self) -> Result<Option<&terragrunt::Rendered>> {
        if self.launcher.runs_in_copy() && self.rendered.get().is_none() {
            let _ = self.rendered.set(terragrunt::Rendered::read(&self.ask_terragrunt("render --json")?.stdout)?);
        }
        Ok(self.rendered.get())
    }

    /// The flags that the environment and Terragrunt add to a subcommand.
    pub fn flags_for(&self, verb: &str) -> Result<UserFlags> {
        let mut flags = self.environment.flags_for(verb);
        flags.0.extend(self.rendered()?.into_iter().flat_map(|unit| unit.flags_for(verb).0));
        Ok(flags)
    }

    fn ask_terragrunt(&self, question: &'static str) -> Result<Finished> {
        let command = Commands::default().bare(question);
        let running = self.spawn(&command, command.args.clone(), &self.project, Overrides::new())?;
        Failure::unless_ok(&command, running.wait())
    }

    pub fn start(&self, command: &Command) -> Result<Running> {
        if self.launcher.runs_in_copy() {
            terragrunt::refuse_stale_state(&self.project, &self.environment, || self.rendered())?;
        }
        self.spawn(command, self.launcher.arguments(&command.args), &self.project, Overrides::new())
    }

    pub fn run(&self, command: &Command) -> Result<Finished> {
        Failure::unless_ok(command, self.start(command)?.wait())
    }

    /// Runs in another folder, with a data directory of its own.
    pub fn run_in(&self, dir: &Path, command: &Command, mut settings: Overrides) -> Result<Finished> {
        settings.insert("TF_DATA_DIR".into(), None);
        let running = self.spawn(command, command.args.clone(), dir, settings)?;
        Failure::unless_ok(command, running.wait())
    }

    /// Whether the subcommand may have been given `-json`, which sends its errors to standard output.
    pub fn may_print_json(&self, verb: &str) -> bool {
        self.launcher.may_add_flags() || self.environment.flags_for(verb).mention("-json")
    }

    /// Whether the command printed an error, which it can do and still exit with 0.
    pub fn printed_error(&self, command: &Command, run: &Finished) -> Result<bool> {
        Ok(diagnostics::has_error(&run.stderr, self.launcher.adds_output())?
            || self.may_print_json(command.verb) && diagnostics::has_error_record(&run.stdout)?)
    }

    pub fn command_line(&self, command: &Command) -> Result<String> {
        Ok(process::command_line(self.program()?, &self.launcher.arguments(&command.args)))
    }

    /// The memory that is free now, unless the engine is too old to keep to a limit.
    fn memory_to_tune_with(&self) -> Option<u64> {
        memory::available().filter(|_| self.version.get().is_none_or(|version| version.has(Feature::MEMORY_LIMIT)))
    }

    fn spawn(&self, command: &Command, args: Vec<String>, dir: &Path, extra: Overrides) -> Result<Running> {
        let mut env = self.environment.overrides_for(command, self.memory_to_tune_with())?;
        env.extend(self.launcher.overrides().into_iter().chain(extra));
        let forwards_interrupt = self.launcher.forwards_interrupt();
        // Of the commands that may be killed, only init can be made to write state by a flag. So only for init is it
        // worth a process to ask Terragrunt for its flags.
        let added = if command.verb == "init" { self.flags_for("init")? } else { UserFlags::default() };
        let is_expendable = command.writes_no_state(&added);
        self.runner.start(&Invocation {
            program: self.program()?,
            args,
            dir,
            env,
            input: command.answer.as_deref(),
            forwards_interrupt,
            is_expendable,
        })
    }
}
