//! Nothing is destroyed by accident.

use std::os::unix::fs::PermissionsExt;

use crate::support::*;

const DELETES: &str = "would destroy some resources: terraform_data.node[2]";

#[test]
fn quick_a_missing_or_malformed_variable_file_applies_nothing() {
    for engine in CURRENT {
        let mut project = Project::with_nodes(engine);
        project.defaults["variables"] = json!({});
        project.write("bad.tfvars", "count_ = = 3");
        for state in ["present", "absent"] {
            project.run(json!({"state": state, "variables_files": ["prdo.tfvars"]})).refused("prdo.tfvars");
            assert_eq!(
                project
                    .run(json!({"state": state, "variables_files": ["bad.tfvars"], "no_color": false}))
                    .refused("bad.tfvars")["rc"],
                1
            );
        }
        project
            .run(json!({"state": "planned", "plan_file": "p", "variables_files": ["bad.tfvars"]}))
            .refused("bad.tfvars");
        assert!(!project.has("p"));
        project.env("TF_CLI_ARGS_plan", "-json -var-file=prdo.tfvars");
        project.run(json!({})).refused("plan could not be created");
        assert_eq!(project.addresses().len(), 3);
    }
}

#[test]
fn quick_check_destroy_refuses_a_delete_on_every_path() {
    for engine in CURRENT {
        let mut project = Project::with_nodes(engine);
        let shrink = json!({"variables": {"count_": 2}, "check_destroy": true});
        project
            .run(with(&shrink, json!({"no_color": false})))
            .refused(DELETES)
            .does(&["delete terraform_data.node[2]"]);
        project.check(shrink.clone()).refused(DELETES);
        project.run(with(&shrink, json!({"state": "planned", "plan_file": "p"}))).refused(DELETES);
        project.run(json!({"variables": {"count_": 2}, "state": "planned", "plan_file": "p"})).changed();
        project.run(with(&shrink, json!({"plan_file": "p"}))).refused(DELETES);
        project.check(with(&shrink, json!({"plan_file": "p"}))).refused(DELETES);
        project.env("TF_CLI_ARGS_plan", "-destroy");
        project
            .run(json!({"check_destroy": true}))
            .refused("terraform_data.node[0], terraform_data.node[1], terraform_data.node[2]");
        project.unset("TF_CLI_ARGS_plan");
        assert_eq!(project.addresses().len(), 3);

        project
            .run(json!({"variables": {"count_": 3, "epoch": "two", "label": "- destroy"}, "check_destroy": true}))
            .changed();
        project.run(with(&shrink, json!({"allow_destroy": ["terraform_data.node[1]"]}))).refused(DELETES);
        project.run(with(&shrink, json!({"allow_destroy": ["terraform_data.n*[2]"]}))).changed();
        project.run(with(&shrink, json!({"state": "absent"}))).changed();
        assert!(project.addresses().is_empty());
    }
}

#[test]
fn quick_check_replace_refuses_a_replacement_only() {
    for engine in CURRENT {
        let project = Project::with_nodes(engine);
        let renew = json!({"variables": {"count_": 2, "epoch": "two"}, "check_replace": true});
        project
            .check(renew.clone())
            .refused("would replace some resources: terraform_data.node[0], terraform_data.node[1]");
        project
            .run(with(&renew, json!({"allow_destroy": "terraform_data.node[0]"})))
            .refused("resources: terraform_data.node[1]");
        project.run(with(&renew, json!({"variables": {"count_": 2}}))).changed();
        project.run(with(&renew, json!({"allow_destroy": "terraform_data.node"}))).changed();
    }
}

#[test]
fn quick_a_guard_fails_on_a_plan_that_it_cannot_judge() {
    let mut project = Project::with_nodes(TERRAFORM);
    let grow = json!({"variables": {"count_": 4}, "check_destroy": true});
    project.fake("faulty").env("FAULTY_VERB", "show");
    for (fault, message) in [
        (
            r#""$REAL_ENGINE" "$@" | sed 's/"create"/"transmogrify"/'; exit"#,
            "does not know, so it cannot judge it: terraform_data.node[3]",
        ),
        (r#""$REAL_ENGINE" "$@" | sed 's/"format_version":"1/"format_version":"2/'; exit"#, "newer than this module"),
        (r#""$REAL_ENGINE" "$@" | head -c 900; exit"#, "did not print a plan"),
        ("exit 1", "show failed"),
    ] {
        project.env("FAULT", fault).run(grow.clone()).refused(message);
    }
    assert_eq!(project.addresses().len(), 3);
    project.run(json!({"variables": {"count_": 4}})).changed().says("warnings", "its changes cannot be listed");
}

#[test]
fn quick_a_saved_plan_is_private_and_applied_exactly() {
    for engine in CURRENT {
        let project = Project::with_nodes(engine);
        project.write("terraform.tfvars", "count_ = 9");
        let planned =
            project.run(json!({"state": "planned", "plan_file": "plans/p.tfplan", "variables": {"count_": 4}}));
        planned.changed().says("command", "plans/p.tfplan").says("stdout", "plans/p.tfplan");
        assert_eq!(project.path("plans/p.tfplan").metadata().unwrap().permissions().mode() & 0o777, 0o600);
        assert_eq!(project.addresses().len(), 3);

        let apply = json!({"plan_file": "plans/p.tfplan", "variables": {"count_": 4}, "targets": ["x.y"], "_ansible_diff": true});
        project.check(apply.clone()).changed().says("stdout", "1 to add");
        let applied =
            project.run(apply.clone()).changed().does(&["create terraform_data.node[3]"]).says("diff", "1 to add");
        assert_eq!(applied.says("warnings", "plan_file decides what is applied, not targets").output("count"), 4);
        project.run(apply).refused("stale");

        project.check(json!({"state": "planned", "plan_file": "unwritten"})).changed();
        assert!(!project.has("unwritten"));
    }
}

#[test]
fn quick_absent_applies_a_supplied_plan_only_if_it_only_deletes() {
    for engine in CURRENT {
        let project = Project::with_nodes(engine);
        let destroy = json!({"state": "absent", "plan_file": "p", "variables": {"count_": 2}});
        project.run(json!({"state": "planned", "plan_file": "p", "variables": {"count_": 2, "label": "x"}})).changed();
        project.run(destroy.clone()).refused("does more than delete: terraform_data.node[0]");
        project.run(json!({"state": "planned", "plan_file": "p", "variables": {"count_": 2}})).changed();
        project.run(destroy).changed().does(&["delete terraform_data.node[2]"]);
        assert_eq!(project.addresses().len(), 2);
    }
}

#[test]
fn quick_a_plan_for_another_workspace_or_backend_is_refused() {
    for engine in CURRENT {
        let project = Project::new(engine, &format!("{NODES}{LOCAL_BACKEND}"));
        let on = |path: &str, options| {
            with(&json!({"backend_config": {"path": path}, "init_reconfigure": true, "plan_file": "p"}), options)
        };
        project.run(on("a.tfstate", json!({"state": "planned", "workspace": "blue"}))).changed();
        project.run(on("a.tfstate", json!({"workspace": "green"}))).refused("another workspace: blue, not green");
        project.run(on("a.tfstate", json!({"state": "planned"}))).changed();
        project.run(on("b.tfstate", json!({}))).refused("another backend; it differs in: path");
        assert!(!project.has("a.tfstate") && !project.has("b.tfstate"));
        project.run(on("a.tfstate", json!({}))).changed();
    }
}

#[test]
fn quick_state_file_is_the_state_of_every_command() {
    for engine in CURRENT {
        let project = Project::with_nodes(engine);
        let untouched = project.read("terraform.tfstate");
        let other = json!({"state_file": "states/other.tfstate", "variables": {"count_": 2}});
        project.run(with(&other, json!({"state": "absent"}))).unchanged().says("warnings", "state_file does not exist");
        assert_eq!(project.run(other.clone()).changed().output("count"), 2);
        assert_eq!(project.run(other.clone()).unchanged().output("count"), 2);
        project.run(with(&other, json!({"state": "planned", "plan_file": "p", "variables": {"count_": 1}}))).changed();
        project.run(json!({"state_file": "states/other.tfstate", "plan_file": "p", "variables": {}})).changed();
        assert_eq!(project.instances_in("states/other.tfstate"), 1);
        project
            .run(with(&other, json!({"state": "absent", "parallelism": 2})))
            .changed()
            .says("steps", "-parallelism=2");
        assert_eq!(project.instances_in("states/other.tfstate"), 0);
        assert_eq!(project.read("terraform.tfstate"), untouched);
    }
}

#[test]
fn a_playbook_that_plans_and_then_applies_survives_check_mode() {
    for project in [Project::new(TOFU, NODES), Project::on_s3(TERRAFORM, NODES)] {
        let (plan, apply) = (json!({"state": "planned", "plan_file": "p"}), json!({"plan_file": "p"}));
        project.check(plan.clone()).changed();
        let afresh = project.check(apply.clone()).changed().does(&["create terraform_data.node[0]"]);
        afresh.says("warnings", "not the saved one, because plan_file does not exist");
        assert!(!project.has("p"));
        project.run(plan).changed();
        project.check(apply.clone()).changed();
        project.run(apply.clone()).changed();
        assert_eq!(project.check(apply).unchanged().does(&[]).says("warnings", "is stale").output("count"), 1);
    }
}

#[test]
fn quick_a_complaint_about_the_cli_configuration_is_no_error_of_the_plan() {
    for engine in CURRENT {
        let mut project = Project::new(engine, NODES);
        project.env("TF_PLUGIN_CACHE_DIR", "/dev/null/missing").run(json!({})).changed();
        project
            .write("bad.tfvars", "count_ = = 3")
            .run(json!({"variables_files": ["bad.tfvars"]}))
            .refused("bad.tfvars");
    }
}

#[test]
fn quick_absent_refuses_a_supplied_plan_that_leaves_everything_standing() {
    for engine in CURRENT {
        let project = Project::with_nodes(engine);
        project.run(json!({"state": "planned", "plan_file": "p", "variables": {"count_": 3}})).unchanged();
        project.run(json!({"state": "absent", "plan_file": "p"})).refused("leaves everything standing");
        project.run(json!({"state": "absent"})).changed();
        project.run(json!({"state": "planned", "destroy": true, "plan_file": "p"})).unchanged();
        project.run(json!({"state": "absent", "plan_file": "p"})).unchanged();
    }
}

#[test]
fn quick_flags_for_destroy_are_not_lost_when_the_destroy_takes_a_plan() {
    const ONE: &str = "-target=terraform_data.node[2]";
    for engine in CURRENT {
        let mut project = Project::with_nodes(engine);
        let by_plan = json!({"state": "absent", "plan_json_file": "p.json"});
        project.env("TF_CLI_ARGS_destroy", ONE).run(by_plan.clone()).refused("-target is not the same for destroy");
        project.check(by_plan.clone()).changed().says("warnings", "-target is not the same for destroy");
        project.env("TF_CLI_ARGS_plan", ONE).run(by_plan).changed().does(&["delete terraform_data.node[2]"]);
        assert_eq!(project.addresses().len(), 2);
    }
}

#[test]
fn quick_a_state_flag_that_only_some_commands_get_is_refused() {
    let mut project = Project::with_nodes(TERRAFORM);
    project.env("TF_CLI_ARGS_apply", "-state=other.tfstate").run(json!({})).refused("not the same to plan");
    project.run(json!({"state": "absent"})).refused("not the same to destroy");
    assert_eq!(project.instances_in("terraform.tfstate"), 3);
}
