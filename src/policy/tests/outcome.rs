use serde_json::json;

use crate::model::plan::Plan;
use crate::model::progress::Event::{Completed, Finished, MovedFrom, Started, WillDestroy, WillForget};
use crate::model::progress::Operation::{Create, Destroy, Invoke, Update};
use crate::model::progress::{Event, Operation, Progress};
use crate::model::snapshot::Snapshot;
use crate::policy::bounds::cast_doubt;
use crate::policy::outcome::{Evidence, Outcome, Run, has_destroyed_everything, needs_state_after, outcome};
use crate::testing::build::{plan, plan_of, resource_change, snapshot};

/// What was seen of one command. The states are unknown until they are given.
struct Seen {
    exit_code: i32,
    progress: Progress,
    states: Option<(Snapshot, Snapshot)>,
}

fn exit(exit_code: i32, events: &[Event]) -> Seen {
    Seen { exit_code, progress: events.iter().cloned().collect(), states: None }
}

impl Seen {
    fn between(self, before: &[&str], after: &[&str]) -> Self {
        Self { states: Some((snapshot(before), snapshot(after))), ..self }
    }

    fn outputs_only(self, before: u32, after: u32) -> Self {
        let only = |value| Snapshot::OutputsOnly([("n".to_string(), json!({"value": value}))].into_iter().collect());
        Self { states: Some((only(before), only(after))), ..self }
    }

    fn taint_after(&mut self, address: &str) {
        let Some((_, Snapshot::Whole(after))) = &mut self.states else { unreachable!() };
        after.instances.iter_mut().find(|instance| instance.address == address).unwrap().is_tainted = true;
    }

    fn run(&self) -> Run<'_> {
        let (before, after) = self.states.as_ref().map(|(before, after)| (before, after)).unzip();
        Run { exited_ok: self.exit_code == 0, progress: &self.progress, before, after }
    }

    fn applying(&self, plan: &Plan) -> Outcome {
        outcome(Evidence::Applied { plan: Some(plan), is_supplied: plan.origin.is_supplied, run: self.run() })
    }

    fn destroying(&self) -> Outcome {
        outcome(Evidence::Destroyed { is_whole: true, run: self.run() })
    }
}

fn did(operation: Operation, address: &str) -> Vec<Event> {
    vec![Started(operation, address.into()), Completed(operation, address.into())]
}

#[track_caller]
fn assert_is(outcome: &Outcome, expected: &str) {
    let verdict = if outcome.has_failed() { "failed" } else { "ok" };
    let changed = if outcome.changed() { "changed" } else { "unchanged" };
    let changes = outcome.changes().map(|(change, is_done)| {
        format!("; {} {} {}", change.action.name(), change.address, if *is_done { "done" } else { "undone" })
    });
    assert_eq!(format!("{verdict}, {changed}{}", changes.collect::<String>()), expected);
}

fn two_creates() -> Plan {
    plan(&[("a.b", "create"), ("a.c", "create")])
}

#[test]
fn a_plan_is_a_change_only_as_a_preview() {
    let plan = plan(&[("a.b", "create")]);
    assert_is(&outcome(Evidence::Planned(&plan)), "ok, unchanged; create a.b undone");
    assert_is(&outcome(Evidence::Previewed(&plan)), "ok, changed; create a.b undone");
    assert_is(&outcome(Evidence::StateRewritten), "ok, changed");
    assert_is(&outcome(Evidence::WorkspaceDeleted), "ok, changed");
}

#[test]
fn the_closing_line_and_exit_code_0_prove_the_whole_plan() {
    let success = exit(0, &[Finished]);
    assert_is(&success.applying(&two_creates()), "ok, changed; create a.b done; create a.c done");
    assert_is(&success.applying(&plan(&[("a.b", "no-op")])), "ok, unchanged");
    assert_is(&success.applying(&plan_of(json!({"output_changes": {"n": {"actions": ["update"]}}}))), "ok, changed");
    assert_is(&outcome(Evidence::Applied { plan: None, is_supplied: false, run: success.run() }), "ok, changed");
    assert!(exit(1, &[Finished]).applying(&two_creates()).has_failed());
}

#[test]
fn drift_is_a_change_only_in_a_refresh() {
    let mut plan = plan_of(json!({"resource_drift": [resource_change("a.b", "update")]}));
    assert_is(&exit(0, &[Finished]).applying(&plan), "ok, unchanged");
    plan.origin.is_refresh_only = true;
    assert_is(&exit(0, &[Finished]).applying(&plan), "ok, changed");
}

#[test]
fn a_failure_reports_how_far_it_got() {
    let half = exit(1, &did(Create, "a.b")).applying(&two_creates());
    assert_is(&half, "failed, changed; create a.b done; create a.c undone");
    assert!(half.has_begun());
    let none = exit(1, &[]).between(&[], &[]).applying(&two_creates());
    assert_is(&none, "failed, unchanged; create a.b undone; create a.c undone");
    assert!(!none.has_begun());
}

#[test]
fn a_tainted_object_changes_the_state_but_is_not_done() {
    let mut seen = exit(1, &[Started(Create, "a.b".into())]).between(&[], &["a.b"]);
    seen.taint_after("a.b");
    assert_is(&seen.applying(&plan(&[("a.b", "create")])), "failed, changed; create a.b undone");
}

#[test]
fn exit_code_0_without_the_closing_line_needs_every_change_to_be_seen() {
    let after = |addresses| exit(0, &[]).between(&[], addresses).applying(&two_creates());
    assert_is(&after(&[]), "failed, unchanged; create a.b undone; create a.c undone");
    assert_is(&after(&["a.b"]), "failed, changed; create a.b done; create a.c undone");
    assert_is(&after(&["a.b", "a.c"]), "ok, changed; create a.b done; create a.c done");
    let outputs = plan_of(json!({"output_changes": {"n": {"actions": ["update"]}}}));
    assert_is(&exit(0, &[]).between(&[], &[]).applying(&outputs), "failed, unchanged");
    let unread = outcome(Evidence::Applied { plan: None, is_supplied: false, run: exit(0, &[]).run() });
    assert_is(&unread, "failed, unchanged");
}

#[test]
fn under_concise_output_the_state_shows_that_the_apply_began() {
    let plan = plan(&[("a.new", "create"), ("a.old", "delete"), ("a.same", "update"), ("a.spared", "forget")]);
    let seen = exit(1, &[]).between(&["a.old", "a.same", "a.spared"], &["a.new", "a.same"]).applying(&plan);
    assert_is(
        &seen,
        "failed, changed; create a.new done; delete a.old done; update a.same undone; forget a.spared done",
    );
    assert!(seen.has_begun());
}

#[test]
fn a_stale_supplied_plan_takes_no_credit_for_the_work_of_others() {
    let mut stale = plan(&[("a.b", "create")]);
    stale.origin.is_supplied = true;
    assert_is(&exit(1, &[]).between(&[], &["a.b"]).applying(&stale), "failed, unchanged; create a.b undone");
}

#[test]
fn outputs_alone_say_nothing_about_resources() {
    let deletes = plan(&[("a.b", "delete")]);
    let started = [Started(Destroy, "a.b".into())];
    assert_is(&exit(1, &[]).outputs_only(1, 1).applying(&deletes), "failed, unchanged; delete a.b undone");
    assert_is(&exit(1, &[]).outputs_only(1, 2).applying(&deletes), "failed, changed; delete a.b undone");
    assert_is(&exit(0, &started).outputs_only(1, 1).destroying(), "failed, changed; delete a.b undone");
}

#[test]
fn a_replacement_needs_its_destroy_unless_it_forgets_the_old_object() {
    let created = exit(1, &did(Create, "a.b"));
    for (actions, state) in [("create,delete", "undone"), ("forget,create", "done"), ("create,forget", "done")] {
        assert_is(&created.applying(&plan(&[("a.b", actions)])), &format!("failed, changed; replace a.b {state}"));
    }
    let both = exit(1, &[did(Destroy, "a.b"), did(Create, "a.b")].concat());
    assert_is(&both.applying(&plan(&[("a.b", "delete,create")])), "failed, changed; replace a.b done");
}

#[test]
fn an_invoked_action_is_a_change() {
    let plan = plan_of(json!({"action_invocations": [{"address": "action.a.b"}]}));
    assert_is(&exit(0, &[Finished]).applying(&plan), "ok, changed; invoke action.a.b done");
    let invoked = exit(1, &did(Invoke, "action.a.b")).between(&[], &[]);
    assert_is(&invoked.applying(&plan), "failed, changed; invoke action.a.b done");
    assert_is(&exit(1, &[]).applying(&plan), "failed, unchanged; invoke action.a.b undone");
}

#[test]
fn a_delete_that_a_targeted_apply_skipped_is_dropped() {
    let seen = exit(0, &[Finished]).between(&["a.b", "a.c"], &["a.c"]);
    let mut outcome = seen.applying(&plan(&[("a.b", "delete"), ("a.c", "delete")]));
    outcome.drop_undone();
    assert_eq!(outcome.spared(), ["a.c"]);
    assert_is(&outcome, "ok, changed; delete a.b done");
}

/// As for a remote run with targets, which has no graph to settle the doubt beforehand.
fn in_doubt(changes: &[(&str, &str)]) -> Plan {
    let mut plan = plan(changes);
    cast_doubt(&mut plan, None);
    plan
}

#[test]
fn a_change_in_doubt_is_done_only_if_a_line_or_the_state_shows_it() {
    let plan = in_doubt(&[("a.new", "create"), ("a.other", "create"), ("a.same", "update"), ("a.told", "update")]);
    let lines = exit(0, &[did(Update, "a.told"), vec![Finished]].concat());
    assert!(needs_state_after(Some(&plan), true, &lines.progress));
    let mut seen = lines.between(&["a.same", "a.told"], &["a.new", "a.same", "a.told"]);
    // The state of `a.same` differs, as after a refresh. But lines are printed, and none is about that.
    seen.taint_after("a.same");
    let mut outcome = seen.applying(&plan);
    outcome.drop_undone();
    assert_is(&outcome, "ok, changed; create a.new done; update a.told done");
    assert_eq!(outcome.spared(), ["a.other", "a.same"]);
}

#[test]
fn with_no_lines_a_change_in_doubt_is_skipped_only_if_the_state_shows_that() {
    let plan = in_doubt(&[("a.b", "delete,create")]);
    let mut seen = exit(0, &[Finished]).between(&["a.b"], &["a.b"]);
    assert_is(&seen.applying(&plan), "ok, unchanged; replace a.b undone");
    seen.taint_after("a.b");
    assert_is(&seen.applying(&plan), "ok, changed; replace a.b done");
    assert_is(&exit(0, &[Finished]).applying(&plan), "ok, changed; replace a.b done");
}

#[test]
fn a_spared_change_that_the_engine_makes_after_all_is_reported() {
    let mut plan = plan(&[("a.b", "delete"), ("a.c", "delete")]);
    plan.spared = std::mem::take(&mut plan.changes);
    for (code, verdict) in [(0, "ok"), (1, "failed")] {
        let outcome = exit(code, &[did(Destroy, "a.b"), vec![Finished]].concat()).applying(&plan);
        assert_is(&outcome, &format!("{verdict}, changed; delete a.b done"));
        assert_eq!(outcome.spared(), ["a.c"]);
    }
}

#[test]
fn a_later_step_never_undoes_an_earlier_one() {
    let mut total = exit(0, &[Finished]).applying(&plan(&[("a.b", "create")]));
    total.extend(exit(1, &[]).applying(&two_creates()));
    assert_is(&total, "failed, changed; create a.b done; create a.c undone");
}

#[test]
fn a_destroy_is_judged_by_what_is_gone() {
    let announced = [WillDestroy("a.b".into()), WillDestroy("a.c".into())];
    let destroy = |code, after| exit(code, &announced).between(&["a.b", "a.c"], after).destroying();
    assert_is(&destroy(0, &[]), "ok, changed; delete a.b done; delete a.c done");
    assert_is(&destroy(1, &["a.c"]), "failed, changed; delete a.b done; delete a.c undone");
    assert_is(&destroy(0, &["a.b", "a.c"]), "failed, unchanged; delete a.b undone; delete a.c undone");
    assert_is(&exit(1, &announced).destroying(), "failed, unchanged; delete a.b undone; delete a.c undone");
    assert_is(&exit(0, &[Finished]).between(&[], &[]).destroying(), "ok, unchanged");
    let silent = exit(0, &[]).between(&["a.b"], &[]);
    assert!(outcome(Evidence::Destroyed { is_whole: false, run: silent.run() }).has_failed());
}

#[test]
fn a_destroy_tells_forgotten_moved_and_vanished_objects_apart() {
    let events = [WillForget("a.spared".into()), WillDestroy("a.new".into()), MovedFrom("a.old".into()), Finished];
    let outcome = exit(0, &events).between(&["a.old", "a.spared", "a.vanished"], &[]).destroying();
    assert_is(&outcome, "ok, changed; delete a.new done; forget a.spared done");
    assert_eq!(outcome.drift().map(|change| &change.address).collect::<Vec<_>>(), ["a.vanished"]);
}

#[test]
fn a_destroy_whose_output_never_arrived_is_not_taken_for_drift() {
    let outcome = exit(1, &[]).between(&["a.b", "a.c"], &["a.c"]).destroying();
    assert_is(&outcome, "failed, changed; delete a.b done");
    assert_eq!(outcome.drift().count(), 0);
}

#[test]
fn the_state_is_read_again_only_where_the_output_leaves_doubt() {
    let plan = plan(&[("a.b", "delete")]);
    for (seen, is_certain) in [
        (exit(0, &[Completed(Destroy, "a.b".into()), Finished]), true),
        (exit(1, &[Completed(Destroy, "a.b".into()), Finished]), false),
        (exit(0, &[Completed(Destroy, "a.b".into())]), false),
        (exit(0, &[Completed(Update, "a.b".into()), Finished]), false),
    ] {
        let (exited_ok, progress) = (seen.exit_code == 0, &seen.progress);
        assert_eq!(needs_state_after(Some(&plan), exited_ok, progress), !is_certain, "{progress:?}");
        assert_eq!(has_destroyed_everything(&snapshot(&["a.b"]), exited_ok, progress), is_certain, "{progress:?}");
        assert!(!has_destroyed_everything(&Snapshot::OutputsOnly(Default::default()), exited_ok, progress));
    }
}
