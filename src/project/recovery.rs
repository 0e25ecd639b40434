//! Refuses a task whose state exists only in a side file. Going on without that would create everything a second time.
//!
//! Besides the files in [`side_files`], there is the backup of a local state that a killed engine left empty.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use super::init::{Footprint, Init};
use super::open::Project;
use super::side_files::{self, SideFile};
use super::{probe, settled, state, workspace};
use crate::files;
use crate::model::backend::backup_of;
use crate::model::snapshot::Snapshot;
use crate::notice::Notice;
use crate::policy::stranded::{self, Verdict};

/// Refuses a task whose state is incomplete without a side file, and sets aside those that have been recovered.
pub fn refuse_forking(project: &mut Project, init: &Init) -> Result<()> {
    // Side files are checked before the backup, because they are newer than any backup.
    refuse_unsaved(project, init.footprint != Footprint::Nothing)?;
    match project.location.state_file_if_local() {
        Some(file) if !init.policy.migrates => refuse_truncated(project, &file),
        _ => Ok(()),
    }
}

/// A migration would copy the stale state, and the side file would then look like another state's.
/// `stored` is what the old backend has for `workspace`.
pub fn refuse_migrating_past(project: &Project, workspace: &str, stored: &Snapshot) -> Result<()> {
    let found = side_files::find(project, &project.location.state_id_of(&project.location.backend, workspace))?;
    match found.iter().find(|file| judge(project, &file.path, stored, file.is_own) == Verdict::Stranded) {
        Some(file) => bail!(Notice::new(
            "An earlier run could not save its state to the old backend, so migrate_state would carry over a stale one",
            format!(
                ". The state of workspace {workspace} is in {}. Push it there with `state push`. If that backend takes no \
                 writes, move the file away, migrate with state: initialized, and push it to the new one",
                file.path.display()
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

fn refuse_unsaved(project: &mut Project, may_tidy: bool) -> Result<()> {
    for SideFile { path, is_own, engines_content } in side_files::find(project, &project.location.state_id())? {
        // The project, the home folder and the temporary folder may be one, and then this file has just been set aside.
        if !files::exists(&path)? {
            continue;
        }
        match (refuse_or_set_aside(project, &path, is_own, may_tidy)?, engines_content.filter(|_| may_tidy)) {
            (Verdict::Foreign, Some(content)) => side_files::keep_foreign_copy(project, &content)?,
            (Verdict::Recovered, Some(content)) => side_files::rescue_overwritten(project, &content)?,
            _ => {}
        }
    }
    if may_tidy {
        side_files::drop_idle_copies(project);
    }
    Ok(())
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
    let restore = side_files::copy_command(&backup, file);
    bail!(Notice::new(
        "The state file is empty, but its backup has resources, as after the engine was killed",
        format!(
            ". Restore it with `{restore}`; objects from the killed run may then have to be imported. To start afresh instead, remove {}",
            backup.display()
        )
    ))
}

fn refuse_or_set_aside(project: &mut Project, file: &Path, is_own: bool, may_tidy: bool) -> Result<Verdict> {
    let stored = match workspace::has_state(project)?.then(|| state::read(project)) {
        None => Snapshot::Absent,
        // The write that failed may have left half a file.
        Some(Err(_)) if is_own && project.location.state_file_if_local().is_some() => Snapshot::Absent,
        Some(read) => read?,
    };
    let verdict = judge(project, file, &stored, is_own);
    if verdict == Verdict::Stranded {
        bail!(Notice::new(
            "An earlier run could not save its state to the backend, and going on would create its objects again",
            format!(
                ". {} If it belongs to no state that you still need, remove it",
                side_files::way_to_recover(project, file)?
            )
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
