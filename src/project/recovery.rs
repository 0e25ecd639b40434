//! State that exists only in a side file. A task that went on without it would create everything a second time.
//!
//! There are three such files: the backup of a local state that a killed engine left empty; the `errored.tfstate`
//! that the engine writes when the backend refuses a state; and a rescue file of ours, for when the engine cannot
//! write that either, or writes it where it would not last.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use super::init::{Footprint, Init};
use super::open::Project;
use super::{probe, settled, state, workspace};
use crate::engine::output::cause::Cause;
use crate::engine::output::dump;
use crate::files;
use crate::model::backend::backup_of;
use crate::model::snapshot::Snapshot;
use crate::model::state_id::StateId;
use crate::notice::Notice;
use crate::policy::stranded::{self, Verdict};
use crate::system::process::{self, Finished};

const ENGINES_FILE: &str = "errored.tfstate";
/// The name of our copy of an `errored.tfstate` that we did not see being written.
const UNKNOWN_OWNER: &str = "errored-earlier.tfstate";

/// Refuses a task whose state is incomplete without a side file, and sets aside those that have been recovered.
pub fn refuse_forking(project: &mut Project, init: &Init) -> Result<()> {
    // These come first, since they are newer than any backup.
    refuse_unsaved(project, init.footprint != Footprint::Nothing)?;
    match local_state(project) {
        Some(file) if !init.policy.migrates => refuse_truncated(project, &file),
        _ => Ok(()),
    }
}

/// A migration would copy the stale state, and the side file would then look like another state's.
/// `stored` is what the old backend has for `workspace`.
pub fn refuse_migrating_past(project: &Project, workspace: &str, stored: &Snapshot) -> Result<()> {
    let name = rescue_name_of(&project.location.state_id_of(&project.location.backend, workspace));
    let mut own: Vec<(PathBuf, bool)> =
        rescue_paths(project).iter().map(|path| (path.with_file_name(&name), true)).collect();
    own.retain(|(file, _)| is_ours(project, file));
    let file = project.config.dir.join(ENGINES_FILE);
    if file.is_file() {
        let owners = owners_of(project, &fs::read(&file)?)?;
        let is_own = owners.contains(&name);
        own.extend((is_own || owners.iter().all(|owner| owner == UNKNOWN_OWNER)).then_some((file, is_own)));
    }
    match own.into_iter().find(|(file, is_own)| judge(project, file, stored, *is_own) == Verdict::Stranded) {
        Some((file, _)) => bail!(Notice::new(
            "An earlier run could not save its state to the old backend, so migrate_state would carry over a stale one",
            format!(
                ". The state of workspace {workspace} is in {}. Push it there with `state push`. If that backend takes no \
                 writes, move the file away, migrate with state: initialized, and push it to the new one",
                file.display()
            )
        )),
        None => Ok(()),
    }
}

/// A file or a state that we cannot see into may hold anything.
fn judge(project: &Project, file: &Path, stored: &Snapshot, is_own: bool) -> Verdict {
    let side = probe::read_file(project, file).ok();
    match (side.as_ref().and_then(Snapshot::state), stored.state()) {
        (Some(side), Some(stored)) => stranded::judge(side, stored, is_own),
        _ => Verdict::Stranded,
    }
}

fn local_state(project: &Project) -> Option<PathBuf> {
    let location = &project.location;
    let is_local = location.backend.is_local() && location.declared_kind.as_ref().is_none_or(|kind| kind == "local");
    is_local.then(|| location.local_state())
}

fn refuse_unsaved(project: &mut Project, may_tidy: bool) -> Result<()> {
    for file in rescue_paths(project).into_iter().filter(|file| is_ours(project, file)).collect::<Vec<_>>() {
        settle(project, &file, true, may_tidy)?;
    }
    let (file, copies) = (project.config.dir.join(ENGINES_FILE), copies_folder(project));
    if !file.is_file() {
        // Somebody has dealt with it, so our copies have nothing left to tell.
        let _ = may_tidy.then(|| fs::remove_dir_all(&copies));
        return Ok(());
    }
    let content = fs::read(&file).with_context(|| format!("cannot read {}", file.display()))?;
    let (owners, own_copy) = (owners_of(project, &content)?, copies.join(rescue_name(project)));
    let is_own = owners.contains(&rescue_name(project));
    if !is_own && own_copy.is_file() {
        // An engine that we did not watch has overwritten the file, and our copy is all that is left of it.
        settle(project, &own_copy, true, may_tidy)?;
    }
    if !is_own && owners.iter().any(|name| name != UNKNOWN_OWNER) {
        return Ok(());
    }
    match settle(project, &file, is_own, may_tidy)? {
        Verdict::Foreign if may_tidy => files::replace_privately(&copies.join(UNKNOWN_OWNER), content.as_slice())?,
        Verdict::Recovered if may_tidy => {
            rescue_overwritten(project, &content)?;
            let _ = fs::remove_dir_all(&copies);
        }
        _ => {}
    }
    Ok(())
}

/// The names of our copies of an `errored.tfstate` with this content.
fn owners_of(project: &Project, content: &[u8]) -> Result<Vec<String>> {
    let copies = copies_folder(project);
    let is_same = |name: &String| fs::read(copies.join(name)).is_ok_and(|copy| copy == content);
    Ok(files::file_names(&copies)?.into_iter().filter(is_same).collect())
}

/// The engine empties a local state before each write. It also leaves an empty file behind when it migrates a state
/// away, so this is only for a file that is still the task's state.
pub fn refuse_truncated(project: &Project, file: &Path) -> Result<()> {
    let backup = backup_of(file);
    let is_empty = || fs::metadata(file).is_ok_and(|found| found.len() == 0);
    // Somebody's engine may be writing it just now, or may finish while we look.
    let is_abandoned = is_empty() && !settled::is_locked(file) && is_empty();
    if !is_abandoned || !backup.exists() {
        return Ok(());
    }
    // A backup that cannot be read may hold anything.
    if probe::read_file(project, &backup)
        .is_ok_and(|backup| backup.state().is_some_and(|state| state.managed().next().is_none()))
    {
        return Ok(());
    }
    let restore = copy_command(&backup, file);
    bail!(Notice::new(
        "The state file is empty, but its backup has resources, as after the engine was killed",
        format!(
            ". Restore it with `{restore}`; objects from the killed run may then have to be imported. To start afresh instead, remove {}",
            backup.display()
        )
    ))
}

fn settle(project: &mut Project, file: &Path, is_own: bool, may_tidy: bool) -> Result<Verdict> {
    let stored = match workspace::has_state(project)?.then(|| state::read(project)) {
        None => Snapshot::Absent,
        // The write that failed may have left half a file.
        Some(Err(_)) if is_own && local_state(project).is_some() => Snapshot::Absent,
        Some(read) => read?,
    };
    let verdict = judge(project, file, &stored, is_own);
    if verdict == Verdict::Stranded {
        bail!(Notice::new(
            "An earlier run could not save its state to the backend, and going on would create its objects again",
            format!(". {} If it belongs to no state that you still need, remove it", way_to_recover(project, file)?)
        ));
    }
    if verdict == Verdict::Recovered && may_tidy {
        let aside = PathBuf::from(format!("{}.recovered-{}", file.display(), &files::digest([fs::read(file)?])[..8]));
        fs::rename(file, &aside).with_context(|| format!("cannot rename {}", file.display()))?;
        project.transcript.warn(Notice::listing(
            "The backend now has the state of an earlier, failed run, so its file was renamed",
            [files::text(&aside)],
        ));
    }
    Ok(verdict)
}

fn way_to_recover(project: &Project, file: &Path) -> Result<String> {
    if fs::read(file).is_ok_and(|content| owners_of(project, &content).is_ok_and(|owners| owners.len() > 1)) {
        return Ok(format!(
            "Runs on several states failed at the same moment, and the engine wrote them all to {}, which holds only \
             the last. Look at whose it is, and push it there; the others' new objects have to be imported.",
            file.display()
        ));
    }
    // `state push` cannot reach a `state_file`, and refuses a state whose serial the failed write had yet to raise.
    if let Some(state) = local_state(project) {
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

fn copy_command(from: &Path, to: &Path) -> String {
    process::command_line("cp".as_ref(), &[files::text(from), files::text(to)])
}

/// Call this after every apply and destroy, before its output is shown. If the backend refused the new state, it
/// keeps that safe and returns what to tell the user.
pub fn secure(project: &mut Project, run: &Finished) -> Result<Option<Notice>> {
    let prints_json = run.rc != 0
        && ["apply", "destroy"].iter().any(|verb| project.engine.environment.flags_for(verb).mention("-json"));
    let is_unsaved = |output: &Path| Cause::read("apply", output) == Cause::StateNotSaved;
    let Some(output) =
        [Some(&run.stderr), prints_json.then_some(&run.stdout)].into_iter().flatten().find(|output| is_unsaved(output))
    else {
        return Ok(None);
    };
    let mut file = project.config.dir.join(ENGINES_FILE);
    let keep_printed = |state: &[u8]| {
        file = rescue(project, state)
            .context("the backend refused the new state, and there is no folder to save it in; it is in stderr")?;
        Ok(())
    };
    if dump::extract(output, keep_printed)? {
        remove_if_unfinished(&project.config.dir.join(ENGINES_FILE));
    } else {
        file = safeguard(project, file);
    }
    // It has the secrets that this run created.
    if let Ok(unsaved) = probe::read_file(project, &file) {
        project.transcript.secrets.learn_state(&unsaved);
    }
    Ok(Some(Notice::new(
        "The backend did not take the new state",
        format!(". {} Until then, tasks on this state are refused", way_to_recover(project, &file)?),
    )))
}

/// On a full disk the engine leaves the start of an `errored.tfstate`, which could never be pushed.
fn remove_if_unfinished(file: &Path) {
    if fs::read(file).is_ok_and(|content| !settled::is_complete(&content)) {
        let _ = fs::remove_file(file);
    }
}

/// Writes a rescue file, and returns where. `None` if no folder takes it.
fn rescue(project: &Project, state: &[u8]) -> Option<PathBuf> {
    rescue_paths(project).into_iter().find(|path| files::replace_privately(path, state).is_ok())
}

/// Makes sure that later tasks find the `errored.tfstate` that the engine has just written. Returns where it is now.
fn safeguard(project: &Project, file: PathBuf) -> PathBuf {
    // People delete Terragrunt's cache freely, and Terragrunt moves on to another folder when the source changes.
    if project.engine.launcher.runs_in_copy()
        && let Some(rescued) = fs::read(&file).ok().and_then(|state| rescue(project, &state))
    {
        let _ = fs::remove_file(file);
        return rescued;
    }
    // Without the copy, the next task only cannot tell whose file it is.
    let _ = keep_copy(project, &file);
    file
}

/// All workspaces share one `errored.tfstate`. A copy named after its state tells whose it is, and outlives it if
/// another workspace's failure overwrites it: the copy then becomes a rescue file.
fn keep_copy(project: &Project, file: &Path) -> Result<()> {
    let content = fs::read(file)?;
    rescue_overwritten(project, &content)?;
    files::replace_privately(&copies_folder(project).join(rescue_name(project)), content.as_slice())
}

/// Makes a rescue file of each copy that differs from `content`, which is what `errored.tfstate` holds now.
fn rescue_overwritten(project: &Project, content: &[u8]) -> Result<()> {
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

fn copies_folder(project: &Project) -> PathBuf {
    project.location.data_dir.join("ansible-terraform-errored")
}

fn rescue_name(project: &Project) -> String {
    rescue_name_of(&project.location.state_id())
}

fn rescue_name_of(state: &StateId) -> String {
    format!("errored-{}.tfstate", &files::digest([state.lock_name()])[..12])
}

/// Where a rescue file may be, best first. The engine has just failed to write to the project, so that may not do.
fn rescue_paths(project: &Project) -> Vec<PathBuf> {
    let environment = &project.engine.environment;
    let folders = [Some(project.source.dir.as_path()), environment.path("HOME"), Some(environment.temp_dir())];
    folders.into_iter().flatten().map(|folder| folder.join(rescue_name(project))).collect()
}

/// Anybody can put a file into the temporary folder, and we must not advise pushing that.
fn is_ours(project: &Project, file: &Path) -> bool {
    let user = rustix::process::geteuid().as_raw();
    fs::metadata(file)
        .is_ok_and(|found| found.is_file() && (found.uid() == user || file.starts_with(&project.source.dir)))
}
