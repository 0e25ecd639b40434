//! Reads one state without creating or changing anything.

use std::path::Path;
use std::rc::Rc;

use anyhow::{Result, bail, ensure};
use serde::de::{DeserializeOwned, IgnoredAny};

use super::open::Project;
use super::source::Source;
use super::transcript::Transcript;
use super::{plugin_cache, probe, settled, state, workspace};
use crate::engine::cli::Engine;
use crate::engine::environment::Environment;
use crate::engine::failure::Failure;
use crate::model::snapshot::Snapshot;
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
    pub engine: Rc<Engine>,
    pub transcript: Transcript,
}

/// The state has been read from a file, or the backend has to be asked.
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
        let stored = match self.find::<IgnoredAny>()? {
            Found::InFile(stored) => stored,
            // A hook that prints `{}` could pass for a project with no outputs.
            Found::BehindEngine(project) if project.engine.launcher.adds_output() => state::pull(&project)?,
            Found::BehindEngine(project) => return state::ask_outputs(&project),
        };
        Ok(stored.map_or_else(Outputs::new, |stored| stored.outputs()))
    }

    /// Like `outputs`, but it also learns the secrets of all resources, whose copies the outputs may hold.
    pub fn outputs_and_secrets(&mut self) -> Result<Outputs> {
        let snapshot = match self.find()? {
            Found::InFile(stored) => Snapshot::of(stored),
            Found::BehindEngine(mut project) => state::read(&mut project)?,
        };
        self.transcript.secrets.learn_state(&snapshot);
        Ok(snapshot.outputs().clone())
    }

    /// `None` if nothing has been stored yet.
    pub fn state<I: DeserializeOwned>(&mut self) -> Result<Option<Stored<I>>> {
        match self.find()? {
            Found::InFile(stored) => Ok(stored),
            Found::BehindEngine(project) => state::pull(&project),
        }
    }

    pub fn explain(&self, error: &anyhow::Error) -> Notice {
        let hint = "The project needs to be initialised first, as by a terraform task with force_init: true.";
        self.transcript.explain(error, Failure::cause_of(error).filter(|cause| cause.asks_for_init()).map(|_| hint))
    }

    fn find<I: DeserializeOwned>(&mut self) -> Result<Found<'_, I>> {
        let source = &self.source;
        let named = source.state_file.as_deref().map(|file| settled::read(file, &mut self.transcript)).transpose()?;
        if let Some(Ok(stored)) = named.as_deref().map(Stored::parse) {
            return Ok(Found::InFile(stored));
        }
        // Only the program tells whether the state is this folder's or that of Terragrunt's copy.
        if source.dir.join("terragrunt.hcl").is_file() {
            self.engine.program()?;
        }
        let mut project = Project::open(&self.engine, source, &mut self.transcript, None)?;
        let location = &project.location;
        if let Some(content) = named {
            ensure!(
                probe::is_possible(&project),
                Notice::plain("state_file is not plain state, and the project does not show how to decrypt it")
            );
            return probe::decode(&project, &content).map(Found::InFile);
        }
        if project.config.root.files.is_empty() && !location.local_state().exists() {
            bail!(Notice::new(
                "project_path holds neither a configuration nor a state",
                format!(": {}", source.dir.display())
            ));
        }
        if !location.is_surely_local {
            plugin_cache::protect(&mut project)?;
        }
        let location = &project.location;
        refuse_missing_workspace(&project)?;
        if !location.is_surely_local {
            return Ok(Found::BehindEngine(project.into()));
        }
        let content = settled::read(&location.local_state(), project.transcript)?;
        match Stored::parse(content.as_slice()) {
            Err(_) if probe::is_possible(&project) => probe::decode(&project, &content).map(Found::InFile),
            Err(_) => Ok(Found::BehindEngine(project.into())),
            Ok(stored) => Ok(Found::InFile(stored)),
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
