//! A plain destroy: the one change that takes no saved plan, because no guard applies to it.

use anyhow::{Result, bail};

use super::guard::HALF_FORGOTTEN;
use super::session::Logging;
use super::workdir::Workdir;
use crate::engine::failure::Failure;
use crate::model::plan::{Action, Change};
use crate::model::state::State;
use crate::notice::Notice;
use crate::system::stop;

/// `before` is the state now, whose secrets are therefore known before the engine prints any.
pub fn destroy(workdir: &Workdir, before: &State) -> Result<()> {
    let session = workdir.session;
    let half_forgotten = crate::model::spare::half_forgotten(before);
    if !half_forgotten.is_empty() {
        bail!(Notice::listing(HALF_FORGOTTEN, half_forgotten));
    }
    let scope = session.request.scope();
    let command = workdir.commands.destroy(&scope, &workdir.values.variables);
    let (run, progress) = session.run_logged(&command, Logging::Live)?;
    let is_whole = scope.targets.is_empty()
        && scope.excludes.is_empty()
        && ["destroy", "apply"].iter().all(|verb| session.engine.environment.user_flags(verb).is_empty())
        && !session.engine.launcher.may_add_flags();
    let after = if run.rc == 0 && is_whole { Ok(State::default()) } else { stop::cleaning_up(|| workdir.read_state()) };

    let mut journal = session.journal();
    journal.has_begun |= progress.has_started;
    journal.destroy_text = Some(run.stdout.clone());
    journal.operations.push(run.clone());
    for address in &progress.doomed {
        let is_gone = after.as_ref().is_ok_and(|after| after.find(address).is_none());
        journal.record(&Change::new(address, Action::Delete), is_gone || progress.destroyed.contains(address));
    }
    journal.changed |= after.as_ref().map_or(progress.has_started, |after| !before.has_same_content(after));
    if let Ok(after) = &after {
        let vanished = before.managed().map(|instance| &instance.address);
        for address in vanished.filter(|address| after.find(address).is_none() && !progress.doomed.contains(*address)) {
            if progress.forgotten.contains(address) {
                journal.record(&Change::new(address, Action::Forget), true);
            } else if !progress.moved_from.contains(address) {
                journal.drift.insert(address.clone(), Change::new(address, Action::Delete));
            }
        }
        let changed = before.outputs.keys().filter(|name| before.outputs.get(*name) != after.outputs.get(*name));
        journal.output_changes.extend(changed.cloned());
    }
    Failure::unless_ok(&command, run)?;
    journal.outputs = after?.outputs;
    Ok(())
}
