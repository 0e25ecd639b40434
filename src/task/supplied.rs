//! The course of a task that is given a `plan_file` to apply.

use std::path::Path;

use anyhow::Result;

use super::converge::{note_apply_command, note_final_outputs, note_unchanged_outputs, preview};
use super::refactor::Refactoring;
use super::saved_plan::SavedPlan;
use super::workdir::Workdir;
use super::{apply, guard};
use crate::engine::version::Feature;
use crate::files;
use crate::model::archive::Archive;
use crate::model::state::State;
use crate::notice::Notice;

const SHAPING_OPTIONS: [&str; 10] = [
    "variables",
    "variables_files",
    "targets",
    "excludes",
    "replace",
    "refresh: false",
    "refresh_only",
    "forget",
    "moves",
    "imports",
];

pub fn follow(workdir: &Workdir, file: &Path) -> Result<()> {
    let session = workdir.session;
    let mode = &session.request.mode;
    warn_of_ignored_options(workdir);
    if mode.check && !file.exists() {
        return skip_preview(workdir, "does not exist", &workdir.read_state()?);
    }
    let plan = SavedPlan::adopt(workdir, file)?;
    session.journal().renames.insert(files::text(&plan.path), files::text(file));
    guard::refuse_foreign(workdir, &plan)?;
    workdir.confirm_backend()?;
    if mode.check && is_stale(&plan)? {
        return skip_preview(workdir, "is stale", plan.stored_state()?);
    }
    plan.details()?;
    if mode.check || mode.diff {
        let show = workdir.commands.show_text(&workdir.early_variables(Feature::VARIABLES_AT_INIT)?, &plan.path);
        session.journal().plan_text = Some(session.engine.run(&show)?);
    }
    note_apply_command(workdir, &plan, file)?;
    if mode.check {
        return preview(workdir, &plan, &Refactoring::default());
    }
    apply::apply(workdir, &guard::approve(workdir, &plan, &Refactoring::default())?, &workdir.commands)?;
    note_final_outputs(workdir)
}

fn warn_of_ignored_options(workdir: &Workdir) {
    let request = &workdir.session.request;
    let are_all_ephemeral = request.options.variables.keys().all(|name| workdir.values.declarations.is_ephemeral(name));
    let is_ignored = |option: &&str| request.uses(option) && !(*option == "variables" && are_all_ephemeral);
    let ignored: Vec<&str> = SHAPING_OPTIONS.into_iter().filter(is_ignored).collect();
    if !ignored.is_empty() {
        let headline = format!("The plan in plan_file decides what is applied, not {}", ignored.join(", "));
        workdir.session.warn(Notice::plain(headline));
    }
}

/// The serial alone will not do: some backends make one up for a state that is still empty.
fn is_stale(plan: &SavedPlan) -> Result<bool> {
    let Some(mut archive) = Archive::open(&plan.path) else { return Ok(false) };
    let (Some(stamped), Some(then)) = (archive.refreshed_state(), archive.stored_state()) else { return Ok(false) };
    let now = plan.stored_state()?;
    Ok((&stamped.lineage, stamped.serial) != (&now.lineage, now.serial) && !then.has_same_content(now))
}

/// Not a failure, because the task that writes the plan in a real run wrote none in check mode.
fn skip_preview(workdir: &Workdir, reason: &str, state: &State) -> Result<()> {
    workdir.session.warn(Notice::plain(format!(
        "Nothing was previewed, because plan_file {reason}. A real run fails unless an earlier task writes it"
    )));
    note_unchanged_outputs(workdir, state);
    Ok(())
}
