//! Saves a local state from the write that OpenTofu may begin too late.
//!
//! On an interrupt it writes its state once more, in the background. If the apply ends at that very moment, the engine
//! first writes its final state and closes the file. The late write then opens and empties the file, and the engine
//! exits before that is done. All that the apply did would be forgotten, so we watch the file from the interrupt on.

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result};

use super::open::Project;
use super::settled;
use crate::files;
use crate::model::backend::backup_of;
use crate::notice::Notice;
use crate::system::overwrites::{Version, Watch};
use crate::system::stop;

/// Runs an apply or a destroy, and mends its state file if an interrupt has left that unfinished.
pub fn guard<T>(project: &mut Project, operate: impl FnOnce(&mut Project) -> T) -> T {
    let Some(file) = project.location.state_file_if_local() else { return operate(project) };
    let watched = file.clone();
    let (outcome, watch) =
        stop::preparing_for_interrupt(move || Watch::start(&watched, settled::is_complete).ok(), || operate(project));
    if let Some(version) = watch.flatten().and_then(Watch::finish)
        && fs::read(&file).is_ok_and(|content| !settled::is_complete(&content))
        && !settled::is_locked(&file)
    {
        // The engine's output still has to be reported, so a failure here is only a warning. The next task is refused.
        let headline = "The engine left its state file unfinished as it stopped";
        let remedy = mend(&file, &version).unwrap_or_else(|error| format!("{error:#}"));
        project.transcript.warn(Notice::new(headline, format!(": {remedy}")));
    }
    outcome
}

/// Returns what it did, in words.
fn mend(file: &Path, version: &Version) -> Result<String> {
    if !version.was_closed {
        // It may lack the last objects, so it takes a person to go on from it.
        let backup = backup_of(file);
        files::replace_privately(&backup, &version.content[..])?;
        return Ok(format!("the latest state that was seen is in {}", backup.display()));
    }
    // Written in place, as the engine does, which keeps the file's owner, mode and links.
    let restored =
        File::create(file).and_then(|mut open| open.write_all(&version.content).and_then(|()| open.sync_all()));
    restored.with_context(|| format!("cannot write {}", file.display()))?;
    Ok(format!("its final state has been put back in {}", file.display()))
}
