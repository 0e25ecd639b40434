//! What has to follow every apply and destroy, before its output is shown or the state is read.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::open::Project;
use super::{hosted, probe, settled, side_files};
use crate::engine::output::cause::Cause;
use crate::engine::output::dump;
use crate::model::progress::Progress;
use crate::notice::Notice;
use crate::system::process::Finished;

/// Returns what to tell the user instead of the engine's error, if anything.
pub fn settle(project: &mut Project, run: &Finished, progress: &mut Progress) -> Result<Option<Notice>> {
    // A run that fails by itself has ended when the engine exits. One that the engine has cancelled may not have.
    if let Some(remote_run) = progress.remote_run.as_ref().filter(|_| !progress.has_finished && run.rc == 0) {
        match hosted::wait_for(project, remote_run) {
            Ok(was_applied) => progress.has_finished = was_applied,
            Err(_) => project
                .transcript
                .warn(Notice::plain("The remote run may still be at work, and do more than changes says")),
        }
    }
    secure_unsaved_state(project, run)
}

/// If the backend refused the new state, keeps that safe and returns what to tell the user.
fn secure_unsaved_state(project: &mut Project, run: &Finished) -> Result<Option<Notice>> {
    let may_print_json = run.rc != 0 && ["apply", "destroy"].iter().any(|verb| project.engine.may_print_json(verb));
    let is_unsaved = |output: &Path| Cause::read("apply", output) == Cause::StateNotSaved;
    let Some(output) = [Some(&run.stderr), may_print_json.then_some(&run.stdout)]
        .into_iter()
        .flatten()
        .find(|output| is_unsaved(output))
    else {
        return Ok(None);
    };
    let mut file = side_files::engines_file(project);
    let keep_printed = |state: &[u8]| {
        file = side_files::rescue(project, state)
            .context("the backend refused the new state, and there is no folder to save it in; it is in stderr")?;
        Ok(())
    };
    if dump::extract(output, keep_printed)? {
        remove_if_unfinished(&side_files::engines_file(project));
    } else {
        file = safeguard(project, file);
    }
    // The unsaved state has the secrets that this run created, which the backend's does not.
    if let Ok(unsaved) = probe::read_file(project, &file) {
        project.transcript.secrets.learn_state(&unsaved);
    }
    Ok(Some(Notice::new(
        "The backend did not take the new state",
        format!(". {} Until then, tasks on this state are refused", side_files::way_to_recover(project, &file)?),
    )))
}

/// On a full disk the engine leaves the start of an `errored.tfstate`, which could never be pushed.
fn remove_if_unfinished(file: &Path) {
    if fs::read(file).is_ok_and(|content| !settled::is_complete(&content)) {
        let _ = fs::remove_file(file);
    }
}

/// Makes sure that later tasks find the `errored.tfstate` that the engine has just written. Returns where it is now.
fn safeguard(project: &Project, file: PathBuf) -> PathBuf {
    // People delete Terragrunt's cache freely, and Terragrunt moves on to another folder when the source changes.
    if project.engine.launcher.runs_in_copy()
        && let Some(rescued) = fs::read(&file).ok().and_then(|state| side_files::rescue(project, &state))
    {
        let _ = fs::remove_file(file);
        return rescued;
    }
    // A failure can be ignored: without the copy the next task still finds the file, and only cannot tell whose it is.
    let _ = side_files::keep_copy(project, &file);
    file
}
