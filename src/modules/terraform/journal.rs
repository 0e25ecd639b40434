//! What a task has planned and done so far.

use std::path::PathBuf;

use crate::cycle::graph::Cycle;
use crate::model::plan::Plan;
use crate::model::snapshot::Snapshot;
use crate::model::state::Outputs;
use crate::model::state_id::Described;
use crate::policy::outcome::{Evidence, Outcome, outcome};
use crate::system::process::Finished;

/// The makings of the reply, not yet masked. It outlives a failure.
#[derive(Default)]
pub struct Journal {
    pub outcome: Outcome,
    pub workspace: Option<String>,
    pub backend: Option<Described>,
    pub command: String,
    pub outputs: Outputs,
    pub planned_outputs: Outputs,
    pub plan_text: Option<Finished>,
    /// The output of a destroy, which begins with its plan.
    pub destroy_text: Option<PathBuf>,
    /// Every apply and destroy, finished or failed.
    pub operations: Vec<Finished>,
    /// The latest apply, if it made up secrets that we could not read from any state.
    pub unlearnt: Option<Finished>,
    pub cycles: Vec<Cycle>,
}

impl Journal {
    pub fn record(&mut self, evidence: Evidence) {
        self.outcome.extend(outcome(evidence));
    }

    pub fn record_preview(&mut self, plan: &Plan, current: &Snapshot) {
        self.record(Evidence::Previewed(plan));
        self.planned_outputs = plan.planned_outputs(current.outputs());
        self.outputs = current.outputs().clone();
    }

    /// For a task that has nothing to do.
    pub fn keep_outputs(&mut self, current: &Snapshot) {
        self.planned_outputs = current.outputs().clone();
        self.outputs = current.outputs().clone();
    }
}
