//! Runs init, or skips it.

use std::fs;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use serde_json::json;

use super::init_record::InitRecord;
use super::open::Project;
use super::{init_record, plugin_cache};
use crate::engine::commands::{Command, InitFlags};
use crate::engine::failure::Failure;
use crate::engine::output::cause::Cause;
use crate::engine::version::Feature;
use crate::files;
use crate::model::backend;
use crate::model::backend::{Backend, DEFAULT_WORKSPACE};
use crate::model::config::LOCK_FILE;
use crate::model::snapshot::Snapshot;
use crate::notice::Notice;
use crate::policy::init::{Attempt, Decision, InitPolicy, InitWorkspace, Named, workspace_for_init};
use crate::system::process::Finished;
use crate::system::stop;

/// What a task may leave behind while it gets a project ready.
#[derive(Clone, Copy, PartialEq)]
pub enum Footprint {
    /// Check mode: no state, workspace or provider selection.
    Nothing,
    /// A destroy: no new workspace.
    NoWorkspace,
    /// `state: planned`: no rewritten state.
    NoState,
    /// A saved destroy plan: neither.
    NoStateNorWorkspace,
    Anything,
}

impl Footprint {
    pub fn may_create_workspace(self) -> bool {
        matches!(self, Self::NoState | Self::Anything)
    }
}

/// The init of one attempt at a task. Drop it while the project is still locked, since it tidies up then.
pub struct Init<'a> {
    pub policy: &'a InitPolicy,
    pub footprint: Footprint,
    attempt: Attempt,
    /// What to try if the engine still asks for init.
    pub next_attempt: Option<Attempt>,
    /// It ran, or the record shows that it would have changed nothing.
    pub has_succeeded: bool,
    /// It changed the backend, the providers or the modules of the directory.
    pub has_installed: bool,
    /// What it printed, if it ran.
    pub text: Option<Finished>,
    /// The state was migrated or had a provider replaced, even if something failed afterwards.
    pub has_rewritten_state: bool,
    /// The dependency lock file as check mode found it, if init has changed it since.
    original_lock_file: Option<(PathBuf, Vec<u8>)>,
}

impl<'a> Init<'a> {
    pub fn new(policy: &'a InitPolicy, footprint: Footprint, attempt: Attempt) -> Self {
        Self {
            policy,
            footprint,
            attempt,
            next_attempt: None,
            has_succeeded: false,
            has_installed: false,
            text: None,
            has_rewritten_state: false,
            original_lock_file: None,
        }
    }

    pub(super) fn decide(&self, project: &Project) -> Decision {
        self.policy.decide(self.attempt, backend::record_path(&project.location.data_dir).is_file())
    }

    pub(super) fn is_due(&mut self, project: &Project) -> Result<bool> {
        let decision = self.decide(project);
        if decision == Decision::IfOutdated
            && let Some(record) = InitRecord::read(&project.location.data_dir)
            && record.is_current(project.engine, &project.location, self.inputs(project))?
            && (!self.policy.is_the_task || record.is_still_installed(&project.location))
        {
            (self.has_succeeded, self.next_attempt) = (true, Some(Attempt::AfterSkip));
            return Ok(false);
        }
        Ok(decision != Decision::Forbidden)
    }

    fn inputs(&self, project: &Project) -> Option<String> {
        let options = json!([self.policy.reconfigures, self.policy.plugin_dirs]);
        InitRecord::inputs(project.engine, project.source, &project.config, options)
    }

    /// The flags that the task's options stand for.
    pub fn flags(&self) -> InitFlags {
        let InitPolicy { reconfigures, upgrades, plugin_dirs, .. } = self.policy;
        InitFlags {
            reconfigure: *reconfigures,
            upgrade: *upgrades,
            plugin_dirs: plugin_dirs.clone(),
            ..InitFlags::default()
        }
    }

    /// An init that migrates nothing.
    pub(super) fn run_in_place(&mut self, project: &mut Project) -> Result<()> {
        project.locks.lock_exclusive()?;
        if !self.would_ask_about_local_workspaces(project)? {
            return self.run(project, &self.flags());
        }
        // `-force-copy` answers the question, but cannot go with `-reconfigure`. That flag only makes init ignore the
        // backend record, so removing the record has the same effect.
        let record = backend::record_path(&project.location.data_dir);
        let original = files::read_if_present(&record)?;
        files::remove_if_present(&record)?;
        let outcome = self.run(project, &InitFlags { copy_state: true, reconfigure: false, ..self.flags() });
        if let Some(original) = original.filter(|_| !record.exists()) {
            files::replace_privately(&record, original.as_slice())?;
        }
        outcome
    }

    /// With a `local` block and no record, the engine takes the named workspaces on disk for state to migrate, and
    /// stops to ask. This says whether it would, and would only copy each onto itself, so that yes is a safe answer.
    fn would_ask_about_local_workspaces(&self, project: &Project) -> Result<bool> {
        let (location, implicit) = (&project.location, Backend::default());
        let starts_afresh =
            project.config.root.backend().is_some() && (!location.is_recorded || self.policy.reconfigures);
        let wanted = location
            .wanted
            .as_ref()
            .filter(|wanted| wanted.is_local() && starts_afresh && !project.engine.launcher.may_add_flags());
        let (Some(wanted), dir) = (wanted, &location.working_dir) else { return Ok(false) };
        let (from, to) = (implicit.local_state(dir, DEFAULT_WORKSPACE), wanted.local_state(dir, DEFAULT_WORKSPACE));
        Ok(implicit.local_workspaces(dir)?.len() > 1
            && wanted.local_workspace_dir(dir) == implicit.local_workspace_dir(dir)
            && (from == to || matches!(Snapshot::read(&from), Ok(Snapshot::Absent))))
    }

    pub(super) fn run(&mut self, project: &mut Project, flags: &InitFlags) -> Result<()> {
        project.locks.lock_exclusive()?;
        // Taken first, so that a file edited while init runs does not count as initialised.
        let inputs = self.inputs(project);
        InitRecord::remove(&project.location.data_dir)?;
        let lock_file = project.config.dir.join(LOCK_FILE);
        let original = fs::read(&lock_file).ok().filter(|_| self.footprint == Footprint::Nothing);
        let installed = init_record::installed(&project.location);
        let outcome = self.run_in_some_workspace(project, flags);
        if let Some(original) = original.filter(|original| fs::read(&lock_file).ok().as_ref() != Some(original)) {
            self.original_lock_file.get_or_insert((lock_file, original));
        }
        project.relocate()?;
        self.has_installed |= installed != init_record::installed(&project.location);
        self.text = Some(outcome?);
        self.has_succeeded = true;
        InitRecord::write(project.engine, &project.location, inputs)
    }

    fn run_in_some_workspace(&mut self, project: &mut Project, flags: &InitFlags) -> Result<Finished> {
        let location = &project.location;
        let named = match location.workspace_created_on_opening() {
            None => Named::NoAlternative,
            Some(name) if location.declared_kind.as_deref() == Some("local") => Named::Local {
                exists: location.backend.local_workspaces(&location.working_dir)?.iter().any(|known| known == name),
            },
            Some(_) => Named::Remote,
        };
        let may_create = self.footprint.may_create_workspace();
        let choice = workspace_for_init(named, may_create, self.attempt);
        self.next_attempt = (choice == InitWorkspace::DefaultThenOwn).then_some(Attempt::InWorkspace);
        let own = location.workspace.clone();
        let mut run_in = |workspace| run_in(project, flags, workspace);
        match choice {
            InitWorkspace::Own => run_in(own.as_deref()),
            InitWorkspace::Default | InitWorkspace::DefaultThenOwn => run_in(Some(DEFAULT_WORKSPACE)),
            InitWorkspace::OwnElseDefault => run_in(own.as_deref()).or_else(|error| match Failure::cause_of(&error) {
                Some(Cause::WorkspaceMissing) => run_in(Some(DEFAULT_WORKSPACE)),
                _ => Err(error),
            }),
        }
    }

    /// Whether init changed the dependency lock file in check mode. Other tasks must then stay out of the directory
    /// until the original is back.
    pub(super) fn has_changed_lock_file(&self) -> bool {
        self.original_lock_file.is_some()
    }

    /// Whether `option` may rewrite the state now. In check mode it may not, and that is no error.
    pub(super) fn may_rewrite_state(&self, option: &str) -> Result<bool> {
        let refusal =
            format!("{option} has to rewrite the state before a plan can be made, which state: planned never does");
        ensure!(!matches!(self.footprint, Footprint::NoState | Footprint::NoStateNorWorkspace), Notice::plain(refusal));
        Ok(self.footprint != Footprint::Nothing)
    }
}

fn run_in(project: &mut Project, flags: &InitFlags, workspace: Option<&str>) -> Result<Finished> {
    let settings = project.backend_flags()?;
    let variables = project.early_variables(Feature::VARIABLES_AT_INIT)?;
    let plugin_cache = plugin_cache::claim_for_init(project, flags.upgrade)?;
    let outcome = project
        .run(&Command { plugin_cache, ..project.commands.in_workspace(workspace).init(flags, &settings, &variables) });
    let run = plugin_cache::protect(project).and(outcome)?;
    Ok(stop::check().map(|()| run)?)
}

impl Drop for Init<'_> {
    fn drop(&mut self) {
        if let Some((path, content)) = &self.original_lock_file {
            let _ = fs::write(path, content);
        }
    }
}
