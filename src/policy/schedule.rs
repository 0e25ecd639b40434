//! What each step of a serialised change targets, given what the earlier steps have done.

use std::collections::BTreeSet;

use super::order::{Batch, Planner};
use super::outcome::Outcome;
use super::units::Units;
use crate::model::plan::{Action, Change, Plan};
use crate::model::scope::{Goal, Scope};
use crate::model::state::State;

/// A plan of the whole change, which is carried out as several targeted plans and never applied itself.
pub struct Schedule<'a> {
    pub whole: &'a Plan,
    pub scope: &'a Scope,
    pub units: &'a Units,
}

impl<'a> Schedule<'a> {
    /// No step may target a delete beyond the task's targets: the engine takes that into the step that needs it, if one
    /// does. Nor an action, which runs in the step of the resource that triggers it.
    pub fn changes(&self) -> impl Iterator<Item = &'a Change> {
        let scope = self.scope;
        self.whole.changes.iter().filter(move |change| {
            let is_reached = scope.targets(&change.address) || scope.goal == Goal::Destroy;
            match change.action {
                Action::Delete => is_reached && !scope.excludes(&change.address),
                Action::Invoke => false,
                _ => true,
            }
        })
    }

    /// See [`Planner`] for the arguments.
    pub fn steps(&self, state: Option<&State>, unsettled: &BTreeSet<String>) -> Vec<Vec<Batch<'a>>> {
        let is_destroy = self.scope.goal == Goal::Destroy;
        Planner { units: self.units, state, unsettled, is_destroy }.steps(self.changes())
    }

    /// A unit is targeted as a whole, unless that would reach beyond the task's own targets.
    pub fn targets_for(&self, step: &[Batch], so_far: &Outcome) -> Vec<String> {
        let targets = |batch: &Batch| {
            let left = addresses_left(batch.changes.iter().copied(), so_far);
            let is_in_bounds = self.scope.excludes.is_empty() && self.scope.targets(&batch.address);
            if batch.is_unit && is_in_bounds && !left.is_empty() { vec![batch.address.clone()] } else { left }
        };
        step.iter().flat_map(targets).collect()
    }

    /// The engine refuses a targeted plan that leaves out either end of a pending move.
    pub fn ends_of_moves(&self) -> impl Iterator<Item = String> {
        let moved = self.whole.changes.iter();
        moved.filter_map(|change| Some([change.previous_address.clone()?, change.address.clone()])).flatten()
    }

    /// The task's scope, less the replacements that are done.
    pub fn remaining_scope(&self, so_far: &Outcome) -> Scope {
        let operated = so_far.operated();
        let mut scope = self.scope.clone();
        // `replace_triggered_by` fires only in the plan that changes the trigger. Where we cannot see the reference, an
        // earlier step may have changed the trigger already, so these replacements are asked for by name.
        scope.replace.extend(self.changes().filter(|change| change.is_triggered).map(|change| change.address.clone()));
        scope.replace.retain(|address| !operated.contains(address.trim()));
        scope
    }

    /// Whether the steps have left nothing for a closing one.
    pub fn is_complete(&self, so_far: &Outcome) -> bool {
        self.whole.changes.iter().all(|change| so_far.is_done(change)) && self.whole.output_changes.is_empty()
    }
}

pub fn addresses_left<'c>(changes: impl Iterator<Item = &'c Change>, so_far: &Outcome) -> Vec<String> {
    changes.filter(|change| !so_far.is_done(change)).map(|change| change.address.clone()).collect()
}

/// The objects that `plan` would change although an earlier step just has.
pub fn repeated_in(plan: &Plan, so_far: &Outcome) -> Vec<String> {
    let operated = so_far.operated();
    let repeated =
        plan.changes.iter().filter(|change| change.action.is_operation() && operated.contains(&*change.address));
    repeated.map(|change| change.address.clone()).collect()
}
