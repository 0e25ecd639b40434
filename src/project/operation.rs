//! An apply or a destroy, and what has to follow it before its output is shown or the state is read.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::open::Project;
use super::transcript::Logging;
use super::{errored_file, hosted, probe, settled, side_files};
use crate::engine::commands::Command;
use crate::engine::failure::Failure;
use crate::engine::output::cause::Cause;
use crate::engine::output::dump;
use crate::model::progress::Progress;
use crate::notice::Notice;
use crate::system::process::Finished;
use crate::system::stop;

/// An apply or a destroy that has ended, whatever its exit code.
pub struct Operation {
    pub run: Finished,
    pub progress: Progress,
    /// An error means that the new state is nowhere but in the engine's output.
    unsaved: Result<Option<Unsaved>>,
}

/// A new state that the backend refused, and that is now safe in a side file.
struct Unsaved {
    advice: Notice,
    are_secrets_learnt: bool,
}

impl Operation {
    pub fn run(project: &mut Project, command: &Command, logging: Logging) -> Result<Self> {
        let _reservation = errored_file::reserve(project)?;
        let operate = |project: &mut Project| project.transcript.run(project.engine, command, logging);
        // Only Linux tells a watcher when a file is closed.
        #[cfg(target_os = "linux")]
        let operate = |project: &mut Project| super::late_write::guard(project, operate);
        let (run, mut progress) = operate(project)?;
        let unsaved = stop::cleaning_up(|| {
            wait_for_remote_run(project, &run, &mut progress);
            secure_unsaved_state(project, &run)
        });
        Ok(Self { run, progress, unsaved })
    }

    /// Whether the output has to be cut, if the operation made up secrets. `has_read_state` says that the backend's
    /// state has been read since.
    pub fn may_show_unknown_secrets(&self, has_read_state: bool) -> bool {
        match &self.unsaved {
            // An engine that was killed may not have stored its last objects.
            Ok(None) => !has_read_state || self.run.rc < 0,
            Ok(Some(unsaved)) => !unsaved.are_secrets_learnt,
            // Cutting the output would lose the only copy of the state.
            Err(_) => false,
        }
    }

    pub fn into_error(self, command: &Command) -> anyhow::Error {
        match self.unsaved {
            Ok(unsaved) => Failure::of(command, self.run).told_as(unsaved.map(|unsaved| unsaved.advice)),
            Err(error) => error,
        }
    }
}

fn wait_for_remote_run(project: &mut Project, run: &Finished, progress: &mut Progress) {
    // A run that fails by itself has ended when the engine exits. One that the engine has cancelled may not have.
    if let Some(remote_run) = progress.remote_run.as_ref().filter(|_| !progress.has_finished && run.rc == 0) {
        match hosted::wait_for(project, remote_run) {
            Ok(was_applied) => progress.has_finished = was_applied,
            Err(_) => project
                .transcript
                .warn(Notice::plain("The remote run may still be at work, and do more than changes says")),
        }
    }
}

/// If the backend refused the new state, keeps that safe.
fn secure_unsaved_state(project: &mut Project, run: &Finished) -> Result<Option<Unsaved>> {
    let may_print_json = run.rc != 0 && ["apply", "destroy"].iter().any(|verb| project.engine.may_print_json(verb));
    let is_unsaved = |output: &Path| Cause::read("apply", output) == Cause::StateNotSaved;
    let Some(errors) = [Some(&run.stderr), may_print_json.then_some(&run.stdout)]
        .into_iter()
        .flatten()
        .find(|output| is_unsaved(output))
    else {
        return Ok(None);
    };
    let mut file = side_files::engines_file(project);
    let mut keep_printed = |state: &[u8]| {
        file = side_files::rescue(project, state).context(
            "the backend refused the new state, and there is no folder to save it in; it is in stderr or stdout",
        )?;
        Ok(())
    };
    if dump::extract(errors, &mut keep_printed)? || dump::extract_from_end(&run.stdout, errors, &mut keep_printed)? {
        remove_if_unfinished(&side_files::engines_file(project));
    } else {
        file = safeguard(project, file);
    }
    // The unsaved state has the secrets that this run created, which the backend's does not.
    let unsaved = probe::read_file(project, &file).inspect(|unsaved| project.transcript.secrets.learn_state(unsaved));
    let advice = Notice::new(
        "The backend did not take the new state",
        format!(". {} Until then, tasks on this state are refused", side_files::way_to_recover(project, &file)?),
    );
    Ok(Some(Unsaved { advice, are_secrets_learnt: unsaved.is_ok() }))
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
