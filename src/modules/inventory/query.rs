//! Answers the plugin: checks its options, and reads the states that they name.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::Deserialize;
use serde_json::{Map, Value};

use super::gather::Gathering;
use super::hosts::Inventory;
use super::options::{self, Options};
use crate::ansible::spec::{Kind, Spec};
use crate::engine::environment::Environment;
use crate::files;
use crate::modules::query::{self, Query};
use crate::modules::reading::StateOptions;
use crate::project::reader::{Extent, Reader};

/// A query whose options have been checked.
struct Request {
    /// All options, with their defaults.
    converted: Value,
    options: Options,
    /// The plugin wants to store the answer, and so needs to know whether that holds a secret.
    is_for_cache: bool,
}

pub fn answer(query: Map<String, Value>, environment: &Environment) -> Result<Inventory> {
    let request = Request::parse(query, environment)?;
    let mut gathering = Gathering::new(&request.options, request.is_for_cache)?;
    request.for_each_state(environment, |reader, project| {
        let stored = reader.read(Extent::Resources)?.stored;
        gathering.add(stored.as_ref(), project, &mut reader.transcript)?;
        gathering.warnings.extend(query::warnings(reader));
        Ok(())
    })?;
    gathering.finish()
}

/// Differs whenever the options differ, or the states that they lead to. It asks no backend.
pub fn cache_key(query: Map<String, Value>, environment: &Environment) -> Result<String> {
    let request = Request::parse(query, environment)?;
    let folder = files::text(&Path::new(".").canonicalize()?);
    let mut parts = vec![env!("CARGO_PKG_VERSION").into(), folder, request.converted.to_string()];
    request.for_each_state(environment, |reader, _| {
        parts.push(reader.identify()?.lock_name());
        Ok(())
    })?;
    Ok(files::digest(parts))
}

impl Request {
    fn parse(query: Map<String, Value>, environment: &Environment) -> Result<Self> {
        let mut query = Query(query);
        let is_for_cache = query.take("_ansible_caches")?;
        // The plugin keeps these to itself. They are listed so that the refusal of a misspelt one can suggest it.
        let kept_back: Vec<String> = query.take("_ansible_options")?;
        let mut specs = options::specs();
        specs.extend(kept_back.into_iter().map(|name| Spec::new(name.leak(), "", Kind::Raw)));
        // Text for a list is split at commas, which the name of one folder may well have.
        if let Some(path) = query.0.get_mut("project_path").filter(|path| path.is_string()) {
            *path = vec![path.take()].into();
        }
        let converted = query.parse("ferric.terraform.state", &specs, environment)?;
        Ok(Self { options: Options::deserialize(&converted)?, converted, is_for_cache })
    }

    /// Gives `visit` a reader of each state, with the name of its project's folder.
    fn for_each_state(
        &self,
        environment: &Environment,
        mut visit: impl FnMut(&mut Reader, &str) -> Result<()>,
    ) -> Result<()> {
        let needs_no_project = self.converted["backend_type"].as_str().is_some_and(|kind| !kind.is_empty());
        let projects: Vec<Option<PathBuf>> = match self.options.project_path.as_slice() {
            [] => vec![(!needs_no_project).then(|| ".".into())],
            paths => paths.iter().cloned().map(Some).collect(),
        };
        let mut shared = self.converted.clone();
        shared["project_path"] = Value::Null;
        for project_path in projects {
            let folder = project_path.clone().unwrap_or_else(|| ".".into());
            let state = StateOptions { project_path, ..StateOptions::deserialize(&shared)? };
            let mut reader = state.into_reader(environment)?;
            let named = if folder.file_name().is_some() { folder } else { folder.canonicalize()? };
            visit(&mut reader, &named.file_name().unwrap_or_default().to_string_lossy())
                .map_err(|error| query::explained(&reader, &error))
                .with_context(|| named.display().to_string())?;
        }
        Ok(())
    }
}
