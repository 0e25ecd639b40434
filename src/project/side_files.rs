//! Where a state is kept that its backend refused.
//!
//! The engine writes it to `errored.tfstate`, and we keep a copy of that under the name of its state. A rescue file of
//! ours takes their place where the engine cannot write its file, or writes it where it would not last.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::open::Project;
use crate::files;
use crate::model::state_id::StateId;
use crate::system::process;

/// The name of our copy of an `errored.tfstate` that we did not see being written.
const UNKNOWN_OWNER: &str = "errored-earlier.tfstate";

/// A file that may hold a newer version of a state than its backend does.
pub struct SideFile {
    pub path: PathBuf,
    /// We saw a task on this very state leave it.
    pub is_own: bool,
    /// Its content, if it is `errored.tfstate` itself.
    pub engines_content: Option<Vec<u8>>,
}

/// The side files of `state`, and `errored.tfstate` too unless that is known to be another state's.
pub fn find(project: &Project, state: &StateId) -> Result<Vec<SideFile>> {
    let name = rescue_name(state);
    let own = |path| SideFile { path, is_own: true, engines_content: None };
    let mut found: Vec<SideFile> =
        rescue_paths(project, &name).into_iter().filter(|file| is_ours(project, file)).map(own).collect();
    let path = engines_file(project);
    if !path.is_file() {
        return Ok(found);
    }
    let content = fs::read(&path).with_context(|| format!("cannot read {}", path.display()))?;
    let (owners, own_copy) = (owners_of(project, &content)?, copies_folder(project).join(&name));
    let is_own = owners.contains(&name);
    if !is_own && own_copy.is_file() {
        // An engine that we did not watch has overwritten the file, and our copy is all that is left of it.
        found.push(own(own_copy));
    }
    if is_own || owners.iter().all(|owner| owner == UNKNOWN_OWNER) {
        found.push(SideFile { path, is_own, engines_content: Some(content) });
    }
    Ok(found)
}

pub fn engines_file(project: &Project) -> PathBuf {
    project.config.dir.join("errored.tfstate")
}

fn copies_folder(project: &Project) -> PathBuf {
    project.location.data_dir.join("ansible-terraform-errored")
}

fn rescue_name(state: &StateId) -> String {
    format!("errored-{}.tfstate", &files::digest([state.lock_name()])[..12])
}

/// Where a rescue file may be, best first. The engine has just failed to write to the project, so that may not do.
fn rescue_paths(project: &Project, name: &str) -> Vec<PathBuf> {
    let environment = &project.engine.environment;
    let folders = [Some(project.source.dir.as_path()), environment.path("HOME"), Some(environment.temp_dir())];
    folders.into_iter().flatten().map(|folder| folder.join(name)).collect()
}

/// Anybody can put a file into the temporary folder, and we must not advise pushing that.
fn is_ours(project: &Project, file: &Path) -> bool {
    let user = rustix::process::geteuid().as_raw();
    fs::metadata(file)
        .is_ok_and(|found| found.is_file() && (found.uid() == user || file.starts_with(&project.source.dir)))
}

/// The names of our copies of an `errored.tfstate` with this content.
fn owners_of(project: &Project, content: &[u8]) -> Result<Vec<String>> {
    let copies = copies_folder(project);
    let is_same = |name: &String| fs::read(copies.join(name)).is_ok_and(|copy| copy == content);
    Ok(files::file_names(&copies)?.into_iter().filter(is_same).collect())
}

/// Writes a rescue file, and returns where. `None` if no folder takes it.
pub fn rescue(project: &Project, state: &[u8]) -> Option<PathBuf> {
    let name = rescue_name(&project.location.state_id());
    rescue_paths(project, &name).into_iter().find(|path| files::replace_privately(path, state).is_ok())
}

/// All workspaces share one `errored.tfstate`. A copy named after its state tells whose it is, and outlives it if
/// another workspace's failure overwrites it: the copy then becomes a rescue file.
pub fn keep_copy(project: &Project, file: &Path) -> Result<()> {
    let content = fs::read(file)?;
    rescue_overwritten(project, &content)?;
    let name = rescue_name(&project.location.state_id());
    files::replace_privately(&copies_folder(project).join(name), content.as_slice())
}

/// Keeps a copy of an `errored.tfstate` with this content, of which we know only that it is not the task's.
pub fn keep_foreign_copy(project: &Project, content: &[u8]) -> Result<()> {
    files::replace_privately(&copies_folder(project).join(UNKNOWN_OWNER), content)
}

/// Once somebody has dealt with `errored.tfstate`, our copies of it have nothing left to tell.
pub fn drop_idle_copies(project: &Project) {
    if !engines_file(project).is_file() {
        let _ = fs::remove_dir_all(copies_folder(project));
    }
}

/// Makes a rescue file of each copy that differs from `content`, which is what `errored.tfstate` holds now.
pub fn rescue_overwritten(project: &Project, content: &[u8]) -> Result<()> {
    let copies = copies_folder(project);
    for name in files::file_names(&copies)?.into_iter().filter(|name| name.ends_with(".tfstate")) {
        let copy = fs::read(copies.join(&name))?;
        if copy != content {
            files::replace_privately(&project.source.dir.join(&name), copy.as_slice())?;
            fs::remove_file(copies.join(name))?;
        }
    }
    Ok(())
}

pub fn way_to_recover(project: &Project, file: &Path) -> Result<String> {
    if fs::read(file).is_ok_and(|content| owners_of(project, &content).is_ok_and(|owners| owners.len() > 1)) {
        return Ok(format!(
            "Runs on several states failed at the same moment, and the engine wrote them all to {}, which holds only \
             the last. Look at whose it is, and push it there; the others' new objects have to be imported.",
            file.display()
        ));
    }
    // `state push` cannot reach a `state_file`, and refuses a state whose serial the failed write had yet to raise.
    if let Some(state) = project.location.state_file_if_local() {
        return Ok(format!(
            "That state is in {}. Put it in place with `{}`.",
            file.display(),
            copy_command(file, &state)
        ));
    }
    let workspace = project.location.named_workspace().map(|name| format!("TF_WORKSPACE={name} ")).unwrap_or_default();
    let push = project.engine.command_line(&project.commands.state_push(file))?;
    Ok(format!(
        "That state is in {}. Push it with `{workspace}{push}` in {}.",
        file.display(),
        project.source.dir.display()
    ))
}

pub fn copy_command(from: &Path, to: &Path) -> String {
    process::command_line("cp".as_ref(), &[files::text(from), files::text(to)])
}
