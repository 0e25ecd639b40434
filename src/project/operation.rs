//! What has to follow every apply and destroy, before its output is shown or the state is read.

use anyhow::Result;

use super::open::Project;
use super::{hosted, recovery};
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
    recovery::secure(project, run)
}
