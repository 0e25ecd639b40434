//! Applies an approved plan, and records what came of it.

use anyhow::Result;

use super::guard::Approved;
use super::refactor;
use super::saved_plan::SavedPlan;
use super::session::Logging;
use super::workdir::Workdir;
use crate::ansible::reply::Notice;
use crate::engine::cli::Failure;
use crate::engine::commands::Commands;
use crate::engine::plan::{Action, Change};
use crate::engine::progress::Progress;
use crate::engine::state::State;
use crate::system::process::Finished;
use crate::system::stop;

pub fn apply(workdir: &Workdir, approved: &Approved, commands: &Commands) -> Result<()> {
    let (session, plan) = (workdir.session, approved.plan());
    let command = commands.apply(&plan.variables_for_apply()?, &plan.path);
    // The log needs the plan's secrets first. Otherwise the details are only for the report.
    if session.request.options.log_file.is_some() || session.engine.is_terragrunt {
        plan.details()?;
        session.flush_log();
    }
    plan.ask_details()?;
    let run = session.run_logged(&command, Logging::Live)?;
    session.journal().operations.push(run.clone());
    stop::cleaning_up(|| if run.rc == 0 { record_success(workdir, plan) } else { record_failure(workdir, plan, &run) });
    Failure::unless_ok(&command, run).map(drop)
}

fn record_success(workdir: &Workdir, plan: &SavedPlan) {
    let details = plan.details();
    let is_change = details.is_err() || plan.would_change().unwrap_or(true);
    let mut journal = workdir.session.journal();
    (journal.has_begun, journal.changed) = (true, journal.changed || is_change);
    match details {
        Ok(details) => {
            journal.expect(details);
            details.changes.iter().for_each(|change| journal.record(change, true));
        }
        Err(error) => {
            journal.warn(Notice::new("The plan was applied, but its changes cannot be listed", format!(": {error:#}")))
        }
    }
}

fn record_failure(workdir: &Workdir, plan: &SavedPlan, run: &Finished) {
    let progress = Progress::read(&run.stdout);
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
        journal.record(change, is_done(change, &progress, after.as_ref().filter(|_| may_have_written)));
    }
}

fn is_done(change: &Change, progress: &Progress, after: Option<&State>) -> bool {
    let address = &change.address;
    match change.action {
        Action::Create => progress.created.contains(address),
        Action::Update => progress.updated.contains(address),
        Action::Delete => progress.destroyed.contains(address),
        Action::Replace => progress.created.contains(address) && progress.destroyed.contains(address),
        Action::Move | Action::Import => after.is_some_and(|state| state.find(address).is_some()),
        Action::Forget => after
            .is_some_and(|state| state.find(address).is_none() && !refactor::half_forgotten(state).contains(address)),
        Action::Unknown(_) => false,
    }
}
