use std::path::Path;

use crate::model::plan::{Origin, Plan};
use crate::policy::guard::{Guards, judge, judge_destroy, waive};
use crate::policy::refactor::Move;
use crate::testing::build::{patterns, plan, state, strings};

const SPARE: &str = r#"a.ansible_terraform_forget_7_0["a.gone"]"#;

fn guards(set: impl FnOnce(&mut Guards)) -> Guards {
    let mut guards = Guards::default();
    set(&mut guards);
    guards
}

fn moving(from: &str, to: &str) -> Guards {
    guards(|it| it.refactors.moves = vec![Move { from: from.into(), to: to.into() }])
}

#[track_caller]
fn assert_refused(guards: &Guards, plan: &Plan, reason: &str, addresses: &str) {
    let refusal = judge(guards, plan).unwrap_err();
    assert!(refusal.headline.contains(reason), "{refusal}");
    assert_eq!(refusal.detail.split(". ").next().unwrap(), format!(": {addresses}"));
}

fn mixed_plan() -> Plan {
    plan(&[
        ("a.created", "create"),
        ("a.updated", "update"),
        ("a.deleted[0]", "delete"),
        ("a.deleted[1]", "delete"),
        ("a.replaced", "delete,create"),
        ("a.overlapped", "create,delete"),
        ("a.forgotten", "forget"),
    ])
}

#[test]
fn without_rules_a_plan_is_approved_under_its_own_file() {
    let mut plan = mixed_plan();
    plan.origin.file = "/scratch/plan".into();
    assert_eq!(judge(&Guards::default(), &plan).unwrap().file(), Path::new("/scratch/plan"));
}

#[test]
fn check_destroy_and_check_replace_each_refuse_their_own_action() {
    let plan = mixed_plan();
    assert_refused(&guards(|it| it.check_destroy = true), &plan, "check_destroy", "a.deleted[0], a.deleted[1]");
    assert_refused(&guards(|it| it.check_replace = true), &plan, "check_replace", "a.replaced, a.overlapped");
}

#[test]
fn allow_destroy_lets_through_only_what_it_covers() {
    let allowing =
        |allowed| guards(|it| (it.check_destroy, it.check_replace, it.allow_destroy) = (true, true, patterns(allowed)));
    assert_refused(&allowing(&["a.deleted[0]"]), &mixed_plan(), "check_destroy", "a.deleted[1]");
    assert_refused(&allowing(&["a.deleted", "a.re*"]), &mixed_plan(), "check_replace", "a.overlapped");
    judge(&allowing(&["a.deleted", "a.re*", "a.overlapped"]), &mixed_plan()).unwrap();
}

#[test]
fn an_unknown_action_is_always_refused() {
    for is_destroy in [false, true] {
        let lenient = guards(|it| (it.is_destroy, it.allow_destroy) = (is_destroy, patterns(&["*"])));
        assert_refused(&lenient, &plan(&[("a.b", "teleport")]), "does not know", "a.b");
    }
}

#[test]
fn a_supplied_destroy_plan_may_only_delete_and_forget() {
    let destroying = guards(|it| (it.is_destroy, it.check_destroy) = (true, true));
    let [mut destroy, mut mixed] = [plan(&[("a.b", "delete"), ("a.c", "forget")]), mixed_plan()];
    judge(&destroying, &mixed).unwrap();
    (destroy.origin.is_supplied, mixed.origin.is_supplied) = (true, true);
    judge(&destroying, &destroy).unwrap();
    assert_refused(&destroying, &mixed, "more than delete", "a.created, a.updated, a.replaced, a.overlapped");
}

#[test]
fn a_half_forgotten_object_can_only_be_forgotten() {
    let [mut deletes, mut forgets] = ["delete", "forget"].map(|action| plan(&[("a.gone", action)]));
    (deletes.changes[0].was_being_forgotten, forgets.changes[0].was_being_forgotten) = (true, true);
    for is_destroy in [false, true] {
        assert_refused(&guards(|it| it.is_destroy = is_destroy), &deletes, "while it was forgetting", "a.gone");
    }
    judge(&Guards::default(), &forgets).unwrap();
    assert_eq!(judge_destroy(&state(&["a.b", SPARE])).unwrap_err().detail, ": a.gone");
    judge_destroy(&state(&["a.b"])).unwrap();
}

#[test]
fn what_is_to_be_forgotten_is_neither_destroyed_nor_built() {
    let forgetting = guards(|it| (it.refactors.forget, it.allow_destroy) = (patterns(&["a.b"]), patterns(&["*"])));
    for (action, reason) in [
        ("delete", "to be forgotten"),
        ("delete,create", "to be forgotten"),
        ("create", "still in the configuration"),
        ("update", "still in the configuration"),
    ] {
        assert_refused(&forgetting, &plan(&[("a.b[0]", action), ("a.other", action)]), reason, "a.b[0]");
    }
    let mut renamed = plan(&[("a.renamed", "delete")]);
    renamed.changes[0].previous_address = Some("a.b".into());
    assert_refused(&forgetting, &renamed, "to be forgotten", "a.renamed");
    judge(&forgetting, &plan(&[("a.b", "forget"), ("a.other", "delete")])).unwrap();
}

#[test]
fn what_is_to_be_moved_is_not_destroyed_unless_allowed() {
    let mut guards = moving("a.old", "a.new");
    assert_refused(&guards, &plan(&[("a.old", "delete"), ("a.other", "delete")]), "to be moved", "a.old");
    let mut moved_to_nothing = plan(&[("a.new", "delete")]);
    moved_to_nothing.changes[0].previous_address = Some("a.old".into());
    assert_refused(&guards, &moved_to_nothing, "to be moved", "a.new");
    guards.allow_destroy = patterns(&["a.new"]);
    judge(&guards, &moved_to_nothing).unwrap();
    // A move to a key is about the instance that has none.
    judge(&moving("a.old", "a.old[0]"), &plan(&[("a.old[1]", "delete")])).unwrap();
}

#[test]
fn an_entry_that_matches_nothing_forbids_deletes() {
    let mut guards = guards(|it| it.unmatched = strings(&["a.typo"]));
    let refusal = judge(&guards, &plan(&[("a.b", "delete")])).unwrap_err();
    assert_eq!(refusal.detail, ". Unmatched: a.typo. Would be destroyed: a.b");
    judge(&guards, &plan(&[("a.b", "create")])).unwrap();
    guards.allow_destroy = patterns(&["a.b"]);
    judge(&guards, &plan(&[("a.b", "delete")])).unwrap();
}

#[test]
fn judging_is_waived_only_if_no_rule_could_refuse() {
    let (mut origin, stored) = (Origin { file: "/scratch/plan".into(), ..Origin::default() }, state(&["a.b"]));
    assert_eq!(waive(&Guards::default(), &origin, Some(&stored)).unwrap().file(), origin.file);
    for (rule, guards) in [
        ("check_destroy", guards(|it| it.check_destroy = true)),
        ("check_replace", guards(|it| it.check_replace = true)),
        ("serialize", guards(|it| it.is_serialized = true)),
        ("forget", guards(|it| it.refactors.forget = patterns(&["a.b"]))),
        ("moves", moving("a.b", "a.c")),
    ] {
        assert!(waive(&guards, &origin, Some(&stored)).is_none(), "{rule}");
    }
    assert!(waive(&Guards::default(), &origin, None).is_none());
    assert!(waive(&Guards::default(), &origin, Some(&state(&[SPARE]))).is_none());
    origin.is_supplied = true;
    assert!(waive(&Guards::default(), &origin, Some(&stored)).is_none());
}
