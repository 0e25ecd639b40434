//! Which state a task works on.

use std::fmt;
use std::path::{Component, Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::backend::Backend;
use super::backend_catalog::{self, Locating, Variables};
use crate::files;

/// Names one state, however the task spelt it and whoever connects. It holds no credential.
pub struct StateId {
    kind: String,
    /// With the workspace, under the key `workspace`.
    place: Locating,
    /// The state's file, as an absolute path, if the backend is local.
    file: Option<PathBuf>,
    description: String,
}

/// The result `backend`.
#[derive(Serialize)]
pub struct Described {
    #[serde(rename = "type")]
    kind: String,
    location: String,
}

/// What a saved plan says of the state that it was made for. It means the same in every checkout and on every
/// machine. This is a stored format, described in docs/backends.md.
#[derive(Debug, PartialEq, Deserialize, Serialize)]
pub struct Mark {
    pub format: u32,
    #[serde(rename = "type")]
    kind: String,
    state: Locating,
}

impl StateId {
    /// `file` is where the state is if the backend is local, which a `state_file` can override.
    pub fn new(backend: &Backend, workspace: &str, file: PathBuf, variables: Variables) -> Self {
        let (kind, locating) = (backend.kind.clone(), backend.locating(variables));
        if backend.is_local() {
            let file: PathBuf = file.components().collect();
            let place =
                [("path".into(), files::text(&real_path(&file))), ("workspace".into(), workspace.into())].into();
            return Self { kind, place, description: files::text(&file), file: Some(file) };
        }
        let place = backend_catalog::locating_workspace(&kind, &locating, workspace);
        Self { description: backend_catalog::describe(&kind, &locating, workspace), kind, place, file: None }
    }

    /// On HCP Terraform, the name that the service knows.
    pub fn workspace(&self) -> &str {
        &self.place["workspace"]
    }

    /// Equal for all tasks on this host that work on this state, even from other directories.
    pub fn lock_name(&self) -> String {
        match self.kind.as_str() {
            "local" => format!("state {}", self.place["path"]),
            // These are two ways to the same service.
            "cloud" | "remote" => format!("state hosted {:?}", self.place),
            kind => format!("state {kind} {:?}", self.place),
        }
    }

    pub fn described(&self) -> Described {
        Described { kind: self.kind.clone(), location: self.description.clone() }
    }

    /// The names of the settings that make `other` a different state, or `type`.
    pub fn differences(&self, other: &Self) -> Vec<String> {
        backend_catalog::differences((&self.kind, &self.place), (&other.kind, &other.place))
    }

    /// A local path is taken from the first of `project_dirs` that it starts with.
    pub fn mark(&self, project_dirs: &[&Path]) -> Mark {
        let mut state = self.place.clone();
        // Each machine has its kubeconfig in a place of its own.
        state.retain(|name, _| !name.starts_with("config_path"));
        if let Some(file) = &self.file {
            let real = real_path(file);
            let relative = [file, &real]
                .into_iter()
                .find_map(|file| project_dirs.iter().find_map(|dir| file.strip_prefix(dir).ok()));
            state.insert("path".into(), files::text(&without_detours(relative.unwrap_or(&real))));
        }
        Mark { format: Mark::FORMAT, kind: self.kind.clone(), state }
    }
}

impl Mark {
    pub const FORMAT: u32 = 1;

    /// As for [`StateId::differences`].
    pub fn differences(&self, other: &Self) -> Vec<String> {
        backend_catalog::differences((&self.kind, &self.state), (&other.kind, &other.state))
    }
}

impl fmt::Display for StateId {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.description)
    }
}

/// The same for every spelling of a path, even one that does not exist yet.
fn real_path(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| match (path.parent(), path.components().next_back()) {
        (Some(parent), Some(last)) => without_detours(&real_path(parent).join(last)),
        _ => path.into(),
    })
}

/// `a/../b` as `b`.
fn without_detours(path: &Path) -> PathBuf {
    let mut direct = PathBuf::new();
    for step in path.components() {
        if step == Component::ParentDir && direct.file_name().is_some() {
            direct.pop();
        } else {
            direct.push(step);
        }
    }
    direct
}
