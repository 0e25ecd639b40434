//! Splits a plan into steps of one unit each, as far as targeting allows, and orders them.
//!
//! Take `serialize: ["module.pool"]`, and this plan:
//!
//! | Change | Because |
//! |---|---|
//! | update `aws_vpc.main` | Every pool refers to it |
//! | create `module.pool["b10"].a.node` | |
//! | create `module.pool["b2"].a.node` | |
//! | delete `module.pool["a"].a.node` | |
//! | create `aws_route53_record.all` | It refers to every pool |
//!
//! 1. The changes fall into five batches: three units, and two resources outside any unit.
//! 2. Targeting a pool would pull in the VPC, so the VPC must come no later than the pools that are built. The record
//!    must come after them. The deleted pool waits for nothing.
//! 3. Batches that must each come before the other are merged. There are none here; a resource that uses `timestamp()`
//!    is merged with its dependents in this way, since a second step would change it again.
//! 4. Of the batches that are free to go, those that build come first, in natural order, then those that only delete.
//!    A batch outside the units joins the first step that needs it.
//!
//! So the steps are `b2` with the VPC, then `b10`, then `a`. No unit needs the record, which is left to the closing step.

use std::cmp::Ordering;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use petgraph::Direction::{Incoming, Outgoing};
use petgraph::algo::condensation;
use petgraph::graph::{DiGraph, NodeIndex};

use super::units::Units;
use crate::model::address;
use crate::model::plan::{Action, Change};
use crate::model::references::{NodeKind, References};
use crate::model::state::State;

/// The changes of one unit, or of one resource outside all units.
pub struct Batch<'a> {
    pub address: String,
    pub is_unit: bool,
    pub changes: Vec<&'a Change>,
}

impl Batch<'_> {
    fn does(&self, actions: &[Action]) -> bool {
        self.changes.iter().any(|change| actions.contains(&change.action))
    }

    fn only_deletes(&self) -> bool {
        self.changes.iter().all(|change| change.action == Action::Delete)
    }
}

/// What the changes of one batch do to the instances of one resource.
#[derive(Clone, Copy, Default)]
struct Effect {
    deletes: bool,
    replaces: bool,
    builds: bool,
    /// The old object must outlive the changes of its dependents.
    destroys_last: bool,
}

/// What the order of the steps depends on, besides the changes.
pub struct Planner<'a> {
    pub units: &'a Units,
    /// The state before the first step, if it is known. It adds the dependencies of what has left the configuration.
    pub state: Option<&'a State>,
    /// Resources that were seen to change again right after an apply.
    pub unsettled: &'a BTreeSet<String>,
    pub is_destroy: bool,
}

impl Planner<'_> {
    /// Each step has its units, and what else must not come after them. The rest is left for a closing step.
    pub fn steps<'p>(&self, changes: impl Iterator<Item = &'p Change>) -> Vec<Vec<Batch<'p>>> {
        let mut by_address = BTreeMap::new();
        for change in changes.filter(|change| change.action.is_operation()) {
            let unit = self.units.unit_of(&change.address);
            let address = unit.map_or_else(|| address::without_keys(&change.address), String::from);
            by_address.entry((address, unit.is_some())).or_insert_with(Vec::new).push(change);
        }
        let mut graph = DiGraph::new();
        for ((address, is_unit), changes) in by_address {
            graph.add_node(Batch { address, is_unit, changes });
        }
        for (earlier, later) in self.constraints(&graph) {
            graph.add_edge(earlier, later, ());
        }
        // Batches that must each come before the other cannot be separated.
        schedule(condensation(graph, true))
    }

    fn constraints(&self, batches: &DiGraph<Batch, ()>) -> BTreeSet<(NodeIndex, NodeIndex)> {
        let mut effects: HashMap<String, BTreeMap<NodeIndex, Effect>> = HashMap::new();
        for index in batches.node_indices() {
            for change in &batches[index].changes {
                let effect =
                    effects.entry(address::without_keys(&change.address)).or_default().entry(index).or_default();
                let was_marked = self
                    .state
                    .and_then(|state| state.find(&change.address))
                    .is_some_and(|instance| instance.creates_before_destroying);
                effect.deletes |= change.action == Action::Delete;
                effect.replaces |= change.action == Action::Replace;
                effect.builds |= change.action != Action::Delete;
                effect.destroys_last |=
                    change.creates_before_destroying || change.action == Action::Delete && was_marked;
            }
        }
        let references = References::of(&self.units.tree);
        let never_settles = |resource: &&String| {
            self.unsettled.contains(*resource)
                || references.find(resource).is_some_and(|node| references.never_settles(node))
        };
        let volatile: HashSet<&String> = effects.keys().filter(|_| !self.is_destroy).filter(never_settles).collect();

        let mut constraints = BTreeSet::new();
        for dependent in batches.node_indices() {
            let batch = &batches[dependent];
            let own = address::without_keys(&batch.address);
            let is_triggered = batch.changes.iter().any(|change| change.is_triggered);
            let reached = references.find_whole(&own).map(|node| references.reachable(node)).unwrap_or_default();
            let reached =
                reached.into_iter().map(|node| &references.graph[node]).filter(|node| node.kind == NodeKind::Resource);
            // Targeting the batch would pull these in.
            let configured: HashSet<&String> = reached.map(|node| &node.address).collect();
            let stored = batch.changes.iter().filter_map(|change| self.state?.find(&change.address));
            let needed = stored.flat_map(|instance| &instance.dependencies).chain(configured.iter().copied());
            for resource in
                needed.collect::<HashSet<_>>().into_iter().filter(|resource| !address::is_within(resource, &own))
            {
                for (&dependency, effect) in effects.get(resource).into_iter().flatten() {
                    let is_pulled_in = configured.contains(resource);
                    // A later step would repeat a volatile change, and would no longer see a trigger.
                    let shares_step = is_pulled_in && effect.builds && (is_triggered || volatile.contains(resource));
                    let loses_it = (effect.deletes || effect.replaces) && batch.only_deletes();
                    let must_let_go = effect.destroys_last && batch.does(&[Action::Update, Action::Replace]);
                    if shares_step || loses_it || must_let_go {
                        constraints.insert((dependent, dependency));
                    }
                    if shares_step || is_pulled_in && effect.builds && !batch.only_deletes() {
                        constraints.insert((dependency, dependent));
                    }
                }
            }
        }
        constraints
    }
}

/// Among the batches that are free to go: first what is built, in natural order, then what is deleted, in reverse.
fn precedence(a: &Batch, b: &Batch) -> Ordering {
    let natural = alphanumeric_sort::compare_str(&a.address, &b.address);
    a.only_deletes().cmp(&b.only_deletes()).then(if a.only_deletes() { natural.reverse() } else { natural })
}

fn schedule(mut graph: DiGraph<Vec<Batch>, ()>) -> Vec<Vec<Batch>> {
    for batches in graph.node_weights_mut() {
        batches.sort_unstable_by(|a, b| b.is_unit.cmp(&a.is_unit).then(precedence(a, b)));
    }
    let mut ranked: Vec<NodeIndex> = graph.node_indices().collect();
    ranked.sort_unstable_by(|a, b| {
        graph[*a][0].is_unit.cmp(&graph[*b][0].is_unit).then(precedence(&graph[*a][0], &graph[*b][0]))
    });
    let mut waiting: Vec<usize> =
        graph.node_indices().map(|node| graph.neighbors_directed(node, Incoming).count()).collect();

    let mut steps = Vec::new();
    while let Some(position) = ranked.iter().position(|node| waiting[node.index()] == 0) {
        let node = ranked.remove(position);
        graph.neighbors_directed(node, Outgoing).for_each(|later| waiting[later.index()] -= 1);
        if graph[node][0].is_unit {
            let (mut step, mut pending) = (Vec::new(), vec![node]);
            while let Some(node) = pending.pop() {
                if !graph[node].is_empty() {
                    step.append(&mut graph[node]);
                    pending.extend(graph.neighbors_directed(node, Incoming));
                }
            }
            steps.push(step);
        }
    }
    steps
}
