//! Reads one state without creating or changing anything.

use std::path::Path;

use anyhow::{Result, bail, ensure};
use serde::de::{DeserializeOwned, IgnoredAny};

use super::open::Project;
use super::source::Source;
use super::transcript::Transcript;
use super::{state, workspace};
use crate::engine::cli::Engine;
use crate::engine::environment::Environment;
use crate::engine::failure::Failure;
use crate::model::state::{Outputs, Stored};
use crate::notice::Notice;

/// The options by which every reader names a state, as typed.
pub struct StateOptions<'a> {
    pub project_path: Option<&'a Path>,
    pub state_file: Option<&'a Path>,
    pub workspace: Option<&'a str>,
    pub binary_path: Option<&'a Path>,
}

/// A way to one state. It starts the engine only for state that is remote or encrypted.
pub struct Reader {
    source: Source,
    pub engine: Engine,
    pub transcript: Transcript,
}

/// The state is in a file that we can read, or the engine has to be asked.
enum Found<'a, I> {
    InFile(Option<Stored<I>>),
    BehindEngine(Box<Project<'a>>),
}

impl Reader {
    pub fn new(options: StateOptions, environment: &Environment) -> Result<Self> {
        ensure!(
            options.project_path.is_some() || options.state_file.is_some(),
            Notice::plain("one of the following is required: project_path, state_file")
        );
        let mut source = Source::at(options.project_path.unwrap_or(Path::new(".")))?;
        source.workspace = options.workspace.map(String::from);
        source.state_file = options.state_file.map(|file| source.resolve(file));
        if let Some(missing) = source.state_file.as_ref().filter(|file| !file.is_file()) {
            bail!(Notice::new("Could not find state_file", format!(" \"{}\"", missing.display())));
        }
        let engine = Engine::new(options.binary_path, &source.dir, environment);
        Ok(Self { source, engine, transcript: Transcript::default() })
    }

    pub fn outputs(&mut self) -> Result<Outputs> {
        match self.find::<IgnoredAny>()? {
            Found::InFile(stored) => Ok(stored.map_or_else(Outputs::new, |stored| stored.outputs())),
            Found::BehindEngine(project) => state::ask_outputs(&project),
        }
    }

    /// `None` if nothing has been stored yet.
    pub fn state<I: DeserializeOwned>(&mut self) -> Result<Option<Stored<I>>> {
        match self.find()? {
            Found::InFile(stored) => Ok(stored),
            Found::BehindEngine(project) => match &project.source.state_file {
                Some(file) => Stored::read(file),
                None => state::pull(&project),
            },
        }
    }

    pub fn explain(&self, error: &anyhow::Error) -> Notice {
        let hint = "The project needs to be initialised first, as by a terraform task with force_init: true.";
        self.transcript.explain(error, Failure::cause_of(error).filter(|cause| cause.asks_for_init()).map(|_| hint))
    }

    fn find<I: DeserializeOwned>(&mut self) -> Result<Found<'_, I>> {
        let source = &self.source;
        if let Some(Ok(stored)) = source.state_file.as_deref().map(Stored::read) {
            return Ok(Found::InFile(stored));
        }
        // Only the program tells whether the state is this folder's or that of Terragrunt's copy.
        if source.dir.join("terragrunt.hcl").is_file() {
            self.engine.program()?;
        }
        let mut project = Project::open(&self.engine, source, &mut self.transcript, None)?;
        let location = &project.location;
        if source.state_file.is_some() {
            let ignored = Notice::plain("state_file is not plain state, and the project's backend would ignore it");
            ensure!(location.backend.is_local(), ignored);
            project.commands = project.commands.in_workspace(location.neutral_workspace());
            return Ok(Found::BehindEngine(project.into()));
        }
        if project.config.root.files.is_empty() && !location.local_state().exists() {
            bail!(Notice::new(
                "project_path holds neither a configuration nor a state",
                format!(": {}", source.dir.display())
            ));
        }
        refuse_missing_workspace(&project)?;
        match location.is_surely_local.then(|| Stored::read(&location.local_state())) {
            Some(Ok(stored)) => Ok(Found::InFile(stored)),
            _ => Ok(Found::BehindEngine(project.into())),
        }
    }
}

/// Opening it would create it.
fn refuse_missing_workspace(project: &Project) -> Result<()> {
    let Some(name) = project.location.named_workspace() else { return Ok(()) };
    let known = workspace::list(project)?;
    let missing =
        Notice::new("There is no such workspace", format!(": {name}. The workspaces are: {}", known.join(", ")));
    ensure!(known.iter().any(|known| known == name), missing);
    Ok(())
}
