//! Workspaces come into being when the engine opens them. This finds out if one exists, and removes one.

use std::fs;

use anyhow::Result;

use super::open::Project;
use crate::engine::output::answers;
use crate::engine::version::Feature;
use crate::files;
use crate::model::backend;
use crate::notice::Notice;
use crate::system::stop;

/// The names of all workspaces. Asking creates none.
pub fn list(project: &Project) -> Result<Vec<String>> {
    let location = &project.location;
    if location.is_surely_local {
        return location.backend.local_workspaces(&location.working_dir);
    }
    let commands = project.commands.in_workspace(location.neutral_workspace());
    let list = commands.workspace_list(&project.early_variables(Feature::VARIABLES_EVERYWHERE)?);
    answers::workspaces(&project.engine.run(&list)?.stdout)
}

/// Whether the project's own workspace exists.
pub fn exists(project: &Project) -> Result<bool> {
    let Some(name) = project.location.named_workspace() else { return Ok(true) };
    Ok(list(project)?.iter().any(|known| known == name))
}

/// Whether there can be any state for the task to read.
pub fn has_state(project: &Project) -> Result<bool> {
    project.source.state_file.as_ref().map_or_else(|| exists(project), |file| files::exists(file))
}

/// Never by force: the engine refuses a workspace that still tracks something.
fn delete(project: &mut Project, name: &str) -> Result<()> {
    let commands = project.commands.in_workspace(project.location.neutral_workspace());
    project.run(&commands.workspace_delete(&project.early_variables(Feature::VARIABLES_EVERYWHERE)?, name))
}

/// Deletes the workspace for good.
pub fn purge(project: &mut Project, name: &str) -> Result<()> {
    delete(project, name)?;
    // Left selected, the next command typed in the directory would create it again.
    if backend::selected_workspace(&project.location.data_dir) == name {
        fs::remove_file(backend::selection_path(&project.location.data_dir))?;
    }
    Ok(())
}

/// Removes a workspace that the engine created only in order to plan.
pub fn remove_temporary(project: &mut Project) {
    let location = &project.location;
    let Some(name) = location.named_workspace().map(String::from) else { return };
    if location.backend.is_local() {
        let parent = location.backend.local_workspace_dir(&location.working_dir);
        if fs::remove_dir(parent.join(name)).is_ok() && project.locks.is_alone() {
            let _ = fs::remove_dir(parent);
        }
    } else if stop::cleaning_up(|| delete(project, &name).is_err() && exists(project).unwrap_or(true)) {
        let headline = "Could not remove the empty workspace that was made in order to plan";
        project.transcript.warn(Notice::listing(headline, [name]));
    }
}
