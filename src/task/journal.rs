//! What a task has planned and done so far. It outlives a failure.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::PathBuf;

use crate::cycle::graph::Cycle;
use crate::model::plan::{Action, Change, Plan};
use crate::model::state::Outputs;
use crate::notice::Notice;
use crate::system::process::Finished;

pub struct Entry {
    pub change: Change,
    pub is_done: bool,
}

#[derive(Default)]
pub struct Journal {
    pub changed: bool,
    /// The engine may have changed something, so no step may be tried again.
    pub has_begun: bool,
    pub workspace: Option<String>,
    pub command: String,
    /// By address and action.
    pub entries: BTreeMap<(String, String), Entry>,
    /// By address.
    pub drift: BTreeMap<String, Change>,
    pub output_changes: BTreeSet<String>,
    pub outputs: Outputs,
    pub planned_outputs: Option<Outputs>,
    pub plan_text: Option<Finished>,
    /// The output of a destroy, which begins with its plan.
    pub destroy_text: Option<PathBuf>,
    /// Every apply and destroy, finished or failed.
    pub operations: Vec<Finished>,
    /// Names of our own making in the engine's text, and what the user knows them as.
    pub renames: BTreeMap<String, String>,
    pub cycles: Vec<Cycle>,
    pub warnings: Vec<Notice>,
}

fn key(change: &Change) -> (String, String) {
    (change.address.clone(), change.action.name().into())
}

impl Journal {
    pub fn warn(&mut self, warning: Notice) {
        if !self.warnings.contains(&warning) {
            self.warnings.push(warning);
        }
    }

    pub fn expect(&mut self, plan: &Plan) {
        plan.changes.iter().for_each(|change| self.record(change, false));
        self.output_changes.extend(plan.output_changes.iter().cloned());
        self.drift.extend(plan.drift.iter().map(|change| (change.address.clone(), change.clone())));
    }

    pub fn record(&mut self, change: &Change, is_done: bool) {
        self.entries.entry(key(change)).or_insert_with(|| Entry { change: change.clone(), is_done }).is_done |= is_done;
        self.changed |= is_done;
    }

    /// After a success, what is not done turned out to be no change, or was skipped by the engine.
    pub fn drop_undone(&mut self) {
        let undone = self.entries.extract_if(.., |_, entry| !entry.is_done).map(|(_, entry)| entry.change);
        let spared: Vec<String> =
            undone.filter(|change| change.action == Action::Delete).map(|change| change.address).collect();
        if !spared.is_empty() {
            self.warn(Notice::listing("The plan listed these for deletion, but the engine left them alone", spared));
        }
    }

    pub fn is_done(&self, change: &Change) -> bool {
        self.entries.get(&key(change)).is_some_and(|entry| entry.is_done)
    }

    /// The addresses whose real object this run has changed.
    pub fn operated(&self) -> HashSet<String> {
        let done = self.entries.values().filter(|entry| entry.is_done && entry.change.action.is_operation());
        done.map(|entry| entry.change.address.clone()).collect()
    }
}
