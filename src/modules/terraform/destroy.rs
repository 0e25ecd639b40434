//! A plain destroy: the one change that takes no saved plan, because the user has asked for every delete in it.

use anyhow::Result;

use super::journal::Journal;
use crate::model::scope::Scope;
use crate::model::snapshot::Snapshot;
use crate::policy::outcome::{Evidence, Run};
use crate::policy::{guard, outcome};
use crate::project::open::Project;
use crate::project::operation::Operation;
use crate::project::state;
use crate::project::transcript::Logging;
use crate::system::stop;

/// `before` is the state now, whose secrets are therefore known before the engine prints any.
pub fn destroy(project: &mut Project, scope: &Scope, before: &Snapshot, journal: &mut Journal) -> Result<()> {
    before.state().map(guard::judge_destroy).transpose()?;
    let engine = project.engine;
    let command = project.commands.destroy(scope, &project.values.variables);
    let operation = Operation::run(project, &command, Logging::Live)?;
    let Operation { run, progress, .. } = &operation;
    let has_other_flags = ["destroy", "apply"].iter().any(|verb| !engine.environment.flags_for(verb).0.is_empty());
    let leaves_nothing = scope.is_whole()
        && !has_other_flags
        && !engine.launcher.may_add_flags()
        && outcome::has_destroyed_everything(before, run.rc == 0, progress);
    let after = if leaves_nothing { Ok(Snapshot::Absent) } else { stop::cleaning_up(|| state::read(project)) };

    journal.destroy_text = Some(run.stdout.clone());
    journal.operations.push(run.clone());
    let seen = Run { exited_ok: run.rc == 0, progress, before: Some(before), after: after.as_ref().ok() };
    journal.record(Evidence::Destroyed { is_whole: scope.is_whole(), run: seen });
    if journal.outcome.has_failed() {
        return Err(operation.into_error(&command));
    }
    journal.outputs = after?.outputs().clone();
    Ok(())
}
