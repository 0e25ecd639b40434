//! The only way to an apply. Every rule decides from the plan's JSON, never from its text.

use anyhow::{Result, bail, ensure};

use super::refactor;
use super::refactor::Refactoring;
use super::saved_plan::SavedPlan;
use super::workdir::Workdir;
use crate::model::address;
use crate::model::archive::Archive;
use crate::model::plan::{Action, Change, Plan};
use crate::notice::Notice;

pub const HALF_FORGOTTEN: &str = "An earlier run was stopped while it was forgetting objects, and this one would \
                                  destroy them. Run that task with forget again first";

const MOVED_TO_NOTHING: &str = "The plan would destroy objects that are to be moved. Check that the new address is in \
                                the configuration and not yet in the state, or list them in allow_destroy";

/// A plan that has passed the guards, in a task that may apply.
pub struct Approved<'p, 'a>(&'p SavedPlan<'a>);

impl<'p, 'a> Approved<'p, 'a> {
    pub fn plan(&self) -> &'p SavedPlan<'a> {
        self.0
    }
}

pub fn approve<'p, 'a>(
    workdir: &Workdir,
    plan: &'p SavedPlan<'a>,
    refactoring: &Refactoring,
) -> Result<Approved<'p, 'a>> {
    ensure!(!workdir.session.request.is_preview(), "a preview must not apply anything");
    judge(workdir, plan, refactoring).map(|()| Approved(plan))
}

fn has_rules(workdir: &Workdir, plan: &SavedPlan) -> bool {
    let request = &workdir.session.request;
    request.options.check_destroy
        || request.options.check_replace
        || ["forget", "moves", "serialize"].iter().any(|option| request.uses(option))
        || plan.is_supplied
        || plan.known_stored_state().is_none_or(|state| !crate::model::spare::half_forgotten(state).is_empty())
}

pub fn judge(workdir: &Workdir, plan: &SavedPlan, refactoring: &Refactoring) -> Result<()> {
    if !has_rules(workdir, plan) {
        return Ok(());
    }
    let request = &workdir.session.request;
    let details = plan.details()?;
    workdir.session.journal().expect(details);
    let refuse = |headline: &str, is_refused: &dyn Fn(&Change) -> bool| match addresses(details, is_refused) {
        refused if refused.is_empty() => Ok(()),
        refused => Err(Notice::listing(headline, refused)),
    };
    let is_allowed = |change: &Change| request.allow_destroy.iter().any(|pattern| pattern.covers(&change.address));
    let is_guarded_delete = |change: &Change| change.action == Action::Delete && !is_allowed(change);
    let is_to_be_forgotten = |address: &str| request.forget.iter().any(|pattern| pattern.covers(address));

    refuse("The plan has an action that this module does not know, so it cannot judge it", &|change| {
        matches!(change.action, Action::Unknown(_))
    })?;
    refuse(HALF_FORGOTTEN, &|change| change.was_being_forgotten && change.action != Action::Forget)?;
    if request.is_absent() {
        let headline = "state is absent, but the plan in plan_file does more than delete";
        return Ok(refuse(headline, &|change| plan.is_supplied && change.action != Action::Delete)?);
    }
    refuse("The plan would destroy objects that are to be forgotten", &|change| {
        let was_named =
            is_to_be_forgotten(&change.address) || change.previous_address.as_deref().is_some_and(is_to_be_forgotten);
        matches!(change.action, Action::Delete | Action::Replace) && was_named
    })?;
    refuse(refactor::STILL_CONFIGURED, &|change| {
        change.action != Action::Forget && is_to_be_forgotten(&change.address)
    })?;
    refuse(MOVED_TO_NOTHING, &|change| {
        // The engine skips a move to an address that is taken, and then the object keeps its old one.
        let old = change.previous_address.as_ref().unwrap_or(&change.address);
        is_guarded_delete(change)
            && request.options.moves.iter().any(|entry| address::is_within_end(old, &entry.from, &entry.to))
    })?;
    let deleted = addresses(details, &is_guarded_delete);
    if !refactoring.unmatched.is_empty() && !deleted.is_empty() {
        bail!(Notice::new(
            "An entry of forget or moves matches nothing in the state, and the plan would destroy some resources. \
             Correct the entry, or list the resources in allow_destroy",
            format!(". Unmatched: {}. Would be destroyed: {}", refactoring.unmatched.join(", "), deleted.join(", "))
        ));
    }
    if request.options.check_destroy {
        refuse("Refused by check_destroy: the plan would destroy some resources", &is_guarded_delete)?;
    }
    if request.options.check_replace {
        let headline = "Refused by check_replace: the plan would replace some resources";
        refuse(headline, &|change| change.action == Action::Replace && !is_allowed(change))?;
    }
    Ok(())
}

fn addresses<'a>(plan: &'a Plan, is_wanted: &dyn Fn(&Change) -> bool) -> Vec<&'a str> {
    plan.changes.iter().filter(|change| is_wanted(change)).map(|change| change.address.as_str()).collect()
}

/// The engine applies a plan to the backend that it was made for, whatever the directory is set to.
pub fn refuse_foreign(workdir: &Workdir, plan: &SavedPlan) -> Result<()> {
    let Some((backend, workspace)) = Archive::open(&plan.path).and_then(|mut archive| archive.destination()) else {
        return Ok(());
    };
    let own = workdir.location.workspace_name();
    if workspace != own {
        bail!(Notice::new("The plan in plan_file was made for another workspace", format!(": {workspace}, not {own}")));
    }
    let differences = backend.differences(&workdir.location.backend);
    if !differences.is_empty() {
        let advice = if workdir.session.request.options.force_init {
            ""
        } else {
            " (in a fresh checkout, set force_init: true)"
        };
        bail!(Notice::listing(
            format!("The plan in plan_file was made for another backend{advice}; it differs in"),
            differences
        ));
    }
    Ok(())
}
