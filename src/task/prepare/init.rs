//! Decides whether init runs, and runs it.

use std::fs;
use std::path::PathBuf;

use anyhow::Result;

use super::init_record::InitRecord;
use crate::engine::commands::InitFlags;
use crate::engine::failure::Failure;
use crate::engine::output::cause::Cause;
use crate::engine::version::Feature;
use crate::model::backend;
use crate::model::backend::DEFAULT_WORKSPACE;
use crate::system::stop;
use crate::task::workdir::Workdir;

pub const LOCK_FILE: &str = ".terraform.lock.hcl";

#[derive(Clone, Copy, PartialEq)]
pub enum Attempt {
    First,
    /// The engine asked for the init that we had saved.
    Unsaved,
    /// It asked although init had run, under another workspace: this one's state may need more providers.
    InWorkspace,
}

pub struct Init {
    attempt: Attempt,
    /// What to try if the engine still asks for init.
    pub next_attempt: Option<Attempt>,
    /// It ran, or the record shows that it would have changed nothing.
    pub has_succeeded: bool,
    pub copies_state: bool,
    pub reconfigures: bool,
    /// The dependency lock file as check mode found it, if init has changed it since.
    original_lock_file: Option<(PathBuf, Vec<u8>)>,
}

impl Init {
    pub fn new(attempt: Attempt) -> Self {
        Self {
            attempt,
            next_attempt: None,
            has_succeeded: false,
            copies_state: false,
            reconfigures: false,
            original_lock_file: None,
        }
    }

    pub fn is_allowed(&self, workdir: &Workdir) -> bool {
        let options = &workdir.session.request.options;
        let is_kept =
            options.overwrite_init == Some(false) && backend::record_path(&workdir.location.data_dir).is_file();
        options.force_init && (!is_kept || self.attempt == Attempt::InWorkspace || self.has_succeeded)
    }

    pub fn is_due(&mut self, workdir: &Workdir) -> Result<bool> {
        if !self.is_allowed(workdir) {
            return Ok(false);
        }
        let options = &workdir.session.request.options;
        let is_forced = options.overwrite_init == Some(true) || options.provider_upgrade || options.migrate_state;
        if is_forced || self.attempt != Attempt::First || !InitRecord::is_current(workdir)? {
            return Ok(true);
        }
        (self.has_succeeded, self.next_attempt) = (true, Some(Attempt::Unsaved));
        Ok(false)
    }

    pub fn run(&mut self, workdir: &mut Workdir) -> Result<()> {
        workdir.lock_exclusive()?;
        // Taken first, so that a file edited while init runs does not count as initialised.
        let inputs = InitRecord::inputs(workdir);
        InitRecord::remove(&workdir.location.data_dir)?;
        let lock_file = workdir.config.dir.join(LOCK_FILE);
        let original = fs::read(&lock_file).ok().filter(|_| workdir.session.request.mode.check);
        let outcome = self.run_in_some_workspace(workdir);
        if let Some(original) = original.filter(|original| fs::read(&lock_file).ok().as_ref() != Some(original)) {
            self.original_lock_file.get_or_insert((lock_file, original));
        }
        workdir.relocate()?;
        outcome?;
        self.has_succeeded = true;
        InitRecord::write(workdir, inputs)
    }

    /// Init under a missing workspace either creates it or fails, depending on the backend.
    fn run_in_some_workspace(&mut self, workdir: &Workdir) -> Result<()> {
        let (request, location) = (&workdir.session.request, &workdir.location);
        let own = location.workspace.as_deref();
        self.next_attempt = None;
        let Some(name) = location.named_workspace().filter(|_| !location.is_hosted()) else {
            return self.run_in(workdir, own);
        };
        if location.declared_kind.as_deref() == Some("local")
            && !location.backend.local_workspaces(&location.working_dir).iter().any(|known| known == name)
        {
            return self.run_in(workdir, Some(DEFAULT_WORKSPACE));
        }
        let must_not_create =
            (request.mode.check || request.is_absent()) && location.declared_kind.as_deref() != Some("local");
        if must_not_create && self.attempt != Attempt::InWorkspace {
            self.next_attempt = Some(Attempt::InWorkspace);
            return self.run_in(workdir, Some(DEFAULT_WORKSPACE));
        }
        self.run_in(workdir, own).or_else(|error| match Failure::cause_of(&error) {
            Some(Cause::WorkspaceMissing) => self.run_in(workdir, Some(DEFAULT_WORKSPACE)),
            _ => Err(error),
        })
    }

    fn run_in(&self, workdir: &Workdir, workspace: Option<&str>) -> Result<()> {
        let session = workdir.session;
        let options = &session.request.options;
        let flags = InitFlags {
            reconfigure: options.init_reconfigure || self.reconfigures,
            upgrade: options.provider_upgrade,
            copy_state: self.copies_state,
            plugin_dirs: options.plugin_paths.clone(),
        };
        let settings = crate::engine::inputs::backend_settings(
            &options.backend_config,
            &options.backend_config_files,
            &session.engine.runner.scratch,
        )?;
        let variables = workdir.early_variables(Feature::VARIABLES_AT_INIT)?;
        session.run(&workdir.commands.in_workspace(workspace).init(&flags, &settings, &variables))?;
        Ok(stop::check()?)
    }

    /// Then the directory must stay ours until the file is put back.
    pub fn has_borrowed_lock_file(&self) -> bool {
        self.original_lock_file.is_some()
    }
}

impl Drop for Init {
    fn drop(&mut self) {
        if let Some((path, content)) = &self.original_lock_file {
            let _ = fs::write(path, content);
        }
    }
}
