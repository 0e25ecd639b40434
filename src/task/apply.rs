//! Applies an approved plan, and records what came of it.

use std::cell::LazyCell;

use anyhow::Result;

use super::guard::Approved;
use super::saved_plan::SavedPlan;
use super::session::Logging;
use super::workdir::Workdir;
use crate::engine::commands::Commands;
use crate::engine::failure::Failure;
use crate::model::plan::{Action, Change};
use crate::model::progress::Progress;
use crate::model::state::State;
use crate::notice::Notice;
use crate::system::stop;

pub fn apply(workdir: &Workdir, approved: &Approved, commands: &Commands) -> Result<()> {
    let (session, plan) = (workdir.session, approved.plan());
    let command = commands.apply(&plan.variables_for_apply()?, &plan.path);
    // The log needs the plan's secrets first. Otherwise the details are only for the report.
    if session.request.options.log_file.is_some() || !session.engine.launcher.allows_overlap() {
        plan.details()?;
        session.flush_log();
    }
    plan.ask_details()?;
    let (run, progress) = session.run_logged(&command, Logging::Live)?;
    session.journal().operations.push(run.clone());
    let record = if run.rc == 0 { record_success } else { record_failure };
    stop::cleaning_up(|| record(workdir, plan, &progress));
    Failure::unless_ok(&command, run).map(drop)
}

fn record_success(workdir: &Workdir, plan: &SavedPlan, progress: &Progress) {
    let session = workdir.session;
    session.journal().has_begun = true;
    let details = match plan.details() {
        Ok(details) => details,
        Err(error) => {
            session.journal().changed = true;
            let headline = "The plan was applied, but its changes cannot be listed";
            return session.warn(Notice::new(headline, format!(": {error:#}")));
        }
    };
    // A targeted plan lists the deletes in every departed module instance, but its apply skips those not targeted.
    let after = LazyCell::new(|| workdir.read_state().ok());
    let is_skipped = |change: &Change| {
        change.action == Action::Delete
            && !progress.destroyed.contains(&change.address)
            && after.as_ref().is_some_and(|state| !is_gone(change, state))
    };
    let done: Vec<&Change> = details.changes.iter().filter(|change| !is_skipped(change)).collect();
    let has_other_effect =
        !details.output_changes.is_empty() || details.changes.is_empty() && plan.would_change().unwrap_or(true);
    let mut journal = session.journal();
    journal.changed |= has_other_effect;
    journal.expect(details);
    done.into_iter().for_each(|change| journal.record(change, true));
}

fn record_failure(workdir: &Workdir, plan: &SavedPlan, progress: &Progress) {
    let after = workdir.read_state().ok();
    let details = plan.details();
    // With a stale plan, the state differs from the plan's through none of our doing.
    let may_have_written = progress.has_started || !plan.is_supplied;
    let mut journal = workdir.session.journal();
    journal.has_begun |= progress.has_started;
    journal.changed |= match (plan.known_stored_state(), &after) {
        (Some(before), Some(after)) => may_have_written && !before.has_same_content(after),
        _ => progress.has_started,
    };
    let Ok(details) = details else { return };
    journal.expect(details);
    for change in &details.changes {
        journal.record(change, is_done(change, progress, after.as_ref().filter(|_| may_have_written)));
    }
}

fn is_gone(deleted: &Change, state: &State) -> bool {
    !state.objects_at(&deleted.address).any(|object| object.is_deposed == deleted.is_deposed)
}

/// The state speaks where progress lines are missing, as under `-concise` or `-json`.
fn is_done(change: &Change, progress: &Progress, after: Option<&State>) -> bool {
    let address = &change.address;
    let is_whole = |state: &State| state.objects_at(address).any(|object| !object.is_tainted && !object.is_deposed);
    match change.action {
        Action::Create => progress.created.contains(address) || after.is_some_and(is_whole),
        Action::Update => progress.updated.contains(address),
        Action::Delete => progress.destroyed.contains(address) || after.is_some_and(|state| is_gone(change, state)),
        Action::Replace => progress.created.contains(address) && progress.destroyed.contains(address),
        Action::Move | Action::Import => after.is_some_and(|state| state.find(address).is_some()),
        Action::Forget => after.is_some_and(|state| {
            state.find(address).is_none() && !crate::model::spare::half_forgotten(state).contains(address)
        }),
        Action::Unknown(_) => false,
    }
}
