//! `migrate_state`. Told to copy without asking, the engine overwrites whatever is at the destination, so both
//! backends are inspected first, each from a scratch project that holds nothing but its settings.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::PathBuf;

use anyhow::{Result, bail};

use super::init::{Init, LOCK_FILE};
use super::{Readiness, may_rewrite_state};
use crate::engine::commands::{Command, InitFlags, Inputs};
use crate::engine::version::Feature;
use crate::files;
use crate::model::backend::{Backend, DEFAULT_WORKSPACE};
use crate::model::hcl::Block;
use crate::model::state::State;
use crate::model::{backend, hcl, variables};
use crate::notice::Notice;
use crate::system::process::Finished;
use crate::task::location::listed_workspaces;
use crate::task::workdir::Workdir;

/// Runs init, carrying the state over if the backend has changed.
pub fn run(workdir: &mut Workdir, init: &mut Init) -> Result<Readiness> {
    workdir.lock_exclusive()?;
    let survey = survey(workdir)?;
    if survey == Survey::StateToCarry && !may_rewrite_state(workdir, "migrate_state")? {
        return Ok(Readiness::AwaitsRewrite);
    }
    (init.copies_state, init.reconfigures) = (survey != Survey::NothingToCarry, survey == Survey::NothingToCarry);
    let before = workdir.location.backend.location();
    let outcome = init.run(workdir);
    workdir.session.journal().changed |=
        survey == Survey::StateToCarry && (outcome.is_ok() || before != workdir.location.backend.location());
    (init.copies_state, init.reconfigures) = (false, false);
    outcome.map(|()| Readiness::Ready)
}

#[derive(Clone, Copy, PartialEq)]
enum Survey {
    NothingToCarry,
    /// Told to reconfigure, the engine would ask about copying the named workspaces, onto themselves.
    SameLocalFiles,
    StateToCarry,
}

fn survey(workdir: &Workdir) -> Result<Survey> {
    let location = &workdir.location;
    if location.declared_kind.is_none() {
        bail!(Notice::plain(
            "migrate_state cannot check the destination, because it cannot read the backend block; move that to a file of its own"
        ));
    }
    if location.is_hosted() || backend::is_hosted(&location.backend.kind) {
        bail!(Notice::plain(
            "migrate_state cannot be used with a cloud or remote backend: the engine migrates those only interactively"
        ));
    }
    let options = &workdir.session.request.options;
    let scratch = &workdir.session.engine.runner.scratch;
    let settings =
        crate::engine::inputs::backend_settings(&options.backend_config, &options.backend_config_files, scratch)?;
    let block = workdir.config.root.backend().map(Block::to_string).unwrap_or_default();
    let destination = Probe::open(workdir, &block, &settings)?;
    if destination.backend.differences(&location.backend).is_empty() {
        return Ok(if location.backend.is_local() { Survey::SameLocalFiles } else { Survey::NothingToCarry });
    }
    let mut recorded = location.backend.settings.clone();
    recorded.retain(|_, value| !value.is_null());
    let block = format!("backend {} {{}}\n", hcl::quote(&location.backend.kind));
    let source = Probe::open(workdir, &block, &crate::engine::inputs::backend_settings(&recorded, &[], scratch)?)?;

    let occupied = destination.workspaces()?;
    let (mut survey, mut conflicts) = (Survey::NothingToCarry, Vec::new());
    for workspace in source.workspaces()? {
        let carried = source.state(&workspace)?;
        let found = if occupied.contains(&workspace) { destination.state(&workspace)? } else { State::default() };
        if !carried.is_empty() {
            survey = Survey::StateToCarry;
        }
        // The engine copies a state that has been emptied, too.
        if !carried.lineage.is_empty() && !found.is_empty() && !found.has_same_content(&carried) {
            conflicts.push(workspace);
        }
    }
    if survey == Survey::StateToCarry && !conflicts.is_empty() {
        bail!(Notice::listing(
            "migrate_state would overwrite different state in the new backend, in workspace",
            conflicts
        ));
    }
    Ok(survey)
}

struct Probe<'a> {
    workdir: &'a Workdir<'a>,
    dir: PathBuf,
    backend: Backend,
    variables: Inputs,
}

impl<'a> Probe<'a> {
    fn open(workdir: &'a Workdir<'a>, backend_block: &str, settings: &Inputs) -> Result<Self> {
        let (project, root) = (&workdir.config.dir, &workdir.config.root);
        let dir = workdir.session.engine.runner.scratch.new_path("backend")?;
        fs::create_dir(&dir)?;
        // Settings may name files in the project, and a shim looks there for its version.
        for name in crate::files::file_names(project) {
            let is_engines = name == ".terraform" || name == LOCK_FILE || name.contains(".tfstate");
            let is_source =
                [".tf", ".tofu"].iter().any(|extension| name.trim_end_matches(".json").ends_with(extension));
            if !is_engines && !is_source {
                symlink(project.join(&name), dir.join(&name))?;
            }
        }
        let encryption: String =
            root.settings().filter(|block| block.kind == "encryption").map(Block::to_string).collect();
        let mut text = format!("terraform {{\n{backend_block}{encryption}}}\n");
        let mut probe = Self { workdir, dir, backend: Backend::default(), variables: Inputs::default() };
        if workdir.has(Feature::VARIABLES_EVERYWHERE)? && (text.contains("var.") || text.contains("local.")) {
            text.extend(root.blocks_of("variable").chain(root.blocks_of("locals")).map(Block::to_string));
            probe.variables = workdir.values.variables.clone();
        } else {
            variables::automatic_files(&probe.dir).iter().try_for_each(fs::remove_file)?;
        }
        fs::write(probe.dir.join("backend.tf"), text)?;
        let commands = workdir.commands.in_workspace(Some(DEFAULT_WORKSPACE));
        probe.run(&commands.init(&InitFlags::default(), settings, &probe.variables))?;
        probe.backend =
            Backend::recorded(&probe.dir.join(crate::engine::environment::DEFAULT_DATA_DIR)).unwrap_or_default();
        Ok(probe)
    }

    fn run(&self, command: &Command) -> Result<Finished> {
        self.workdir.session.engine.run_in(&self.dir, command)
    }

    fn workspaces(&self) -> Result<Vec<String>> {
        if self.backend.is_local() {
            return Ok(self.backend.local_workspaces(&self.workdir.config.dir));
        }
        let commands = self.workdir.commands.in_workspace(Some(DEFAULT_WORKSPACE));
        listed_workspaces(&self.run(&commands.workspace_list(&self.variables))?.stdout)
    }

    fn state(&self, workspace: &str) -> Result<State> {
        if self.backend.is_local() {
            let path = self.backend.local_state(&self.workdir.config.dir, workspace);
            return State::read(&path).or_else(|_| self.decrypted(&path));
        }
        self.pull(workspace)
    }

    /// A local path is relative to the project, so the file is read through a probe that names it in full.
    fn decrypted(&self, path: &std::path::Path) -> Result<State> {
        let block = format!("backend \"local\" {{\npath = {}\n}}\n", hcl::quote(&files::text(path)));
        Self::open(self.workdir, &block, &Inputs::default())?.pull(DEFAULT_WORKSPACE)
    }

    fn pull(&self, workspace: &str) -> Result<State> {
        let run = self.run(&self.workdir.commands.in_workspace(Some(workspace)).state_pull(&self.variables))?;
        State::of_pull(&run.stdout)
    }
}
