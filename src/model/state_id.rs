//! Which state a task works on.

use std::collections::BTreeSet;
use std::fmt;
use std::path::{Path, PathBuf};

use super::backend::Backend;
use crate::files;

/// Names one state, however the task spelt it.
pub struct StateId {
    pub backend: Backend,
    pub workspace: String,
    /// The state's file, if the backend is local.
    pub file: Option<PathBuf>,
}

impl StateId {
    /// Equal for all tasks on this host that work on this state, even from other directories.
    pub fn lock_name(&self) -> String {
        match &self.file {
            Some(file) => format!("state {}", files::text(&real_path(file))),
            None => format!("state {} {}", self.backend.location(), self.workspace),
        }
    }

    /// The names of the settings in which the backend of a saved plan is another place than this one.
    pub fn differences<'a>(&'a self, backend: &'a Backend) -> BTreeSet<&'a str> {
        backend.differences(&self.backend)
    }
}

impl fmt::Display for StateId {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &self.file {
            Some(file) => write!(f, "the state {}", file.display()),
            None => write!(f, "the state of workspace {}", self.workspace),
        }
    }
}

/// The same for every spelling of a path, even one that does not exist yet.
fn real_path(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| match (path.parent(), path.file_name()) {
        (Some(parent), Some(name)) => real_path(parent).join(name),
        _ => path.into(),
    })
}
