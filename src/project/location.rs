//! Works out which state a directory and a workspace name stand for.

use std::path::PathBuf;

use anyhow::{Result, ensure};

use super::source::Source;
use crate::engine::environment::Environment;
use crate::model::backend;
use crate::model::backend::{Backend, DEFAULT_WORKSPACE};
use crate::model::config::Config;
use crate::model::state_id::StateId;
use crate::notice::Notice;

/// Where a project's state is, as far as the directory shows. It has to be worked out again after an init.
pub struct Location {
    pub working_dir: PathBuf,
    pub data_dir: PathBuf,
    state_file: Option<PathBuf>,
    /// Neither the task nor the environment names a workspace.
    is_workspace_implied: bool,
    /// As init recorded it, which may lag behind the configuration.
    pub backend: Backend,
    /// Init has recorded a backend. Otherwise `backend` is the engine's default.
    pub is_recorded: bool,
    /// The type of backend in the configuration; `None` if we cannot tell.
    pub declared_kind: Option<String>,
    /// `None` leaves the choice to a hosted backend.
    pub workspace: Option<String>,
    /// The engine is sure to use local files, just where `backend` says.
    pub is_surely_local: bool,
}

impl Location {
    pub fn of(config: &Config, source: &Source, environment: &Environment) -> Result<Self> {
        let data_dir = environment.data_dir(&config.dir);
        let recorded = Backend::recorded(&data_dir)?;
        let block = config.root.backend();
        let declared_kind = match block {
            Some(block) if block.kind == "backend" => Some(block.name().into()),
            Some(block) => Some(block.kind.clone()),
            None => config.root.is_wholly_read().then(|| "local".to_string()),
        };
        let is_as_recorded = match (block, &recorded) {
            (Some(block), Some(recorded)) => (block.body.attributes.iter()).all(|attribute| {
                attribute.value.is_some() && attribute.value.as_ref() == recorded.settings.get(&attribute.name)
            }),
            (block, recorded) => block.is_none() && recorded.is_none(),
        };
        let (is_recorded, backend) = (recorded.is_some(), recorded.unwrap_or_default());

        let named = source.workspace.as_deref().or(environment.workspace()).map(String::from);
        if let Some(name) = &named {
            let is_plain = name.chars().all(|c| c.is_ascii_alphanumeric() || "-_.~$&+=:@".contains(c));
            let invalid =
                Notice::new("A workspace name may hold only letters, digits and -_.~$&+=:@", format!(", not {name:?}"));
            ensure!(is_plain && !matches!(name.as_str(), "" | "." | ".."), invalid);
        }
        let is_hosted = backend::is_hosted(declared_kind.as_ref().unwrap_or(&backend.kind));
        Ok(Self {
            working_dir: config.dir.clone(),
            data_dir,
            state_file: source.state_file.clone().or_else(|| environment.state_file(&config.dir)),
            is_workspace_implied: named.is_none(),
            is_surely_local: declared_kind.as_deref() == Some("local") && backend.is_local() && is_as_recorded,
            workspace: named.or((!is_hosted).then(|| DEFAULT_WORKSPACE.into())),
            backend,
            is_recorded,
            declared_kind,
        })
    }

    pub fn is_hosted(&self) -> bool {
        backend::is_hosted(self.declared_kind.as_ref().unwrap_or(&self.backend.kind))
    }

    pub fn workspace_name(&self) -> String {
        self.workspace.clone().unwrap_or_else(|| backend::selected_workspace(&self.data_dir))
    }

    /// The workspace, if it is one that may not exist.
    pub fn named_workspace(&self) -> Option<&str> {
        self.workspace.as_deref().filter(|name| *name != DEFAULT_WORKSPACE)
    }

    /// A workspace to stand in while the task's own must not be opened, since opening it would create it.
    pub fn neutral_workspace(&self) -> Option<&'static str> {
        (!self.is_hosted()).then_some(DEFAULT_WORKSPACE)
    }

    /// The file that holds the state, if the backend is local.
    pub fn local_state(&self) -> PathBuf {
        self.state_file.clone().unwrap_or_else(|| self.backend.local_state(&self.working_dir, &self.workspace_name()))
    }

    pub fn state_id(&self) -> StateId {
        let file = self.backend.is_local().then(|| self.local_state());
        StateId { backend: self.backend.clone(), workspace: self.workspace_name(), file }
    }

    /// Somebody ran `workspace select` here, and may expect a task with no workspace to follow.
    pub fn ignored_selection(&self) -> Option<Notice> {
        let selected = backend::selected_workspace(&self.data_dir);

        (self.is_workspace_implied && selected != self.workspace_name()).then(|| {
            Notice::listing(
                "Using the default workspace; set the workspace option to use the one selected in the directory",
                [selected],
            )
        })
    }
}
