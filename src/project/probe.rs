//! Looks at a backend that the project is not initialised for.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::open::Project;
use crate::engine::commands::{Command, InitFlags, Inputs};
use crate::engine::environment::DEFAULT_DATA_DIR;
use crate::engine::output::answers;
use crate::engine::pull;
use crate::engine::version::Feature;
use crate::files;
use crate::model::backend::{Backend, DEFAULT_WORKSPACE};
use crate::model::config::LOCK_FILE;
use crate::model::hcl::Block;
use crate::model::snapshot::Snapshot;
use crate::model::{hcl, variables};
use crate::system::process::Finished;

/// A scratch project that holds nothing but a backend's settings. It needs no provider, and leaves the real project's
/// data directory alone.
pub struct Probe<'a> {
    project: &'a Project<'a>,
    dir: PathBuf,
    /// As the engine understood it.
    pub backend: Backend,
    variables: Inputs,
}

impl<'a> Probe<'a> {
    pub fn open(project: &'a Project<'a>, backend_block: &str, settings: &Inputs) -> Result<Self> {
        let (working_dir, root) = (&project.config.dir, &project.config.root);
        let dir = project.engine.scratch().new_path("backend")?;
        fs::create_dir(&dir)?;
        // Settings may name files in the project, and a shim looks there for its version.
        for name in files::file_names(working_dir) {
            let is_engines = name == ".terraform" || name == LOCK_FILE || name.contains(".tfstate");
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
        if project.engine.has(Feature::VARIABLES_EVERYWHERE)? && (text.contains("var.") || text.contains("local.")) {
            text.extend(root.blocks_of("variable").chain(root.blocks_of("locals")).map(Block::to_string));
            probe.variables = project.values.variables.clone();
        } else {
            variables::automatic_files(&probe.dir).iter().try_for_each(fs::remove_file)?;
        }
        fs::write(probe.dir.join("backend.tf"), text)?;
        let commands = project.commands.in_workspace(Some(DEFAULT_WORKSPACE));
        probe.run(&commands.init(&InitFlags::default(), settings, &probe.variables))?;
        probe.backend = Backend::recorded(&probe.dir.join(DEFAULT_DATA_DIR)).unwrap_or_default();
        Ok(probe)
    }

    fn run(&self, command: &Command) -> Result<Finished> {
        self.project.engine.run_in(&self.dir, command)
    }

    pub fn workspaces(&self) -> Result<Vec<String>> {
        if self.backend.is_local() {
            return Ok(self.backend.local_workspaces(&self.project.config.dir));
        }
        let commands = self.project.commands.in_workspace(Some(DEFAULT_WORKSPACE));
        answers::workspaces(&self.run(&commands.workspace_list(&self.variables))?.stdout)
    }

    pub fn state(&self, workspace: &str) -> Result<Snapshot> {
        if self.backend.is_local() {
            let path = self.backend.local_state(&self.project.config.dir, workspace);
            return Snapshot::read(&path).or_else(|_| self.decrypted(&path));
        }
        self.pull(workspace)
    }

    /// A local path is relative to the project, so the file is read through a probe that names it in full.
    fn decrypted(&self, path: &Path) -> Result<Snapshot> {
        let block = format!("backend \"local\" {{\npath = {}\n}}\n", hcl::quote(&files::text(path)));
        Self::open(self.project, &block, &Inputs::default())?.pull(DEFAULT_WORKSPACE)
    }

    fn pull(&self, workspace: &str) -> Result<Snapshot> {
        pull::pull(&self.project.commands.in_workspace(Some(workspace)), &self.variables, |command| self.run(command))
            .map(Snapshot::of)
    }
}
