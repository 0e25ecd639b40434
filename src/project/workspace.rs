//! Workspaces come into being when the engine opens them. This finds out if one exists, and removes one.

use std::fs;

use anyhow::Result;

use super::hosted;
use super::open::Project;
use crate::engine::output::answers;
use crate::engine::version::Feature;
use crate::files;
use crate::model::backend::DEFAULT_WORKSPACE;
use crate::model::hosted::Mapping;
use crate::model::{backend, backend_catalog};
use crate::notice::Notice;
use crate::system::stop;

/// The names of all workspaces. Asking creates none.
pub fn list(project: &Project) -> Result<Vec<String>> {
    let location = &project.location;
    if location.is_surely_local {
        return location.backend.local_workspaces(&location.working_dir);
    }
    if matches!(location.mapping, Some(Mapping::Name(_))) || !backend_catalog::has_workspaces(location.expected_kind())
    {
        return Ok(vec![location.expected_state_id().workspace().into()]);
    }
    let commands = project.commands.in_workspace(location.neutral_workspace());
    project.ask(Feature::VARIABLES_EVERYWHERE, |variables, run| {
        answers::workspaces(&run(&commands.workspace_list(variables))?.stdout)
    })
}

/// Whether the project's own workspace exists. A hosted one has been looked for before init.
pub fn exists(project: &Project) -> Result<bool> {
    let Some(name) = project.location.workspace_created_on_opening() else {
        return Ok(true);
    };
    Ok(list(project)?.iter().any(|known| known == name))
}

/// Whether there can be any state for the task to read.
pub fn has_state(project: &Project) -> Result<bool> {
    project.source.state_file.as_ref().map_or_else(|| exists(project), |file| files::exists(file))
}

/// Never by force: the engine refuses a workspace that still tracks something.
fn delete(project: &mut Project, name: &str) -> Result<()> {
    if project.location.mapping == Some(Mapping::Tags) {
        return hosted::delete_tagged(project, name);
    }
    let commands = project.commands.in_workspace(Some(DEFAULT_WORKSPACE));
    project.run(&commands.workspace_delete(&project.early_variables(Feature::VARIABLES_EVERYWHERE)?, name)).map(drop)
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
