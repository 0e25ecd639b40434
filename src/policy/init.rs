//! Whether init runs, and under which workspace.

use std::path::PathBuf;

/// What a task allows and asks of init.
#[derive(Clone, Default)]
pub struct InitPolicy {
    /// `force_init`. Without it, init never runs.
    pub is_allowed: bool,
    /// `state: initialized`. No plan follows that would notice a missing provider and ask for init.
    pub is_the_task: bool,
    /// `overwrite_init`.
    pub overwrite: Option<bool>,
    pub reconfigures: bool,
    pub upgrades: bool,
    pub migrates: bool,
    pub plugin_dirs: Vec<PathBuf>,
}

/// A task starts over if the engine asks for init before anything has changed. This says which round it is.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Attempt {
    First,
    /// The engine asked for the init that we had skipped.
    AfterSkip,
    /// The engine asked for init although that had run under `default`. The state of the task's own workspace may need
    /// more providers.
    InWorkspace,
}

/// Whether init is to run.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Decision {
    Forbidden,
    /// Unless the record of the last init shows that it could change nothing.
    IfOutdated,
    Required,
}

/// The workspace to run init under. Init under a missing one creates it or fails, depending on the backend.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum InitWorkspace {
    Own,
    Default,
    /// `default` is safe, but then the engine may ask for another init.
    DefaultThenOwn,
    /// Init under the own one, and under `default` if that turns out to be missing.
    OwnElseDefault,
}

/// What is known before init of the workspace that a task names.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Named {
    /// It is `default`, or the backend has no `default` to fall back on.
    NoAlternative,
    Local {
        exists: bool,
    },
    Remote,
}

impl InitPolicy {
    /// `has_backend_record` says whether the directory has been initialised with a backend block.
    pub fn decide(&self, attempt: Attempt, has_backend_record: bool) -> Decision {
        let is_kept = self.overwrite == Some(false) && has_backend_record && attempt != Attempt::InWorkspace;
        if !self.is_allowed || is_kept {
            Decision::Forbidden
        } else if self.overwrite == Some(true) || self.upgrades || self.migrates || attempt != Attempt::First {
            Decision::Required
        } else {
            Decision::IfOutdated
        }
    }
}

pub fn workspace_for_init(named: Named, may_create: bool, attempt: Attempt) -> InitWorkspace {
    match named {
        Named::NoAlternative => InitWorkspace::Own,
        Named::Local { exists: false } => InitWorkspace::Default,
        Named::Remote if !may_create && attempt != Attempt::InWorkspace => InitWorkspace::DefaultThenOwn,
        Named::Local { exists: true } | Named::Remote => InitWorkspace::OwnElseDefault,
    }
}
