//! `ansible-terraform install`: puts the modules where Ansible finds them.

pub mod executables;
pub mod overlay;

use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result, ensure};

use crate::ansible::docs::Manual;
use crate::engine::environment::Environment;
use crate::modules::registry;

/// The modules are links to this hidden file. `ansible-doc -l` skips links and hidden files, and fails on an executable.
const EXECUTABLE: &str = ".ansible-terraform";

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
    fs::create_dir_all(&dir).with_context(|| format!("cannot create {}", dir.display()))?;
    executables::copy(&env::current_exe()?, &dir.join(EXECUTABLE), 0o755)?;
    for manual in manuals {
        put(&dir, manual).with_context(|| format!("cannot write to {}", dir.display()))?;
    }
    Ok(format!("Installed the modules terraform, terraform_output and terraform_info in {}", dir.display()))
}

/// A file named `terraform` may well be the engine.
fn refuse_foreign(dir: &Path, manual: &Manual) -> Result<()> {
    let file = |extension| dir.join(manual.name).with_extension(extension);
    let starts_like = |extension, ours: String| {
        fs::read_to_string(file(extension)).is_ok_and(|found| found.lines().next() == ours.lines().next())
    };
    let has_our_page = starts_like("yml", manual.sidecar());
    for (extension, is_ours) in
        [("", has_our_page), ("yml", has_our_page), ("ini", starts_like("ini", summary(manual)))]
    {
        let path = file(extension);
        ensure!(
            is_ours || path.symlink_metadata().is_err(),
            "{} exists and was not installed by this program",
            path.display()
        );
    }
    Ok(())
}

/// What `ansible-doc -l` looks for in a file.
fn summary(manual: &Manual) -> String {
    format!("DOCUMENTATION:\n  short_description: {}\n", manual.summary)
}

fn put(dir: &Path, manual: &Manual) -> Result<()> {
    let module = dir.join(manual.name);
    fs::write(module.with_extension("yml"), manual.sidecar())?;
    // This is the one extension that `ansible-doc -l` reads and that Ansible never takes for the module itself.
    fs::write(module.with_extension("ini"), summary(manual))?;
    if module.symlink_metadata().is_ok() {
        fs::remove_file(&module)?;
    }
    Ok(symlink(EXECUTABLE, module)?)
}
