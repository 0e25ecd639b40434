//! The changes that a plan with targets or excludes lists, but that its apply would skip.
//!
//! The engine works out twice what the targets take in: for the plan from the configuration, and for the apply from the
//! changes. Say `module.pool` loses the instances `"b"` and `"c"`, and only `module.pool["c"]` is targeted. The plan lists
//! the deletes in both, and its apply carries out those in `"c"`. If the plan also replaces something that the pool depends
//! on, OpenTofu skips that too. But Terraform 1.15 carries it out, and since `"b"` has to go first, deletes both.
//!
//! So the addresses alone cannot tell, and a guard that went by them would let a delete through. The apply's graph tells.

use std::collections::BTreeSet;

use crate::model::address;
use crate::model::plan::{Action, Change, Plan};
use crate::model::scope::Scope;

fn is_within(bounds: &Scope, change: &Change) -> bool {
    bounds.targets(&change.address) && !bounds.excludes(&change.address)
}

/// Notes which changes the apply may skip. `bounds` is `None` if the plan does not show what it was made with.
pub fn cast_doubt(plan: &mut Plan, bounds: Option<&Scope>) {
    let is_beyond = |change: &Change| bounds.is_none_or(|bounds| !is_within(bounds, change));
    // Whatever has to wait for an excluded change is skipped with it.
    let spreads = bounds.is_some_and(|bounds| !bounds.excludes.is_empty()) && plan.changes.iter().any(is_beyond);
    for change in &mut plan.changes {
        change.may_be_skipped = change.action.is_operation() && (spreads || is_beyond(change));
    }
}

/// Settles the doubts with the addresses that the apply's graph works on. The rest become [`Plan::spared`].
///
/// Returns false, and leaves the plan alone, if the graph lacks a change that is beyond doubt, or all that are within
/// the bounds. An engine that named its nodes in another way would otherwise seem to do nothing.
pub fn settle_doubts(plan: &mut Plan, bounds: &Scope, in_graph: &BTreeSet<String>) -> bool {
    let is_skipped = |change: &Change| {
        // Old engines name a deposed object without its key.
        let keyless = address::enclosing(&change.address).last().map(|(_, keyless)| keyless);
        let is_named = in_graph.contains(&change.address)
            || change.is_deposed && keyless.is_some_and(|keyless| in_graph.contains(keyless));
        change.action.is_operation() && !is_named
    };
    let mut within = plan.changes.iter().filter(|it| it.action.is_operation() && is_within(bounds, it)).peekable();
    let lacks_all = within.peek().is_some() && within.all(is_skipped);
    if lacks_all || plan.changes.iter().any(|change| is_skipped(change) && !change.may_be_skipped) {
        return false;
    }
    for change in std::mem::take(&mut plan.changes) {
        if !is_skipped(&change) {
            plan.changes.push(Change { may_be_skipped: false, ..change });
            continue;
        }
        // Imports and moves are part of the state that the apply starts from, so they are never skipped.
        let Change { address, previous_address, import_id, .. } = change.clone();
        let rest = import_id.as_ref().map(|_| Action::Import).or(previous_address.as_ref().map(|_| Action::Move));
        plan.changes.extend(rest.map(|action| Change { previous_address, import_id, ..Change::new(&address, action) }));
        plan.spared.push(change);
    }
    // With nothing left to create or to read, an output that waits for a new value keeps its old one.
    if !plan.changes.iter().any(|it| it.action.is_operation()) && !in_graph.iter().any(|it| address::is_data(it)) {
        plan.drop_unknown_outputs();
    }
    true
}
