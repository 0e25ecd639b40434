//! What is particular to Terragrunt: it runs the engine in a copy of the unit.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Map, Value};

use super::environment::Environment;
use super::user_flags::UserFlags;
use crate::files;
use crate::model::backend::Backend;
use crate::model::snapshot::Snapshot;

/// A Terragrunt unit's configuration with every expression evaluated, as far as we use it.
#[derive(Deserialize)]
pub struct Rendered {
    /// Always there, which tells this from JSON that the unit's own commands print.
    #[serde(rename = "terraform_version_constraint")]
    _telltale: IgnoredAny,
    download_dir: Option<PathBuf>,
    pub inputs: Option<Map<String, Value>>,
    /// The unit's `terraform` block.
    #[serde(default)]
    terraform: Value,
    prevent_destroy: Option<bool>,
    exclude: Option<Exclusion>,
}

#[derive(Deserialize)]
struct Exclusion {
    #[serde(rename = "if")]
    applies: Option<bool>,
    no_run: Option<bool>,
    actions: Option<Vec<String>>,
}

impl Rendered {
    pub fn read(stdout: &Path) -> Result<Self> {
        Ok(files::find_json(stdout, |_| true)?.context("`terragrunt render` did not print JSON")?.0)
    }

    /// What the unit's `extra_arguments` add to a subcommand.
    pub fn flags_for(&self, verb: &str) -> UserFlags {
        let words = |block: &Value, name: &str| -> Vec<String> {
            block[name].as_array().into_iter().flatten().filter_map(Value::as_str).map(String::from).collect()
        };
        let blocks = self.terraform["extra_arguments"].as_object().into_iter().flat_map(Map::values);
        let mut flags = Vec::new();
        for block in blocks.filter(|block| words(block, "commands").iter().any(|command| command == verb)) {
            let files = ["required_var_files", "optional_var_files"].into_iter().flat_map(|name| words(block, name));
            flags.extend(words(block, "arguments").into_iter().chain(files.map(|file| format!("-var-file={file}"))));
        }
        UserFlags(flags)
    }

    /// The setting by which the unit forbids `destroy`. Terragrunt does not hold the apply of a destroy plan to it.
    pub fn destroy_forbidden_by(&self) -> Option<&'static str> {
        let covers_destroy = |action: &String| matches!(action.as_str(), "destroy" | "all" | "all_except_output");
        let is_excluded = self.exclude.as_ref().is_some_and(|exclusion| {
            exclusion.applies == Some(true)
                && exclusion.no_run == Some(true)
                && exclusion.actions.iter().flatten().any(covers_destroy)
        });
        if self.prevent_destroy == Some(true) {
            Some("prevent_destroy")
        } else {
            is_excluded.then_some("exclude block")
        }
    }
}

pub fn working_dir(info: &Path, unit: &Path) -> Result<PathBuf> {
    #[derive(Deserialize)]
    struct Info {
        working_dir: PathBuf,
        #[serde(rename = "config_path")]
        _telltale: IgnoredAny,
    }
    let (info, _) = files::find_json::<Info>(info, |_| true)?
        .context("cannot read `terragrunt info print`; Terragrunt 1.0 is needed")?;
    // When Terragrunt fails to prepare the copy, it names the unit itself and still exits with 0.
    ensure!(
        info.working_dir != unit,
        "`terragrunt info print` did not say where the unit runs. If a dependency has no outputs yet, add \"print\" \
         to its mock_outputs_allowed_terraform_commands"
    );
    Ok(info.working_dir)
}

/// Any Terragrunt command copies the unit's files, state included, over those in its cache.
pub fn refuse_stale_state<'a>(
    unit: &Path,
    environment: &Environment,
    render: impl Fn() -> Result<Option<&'a Rendered>>,
) -> Result<()> {
    let local = Backend::default();
    for workspace in local.local_workspaces(unit)? {
        let relative = local.local_state(Path::new(""), &workspace);
        let Some(own) = files::read_if_present(&unit.join(&relative))? else { continue };
        let configured = render()?.and_then(|unit| unit.download_dir.clone()).filter(|dir| !dir.as_os_str().is_empty());
        let chosen = environment.path("TG_DOWNLOAD_DIR").map(PathBuf::from).or(configured);
        let cache = unit.join(chosen.unwrap_or(".terragrunt-cache".into()));
        for copy in copies(&cache).into_iter().filter(|copy| is_copy_of(copy, unit)).map(|copy| copy.join(&relative)) {
            let Some(cached) = files::read_if_present(&copy)? else { continue };
            let loses_nothing = match (Snapshot::parse(own.as_slice()), Snapshot::parse(cached.as_slice())) {
                (Ok(_), Ok(Snapshot::Absent)) => true,
                (Ok(Snapshot::Whole(own)), Ok(Snapshot::Whole(cached))) => {
                    own.lineage == cached.lineage && own.serial > cached.serial
                }
                _ => false,
            };
            if own != cached && !loses_nothing {
                bail!(
                    "Terragrunt would overwrite the newer state {} with the unit's stale {}. Remove the stale file, \
                     and give the unit a backend that keeps its state outside the cache",
                    copy.display(),
                    unit.join(&relative).display()
                );
            }
        }
    }
    Ok(())
}

/// Every folder in the cache that Terragrunt has copied a unit into.
fn copies(dir: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(dir).into_iter().flatten().flatten();
    let folders = entries.filter(|entry| {
        entry.file_type().is_ok_and(|kind| kind.is_dir()) && !entry.file_name().to_string_lossy().starts_with('.')
    });
    let own = dir.join("terragrunt.hcl").is_file().then(|| dir.to_path_buf());
    own.into_iter().chain(folders.flat_map(|folder| copies(&folder.path()))).collect()
}

/// A download folder outside the unit may hold the copies of other units too.
fn is_copy_of(copy: &Path, unit: &Path) -> bool {
    copy.starts_with(unit) || fs::read(copy.join("terragrunt.hcl")).ok() == fs::read(unit.join("terragrunt.hcl")).ok()
}
