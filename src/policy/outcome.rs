//! What came of a task. This is the one place that decides `changed`, what is `done`, and whether an apply or a
//! destroy succeeded. An exit code alone decides none of them.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use crate::model::plan::{Action, Change, Plan};
use crate::model::progress::Progress;
use crate::model::snapshot::Snapshot;
use crate::model::spare;
use crate::model::state::{Instance, State};

/// Something that a task saw or did.
pub enum Evidence<'a> {
    /// A plan that may yet be refused, or carried out in steps.
    Planned(&'a Plan),
    /// A plan that stands for the real run, in check mode or with `state: planned`.
    Previewed(&'a Plan),
    /// A preview that is known to have changes, but not which: its JSON is denied, or its workspace is yet to be made.
    PreviewedUnseen,
    /// An apply of a plan file. The plan is `None` if its JSON could not be read.
    Applied { plan: Option<&'a Plan>, is_supplied: bool, run: Run<'a> },
    /// A plain destroy. `is_whole` says that it has no targets or excludes.
    Destroyed { is_whole: bool, run: Run<'a> },
    /// The state was migrated or had a provider replaced, or in check mode would be.
    StateRewritten,
    /// The workspace was deleted, or in check mode would be.
    WorkspaceDeleted,
    /// With `state: initialized`, init had something to do.
    Initialized,
    /// A dead job's lock was released.
    Unlocked,
}

/// What is known of one apply or destroy. A state is `None` if it was not read or could not be.
#[derive(Clone, Copy)]
pub struct Run<'a> {
    pub exited_ok: bool,
    pub progress: &'a Progress,
    pub before: Option<&'a Snapshot>,
    pub after: Option<&'a Snapshot>,
}

/// The changes of a task and how far they got. It is made only by [`outcome`], and only ever grows more certain.
#[derive(Default)]
pub struct Outcome {
    changed: bool,
    has_begun: bool,
    has_failed: bool,
    /// With whether each is done, by address and action.
    changes: BTreeMap<(String, String), (Change, bool)>,
    /// By address.
    drift: BTreeMap<String, Change>,
    output_changes: BTreeSet<String>,
    /// The objects whose change a plan listed, and its apply skipped or would skip.
    spared: BTreeSet<String>,
}

/// What follows from one piece of evidence.
pub fn outcome(evidence: Evidence) -> Outcome {
    match evidence {
        Evidence::Planned(plan) => planned(plan),
        Evidence::Previewed(plan) => Outcome { changed: plan.would_change(), ..planned(plan) },
        Evidence::Applied { plan, run, .. } if run.claims_success() => applied(plan, run),
        Evidence::Applied { plan, is_supplied, run } => half_applied(plan, is_supplied, run),
        Evidence::Destroyed { is_whole, run } => destroyed(is_whole, run),
        Evidence::Initialized
        | Evidence::Unlocked
        | Evidence::PreviewedUnseen
        | Evidence::StateRewritten
        | Evidence::WorkspaceDeleted => Outcome { changed: true, ..Outcome::default() },
    }
}

/// Whether the outcome of an apply depends on the state afterwards, which can take a process to read.
pub fn needs_state_after(plan: Option<&Plan>, exited_ok: bool, progress: &Progress) -> bool {
    !exited_ok
        || !progress.has_finished
        || plan.is_some_and(|plan| plan.changes.iter().any(|change| is_unconfirmed(change, progress)))
}

/// Whether a destroy with no targets is sure to have left nothing, so that the state need not be read again.
pub fn has_destroyed_everything(before: &Snapshot, exited_ok: bool, progress: &Progress) -> bool {
    let is_destroyed = |state: &State| state.managed().all(|instance| progress.destroyed.contains(&instance.address));
    exited_ok && progress.has_finished && before.state().is_some_and(is_destroyed)
}

/// Whether even an apply that succeeds may skip this change: see [`super::bounds`]. A delete is never taken on trust.
fn needs_proof(change: &Change) -> bool {
    change.may_be_skipped || change.action == Action::Delete
}

fn is_unconfirmed(change: &Change, progress: &Progress) -> bool {
    needs_proof(change) && !is_done(change, progress, None)
}

fn planned(plan: &Plan) -> Outcome {
    Outcome {
        changes: plan.changes.iter().map(|change| (key(change), (change.clone(), false))).collect(),
        drift: plan.drift.iter().map(|change| (change.address.clone(), change.clone())).collect(),
        output_changes: plan.output_changes.iter().cloned().collect(),
        spared: plan.spared.iter().map(|change| change.address.clone()).collect(),
        ..Outcome::default()
    }
}

fn applied(plan: Option<&Plan>, run: Run) -> Outcome {
    let Some(plan) = plan else { return Outcome { changed: true, has_begun: true, ..Outcome::default() } };
    let changed = !plan.output_changes.is_empty() || plan.changes.is_empty() && plan.would_change();
    let mut outcome = Outcome { changed, has_begun: true, ..planned(plan) };
    for change in &plan.changes {
        outcome.record(change, !(is_unconfirmed(change, run.progress) && run.has_skipped(change)));
    }
    outcome.record_surprises(plan, run.progress);
    outcome
}

fn half_applied(plan: Option<&Plan>, is_supplied: bool, run: Run) -> Outcome {
    // With a stale plan, the state differs from the plan's through none of our doing.
    let may_have_written = run.progress.has_started || !is_supplied;
    let mut outcome = Outcome {
        changed: may_have_written && run.has_changed_state(),
        has_begun: run.progress.has_started,
        ..plan.map(planned).unwrap_or_default()
    };
    for change in plan.into_iter().flat_map(|plan| &plan.changes) {
        outcome.record(change, is_done(change, run.progress, run.state_after().filter(|_| may_have_written)));
    }
    plan.into_iter().for_each(|plan| outcome.record_surprises(plan, run.progress));
    // Without its closing line, an apply has succeeded only if everything that it was to do can be seen.
    let is_seen = |plan: &Plan| {
        plan.changes.iter().all(|change| outcome.is_done(change)) && (outcome.changed || !plan.would_change())
    };
    outcome.has_failed = !(run.exited_ok && plan.is_some_and(is_seen));
    outcome
}

/// A plain destroy has no plan JSON, so its changes come from what it announced and from the state.
fn destroyed(is_whole: bool, run: Run) -> Outcome {
    let progress = run.progress;
    let mut outcome =
        Outcome { changed: run.has_changed_state(), has_begun: progress.has_started, ..Outcome::default() };
    let is_seen = is_whole && run.state_after().is_some_and(State::is_empty);
    outcome.has_failed = !(run.claims_success() || run.exited_ok && is_seen);
    let is_gone = |address: &str| run.state_after().is_some_and(|after| after.find(address).is_none());
    for address in &progress.doomed {
        outcome.record(&Change::new(address, Action::Delete), is_gone(address) || progress.destroyed.contains(address));
    }
    let stored = run.before.and_then(Snapshot::state).into_iter().flat_map(State::managed);
    for address in stored.map(|it| &it.address).filter(|it| is_gone(it) && !progress.doomed.contains(*it)) {
        if progress.forgotten.contains(address) {
            outcome.record(&Change::new(address, Action::Forget), true);
        } else if !progress.has_started && !progress.has_finished {
            // The list of what it would destroy may never have arrived, as when a remote run is cancelled.
            outcome.record(&Change::new(address, Action::Delete), true);
        } else if !progress.moved_from.contains(address) {
            // Somebody else had deleted it, so the destroy only dropped it from the state.
            outcome.drift.insert(address.clone(), Change::new(address, Action::Delete));
        }
    }
    if let (Some(before), Some(after)) = (run.before, run.after) {
        let changed = before.outputs().iter().filter(|(name, output)| after.outputs().get(*name) != Some(output));
        outcome.output_changes.extend(changed.map(|(name, _)| name.clone()));
    }
    outcome
}

impl<'a> Run<'a> {
    /// The engine exits with 0 when Terragrunt skips it, when a remote run is cancelled, and when it cannot print.
    fn claims_success(&self) -> bool {
        self.exited_ok && self.progress.has_finished
    }

    fn state_after(&self) -> Option<&'a State> {
        self.after?.state()
    }

    /// For a change that no progress line confirms.
    fn has_skipped(&self, change: &Change) -> bool {
        let address = &change.address;
        match (&change.action, self.before.and_then(Snapshot::state), self.state_after()) {
            (Action::Delete, _, after) => after.is_some_and(|after| !is_gone(change, after)),
            (Action::Create, _, Some(after)) => after.find(address).is_none(),
            (_, Some(before), Some(after)) if !self.progress.has_started => {
                let earlier = before.objects_at(change.previous_address.as_ref().unwrap_or(address));
                earlier.map(Instance::essence).eq(after.objects_at(address).map(Instance::essence))
            }
            // A missing line counts only where lines are printed at all. It then says more than the state, which a
            // refresh changes too.
            _ => self.progress.has_started,
        }
    }

    /// Where the states cannot be compared, an operation that began may have changed something.
    fn has_changed_state(&self) -> bool {
        let compared = self.before.zip(self.after).and_then(|(before, after)| before.differs_from(after));
        compared.unwrap_or(self.progress.has_started)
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
        Action::Replace => {
            progress.created.contains(address) && (change.forgets_old || progress.destroyed.contains(address))
        }
        Action::Invoke => progress.invoked.contains(address),
        Action::Move | Action::Import => after.is_some_and(|state| state.find(address).is_some()),
        Action::Forget => {
            after.is_some_and(|state| state.find(address).is_none() && !spare::half_forgotten(state).contains(address))
        }
        Action::Unknown(_) => false,
    }
}

fn key(change: &Change) -> (String, String) {
    (change.address.clone(), change.action.name().into())
}

impl Outcome {
    fn record(&mut self, change: &Change, is_done: bool) {
        self.changes.entry(key(change)).or_insert_with(|| (change.clone(), false)).1 |= is_done;
        self.changed |= is_done;
    }

    /// What the engine says that it did counts, even if its graph had left that out.
    fn record_surprises(&mut self, plan: &Plan, progress: &Progress) {
        plan.spared
            .iter()
            .filter(|change| is_done(change, progress, None))
            .for_each(|change| self.record(change, true));
    }

    /// Takes in the outcome of a later step of the same task.
    pub fn extend(&mut self, later: Self) {
        self.changed |= later.changed;
        self.has_begun |= later.has_begun;
        self.has_failed = later.has_failed;
        later.changes.values().for_each(|(change, is_done)| self.record(change, *is_done));
        self.drift.extend(later.drift);
        self.output_changes.extend(later.output_changes);
        self.spared.extend(later.spared);
    }

    /// After a success, what is not done turned out to be no change, or was skipped by the engine.
    pub fn drop_undone(&mut self) {
        let undone = self.changes.extract_if(.., |_, (_, is_done)| !*is_done).map(|(_, (change, _))| change);
        self.spared.extend(undone.filter(needs_proof).map(|change| change.address));
    }

    /// The objects that the plan's text changes, and that stay as they are. One that a serialised step skips may well be
    /// changed by the next.
    pub fn spared(&self) -> Vec<&str> {
        let operations = self.changes().map(|(change, _)| change).filter(|change| change.action.is_operation());
        let changed: HashSet<&str> = operations.map(|change| change.address.as_str()).collect();
        self.spared.iter().map(String::as_str).filter(|address| !changed.contains(address)).collect()
    }

    pub fn changed(&self) -> bool {
        self.changed
    }

    /// Whether the latest step failed, or gave no evidence that it succeeded.
    pub fn has_failed(&self) -> bool {
        self.has_failed
    }

    /// The engine may have changed something, so no step may be tried again.
    pub fn has_begun(&self) -> bool {
        self.has_begun || self.changes().any(|(_, is_done)| *is_done)
    }

    /// Each change and whether it is done, in order of address.
    pub fn changes(&self) -> impl Iterator<Item = &(Change, bool)> {
        self.changes.values()
    }

    pub fn drift(&self) -> impl Iterator<Item = &Change> {
        self.drift.values()
    }

    pub fn output_changes(&self) -> &BTreeSet<String> {
        &self.output_changes
    }

    pub fn is_done(&self, change: &Change) -> bool {
        self.changes.get(&key(change)).is_some_and(|(_, is_done)| *is_done)
    }

    /// The addresses whose real object the task has changed.
    pub fn operated(&self) -> HashSet<&str> {
        let done = self.changes().filter(|(change, is_done)| *is_done && change.action.is_operation());
        done.map(|(change, _)| change.address.as_str()).collect()
    }
}
