//! The exact processes of each scenario: the regression guard for speed.

use crate::support::*;

#[test]
fn quick_local_state() {
    for engine in CURRENT {
        let project = Project::new(engine, NODES);
        let count = |count: usize| json!({"variables": {"count_": count}});
        project.run(count(1)).ran("version init plan show apply");
        project.run(count(1)).ran("plan");
        project.check(count(1)).ran("plan");
        project.check(count(2)).ran("plan show");
        project.edit("main.tf", "var.label", "\"edited\"");
        project.run(with(&count(2), json!({"_ansible_diff": true, "check_destroy": true}))).ran("plan show apply");
        project.run(json!({"state": "planned", "plan_file": "p"})).ran("plan show");
        project.run(json!({"plan_file": "p"})).ran("show apply");
        project.run(json!({"forget": "gone.away", "serialize": "terraform_data.node"})).ran("plan");
        project.run(json!({"workspace": "w"})).ran("plan show apply");
        project
            .run(json!({"workspace": "w", "state": "absent", "purge_workspace": true}))
            .ran("destroy workspace-delete");
        project.run(json!({"workspace": "w", "state": "absent", "purge_workspace": true})).ran("");
        project.read_outputs(json!({})).ok().ran("");
        project.run(json!({"state": "absent", "_ansible_diff": true})).ran("destroy");
        project.remove(".terraform");
        project.run(json!({"force_init": false})).ran("version plan show apply");
    }
}

#[test]
fn remote_state() {
    for engine in CURRENT {
        let project = Project::on_s3(engine, NODES);
        project.run(json!({})).ran("version init plan show apply state-pull");
        project.run(json!({})).ran("plan");
        project.read_outputs(json!({})).ok().ran("output");
        project.check(json!({"workspace": "w"})).ran("workspace-list plan show workspace-delete");
        project.run(json!({"state": "absent"})).ran("state-pull destroy");
    }
}

#[test]
fn quick_steps_are_the_processes_that_ran_and_the_runtime_is_tuned_only_by_default() {
    let mut project = Project::new(TERRAFORM, NODES);
    project.unset("CHECKPOINT_DISABLE");
    project.fake("counting").run(json!({})).ran("version init plan show apply");
    let calls = project.read("../calls");
    let mut verbs: Vec<&str> = calls.lines().map(|call| call.split(' ').next().unwrap()).collect();
    verbs.sort_unstable();
    assert_eq!(verbs, ["apply", "init", "plan", "show", "version"]);
    assert!(calls.lines().all(|call| call.ends_with("[GOGC=400 CHECKPOINT_DISABLE=1]")), "{calls}");

    // A shim is asked for its version every time.
    project.env("GOMEMLIMIT", "1GiB").run(json!({})).ran("version plan");
    assert!(project.read("../calls").ends_with("[GOGC= CHECKPOINT_DISABLE=1]\n"));
    project.env("GOGC", "50").run(json!({})).unchanged();
    assert!(project.read("../calls").ends_with("[GOGC=50 CHECKPOINT_DISABLE=1]\n"));
}
