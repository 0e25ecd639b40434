//! Works out which state a directory and a workspace name stand for.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use serde_json::{Map, Value};

use super::source::Source;
use crate::engine::environment::Environment;
use crate::model::backend::{self, Backend, DEFAULT_WORKSPACE};
use crate::model::backend_catalog;
use crate::model::config::Config;
use crate::model::hosted::Mapping;
use crate::model::state_id::StateId;
use crate::notice::Notice;

/// Where a project's state is, as far as the directory shows. It has to be worked out again after an init.
pub struct Location {
    pub working_dir: PathBuf,
    pub data_dir: PathBuf,
    state_file: Option<PathBuf>,
    /// As init recorded it, which may lag behind the configuration.
    pub backend: Backend,
    /// Init has recorded a backend. Otherwise `backend` is the engine's default.
    pub is_recorded: bool,
    /// The type of backend in the configuration; `None` if we cannot tell.
    pub declared_kind: Option<String>,
    /// The backend as the block, `TF_CLI_ARGS` and the task's settings give it, with nothing from the last init. `None`
    /// if only the engine can tell.
    pub wanted: Option<Backend>,
    /// How a hosted backend chooses workspaces. `None` for any other.
    pub mapping: Option<Mapping>,
    /// As the engine calls it. `None` leaves the choice to a hosted backend's init.
    pub workspace: Option<String>,
    /// Somebody ran `workspace select` here, and may expect a task that names no workspace to follow.
    pub ignored_selection: Option<String>,
    /// The engine is sure to use local files, just where `backend` says.
    pub is_surely_local: bool,
    environment: Environment,
}

impl Location {
    /// `data_dir` is the project's, or that of a scratch project that stands in for it.
    pub fn of(config: &Config, source: &Source, environment: &Environment, data_dir: PathBuf) -> Result<Self> {
        let recorded = Backend::recorded(&data_dir)?;
        let block = config.root.backend().filter(|_| source.backend_type.is_none());
        let declared_kind = source.backend_type.clone().or_else(|| match block {
            Some(block) if block.kind == "backend" => Some(block.name().into()),
            Some(block) => Some(block.kind.clone()),
            None => config.root.is_wholly_read().then(|| "local".to_string()),
        });
        let written = block.map_or(Some(Default::default()), |block| backend::constant_settings(&block.body));
        let given = source.backend_settings().ok();
        let flagged = if block.is_some() { settings_in_flags(environment, &config.dir) } else { Some(Map::new()) };
        let given = flagged.zip(given).map(|(flagged, given)| flagged.into_iter().chain(given));
        let is_as_recorded = match (block, &written, &recorded) {
            (Some(_), Some(written), Some(recorded)) => recorded.differing(written).is_empty(),
            (block, _, recorded) => block.is_none() && recorded.is_none(),
        };
        let wanted = declared_kind
            .clone()
            .zip(written.zip(given))
            .map(|(kind, (settings, given))| Backend { kind, settings }.with(given));
        let (is_recorded, backend) = (recorded.is_some(), recorded.unwrap_or_default());
        let mut location = Self {
            working_dir: config.dir.clone(),
            state_file: source.state_file.clone().or_else(|| environment.state_file(&config.dir)),
            is_surely_local: declared_kind.as_deref() == Some("local") && backend.is_local() && is_as_recorded,
            mapping: None,
            workspace: None,
            ignored_selection: None,
            environment: environment.clone(),
            data_dir,
            backend,
            is_recorded,
            declared_kind,
            wanted,
        };
        location.mapping = Mapping::of(&location.expected_backend());
        location.choose_workspace(source.workspace.as_deref().or(environment.workspace()))?;
        Ok(location)
    }

    /// The type of backend in the configuration, or if we cannot tell, the recorded one.
    pub fn expected_kind(&self) -> &str {
        self.declared_kind.as_ref().unwrap_or(&self.backend.kind)
    }

    /// The backend as it will be after an init, as far as that is known before.
    pub fn expected_backend(&self) -> Backend {
        let kind = self.expected_kind();
        match &self.wanted {
            // A `cloud` block cannot leave settings open for init.
            Some(wanted) if kind != self.backend.kind || kind == "cloud" => wanted.clone(),
            Some(wanted) => self.backend.with(wanted.settings.clone()),
            None if kind == self.backend.kind => self.backend.clone(),
            None => Backend { kind: kind.into(), ..Backend::default() },
        }
    }

    fn choose_workspace(&mut self, named: Option<&str>) -> Result<()> {
        let kind = self.expected_kind();
        if let Some(name) = named {
            let is_plain = name.chars().all(|c| c.is_ascii_alphanumeric() || "-_.~$&+=:@".contains(c));
            let invalid =
                Notice::new("A workspace name may hold only letters, digits and -_.~$&+=:@", format!(", not {name:?}"));
            ensure!(is_plain && !matches!(name, "" | "." | ".."), invalid);
        }
        let other_than_default = named.filter(|name| *name != DEFAULT_WORKSPACE);
        let selected = Some(backend::selected_workspace(&self.data_dir)).filter(|name| name != DEFAULT_WORKSPACE);
        self.workspace = match (&self.mapping, other_than_default) {
            (Some(Mapping::Name(only)), Some(name)) if name != only => {
                bail!(Notice::new(
                    "The workspace is not the one that the backend block names",
                    format!(": {name}, not {only}")
                ))
            }
            // The `remote` backend calls its only workspace `default`.
            (Some(Mapping::Name(only)), _) => Some(if kind == "cloud" { only } else { DEFAULT_WORKSPACE }.into()),
            (Some(_), _) => named.map(String::from).or(selected),
            (None, Some(_)) if !backend_catalog::has_workspaces(kind) => bail!(Notice::plain(format!(
                "The {kind} backend has no workspaces. Leave workspace out, and give each state an address of its own"
            ))),
            (None, name) => {
                self.ignored_selection = selected.filter(|_| named.is_none());
                Some(name.unwrap_or(DEFAULT_WORKSPACE).into())
            }
        };
        Ok(())
    }

    pub fn is_hosted(&self) -> bool {
        self.mapping.is_some()
    }

    pub fn workspace_name(&self) -> &str {
        self.workspace.as_deref().unwrap_or(DEFAULT_WORKSPACE)
    }

    /// The workspace, if it is not `default`.
    pub fn named_workspace(&self) -> Option<&str> {
        self.workspace.as_deref().filter(|name| *name != DEFAULT_WORKSPACE)
    }

    /// The named workspace, if opening it would create it. A hosted backend fails instead.
    pub fn workspace_created_on_opening(&self) -> Option<&str> {
        self.named_workspace().filter(|_| !self.is_hosted())
    }

    /// A workspace that can be opened without creating one. A hosted backend has no `default`, so there it is the task's.
    pub fn neutral_workspace(&self) -> Option<&str> {
        if self.is_hosted() { self.workspace.as_deref() } else { Some(DEFAULT_WORKSPACE) }
    }

    /// The file that holds the state, if the backend is local.
    pub fn local_state(&self) -> PathBuf {
        self.local_state_of(&self.backend, self.workspace_name())
    }

    /// The file that holds the state. `None` if the recorded or the declared backend is known not to be local.
    pub fn state_file_if_local(&self) -> Option<PathBuf> {
        let is_local = self.backend.is_local() && self.declared_kind.as_ref().is_none_or(|kind| kind == "local");
        is_local.then(|| self.local_state())
    }

    fn local_state_of(&self, backend: &Backend, workspace: &str) -> PathBuf {
        self.state_file.clone().unwrap_or_else(|| backend.local_state(&self.working_dir, workspace))
    }

    pub fn state_id(&self) -> StateId {
        self.state_id_of(&self.backend, self.workspace_name())
    }

    /// The state that the engine will reach after an init.
    pub fn expected_state_id(&self) -> StateId {
        self.state_id_of(&self.expected_backend(), self.workspace_name())
    }

    /// The state that the engine would reach from here with another backend or workspace.
    pub fn state_id_of(&self, backend: &Backend, workspace: &str) -> StateId {
        StateId::new(backend, workspace, self.local_state_of(backend, workspace), &self.environment.lookup())
    }

    /// The settings that make `other` another place than the recorded backend.
    pub fn differences(&self, other: &Backend) -> Vec<String> {
        self.backend.differences(other, &self.environment.lookup())
    }
}

/// What `-backend-config` in `TF_CLI_ARGS` sets. `None` if that names a file which only the engine can evaluate.
fn settings_in_flags(environment: &Environment, working_dir: &Path) -> Option<Map<String, Value>> {
    environment.flags_for("init").values("backend-config").iter().try_fold(Map::new(), |mut settings, given| {
        match given.split_once('=') {
            Some((name, value)) => drop(settings.insert(name.trim().into(), value.into())),
            None => settings = backend::effective_settings(&settings, &[working_dir.join(given)]).ok()?,
        }
        Some(settings)
    })
}

/// A state file that is read with no project.
pub fn state_id_of_file(file: &Path) -> StateId {
    StateId::new(&Backend::default(), DEFAULT_WORKSPACE, file.into(), &|_| None)
}
