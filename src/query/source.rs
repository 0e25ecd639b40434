//! Reads one state without creating or changing anything.

use std::path;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use serde::de::{DeserializeOwned, IgnoredAny};

use crate::engine::cli::Engine;
use crate::engine::commands::{Commands, Inputs};
use crate::engine::environment::Environment;
use crate::engine::failure::Failure;
use crate::engine::version::Product;
use crate::files;
use crate::model::backend;
use crate::model::config::Config;
use crate::model::state::{Outputs, State, Stored};
use crate::notice::Notice;
use crate::secrets::Secrets;
use crate::system::lock::{Access, Claim, Lock};
use crate::system::process::Step;
use crate::task::location::{Location, listed_workspaces};
use crate::task::report;
use crate::task::request::project_dir;
use crate::task::session::LOCK_TIMEOUT;

pub struct Source {
    project: PathBuf,
    state_file: Option<PathBuf>,
    workspace: Option<String>,
    /// Local state can be read with no engine installed.
    engine: Engine,
    secrets: Secrets,
    pub warnings: Vec<Notice>,
}

/// The state is in a file of ours to read, or the engine has to be asked.
enum Found<T> {
    InFile(Option<Stored<T>>),
    BehindEngine(Commands, Lock),
}

impl Source {
    pub fn new(
        project: Option<&Path>,
        state_file: Option<&Path>,
        workspace: Option<&str>,
        binary_path: Option<&Path>,
        environment: &Environment,
    ) -> Result<Self> {
        ensure!(
            project.is_some() || state_file.is_some(),
            Notice::plain("one of the following is required: project_path, state_file")
        );
        let project = project_dir(project.unwrap_or(Path::new(".")))?;
        let state_file = state_file.map(|file| path::absolute(project.join(file))).transpose()?;
        if let Some(missing) = state_file.as_ref().filter(|file| !file.is_file()) {
            bail!(Notice::new("Could not find state_file", format!(" \"{}\"", missing.display())));
        }
        Ok(Self {
            engine: Engine::new(binary_path, &project, environment),
            project,
            state_file,
            workspace: workspace.map(String::from),
            secrets: Secrets::default(),
            warnings: Vec::new(),
        })
    }

    pub fn outputs(&mut self) -> Result<Outputs> {
        match self.find::<IgnoredAny>()? {
            Found::InFile(stored) => Ok(stored.map(|stored| stored.outputs()).unwrap_or_default()),
            Found::BehindEngine(commands, _lock) => {
                Ok(State::of_printed_outputs(&self.engine.run(&commands.output(&Inputs::default()))?.stdout)?.outputs)
            }
        }
    }

    pub fn state<T: DeserializeOwned>(&mut self) -> Result<Option<Stored<T>>> {
        match (self.find()?, &self.state_file) {
            (Found::InFile(stored), _) => Ok(stored),
            (Found::BehindEngine(..), Some(file)) => Stored::read(file),
            (Found::BehindEngine(commands, _lock), None) => {
                let run = self.engine.run(&commands.state_pull(&Inputs::default()))?;
                Stored::parse(files::from_first_brace(&run.stdout)?).context("cannot read what `state pull` printed")
            }
        }
    }

    pub fn steps(&self) -> Vec<Step> {
        self.engine.runner.steps()
    }

    pub fn explain(&self, error: &anyhow::Error) -> Notice {
        let needs_init = |failure: &&Failure| failure.cause.asks_for_init();
        let hint = "The project needs to be initialised first, as by a terraform task with force_init: true.";
        report::message(error, error.downcast_ref::<Failure>().filter(needs_init).map(|_| hint), &self.secrets)
    }

    fn find<T: DeserializeOwned>(&mut self) -> Result<Found<T>> {
        if let Some(Ok(stored)) = self.state_file.as_deref().map(Stored::read) {
            return Ok(Found::InFile(stored));
        }
        let is_unit = self.project.join("terragrunt.hcl").is_file()
            && self.engine.program().map(|_| self.engine.launcher.runs_in_copy())?;
        // An init in progress would change the backend under us, and Terragrunt's calls must not overlap.
        let subject = format!("the directory {}", self.project.display());
        let claim = Claim {
            subject: &subject,
            holder: None,
            timeout: LOCK_TIMEOUT,
            temp_dir: self.engine.environment.temp_dir(),
        };
        let lock = Lock::directory(&self.project, if is_unit { Access::Exclusive } else { Access::Shared }, &claim)?;
        let working_dir = if is_unit { self.engine.working_dir()? } else { self.project.clone() };
        let is_tofu = || self.engine.version().is_ok_and(|version| version.name == Product::OpenTofu);
        let config = Config::read(&working_dir, is_tofu);
        let location = Location::of(&config, self.workspace.as_deref(), &self.engine.environment)?;
        if self.state_file.is_none() && config.root.files.is_empty() && !location.local_state(None).exists() {
            bail!(Notice::new(
                "project_path holds neither a configuration nor a state",
                format!(": {}", self.project.display())
            ));
        }
        self.warnings.extend(location.ignored_selection(self.workspace.as_deref(), &self.engine.environment));
        for (name, value) in &location.backend.settings {
            self.secrets.learn(&backend::credentials_in(name, value));
        }
        let commands = Commands { state_file: self.state_file.clone(), ..Commands::default() };
        if self.state_file.is_some() {
            ensure!(
                location.backend.is_local(),
                Notice::plain("state_file is not plain state, and the project's backend would ignore it")
            );
            return Ok(Found::BehindEngine(commands.in_workspace(location.neutral_workspace()), lock));
        }
        self.refuse_missing_workspace(&location, &commands)?;
        match location.is_surely_local.then(|| Stored::read(&location.local_state(None))) {
            Some(Ok(stored)) => Ok(Found::InFile(stored)),
            _ => Ok(Found::BehindEngine(commands.in_workspace(location.workspace.as_deref()), lock)),
        }
    }

    /// Opening it would create it.
    fn refuse_missing_workspace(&self, location: &Location, commands: &Commands) -> Result<()> {
        let Some(name) = location.named_workspace() else { return Ok(()) };
        let known = if location.is_surely_local {
            location.backend.local_workspaces(&location.working_dir)
        } else {
            let list = commands.in_workspace(location.neutral_workspace()).workspace_list(&Inputs::default());
            listed_workspaces(&self.engine.run(&list)?.stdout)?
        };
        let missing =
            Notice::new("There is no such workspace", format!(": {name}. The workspaces are: {}", known.join(", ")));
        ensure!(known.iter().any(|known| known == name), missing);
        Ok(())
    }
}
