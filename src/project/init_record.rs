//! A note of the last successful init, by which the next one can be skipped. It is a cache: without it, init runs.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::location::Location;
use super::source::Source;
use crate::engine::cli::Engine;
use crate::engine::version::Version;
use crate::files;
use crate::model::config::{Config, LOCK_FILE};
use crate::model::{backend, config};

const VARIABLE_PREFIXES: [&str; 5] =
    ["TF_CLI_CONFIG", "TF_PLUGIN_CACHE", "TF_CLOUD_", "TF_ENCRYPTION", "TERRAFORM_CONFIG"];
/// Flags in the environment that make init do more than we can see.
const OPAQUE_FLAGS: [&str; 7] = ["upgrade", "migrate", "force-copy", "from-module", "backend", "get", "plugin-dir"];

/// What the last init depended on and what it wrote. It holds digests only, since the settings include credentials.
#[derive(Serialize, Deserialize)]
pub struct InitRecord {
    engine: Option<String>,
    version: Version,
    inputs: String,
    results: String,
    installed: String,
}

fn path(data_dir: &Path) -> PathBuf {
    data_dir.join("ansible-terraform-init.json")
}

fn digest_of_files(paths: impl IntoIterator<Item = PathBuf>) -> String {
    files::digest(paths.into_iter().map(|path| fs::read(path).unwrap_or_default()))
}

/// What init wrote. It differs after somebody else's init, or an edit of the lock file.
fn results(location: &Location) -> String {
    digest_of_files([
        backend::record_path(&location.data_dir),
        config::module_manifest(&location.data_dir),
        location.data_dir.join("plugin_path"),
        location.working_dir.join(LOCK_FILE),
    ])
}

/// A digest of what the directory has: its backend, its lock file, its providers and its modules. Unlike `results`, it
/// stays the same when init only writes the same things again.
pub fn installed(location: &Location) -> String {
    // Down to `providers/HOST/NAMESPACE/TYPE/VERSION/PLATFORM/FILE`. What cannot be listed counts as missing.
    let mut paths = vec![location.data_dir.join("providers"), location.data_dir.join("plugins")];
    let one_level_down = |path: PathBuf| match path.is_dir() {
        true => files::file_names(&path).into_iter().flatten().map(|name| path.join(name)).collect(),
        false => Vec::from_iter(path.exists().then_some(path)),
    };
    for _ in 0..6 {
        paths = paths.into_iter().flat_map(one_level_down).collect();
    }
    let manifest: Value = files::read_cache(&config::module_manifest(&location.data_dir)).unwrap_or_default();
    let is_there = |module: &&Value| module["Dir"].as_str().is_some_and(|dir| location.working_dir.join(dir).is_dir());
    let modules: BTreeSet<String> =
        manifest["Modules"].as_array().into_iter().flatten().filter(is_there).map(Value::to_string).collect();
    let backend = location.is_recorded.then_some((&location.backend.kind, &location.backend.settings));
    files::digest([
        json!([backend, paths, modules]).to_string(),
        digest_of_files([location.working_dir.join(LOCK_FILE)]),
    ])
}

impl InitRecord {
    pub fn read(data_dir: &Path) -> Option<Self> {
        files::read_cache(&path(data_dir))
    }

    pub fn remove(data_dir: &Path) -> Result<()> {
        files::remove_if_present(&path(data_dir))
    }

    pub fn version_of(self, engine: &Engine) -> Option<Version> {
        (self.engine? == engine.fingerprint()?).then_some(self.version)
    }

    /// A digest of everything that init depends on, `options` included. `None` if that cannot be known.
    pub fn inputs(engine: &Engine, source: &Source, config: &Config, options: Value) -> Option<String> {
        let environment = &engine.environment;
        let flags = environment.flags_for("init");
        let has_pipe = source.backend_config_files.iter().any(|file| !file.is_file());
        let is_hidden = !engine.launcher.may_skip_init() || has_pipe || config.root.may_have_variable_backend();
        if is_hidden || OPAQUE_FLAGS.iter().any(|flag| flags.mention(flag)) {
            return None;
        }
        let is_relevant =
            |(name, _): &(String, String)| VARIABLE_PREFIXES.iter().any(|prefix| name.starts_with(prefix));
        let variables: Vec<_> = environment.iter().filter(is_relevant).collect();
        Some(files::digest([
            files::text(&config.dir),
            json!([source.backend_config, options, flags.0, variables]).to_string(),
            digest_of_files(source.backend_config_files.iter().cloned()),
            digest_of_files(environment.cli_config_files()),
            config.init_digest(),
        ]))
    }

    /// Whether an init with these inputs would write the same again.
    pub fn is_current(&self, engine: &Engine, location: &Location, inputs: Option<String>) -> Result<bool> {
        Ok(inputs.as_ref() == Some(&self.inputs)
            && self.results == results(location)
            && self.version == *engine.version()?)
    }

    /// Whether nothing that the last init installed has been removed since.
    pub fn is_still_installed(&self, location: &Location) -> bool {
        self.installed == installed(location)
    }

    pub fn write(engine: &Engine, location: &Location, inputs: Option<String>) -> Result<()> {
        let Some(inputs) = inputs else { return Ok(()) };
        let record = Self {
            engine: engine.fingerprint(),
            version: engine.version()?.clone(),
            inputs,
            results: results(location),
            installed: installed(location),
        };
        // A project that needs no data directory may be read-only.
        let _ = files::replace_privately(&path(&location.data_dir), serde_json::to_vec(&record)?.as_slice());
        Ok(())
    }
}
