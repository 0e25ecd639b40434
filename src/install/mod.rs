//! `ansible-terraform install`: puts the modules where Ansible finds them.

pub mod executables;
pub mod overlay;

use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result, ensure};

use crate::ansible::docs::Manual;
use crate::engine::environment::Environment;
use crate::modules::registry;

/// Returns what to tell the user.
pub fn modules(dir: Option<&Path>, environment: &Environment) -> Result<String> {
    let home = || {
        environment.path("ANSIBLE_HOME").map(PathBuf::from).or_else(|| Some(environment.path("HOME")?.join(".ansible")))
    };
    let dir = dir
        .map(PathBuf::from)
        .or_else(|| Some(home()?.join("plugins/modules")))
        .context("HOME is not set; name a folder")?;
    let manuals = registry::MODULES.map(|module| &module.manual);
    for manual in manuals {
        refuse_foreign(&dir, manual)?;
    }
    for manual in manuals {
        put(&dir, manual)?;
    }
    Ok(format!("Installed the modules terraform, terraform_output and terraform_info in {}", dir.display()))
}

/// A file named `terraform` may well be the engine.
fn refuse_foreign(dir: &Path, manual: &Manual) -> Result<()> {
    let first_line = |text: &str| text.lines().next().map(String::from);
    let docs = fs::read_to_string(dir.join(format!("{}.yml", manual.name))).unwrap_or_default();
    let is_ours = first_line(&docs) == first_line(&manual.sidecar());
    for name in [manual.name.into(), format!("{}.yml", manual.name)] {
        let path = dir.join(name);
        ensure!(
            is_ours || path.symlink_metadata().is_err(),
            "{} exists and was not installed by this program",
            path.display()
        );
    }
    Ok(())
}

fn put(dir: &Path, manual: &Manual) -> Result<()> {
    fs::create_dir_all(dir).with_context(|| format!("cannot create {}", dir.display()))?;
    fs::write(dir.join(format!("{}.yml", manual.name)), manual.sidecar())
        .with_context(|| format!("cannot write to {}", dir.display()))?;
    executables::copy(&env::current_exe()?, &dir.join(manual.name), 0o755)
}
