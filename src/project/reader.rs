//! Reads one state without creating or changing anything, and without installing a provider.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use anyhow::{Result, bail, ensure};
use serde::de::{DeserializeOwned, IgnoredAny};

use super::open::Project;
use super::source::Source;
use super::transcript::Transcript;
use super::{hosted, identity, location, plugin_cache, probe, scratch_project, settled, state, values, workspace};
use crate::engine::cli::Engine;
use crate::engine::commands::Inputs;
use crate::engine::environment::Environment;
use crate::engine::failure::Failure;
use crate::engine::inputs;
use crate::engine::output::cause::Cause;
use crate::model::backend::DEFAULT_WORKSPACE;
use crate::model::state::{Outputs, Stored};
use crate::model::state_id::StateId;
use crate::notice::Notice;

/// The pg backend would otherwise make its schema and table whenever it is opened.
const READ_ONLY_SETTINGS: [&str; 3] = ["PG_SKIP_SCHEMA_CREATION", "PG_SKIP_TABLE_CREATION", "PG_SKIP_INDEX_CREATION"];

/// A way to one state. It starts the engine only for state that is remote or encrypted.
pub struct Reader {
    source: Source,
    pub engine: Rc<Engine>,
    pub transcript: Transcript,
    /// Which state it is, once a read has got that far.
    pub state_id: Option<StateId>,
}

/// How much of a state a reader wants. Less can be cheaper.
#[derive(Clone, Copy, PartialEq)]
pub enum Extent {
    Outputs,
    Resources,
    /// The resources, and the names of the backend's workspaces.
    ResourcesAndWorkspaces,
}

/// What a read found.
pub struct Reading<I> {
    /// `None` if nothing has been stored yet. It has no `resources` if the engine told only the outputs.
    pub stored: Option<Stored<I>>,
    /// Empty unless they were asked for.
    pub workspaces: Vec<String>,
}

impl Reader {
    pub fn new(source: Source, binary_path: Option<&Path>, environment: &Environment) -> Self {
        let engine = Engine::new(binary_path, &source.dir, environment);
        Self { source, engine, transcript: Transcript::default(), state_id: None }
    }

    pub fn outputs(&mut self) -> Result<Outputs> {
        Ok(self.read::<IgnoredAny>(Extent::Outputs)?.stored.map_or_else(Outputs::new, |stored| stored.outputs()))
    }

    pub fn read<I: DeserializeOwned>(&mut self, extent: Extent) -> Result<Reading<I>> {
        let reading = match self.find(extent) {
            // A database that the backend has never written to does not even have its table.
            Err(error) if Failure::cause_of(&error) == Some(&Cause::NoState) && self.is_in_default_workspace() => {
                Reading { stored: None, workspaces: vec![DEFAULT_WORKSPACE.into()] }
            }
            Err(error) => {
                if let Some(Cause::UnknownSettings(names)) = Failure::cause_of(&error) {
                    values::learn_rejected_settings(&self.source, names, &mut self.transcript.secrets);
                }
                return Err(error);
            }
            Ok(reading) => reading,
        };
        if let (None, Some(state)) = (&reading.stored, &self.state_id) {
            self.transcript.warn(Notice::listing("There is no state yet", [state.to_string()]));
        }
        Ok(reading)
    }

    fn is_in_default_workspace(&self) -> bool {
        self.state_id.as_ref().is_some_and(|state| state.workspace() == DEFAULT_WORKSPACE)
    }

    /// Which state a read would be of, as far as that shows without asking the backend.
    pub fn identify(&mut self) -> Result<StateId> {
        if let Some(file) = &self.source.state_file {
            return Ok(location::state_id_of_file(file));
        }
        Ok(expected_state(&Project::open(&self.engine, &self.source, &mut self.transcript, None)?))
    }

    pub fn explain(&self, error: &anyhow::Error) -> Notice {
        let hint = Failure::cause_of(error).and_then(|cause| match cause {
            Cause::IncompleteBackend => Some(
                "The backend lacks settings. Give them in backend_config, or else the project needs to be initialised first.",
            ),
            Cause::NoWorkspaces | Cause::WorkspaceMissing => Some("Set workspace to one that exists."),
            _ if cause.asks_for_init() => Some("The project needs to be initialised first, as by a terraform task with force_init: true."),
            _ => None,
        });
        self.transcript.explain(error, hint)
    }

    fn find<I: DeserializeOwned>(&mut self, extent: Extent) -> Result<Reading<I>> {
        let source = &self.source;
        if let Some(file) = &source.state_file {
            self.state_id = Some(location::state_id_of_file(file));
            let stored = self.read_state_file(file.clone())?;
            return Ok(Reading { stored, workspaces: vec![DEFAULT_WORKSPACE.into()] });
        }
        // Only the program tells whether the state is this folder's or that of Terragrunt's copy.
        if !source.has_no_project && source.dir.join("terragrunt.hcl").is_file() {
            self.engine.program()?;
        }
        let mut project = Project::open(&self.engine, source, &mut self.transcript, None)?;
        if source.backend_type.is_none()
            && project.config.root.files.is_empty()
            && !project.location.local_state().exists()
        {
            bail!(Notice::new(
                "project_path holds neither a configuration nor a state",
                format!(": {}", source.dir.display())
            ));
        }
        self.state_id = Some(expected_state(&project));
        reach_backend(&mut project)?;
        self.state_id = Some(project.location.state_id());
        let must_exist = project.location.workspace_created_on_opening();
        let lists = extent == Extent::ResourcesAndWorkspaces || must_exist.is_some();
        let workspaces = if lists { workspace::list(&project)? } else { Vec::new() };
        if let Some(name) = must_exist {
            let missing = Notice::new(
                "There is no such workspace",
                format!(": {name}. The workspaces are: {}", workspaces.join(", ")),
            );
            ensure!(workspaces.iter().any(|known| known == name), missing);
        }
        Ok(Reading { stored: fetch(&mut project, extent)?, workspaces })
    }

    fn read_state_file<I: DeserializeOwned>(&mut self, file: PathBuf) -> Result<Option<Stored<I>>> {
        let content = settled::read(&file, &mut self.transcript)?;
        Stored::parse_bytes(&content).or_else(|_| {
            let project = Project::open(&self.engine, &self.source, &mut self.transcript, None)?;
            let undecodable =
                Notice::plain("state_file is not plain state, and the project does not show how to decrypt it");
            ensure!(project.allows_scratch_project(), undecodable);
            probe::decode(&project, &content)
        })
    }
}

fn expected_state(project: &Project) -> StateId {
    let location = &project.location;
    if location.is_recorded { location.state_id() } else { location.expected_state_id() }
}

/// An initialised project is read as it was initialised, unless the reader names a backend. For any other, a scratch
/// project is initialised in its place.
fn reach_backend(project: &mut Project) -> Result<()> {
    let source = project.source;
    if source.backend_type.is_none() && !project.config.root.may_have_backend() {
        identity::refuse_idle_settings(project)?;
    }
    if project.location.is_hosted() && hosted::is_missing(project)? {
        bail!(Notice::listing(
            "There is no such workspace, or this token cannot see it",
            [expected_state(project).to_string()]
        ));
    }
    let has_unseen_settings = project.engine.launcher.may_add_flags();
    let location = &mut project.location;
    if location.is_surely_local && !source.has_backend_options() {
        return Ok(());
    }
    let is_declared_local = location.declared_kind.as_deref() == Some("local");
    match location.wanted.clone().filter(|_| !has_unseen_settings) {
        _ if location.is_recorded => {
            location.is_surely_local =
                is_declared_local && location.backend.is_local() && project.config.root.backend().is_some()
        }
        Some(wanted)
            if is_declared_local && wanted.settings.keys().all(|name| name == "path" || name == "workspace_dir") =>
        {
            (location.backend, location.is_surely_local) = (wanted, true);
        }
        _ => return init_substitute(project),
    }
    if project.location.is_surely_local { Ok(()) } else { plugin_cache::protect(project) }
}

fn init_substitute(project: &mut Project) -> Result<()> {
    let source = project.source;
    if !project.allows_scratch_project() || project.location.declared_kind.is_none() {
        ensure!(
            !source.has_backend_options(),
            Notice::plain(
                "A reader cannot take backend settings through Terragrunt, or where it cannot read the backend block. \
                 Leave them out and initialise the project, or leave out project_path and give backend_type"
            )
        );
        return plugin_cache::protect(project);
    }
    let (mut scratch, settings) = match (&project.location.wanted, &source.backend_type) {
        // A `cloud` block takes no settings from init.
        (Some(wanted), _) if wanted.kind == "cloud" => {
            let block = format!("cloud {{\n{}}}\n", inputs::settings_in_hcl(&wanted.settings)?);
            (project.scratch_project_with(&block)?, Inputs::default())
        }
        (_, Some(kind)) => {
            (project.scratch_project_with(&scratch_project::empty_block(kind))?, project.backend_flags()?)
        }
        (_, None) => (project.scratch_project()?, project.backend_flags()?),
    };
    scratch.environment.extend(READ_ONLY_SETTINGS.map(|name| (name.into(), Some("true".into()))));
    scratch.init(&project.commands.in_workspace(project.location.neutral_workspace()), &settings)?;
    project.substitute(scratch)?;
    project.location.is_surely_local = project.location.backend.is_local();
    Ok(())
}

fn fetch<I: DeserializeOwned>(project: &mut Project, extent: Extent) -> Result<Option<Stored<I>>> {
    if project.location.is_surely_local {
        let content = settled::read(&project.location.local_state(), project.transcript)?;
        return Stored::parse_bytes(&content).or_else(|_| match project.allows_scratch_project() {
            true => probe::decode(project, &content),
            false => state::pull(project),
        });
    }
    // `output` prints `{}` both for a state without outputs and for no state, so then the state is pulled to tell
    // which. Under Terragrunt it always is, because a hook could print `{}` too.
    if extent == Extent::Outputs && !project.location.is_hosted() && !project.engine.launcher.adds_output() {
        let outputs = project.ask_outputs()?;
        if !outputs.is_empty() {
            return Ok(Some(Stored::of_outputs(outputs)));
        }
    }
    state::pull(project)
}
