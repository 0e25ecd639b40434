//! Workspaces come into being when the engine opens them. This finds out if one exists, and removes one.

use std::fs;

use anyhow::Result;

use super::location::listed_workspaces;
use super::workdir::Workdir;
use crate::engine::version::Feature;
use crate::model::backend;
use crate::notice::Notice;
use crate::system::stop;

pub fn exists(workdir: &Workdir) -> Result<bool> {
    let location = &workdir.location;
    let Some(name) = location.named_workspace() else { return Ok(true) };
    let known = if location.is_surely_local {
        location.backend.local_workspaces(&location.working_dir)
    } else {
        let commands = workdir.commands.in_workspace(location.neutral_workspace());
        let list = commands.workspace_list(&workdir.early_variables(Feature::VARIABLES_EVERYWHERE)?);
        listed_workspaces(&workdir.session.engine.run(&list)?.stdout)?
    };
    Ok(known.iter().any(|known| known == name))
}

/// Whether there can be any state for the task to read.
pub fn has_state(workdir: &Workdir) -> Result<bool> {
    workdir.commands.state_file.as_ref().map_or_else(|| exists(workdir), |file| Ok(file.exists()))
}

/// Never by force: the engine refuses a workspace that still tracks something.
fn delete(workdir: &Workdir, name: &str) -> Result<()> {
    let commands = workdir.commands.in_workspace(workdir.location.neutral_workspace());
    let variables = workdir.early_variables(Feature::VARIABLES_EVERYWHERE)?;
    workdir.session.run(&commands.workspace_delete(&variables, name)).map(drop)
}

pub fn purge(workdir: &Workdir) -> Result<()> {
    let (session, location) = (workdir.session, &workdir.location);
    let Some(name) = location.named_workspace() else { return Ok(()) };
    if !session.request.mode.check {
        delete(workdir, name)?;
        // Left selected, the next command typed in the directory would create it again.
        if backend::selected_workspace(&location.data_dir) == name {
            fs::remove_file(backend::selection_path(&location.data_dir))?;
        }
    }
    session.journal().changed = true;
    Ok(())
}

/// Removes a workspace that the engine created only in order to plan.
pub fn remove_temporary(workdir: &Workdir) {
    let location = &workdir.location;
    let Some(name) = location.named_workspace() else { return };
    if location.backend.is_local() {
        let parent = location.backend.local_workspace_dir(&location.working_dir);
        if fs::remove_dir(parent.join(name)).is_ok() && workdir.is_alone() {
            let _ = fs::remove_dir(parent);
        }
    } else if stop::cleaning_up(|| delete(workdir, name).is_err() && exists(workdir).unwrap_or(true)) {
        workdir
            .session
            .warn(Notice::listing("Could not remove the empty workspace that was made in order to plan", [name]));
    }
}
