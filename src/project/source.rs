//! The options that name a project and its state, which writers and readers share.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::{Map, Value};

use crate::model::backend;
use crate::notice::Notice;

/// A project and the state that is meant. All paths are absolute, and `dir` exists and has no links in it.
#[derive(Default)]
pub struct Source {
    pub dir: PathBuf,
    /// Only for readers: `dir` is no project, but just where relative paths start.
    pub has_no_project: bool,
    /// Only for readers: the backend to use instead of the project's block.
    pub backend_type: Option<String>,
    pub workspace: Option<String>,
    pub state_file: Option<PathBuf>,
    pub backend_config: Map<String, Value>,
    pub backend_config_files: Vec<PathBuf>,
    pub variables: Map<String, Value>,
    pub variables_files: Vec<PathBuf>,
}

impl Source {
    /// The project at `project_path`, with nothing else set.
    pub fn at(project_path: &Path) -> Result<Self> {
        let missing = || {
            Notice::new("project_path does not exist or is not a directory", format!(": {}", project_path.display()))
        };
        let dir = project_path.canonicalize().ok().filter(|path| path.is_dir()).with_context(missing)?;
        Ok(Self { dir, ..Self::default() })
    }

    /// Whether the task says anything about the backend.
    pub fn has_backend_options(&self) -> bool {
        self.backend_type.is_some() || !self.backend_config.is_empty() || !self.backend_config_files.is_empty()
    }

    /// `backend_config` with the files laid over it, or the first file whose values only the engine can tell.
    pub fn backend_settings(&self) -> Result<Map<String, Value>, &Path> {
        backend::effective_settings(&self.backend_config, &self.backend_config_files)
    }

    /// A path from the options, which starts from the project if it is relative.
    pub fn resolve(&self, typed: &Path) -> PathBuf {
        self.dir.join(typed).components().collect()
    }
}

/// Refuses a path in `option` that leads to no file. A pipe counts as one.
pub fn require_file(option: &str, path: &Path) -> Result<(), Notice> {
    if path.exists() && !path.is_dir() {
        return Ok(());
    }
    Err(Notice::new(format!("Could not find {option}"), format!(" \"{}\"", path.display())))
}
