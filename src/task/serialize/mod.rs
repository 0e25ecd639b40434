//! `serialize`: one targeted plan and apply for each unit that changes, and then the rest.

mod order;
mod units;

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::{Result, bail};

use self::order::{Batch, Planner};
pub use self::units::Units;
use super::refactor::Refactoring;
use super::saved_plan::SavedPlan;
use super::workdir::Workdir;
use super::{apply, destroy, guard};
use crate::engine::commands::Commands;
use crate::engine::version::Feature;
use crate::files;
use crate::model::address;
use crate::model::plan::{Action, Change, Plan};
use crate::model::scope::{Goal, Scope};
use crate::notice::Notice;

struct Run<'a> {
    workdir: &'a Workdir<'a>,
    whole: &'a Plan,
    scope: &'a Scope,
    refactoring: &'a Refactoring,
    units: &'a Units,
}

/// `whole` has passed the guards, and is not applied itself.
pub fn run(
    workdir: &Workdir,
    whole: &SavedPlan,
    scope: &Scope,
    refactoring: &Refactoring,
    units: &Units,
) -> Result<()> {
    let run = Run { workdir, whole: whole.details()?, scope, refactoring, units };
    let is_destroy = scope.goal == Goal::Destroy;
    if is_destroy && workdir.has(Feature::MOVED)? {
        // A destroy plan does not list pending moves, and yet the engine refuses targets that leave one out.
        let stored = workdir.read_state()?;
        if run.changes().any(|change| stored.find(&change.address).is_none()) {
            run.refresh()?;
        }
    }
    let planner = Planner { units, state: whole.stored_state()?, unsettled: &run.unsettled(), is_destroy };
    for step in planner.steps(run.changes()) {
        run.apply_targets(step.iter().flat_map(|batch| run.targets_for(batch)).collect())?;
    }
    if is_destroy { destroy::destroy(workdir, &workdir.read_state()?) } else { run.close() }
}

impl Run<'_> {
    /// A plan can list deletes beyond its targets, which its apply would skip. No step may target those.
    fn changes(&self) -> impl Iterator<Item = &Change> {
        self.whole.changes.iter().filter(|change| {
            let is_excluded = self.scope.excludes.iter().any(|out| address::is_within(&change.address, out.trim()));
            let is_reached = self.is_targeted(&change.address) || self.scope.goal == Goal::Destroy;
            change.action != Action::Delete || is_reached && !is_excluded
        })
    }

    fn is_targeted(&self, address: &str) -> bool {
        let targets = &self.scope.targets;
        targets.is_empty() || targets.iter().any(|target| address::is_within(address, target.trim()))
    }

    fn addresses_left<'c>(&self, changes: impl Iterator<Item = &'c Change>) -> Vec<String> {
        let journal = self.workdir.session.journal();
        changes.filter(|change| !journal.is_done(change)).map(|change| change.address.clone()).collect()
    }

    fn targets_for(&self, batch: &Batch) -> Vec<String> {
        let left = self.addresses_left(batch.changes.iter().copied());
        let is_in_bounds = self.scope.excludes.is_empty() && self.is_targeted(&batch.address);
        if batch.is_unit && is_in_bounds && !left.is_empty() { vec![batch.address.clone()] } else { left }
    }

    /// The task's scope, less the replacements that are done.
    fn remaining_scope(&self) -> Scope {
        let operated = self.workdir.session.journal().operated();
        let mut scope = self.scope.clone();
        // Where the source does not show a trigger, an earlier step may have used it up.
        scope.replace.extend(self.changes().filter(|change| change.is_triggered).map(|change| change.address.clone()));
        scope.replace.retain(|address| !operated.contains(address.trim()));
        scope
    }

    fn apply_targets(&self, mut targets: Vec<String>) -> Result<()> {
        if targets.is_empty() {
            return Ok(());
        }
        // The engine refuses a targeted plan that leaves out either end of a pending move.
        if self.workdir.session.journal().operations.is_empty() {
            let moves = self
                .whole
                .changes
                .iter()
                .filter_map(|change| Some([change.previous_address.clone()?, change.address.clone()]));
            targets.extend(moves.flatten().chain(self.refactoring.forget_addresses.iter().cloned()));
        }
        let scope = Scope { targets, excludes: Vec::new(), ..self.remaining_scope() };
        let plan = SavedPlan::make(self.workdir, &scope, self.refactoring)?;
        let repeated: Vec<String> =
            self.repeated_in(&plan)?.into_iter().filter(|address| self.units.unit_of(address).is_some()).collect();
        if !repeated.is_empty() {
            self.remember_unsettled(&repeated)?;
            bail!(Notice::listing(
                "serialize stopped, because the next step would change a unit a second time. Run the task again: it will \
                 then take that unit and its dependents in one step. These differ again right after being applied",
                repeated
            ));
        }
        self.apply(&plan)
    }

    fn repeated_in(&self, plan: &SavedPlan) -> Result<Vec<String>> {
        let changes = if plan.is_pending { plan.details()?.changes.as_slice() } else { &[] };
        let operated = self.workdir.session.journal().operated();
        let repeated =
            changes.iter().filter(|change| change.action.is_operation() && operated.contains(&change.address));
        Ok(repeated.map(|change| change.address.clone()).collect())
    }

    fn apply(&self, plan: &SavedPlan) -> Result<()> {
        if !plan.is_pending {
            return Ok(());
        }
        let approved = guard::approve(self.workdir, plan, self.refactoring)?;
        let commands = &self.workdir.commands;
        let parallelism = if self.units.count_in(plan.details()?) > 1 { Some(1) } else { commands.parallelism };
        apply::apply(self.workdir, &approved, &Commands { parallelism, ..commands.clone() })
    }

    /// Applies what no step covered, and completes the outputs.
    fn close(&self) -> Result<()> {
        if self.addresses_left(self.whole.changes.iter()).is_empty() && self.whole.output_changes.is_empty() {
            return Ok(());
        }
        let plan = SavedPlan::make(self.workdir, &self.remaining_scope(), self.refactoring)?;
        if self.repeated_in(&plan)?.is_empty() {
            return self.apply(&plan);
        }
        self.apply_targets(self.addresses_left(self.changes()))?;
        if !self.workdir.has(Feature::REFRESH_ONLY)? {
            self.workdir
                .session
                .warn(Notice::plain("Outputs may be out of date: this engine cannot update them alone"));
            return Ok(());
        }
        self.refresh()
    }

    /// Brings outputs and addresses up to date, and changes no object.
    fn refresh(&self) -> Result<()> {
        let scope = Scope { goal: Goal::RefreshOnly, replace: Vec::new(), skips_refresh: false, ..self.scope.clone() };
        let mut plan = SavedPlan::make(self.workdir, &scope, &Refactoring::default())?;
        // The engine does not count moves as something to apply.
        plan.is_pending |= self.scope.goal == Goal::Destroy;
        self.apply(&plan)
    }

    fn unsettled_path(&self) -> PathBuf {
        self.workdir.location.data_dir.join("ansible-terraform-unsettled.json")
    }

    fn unsettled(&self) -> BTreeSet<String> {
        files::read_json_file(&self.unsettled_path()).unwrap_or_default()
    }

    fn remember_unsettled(&self, instances: &[String]) -> Result<()> {
        let mut unsettled = self.unsettled();
        unsettled.extend(instances.iter().map(|instance| address::without_keys(instance)));
        files::replace_privately(&self.unsettled_path(), serde_json::to_vec(&unsettled)?.as_slice())
    }
}
