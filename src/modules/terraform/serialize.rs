//! `serialize`: one targeted plan and apply for each unit that changes, and then the rest.

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::{Result, bail};

use super::journal::Journal;
use super::{apply, destroy};
use crate::engine::version::Feature;
use crate::files;
use crate::model::address;
use crate::model::scope::{Goal, Scope};
use crate::model::snapshot::Snapshot;
use crate::model::state::State;
use crate::notice::Notice;
use crate::policy::guard::Guards;
use crate::policy::narrator::Step;
use crate::policy::refactor::Refactoring;
use crate::policy::schedule;
use crate::policy::schedule::Schedule;
use crate::policy::units::Units;
use crate::project::open::Project;
use crate::project::saved_plan::SavedPlan;
use crate::project::state;

/// `None` if the task serialises nothing.
pub fn units(entries: &[String], project: &mut Project, plan: &SavedPlan) -> Result<Option<Units>> {
    if entries.is_empty() {
        return Ok(None);
    }
    let stored: Vec<&str> = plan.before(project)?.state().into_iter().flat_map(State::addresses).collect();
    let details = plan.pending_details(project)?;
    let tree = project.config.tree(Some(&project.location.data_dir));
    let folder_of = |source: &str| project.config.dir.join(source).canonicalize().ok();
    Ok(Some(Units::select(entries, tree, &stored, details, folder_of)?))
}

/// A change that has passed the guards as a whole, and is to be carried out in steps, each of which passes them again.
pub struct Steps<'a> {
    pub schedule: Schedule<'a>,
    pub refactoring: &'a Refactoring,
    pub guards: &'a Guards,
}

impl Steps<'_> {
    pub fn run(&self, project: &mut Project, before: &Snapshot, journal: &mut Journal) -> Result<()> {
        let is_destroy = self.schedule.scope.goal == Goal::Destroy;
        if is_destroy && project.engine.has(Feature::MOVED)? {
            // A destroy plan does not list pending moves, and yet the engine refuses targets that leave one out.
            let stored = state::read(project)?;
            let may_have_moved = |address: &str| stored.state().is_none_or(|state| state.find(address).is_none());
            if self.schedule.changes().any(|change| may_have_moved(&change.address)) {
                self.refresh(project, journal)?;
            }
        }
        let steps = self.schedule.steps(before.state(), &unsettled(project));
        for (number, step) in (1..).zip(&steps) {
            project.transcript.live.enter(Step::Numbered { number, of: steps.len() });
            self.apply_targets(project, self.schedule.targets_for(step, &journal.outcome), journal)?;
        }
        project.transcript.live.enter(Step::Closing);
        if !is_destroy {
            return self.close(project, journal);
        }
        let left = state::read(project)?;
        destroy::destroy(project, self.schedule.scope, &left, journal)
    }

    fn apply_targets(&self, project: &mut Project, mut targets: Vec<String>, journal: &mut Journal) -> Result<()> {
        if targets.is_empty() {
            return Ok(());
        }
        // The first apply settles all moves.
        if journal.operations.is_empty() {
            targets.extend(self.schedule.ends_of_moves().chain(self.refactoring.forget_addresses.iter().cloned()));
        }
        let scope = Scope { targets, excludes: Vec::new(), ..self.schedule.remaining_scope(&journal.outcome) };
        let plan = SavedPlan::make(project, &scope, self.refactoring)?;
        let mut repeated = repeated_in(project, &plan, journal)?;
        repeated.retain(|address| self.schedule.units.unit_of(address).is_some());
        if !repeated.is_empty() {
            remember_unsettled(project, &repeated)?;
            bail!(Notice::listing(
                "serialize stopped, because the next step would change a unit a second time. Run the task again: it will \
                 then take that unit and its dependents in one step. These differ again right after being applied",
                repeated
            ));
        }
        self.apply(project, &plan, journal)
    }

    fn apply(&self, project: &mut Project, plan: &SavedPlan, journal: &mut Journal) -> Result<()> {
        let Some(details) = plan.pending_details(project)? else { return Ok(()) };
        let approved = apply::approve(project, plan, self.guards, journal)?;
        let parallelism =
            if self.schedule.units.count_in(details) > 1 { Some(1) } else { project.commands.parallelism };
        apply::apply(project, plan, approved, parallelism, journal).map(drop)
    }

    /// Applies what no step covered, and completes the outputs.
    fn close(&self, project: &mut Project, journal: &mut Journal) -> Result<()> {
        if self.schedule.is_complete(&journal.outcome) {
            return Ok(());
        }
        let plan = SavedPlan::make(project, &self.schedule.remaining_scope(&journal.outcome), self.refactoring)?;
        if repeated_in(project, &plan, journal)?.is_empty() {
            return self.apply(project, &plan, journal);
        }
        self.apply_targets(project, schedule::addresses_left(self.schedule.changes(), &journal.outcome), journal)?;
        if !project.engine.has(Feature::REFRESH_ONLY)? {
            project.transcript.warn(Notice::plain("Outputs may be out of date: this engine cannot update them alone"));
            return Ok(());
        }
        self.refresh(project, journal)
    }

    /// Brings outputs and addresses up to date, and changes no object.
    fn refresh(&self, project: &mut Project, journal: &mut Journal) -> Result<()> {
        let own = self.schedule.scope;
        let scope = Scope { goal: Goal::RefreshOnly, replace: Vec::new(), skips_refresh: false, ..own.clone() };
        let mut plan = SavedPlan::make(project, &scope, &Refactoring::default())?;
        // The engine does not count moves as something to apply.
        plan.is_pending |= own.goal == Goal::Destroy;
        self.apply(project, &plan, journal)
    }
}

fn repeated_in(project: &mut Project, plan: &SavedPlan, journal: &Journal) -> Result<Vec<String>> {
    Ok(plan.pending_details(project)?.map_or_else(Vec::new, |details| schedule::repeated_in(details, &journal.outcome)))
}

fn unsettled_path(project: &Project) -> PathBuf {
    project.location.data_dir.join("ansible-terraform-unsettled.json")
}

/// The resources that an earlier run saw change again right after an apply. It is a cache: without it, a run stops
/// where that one did, and writes it again.
fn unsettled(project: &Project) -> BTreeSet<String> {
    files::read_cache(&unsettled_path(project)).unwrap_or_default()
}

fn remember_unsettled(project: &Project, instances: &[String]) -> Result<()> {
    let mut unsettled = unsettled(project);
    unsettled.extend(instances.iter().map(|instance| address::without_keys(instance)));
    files::replace_privately(&unsettled_path(project), serde_json::to_vec(&unsettled)?.as_slice())
}
