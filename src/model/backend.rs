//! Where state is kept: the backend that init recorded, and the settings that a task gives it.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::{Map, Value};

pub use super::backend_catalog::DEFAULT_WORKSPACE;
use super::backend_catalog::{Locating, Variables};
use super::credentials::is_credential;
use super::hcl::{Body, scalar_text};
use super::{backend_catalog, hcl};
use crate::files;

/// A backend's type and its settings as the engine stores them, credentials included. The default is local state.
#[derive(Clone)]
pub struct Backend {
    pub kind: String,
    pub settings: Map<String, Value>,
}

impl Default for Backend {
    fn default() -> Self {
        Self { kind: "local".into(), settings: Map::new() }
    }
}

pub fn record_path(data_dir: &Path) -> PathBuf {
    data_dir.join("terraform.tfstate")
}

/// Where the engine keeps the previous version of a local state.
pub fn backup_of(state_file: &Path) -> PathBuf {
    state_file.with_added_extension("backup")
}

pub fn selection_path(data_dir: &Path) -> PathBuf {
    data_dir.join("environment")
}

/// The workspace that `workspace select` last chose in this directory. Like the engine, this takes a selection
/// that cannot be read for `default`.
pub fn selected_workspace(data_dir: &Path) -> String {
    let selected = fs::read_to_string(selection_path(data_dir)).unwrap_or_default();
    if selected.trim().is_empty() { DEFAULT_WORKSPACE.into() } else { selected.trim().into() }
}

impl Backend {
    /// `None` if the directory is not initialised with a backend block.
    pub fn recorded(data_dir: &Path) -> Result<Option<Self>> {
        let path = record_path(data_dir);
        let Some(bytes) = files::read_if_present(&path)?.filter(|bytes| !bytes.trim_ascii().is_empty()) else {
            return Ok(None);
        };
        let damaged =
            || format!("the backend record {} is damaged; remove it, and run with force_init: true", path.display());
        let record: Value = serde_json::from_slice(&bytes).ok().with_context(damaged)?;
        let backend = [&record["backend"], &record["state_store"]].into_iter().find(|backend| backend.is_object());
        Ok(backend.and_then(|backend| {
            let kind = backend["type"].as_str().filter(|kind| !kind.is_empty())?;
            // A backend that was given no settings has none on record.
            Some(Self { kind: kind.into(), settings: backend["config"].as_object().cloned().unwrap_or_default() })
        }))
    }

    pub fn is_local(&self) -> bool {
        self.kind == "local"
    }

    fn path_setting<'a>(&'a self, name: &str, default: &'a str) -> &'a str {
        self.settings.get(name).and_then(Value::as_str).filter(|path| !path.is_empty()).unwrap_or(default)
    }

    pub fn local_workspace_dir(&self, working_dir: &Path) -> PathBuf {
        working_dir.join(self.path_setting("workspace_dir", "terraform.tfstate.d"))
    }

    pub fn local_state(&self, working_dir: &Path, workspace: &str) -> PathBuf {
        match workspace {
            DEFAULT_WORKSPACE => working_dir.join(self.path_setting("path", "terraform.tfstate")),
            name => self.local_workspace_dir(working_dir).join(name).join("terraform.tfstate"),
        }
    }

    pub fn local_workspaces(&self, working_dir: &Path) -> Result<Vec<String>> {
        let dir = self.local_workspace_dir(working_dir);
        let named = files::file_names(&dir)?.into_iter().filter(|name| !dir.join(name).is_file());
        Ok([DEFAULT_WORKSPACE.into()].into_iter().chain(named).collect())
    }

    /// The settings that say where its states are, with those that come from the environment.
    pub fn locating(&self, variables: Variables) -> Locating {
        backend_catalog::locating(&self.kind, &self.settings, variables)
    }

    /// The same backend with `settings` laid over its own.
    pub fn with(&self, settings: impl IntoIterator<Item = (String, Value)>) -> Self {
        Self { kind: self.kind.clone(), settings: self.settings.clone().into_iter().chain(settings).collect() }
    }

    /// The names among `wanted` that have another value here.
    pub fn differing<'a>(&self, wanted: &'a Map<String, Value>) -> Vec<&'a str> {
        let differs = |name: &str, value| !means_the_same(value, self.settings.get(name).unwrap_or(&Value::Null));
        wanted.iter().filter(|(name, value)| differs(name, value)).map(|(name, _)| name.as_str()).collect()
    }

    /// The names of the settings that make `other` a different place, or `type`.
    pub fn differences(&self, other: &Self, variables: Variables) -> Vec<String> {
        backend_catalog::differences((&self.kind, &self.locating(variables)), (&other.kind, &other.locating(variables)))
    }
}

/// Compares a setting as typed with what the engine converted it to.
fn means_the_same(typed: &Value, stored: &Value) -> bool {
    match (typed, stored) {
        (Value::String(text), Value::Object(_) | Value::Array(_)) => {
            hcl::constant_of(text).is_some_and(|parsed| !parsed.is_string() && means_the_same(&parsed, stored))
        }
        (Value::Object(typed), Value::Object(stored)) => typed.keys().chain(stored.keys()).all(|key| {
            is_credential(key)
                || means_the_same(typed.get(key).unwrap_or(&Value::Null), stored.get(key).unwrap_or(&Value::Null))
        }),
        (Value::Array(typed), Value::Array(stored)) => {
            typed.iter().all(|a| stored.iter().any(|b| means_the_same(a, b)))
                && stored.iter().all(|b| typed.iter().any(|a| means_the_same(a, b)))
        }
        (Value::String(text), Value::Bool(flag)) => {
            text.eq_ignore_ascii_case(&flag.to_string()) || *text == u8::from(*flag).to_string()
        }
        _ => match (scalar_text(typed), scalar_text(stored)) {
            (Some(typed), Some(stored)) => hcl::normalised(&typed) == hcl::normalised(&stored),
            _ => typed == stored,
        },
    }
}

/// The credentials in a setting: all of it, nested ones, or the password in a URL or connection string.
pub fn credentials_in(kind: &str, name: &str, value: &Value) -> Vec<Value> {
    let mut found = if backend_catalog::is_credential_setting(kind, name) { vec![value.clone()] } else { Vec::new() };
    match value {
        Value::Object(entries) => {
            found.extend(entries.iter().flat_map(|(name, value)| credentials_in(kind, name, value)))
        }
        Value::String(text) if text.trim_start().starts_with('{') => {
            found.extend(hcl::constant_of(text).iter().flat_map(|parsed| credentials_in(kind, name, parsed)));
        }
        Value::String(text) => {
            found.extend(backend_catalog::credentials_in_url(text).into_iter().map(Value::from));
            found.extend(
                text.split_once("password=").and_then(|(_, rest)| rest.split([' ', '&']).next()).map(Value::from),
            );
        }
        _ => {}
    }
    found
}

/// A task's settings with its files laid over them, or the first file whose values only the engine can tell.
pub fn effective_settings<'a>(
    settings: &Map<String, Value>,
    files: &'a [PathBuf],
) -> Result<Map<String, Value>, &'a Path> {
    let mut effective = settings.clone();
    for file in files {
        effective.extend(Body::read_values(file).as_ref().and_then(constant_settings).ok_or(file.as_path())?);
    }
    Ok(effective)
}

/// The settings in a backend block or file, with nested blocks as objects. `None` if one is not a constant.
pub fn constant_settings(body: &Body) -> Option<Map<String, Value>> {
    let attributes = body.attributes.iter().map(|attribute| Some((attribute.name.clone(), attribute.value.clone()?)));
    let blocks = body.blocks.iter().map(|block| Some((block.kind.clone(), constant_settings(&block.body)?.into())));
    attributes.chain(blocks).collect()
}
