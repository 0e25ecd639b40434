//! Asks the engine about a backend or a state file that the project is not initialised for.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::de::DeserializeOwned;

use super::open::Project;
use crate::engine::commands::{Command, Commands, InitFlags, Inputs};
use crate::engine::environment::DEFAULT_DATA_DIR;
use crate::engine::output::answers;
use crate::engine::version::Feature;
use crate::engine::{inputs, pull};
use crate::files;
use crate::model::backend::{Backend, DEFAULT_WORKSPACE};
use crate::model::config::LOCK_FILE;
use crate::model::hcl::{self, Block};
use crate::model::snapshot::Snapshot;
use crate::model::state::Stored;
use crate::model::variables;
use crate::system::process::Finished;

/// A scratch project that holds nothing but a backend's settings and the project's encryption. It needs no provider,
/// and leaves the real project's data directory alone.
pub struct Probe<'a> {
    project: &'a Project<'a>,
    dir: PathBuf,
    /// As the engine understood it.
    pub backend: Backend,
    variables: Inputs,
}

/// Whether a probe would have the project's own backend and encryption blocks, and the engine can be run in it.
pub fn is_possible(project: &Project) -> bool {
    let root = &project.config.root;
    !project.engine.launcher.runs_in_copy() && (root.is_wholly_read() || root.settings().next().is_some())
}

/// Has the engine read state that we cannot, because it is encrypted or in an old format.
pub fn decode<I: DeserializeOwned>(project: &Project, state: &[u8]) -> Result<Option<Stored<I>>> {
    let probe = Probe::write(project, "")?;
    files::replace_privately(&probe.backend.local_state(&probe.dir, DEFAULT_WORKSPACE), state)?;
    probe.pull(DEFAULT_WORKSPACE)
}

impl<'a> Probe<'a> {
    /// The backend that the project's block and the task's settings name.
    pub fn of_wanted(project: &'a Project<'a>) -> Result<Self> {
        let source = project.source;
        let settings =
            inputs::backend_settings(&source.backend_config, &source.backend_config_files, project.engine.scratch())?;
        let block = project.config.root.backend().map_or_else(String::new, Block::to_string);
        Self::write(project, &block)?.init(&settings)
    }

    /// The backend that the directory is initialised for.
    pub fn of_recorded(project: &'a Project<'a>) -> Result<Self> {
        let Backend { kind, mut settings } = project.location.backend.clone();
        settings.retain(|_, value| !value.is_null());
        let block = format!("backend {} {{}}\n", hcl::quote(&kind));
        Self::write(project, &block)?.init(&inputs::backend_settings(&settings, &[], project.engine.scratch())?)
    }

    fn write(project: &'a Project<'a>, backend_block: &str) -> Result<Self> {
        let (working_dir, root) = (&project.config.dir, &project.config.root);
        let dir = project.engine.scratch().new_path("backend")?;
        fs::create_dir(&dir)?;
        // Settings may name files in the project, and a shim looks there for its version.
        for name in files::file_names(working_dir)? {
            let is_engines = name == DEFAULT_DATA_DIR || name == LOCK_FILE || name.contains(".tfstate");
            let is_source =
                [".tf", ".tofu"].iter().any(|extension| name.trim_end_matches(".json").ends_with(extension));
            if !is_engines && !is_source {
                symlink(working_dir.join(&name), dir.join(&name))?;
            }
        }
        let encryption: String =
            root.settings().filter(|block| block.kind == "encryption").map(Block::to_string).collect();
        let mut text = format!("terraform {{\n{backend_block}{encryption}}}\n");
        let mut probe = Self { project, dir, backend: Backend::default(), variables: Inputs::default() };
        let with_environment = [&text, project.engine.environment.get("TF_ENCRYPTION").unwrap_or_default()].concat();
        let uses_values = with_environment.contains("var.") || with_environment.contains("local.");
        if uses_values && project.engine.has(Feature::VARIABLES_EVERYWHERE)? {
            text.extend(root.blocks_of("variable").chain(root.blocks_of("locals")).map(Block::to_string));
            probe.variables = project.values.variables.clone();
        } else {
            variables::automatic_files(&probe.dir)?.iter().try_for_each(fs::remove_file)?;
        }
        fs::write(probe.dir.join("backend.tf"), text)?;
        Ok(probe)
    }

    /// Told to take providers from an empty folder, init downloads none. It then fails over those that the state
    /// names, but only after it has recorded the backend.
    fn init(mut self, settings: &Inputs) -> Result<Self> {
        let no_providers = self.project.engine.scratch().new_path("no-providers")?;
        fs::create_dir(&no_providers)?;
        let flags = InitFlags { plugin_dirs: vec![no_providers], ..InitFlags::default() };
        let outcome = self.run(&self.commands(DEFAULT_WORKSPACE).init(&flags, settings, &self.variables));
        match Backend::recorded(&self.dir.join(DEFAULT_DATA_DIR))? {
            Some(recorded) => self.backend = recorded,
            None => outcome.map(drop)?,
        }
        Ok(self)
    }

    fn commands(&self, workspace: &str) -> Commands {
        self.project.commands.in_workspace(Some(workspace))
    }

    fn run(&self, command: &Command) -> Result<Finished> {
        self.project.engine.run_in(&self.dir, command)
    }

    pub fn workspaces(&self) -> Result<Vec<String>> {
        if self.backend.is_local() {
            return self.backend.local_workspaces(&self.project.config.dir);
        }
        answers::workspaces(&self.run(&self.commands(DEFAULT_WORKSPACE).workspace_list(&self.variables))?.stdout)
    }

    /// The file of a workspace's state, if the backend is local. Its path starts from the project, not the probe.
    pub fn local_state(&self, workspace: &str) -> Option<PathBuf> {
        self.backend.is_local().then(|| self.backend.local_state(&self.project.config.dir, workspace))
    }

    pub fn state(&self, workspace: &str) -> Result<Snapshot> {
        match self.local_state(workspace) {
            Some(path) => read_file(self.project, &path),
            None => self.pull(workspace).map(Snapshot::of),
        }
    }

    fn pull<I: DeserializeOwned>(&self, workspace: &str) -> Result<Option<Stored<I>>> {
        pull::pull(&self.commands(workspace), &self.variables, |command| self.run(command))
    }
}

/// Reads a state file, through the engine if need be.
pub fn read_file(project: &Project, path: &Path) -> Result<Snapshot> {
    Snapshot::read(path).or_else(|error| match is_possible(project) {
        true => decode(project, &fs::read(path)?).map(Snapshot::of),
        false => Err(error),
    })
}
