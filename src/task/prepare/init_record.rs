//! A note of the last successful init, by which the next one can be saved. It is a cache: without it, init runs.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::init::LOCK_FILE;
use crate::engine::cli::Engine;
use crate::engine::version::Version;
use crate::files;
use crate::model::{backend, config};
use crate::task::workdir::Workdir;

const VARIABLE_PREFIXES: [&str; 5] =
    ["TF_CLI_CONFIG", "TF_PLUGIN_CACHE", "TF_CLOUD_", "TF_ENCRYPTION", "TERRAFORM_CONFIG"];
/// Flags in the environment that make init do more than we can see.
const OPAQUE_FLAGS: [&str; 7] = ["upgrade", "migrate", "force-copy", "from-module", "backend", "get", "plugin-dir"];

/// Holds digests only: the settings include credentials.
#[derive(Serialize, Deserialize)]
pub struct InitRecord {
    engine: Option<String>,
    version: Version,
    inputs: String,
    results: String,
}

fn path(data_dir: &Path) -> PathBuf {
    data_dir.join("ansible-terraform-init.json")
}

fn digest_of_files(paths: impl IntoIterator<Item = PathBuf>) -> String {
    files::digest(paths.into_iter().map(|path| fs::read(path).unwrap_or_default()))
}

/// What init wrote. It differs after somebody else's init, or an edit of the lock file.
fn results(workdir: &Workdir) -> String {
    let data_dir = &workdir.location.data_dir;
    digest_of_files([
        backend::record_path(data_dir),
        config::module_manifest(data_dir),
        data_dir.join("plugin_path"),
        workdir.config.dir.join(LOCK_FILE),
    ])
}

impl InitRecord {
    pub fn read(data_dir: &Path) -> Option<Self> {
        files::read_json_file(&path(data_dir))
    }

    pub fn remove(data_dir: &Path) -> Result<()> {
        let path = path(data_dir);
        if path.exists() {
            fs::remove_file(&path).with_context(|| format!("cannot remove {}", path.display()))
        } else {
            Ok(())
        }
    }

    pub fn version_of(self, engine: &Engine) -> Option<Version> {
        (self.engine? == engine.fingerprint()?).then_some(self.version)
    }

    /// Everything that init depends on; `None` if that cannot be known.
    pub fn inputs(workdir: &Workdir) -> Option<String> {
        let (options, engine) = (&workdir.session.request.options, &workdir.session.engine);
        let flags = engine.environment.user_flags("init");
        let has_pipe = options.backend_config_files.iter().any(|file| !file.is_file());
        let is_hidden = !engine.launcher.may_skip_init() || has_pipe || workdir.config.root.may_have_variable_backend();
        if is_hidden || OPAQUE_FLAGS.iter().any(|flag| flags.contains(flag)) {
            return None;
        }
        let variables = engine.environment.iter().map(|(name, value)| format!("{name}={value}"));
        let variables: Vec<String> =
            variables.filter(|setting| VARIABLE_PREFIXES.iter().any(|prefix| setting.starts_with(prefix))).collect();
        let home = PathBuf::from(engine.environment.get("HOME").unwrap_or_default());
        let chosen = engine.environment.get("TF_CLI_CONFIG_FILE").unwrap_or_default().into();
        let settings =
            json!([options.backend_config, options.init_reconfigure, options.plugin_paths, flags, variables]);
        Some(files::digest([
            files::text(&workdir.config.dir),
            settings.to_string(),
            digest_of_files(options.backend_config_files.iter().cloned()),
            digest_of_files([chosen, home.join(".terraformrc"), home.join(".tofurc")]),
            workdir.config.init_digest(),
        ]))
    }

    pub fn is_current(workdir: &Workdir) -> Result<bool> {
        let Some(record) = Self::read(&workdir.location.data_dir) else { return Ok(false) };
        Ok(Some(record.inputs) == Self::inputs(workdir)
            && record.results == results(workdir)
            && record.version == *workdir.session.engine.version()?)
    }

    pub fn write(workdir: &Workdir, inputs: Option<String>) -> Result<()> {
        let Some(inputs) = inputs else { return Ok(()) };
        let engine = &workdir.session.engine;
        let record = Self {
            engine: engine.fingerprint(),
            version: engine.version()?.clone(),
            inputs,
            results: results(workdir),
        };
        // A project that needs no data directory may be read-only.
        let _ = files::replace_privately(&path(&workdir.location.data_dir), serde_json::to_vec(&record)?.as_slice());
        Ok(())
    }
}
