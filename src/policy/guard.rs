//! The only way to an apply. Every rule decides from the plan's JSON, never from its text.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::refactor::{Refactors, STILL_CONFIGURED};
use crate::model::address::Pattern;
use crate::model::plan::{Action, Change, Origin, Plan};
use crate::model::state::State;
use crate::model::{address, spare};
use crate::notice::Notice;

const HALF_FORGOTTEN: &str = "An earlier run was stopped while it was forgetting objects, and this one would \
                              destroy them. Run that task with forget again first";

const MOVED_TO_NOTHING: &str = "The plan would destroy objects that are to be moved. Check that the new address is in \
                                the configuration and not yet in the state, or list them in allow_destroy";

const WAY_THROUGH: &str = "If that is intended, list them in allow_destroy";

/// What a task must not do.
#[derive(Clone, Default)]
pub struct Guards {
    /// The task was asked to destroy, so the rules against deleting do not apply.
    pub is_destroy: bool,
    pub check_destroy: bool,
    pub check_replace: bool,
    pub allow_destroy: Vec<Pattern>,
    /// What is to be forgotten or moved must not be destroyed instead.
    pub refactors: Refactors,
    /// The entries of `forget` and `moves` that match nothing in the state, which is what a typo looks like.
    pub unmatched: Vec<String>,
    /// The task serialises, which it cannot do with an action that it does not know.
    pub is_serialized: bool,
}

/// Proof that a plan file has passed the guards. An apply takes the name of its file from this and nothing else.
#[derive(Debug)]
pub struct Approved(PathBuf);

impl Approved {
    pub fn file(&self) -> &Path {
        &self.0
    }
}

/// Approves a plan unread, if no rule could refuse it. Its JSON can then be read beside the apply.
/// `stored` is the state that it starts from, if that is known.
pub fn waive(guards: &Guards, origin: &Origin, stored: Option<&State>) -> Option<Approved> {
    let has_rules = guards.check_destroy
        || guards.check_replace
        || guards.is_serialized
        || !guards.refactors.forget.is_empty()
        || !guards.refactors.moves.is_empty()
        || origin.is_supplied
        || stored.is_none_or(|state| !spare::half_forgotten(state).is_empty());
    (!has_rules).then(|| Approved(origin.file.clone()))
}

/// Approves a remote plan whose JSON we may not read, if no rule needs that. The service itself ties such a plan to its
/// workspace, so being supplied is a reason to look only for a destroy.
pub fn judge_unseen(guards: &Guards, origin: &Origin, stored: Option<&State>) -> Result<Approved, Notice> {
    let origin = Origin { is_supplied: origin.is_supplied && guards.is_destroy, ..origin.clone() };
    waive(guards, &origin, stored).ok_or(Notice::plain(
        "The guards cannot judge the plan, because this token may not read it as JSON. That takes admin access to the \
         workspace. Use such a token, or leave out check_destroy, check_replace, forget, moves and serialize",
    ))
}

/// Approves a plan, or says why not.
pub fn judge(guards: &Guards, plan: &Plan) -> Result<Approved, Notice> {
    refuse(plan, "The plan has an action that this module does not know, so it cannot judge it", |change| {
        matches!(change.action, Action::Unknown(_))
    })?;
    refuse(plan, HALF_FORGOTTEN, |change| change.was_being_forgotten && change.action != Action::Forget)?;
    if guards.is_destroy {
        // A destroy plan forgets the objects that have `lifecycle { destroy = false }`.
        let headline = "state is absent, but the plan in plan_file does more than delete";
        refuse(plan, headline, |change| {
            plan.origin.is_supplied && !matches!(change.action, Action::Delete | Action::Forget)
        })
        .map_err(|refusal| refusal.and("Save one with state: planned and destroy: true, or drop plan_file"))?;
        if plan.origin.is_supplied
            && plan.changes.is_empty()
            && plan.untouched.iter().any(|address| !address::is_data(address))
        {
            return Err(Notice::plain(
                "state is absent, but the plan in plan_file leaves everything standing. Save one with state: planned and \
                 destroy: true, or drop plan_file",
            ));
        }
    } else {
        judge_refactors(guards, plan)?;
        let headline = "Refused by check_destroy: the plan would destroy some resources";
        refuse(plan, headline, |change| guards.check_destroy && guards.protects(change, Action::Delete))
            .map_err(|refusal| refusal.and(WAY_THROUGH))?;
        let headline = "Refused by check_replace: the plan would replace some resources";
        let is_refused = |change: &Change| guards.check_replace && guards.protects(change, Action::Replace);
        refuse(plan, headline, is_refused).map_err(|refusal| {
            refusal.and(&reasons(plan.changes.iter().filter(|change| is_refused(change)))).and(WAY_THROUGH)
        })?;
    }
    Ok(Approved(plan.origin.file.clone()))
}

/// The one rule for a plain destroy, which has no saved plan to judge.
pub fn judge_destroy(before: &State) -> Result<(), Notice> {
    let half_forgotten = spare::half_forgotten(before);
    if half_forgotten.is_empty() { Ok(()) } else { Err(Notice::listing(HALF_FORGOTTEN, half_forgotten)) }
}

fn judge_refactors(guards: &Guards, plan: &Plan) -> Result<(), Notice> {
    let is_to_be_forgotten = |address: &str| guards.refactors.forget.iter().any(|pattern| pattern.covers(address));
    refuse(plan, "The plan would destroy objects that are to be forgotten", |change| {
        let was_named =
            is_to_be_forgotten(&change.address) || change.previous_address.as_deref().is_some_and(is_to_be_forgotten);
        matches!(change.action, Action::Delete | Action::Replace) && was_named
    })?;
    refuse(plan, STILL_CONFIGURED, |change| change.action != Action::Forget && is_to_be_forgotten(&change.address))?;
    refuse(plan, MOVED_TO_NOTHING, |change| {
        // The engine skips a move to an address that is taken, and then the object keeps its old one.
        let old = change.previous_address.as_ref().unwrap_or(&change.address);
        guards.protects(change, Action::Delete)
            && guards.refactors.moves.iter().any(|entry| address::is_within_end(old, &entry.from, &entry.to))
    })?;
    let deleted = addresses(plan, |change| guards.protects(change, Action::Delete));
    if guards.unmatched.is_empty() || deleted.is_empty() {
        return Ok(());
    }
    Err(Notice::new(
        "An entry of forget or moves matches nothing in the state, and the plan would destroy some resources. \
         Correct the entry, or list the resources in allow_destroy",
        format!(". Unmatched: {}. Would be destroyed: {}", guards.unmatched.join(", "), deleted.join(", ")),
    ))
}

/// Why these replacements are planned. The instances of one block mostly share a reason, which is given once.
fn reasons<'a>(replacements: impl Iterator<Item = &'a Change>) -> String {
    let reason = |change: &Change| {
        let reason = match change.forced_by.as_deref() {
            Some(attributes @ [_, ..]) => format!("a change of {}", attributes.join(", ")),
            _ if change.is_tainted => "its being tainted".into(),
            _ if change.is_triggered => "replace_triggered_by".into(),
            _ => "request".into(),
        };
        format!("{} by {reason}", address::without_keys(&change.address))
    };
    format!(
        "Replacement is forced for {}",
        replacements.map(reason).collect::<BTreeSet<_>>().into_iter().collect::<Vec<_>>().join("; ")
    )
}

impl Guards {
    /// Whether `change` does `action` to an object that `allow_destroy` does not cover.
    fn protects(&self, change: &Change, action: Action) -> bool {
        change.action == action && !self.allow_destroy.iter().any(|pattern| pattern.covers(&change.address))
    }
}

fn refuse(plan: &Plan, headline: &str, is_refused: impl Fn(&Change) -> bool) -> Result<(), Notice> {
    let refused = addresses(plan, is_refused);
    if refused.is_empty() { Ok(()) } else { Err(Notice::listing(headline, refused)) }
}

fn addresses(plan: &Plan, is_wanted: impl Fn(&Change) -> bool) -> Vec<&str> {
    plan.changes.iter().filter(|change| is_wanted(change)).map(|change| change.address.as_str()).collect()
}
