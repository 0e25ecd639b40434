//! Takes a saved plan past the guards, and then previews or applies it.

use std::path::Path;

use anyhow::{Result, ensure};

use super::journal::Journal;
use crate::engine::commands::Commands;
use crate::engine::output::cause::Cause;
use crate::model::plan::{Action, Plan};
use crate::model::progress::Progress;
use crate::model::snapshot::Snapshot;
use crate::notice::Notice;
use crate::policy::guard::{Approved, Guards};
use crate::policy::outcome::{Evidence, Run};
use crate::policy::{guard, outcome};
use crate::project::open::Project;
use crate::project::operation::Operation;
use crate::project::saved_plan::SavedPlan;
use crate::project::state;
use crate::project::transcript::Logging;
use crate::system::stop;

const UNLISTED: &str =
    "The plan has changes, but they cannot be listed: reading a remote plan takes admin access to its workspace";

pub fn approve(project: &mut Project, plan: &SavedPlan, guards: &Guards, journal: &mut Journal) -> Result<Approved> {
    if let Some(approved) = guard::waive(guards, &plan.origin, plan.known_before().and_then(Snapshot::state)) {
        return Ok(approved);
    }
    let Some(details) = plan.permitted_details(project)? else {
        let stored = plan.before(project)?.state();
        return Ok(guard::judge_unseen(guards, &plan.origin, stored)?);
    };
    // A refusal returns the changes too.
    journal.record(Evidence::Planned(details));
    Ok(guard::judge(guards, details)?)
}

pub fn preview(project: &mut Project, plan: &SavedPlan, guards: &Guards, journal: &mut Journal) -> Result<()> {
    let (details, current) = (plan.permitted_details(project)?, plan.before(project)?);
    approve(project, plan, guards, journal)?;
    match details {
        Some(details) => journal.record_preview(details, current),
        None => {
            journal.record(Evidence::PreviewedUnseen);
            journal.outputs = current.outputs().clone();
            project.transcript.warn(Notice::plain(UNLISTED));
        }
    }
    Ok(())
}

/// Notes the result's `command`, with `shown_path` for the plan.
pub fn note_command(project: &mut Project, plan: &SavedPlan, shown_path: &Path, journal: &mut Journal) -> Result<()> {
    let variables = plan.variables_for_apply(project)?;
    journal.command = project.engine.command_line(&project.commands.apply(&variables, shown_path))?;
    Ok(())
}

/// Applies the plan and records what came of it. Returns the state afterwards, if that had to be read.
pub fn apply(
    project: &mut Project,
    plan: &SavedPlan,
    approved: Approved,
    parallelism: Option<u64>,
    journal: &mut Journal,
) -> Result<Option<Snapshot>> {
    let (commands, variables) =
        (Commands { parallelism, ..project.commands.clone() }, plan.variables_for_apply(project)?);
    let command = if plan.origin.is_remote {
        commands.apply_remote_run(approved.file())
    } else {
        commands.apply(&variables, approved.file())
    };
    let logging = read_details_if_due(project, plan)?;
    plan.prepare_for_apply(project)?;
    let operation = Operation::run(project, &command, logging)?;
    let Operation { run, progress, .. } = &operation;
    if plan.origin.is_remote && run.rc != 0 && Cause::read(command.verb, &run.stderr) == Cause::RunIsEmpty {
        return Ok(None);
    }
    journal.operations.push(run.clone());

    let exited_ok = run.rc == 0;
    let details = details_for_report(project, plan, exited_ok && progress.has_finished);
    let has_new_secrets = may_have_begun(project, progress) && details.is_none_or(|details| details.creates_secrets);
    let needs_state = has_new_secrets || outcome::needs_state_after(details, exited_ok, progress);
    let after = needs_state.then(|| stop::cleaning_up(|| state::read(project)).ok()).flatten();
    // A token that may read neither a remote plan nor its state will never learn more than the outputs.
    let has_all_secrets = |after: &Snapshot| after.state().is_some() || details.is_none();
    if has_new_secrets && operation.may_show_unknown_secrets(after.as_ref().is_some_and(has_all_secrets)) {
        journal.unlearnt = Some(run.clone());
    }
    let seen = Run { exited_ok, progress, before: plan.known_before(), after: after.as_ref() };
    journal.record(Evidence::Applied { plan: details, is_supplied: plan.origin.is_supplied, run: seen });
    if journal.outcome.has_failed() {
        return Err(operation.into_error(&command));
    }
    // Nothing more may run or be logged until those secrets are known, so this read has to succeed.
    if journal.unlearnt.is_some() {
        let after = stop::cleaning_up(|| state::read(project))?;
        journal.unlearnt.take_if(|_| has_all_secrets(&after));
        return Ok(Some(after));
    }
    Ok(after)
}

/// As a rule the details are only for the report, and can be read beside the apply. But the log needs the plan's secrets
/// first, and a plan with targets its graph. Returns how the apply may be logged.
fn read_details_if_due(project: &mut Project, plan: &SavedPlan) -> Result<Logging> {
    if !project.transcript.has_log() && !plan.is_bounded() && project.engine.launcher.allows_overlap() {
        return Ok(Logging::Live);
    }
    let creates_secrets = plan.permitted_details(project)?.is_none_or(|details| details.creates_secrets);
    project.transcript.flush_log();
    Ok(if creates_secrets { Logging::UpToProvisioners } else { Logging::Live })
}

/// The apply has run, so details that cannot be read are no reason to fail. After a success they are worth a warning.
fn details_for_report<'p>(project: &mut Project, plan: &'p SavedPlan, has_succeeded: bool) -> Option<&'p Plan> {
    let warning = match stop::cleaning_up(|| plan.permitted_details(project)) {
        Ok(Some(details)) => return Some(details),
        Ok(None) => Notice::plain(UNLISTED),
        Err(error) => Notice::new("The plan was applied, but its changes cannot be listed", format!(": {error:#}")),
    };
    if has_succeeded {
        project.transcript.warn(warning);
    }
    None
}

/// Under `-concise` the engine does not say what it begins.
fn may_have_begun(project: &Project, progress: &Progress) -> bool {
    progress.has_started || project.engine.flags_for("apply").map_or(true, |flags| flags.mention("-concise"))
}

/// Notes the outputs after the last apply. `after` is what that returned.
pub fn note_outputs(project: &mut Project, after: Option<Snapshot>, journal: &mut Journal) -> Result<()> {
    // A task that is stopped after its apply has ended still reports that success.
    let after = after.map_or_else(|| stop::cleaning_up(|| state::read(project)), Ok)?;
    let has_created = journal.outcome.changes().any(|(change, is_done)| *is_done && change.action == Action::Create);
    ensure!(
        !has_created || !matches!(after, Snapshot::Absent),
        Notice::plain(
            "The apply created objects, but there is no state where this task looks for it. Is -state or -state-out among the engine's flags?"
        )
    );
    journal.outputs = after.outputs().clone();
    Ok(())
}
