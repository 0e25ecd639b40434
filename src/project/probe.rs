//! Asks the engine about a backend or a state file that the project is not initialised for.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::de::DeserializeOwned;

use super::open::Project;
use super::scratch_project::{self, ScratchProject};
use crate::engine::commands::{Commands, Inputs};
use crate::engine::output::answers;
use crate::engine::{inputs, pull};
use crate::files;
use crate::model::backend::{Backend, DEFAULT_WORKSPACE};
use crate::model::backend_catalog;
use crate::model::snapshot::Snapshot;
use crate::model::state::Stored;

/// A scratch project that has been initialised for one backend.
pub struct Probe<'a> {
    project: &'a Project<'a>,
    scratch: ScratchProject<'a>,
    /// As the engine understood it.
    pub backend: Backend,
}

/// A scratch project with no backend block, whose default workspace has this state.
pub fn project_with_state<'a>(project: &Project<'a>, state: &[u8]) -> Result<ScratchProject<'a>> {
    let has_block = project.config.root.backend().is_some();
    let scratch = if has_block { project.scratch_project_with("") } else { project.scratch_project() }?;
    files::replace_privately(&Backend::default().local_state(&scratch.dir, DEFAULT_WORKSPACE), state)?;
    Ok(scratch)
}

/// Has the engine read state that we cannot, because it is encrypted or in an old format.
pub fn decode<I: DeserializeOwned>(project: &Project, state: &[u8]) -> Result<Option<Stored<I>>> {
    let scratch = project_with_state(project, state)?;
    pull::pull(&project.commands.in_workspace(Some(DEFAULT_WORKSPACE)), &scratch.variables, |command| {
        scratch.run(command)
    })
}

/// Reads a state file, through the engine if need be.
pub fn read_file(project: &Project, path: &Path) -> Result<Snapshot> {
    Snapshot::read(path).or_else(|error| match project.allows_scratch_project() {
        true => decode(project, &fs::read(path)?).map(Snapshot::of),
        false => Err(error),
    })
}

impl<'a> Probe<'a> {
    /// The backend that the project's block and the task's settings name.
    pub fn of_wanted(project: &'a Project<'a>) -> Result<Self> {
        Self::open(project, project.scratch_project()?, &project.backend_flags()?)
    }

    /// The backend that the directory is initialised for.
    pub fn of_recorded(project: &'a Project<'a>) -> Result<Self> {
        let Backend { kind, mut settings } = project.location.backend.clone();
        settings.retain(|_, value| !value.is_null());
        let scratch = project.scratch_project_with(&scratch_project::empty_block(&kind))?;
        Self::open(project, scratch, &inputs::backend_settings(&settings, &[], project.engine.scratch())?)
    }

    fn open(project: &'a Project<'a>, scratch: ScratchProject<'a>, settings: &Inputs) -> Result<Self> {
        let backend = scratch.init(&project.commands.in_workspace(Some(DEFAULT_WORKSPACE)), settings)?;
        Ok(Self { project, scratch, backend })
    }

    fn commands(&self, workspace: &str) -> Commands {
        self.project.commands.in_workspace(Some(workspace))
    }

    pub fn workspaces(&self) -> Result<Vec<String>> {
        if self.backend.is_local() {
            return self.backend.local_workspaces(&self.project.config.dir);
        }
        if !backend_catalog::has_workspaces(&self.backend.kind) {
            return Ok(vec![DEFAULT_WORKSPACE.into()]);
        }
        answers::workspaces(
            &self.scratch.run(&self.commands(DEFAULT_WORKSPACE).workspace_list(&self.scratch.variables))?.stdout,
        )
    }

    /// The file of a workspace's state, if the backend is local. Its path starts from the project.
    pub fn local_state(&self, workspace: &str) -> Option<PathBuf> {
        self.backend.is_local().then(|| self.backend.local_state(&self.project.config.dir, workspace))
    }

    pub fn state(&self, workspace: &str) -> Result<Snapshot> {
        match self.local_state(workspace) {
            Some(path) => read_file(self.project, &path),
            None => pull::pull(&self.commands(workspace), &self.scratch.variables, |command| self.scratch.run(command))
                .map(Snapshot::of),
        }
    }
}
