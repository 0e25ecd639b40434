//! The workflow around a saved plan, and results that a person can review.

use std::os::unix::fs::PermissionsExt;

use crate::support::*;

#[test]
fn quick_changes_name_what_differs_and_what_forces_a_replacement() {
    for engine in CURRENT {
        let project = Project::with_nodes(engine);
        let with_values =
            |values: Value| json!({"variables": with(&json!({"count_": 3}), values), "_ansible_diff": true});
        let updated = project.check(with_values(json!({"label": "unlisted-value"}))).changed();
        assert_eq!(
            updated["changes"][0],
            json!({"address": "terraform_data.node[0]", "action": "update", "attributes": ["input", "output"]})
        );
        let diff = updated["diff"]["prepared"].as_str().unwrap();
        assert!(
            diff.lines().next().unwrap().contains("used the selected providers")
                && updated.text("stdout").contains("Refreshing"),
            "{diff}"
        );

        let renew = with_values(json!({"epoch": "two"}));
        let refused = project
            .run(with(&renew, json!({"check_replace": true})))
            .refused("terraform_data.node by a change of triggers_replace");
        assert_eq!(refused["changes"][0]["forced_by"], json!(["triggers_replace"]));
        assert!(refused["changes"][0]["attributes"].as_array().unwrap().contains(&json!("triggers_replace")));
        refused.says("msg", "list them in allow_destroy").hides("Refreshing state");
        let asked =
            project.run(json!({"replace": "terraform_data.node[1]", "check_replace": true})).refused("by request");
        assert_eq!(asked["changes"][0]["forced_by"], json!([]));
    }
}

#[test]
fn quick_an_error_that_twenty_resources_share_is_told_once() {
    let main =
        "resource \"terraform_data\" \"a\" {\n count = 20\n provisioner \"local-exec\" { command = \"exit 3\" }\n}";
    for engine in CURRENT {
        let outcome = Project::new(engine, main).run(json!({})).failed("The same place fails for 19 more");
        assert_eq!(outcome.text("msg").matches("Error: ").count(), 1);
        assert_eq!(outcome.text("stderr").matches("Error: ").count(), 20);
        assert_eq!(
            (outcome.list("diagnostics").len(), outcome["diagnostics"][0]["addresses"].as_array().unwrap().len()),
            (1, 20)
        );
    }
}

#[test]
fn quick_a_destroy_plan_is_saved_with_its_json_and_applied() {
    for engine in CURRENT {
        let project = Project::with_nodes(engine);
        let actions = |file: &str| {
            let plan: Value = serde_json::from_str(&project.read(file)).unwrap();
            assert_eq!(project.path(file).metadata().unwrap().permissions().mode() & 0o777, 0o600);
            plan["resource_changes"][0]["change"]["actions"].clone()
        };
        let save = json!({"state": "planned", "destroy": true, "plan_file": "p", "plan_json_file": "out/p.json", "check_destroy": true});
        project.check(save.clone()).changed();
        assert!(!project.has("out"));
        assert_eq!(project.run(save.clone()).changed()["summary"]["delete"], 3);
        assert_eq!((actions("out/p.json"), project.addresses().len()), (json!(["delete"]), 3));
        project.run(json!({"state": "absent", "plan_file": "p", "plan_json_file": "applied.json"})).changed();
        assert_eq!((actions("applied.json"), project.addresses().len()), (json!(["delete"]), 0));

        for (state, action) in [("present", "create"), ("present", "no-op"), ("absent", "delete")] {
            project.run(json!({"state": state, "plan_json_file": "last.json"})).ok();
            assert_eq!(actions("last.json"), json!([action]));
        }
        project.run(with(&save, json!({"workspace": "missing"}))).unchanged();
        assert_eq!(project.workspaces(), ["default"]);
        project.run(json!({"destroy": true})).refused("destroy needs state: planned");
    }
}

#[test]
fn quick_a_plan_with_other_values_than_the_tasks_is_refused() {
    let main = r#"
variable "size"  { type = number }
variable "zones" { type = set(string) }
variable "db"    { type = object({ name = string, port = optional(number, 5432) }) }
variable "token" { sensitive = true }
variable "once" {
  ephemeral = true
  default   = ""
}
resource "terraform_data" "a" { input = [var.size, var.zones, var.db, var.token] }
"#;
    for engine in CURRENT {
        let project = Project::new(engine, main);
        let planned = json!({"size": 2, "zones": ["a", "b"], "db": {"name": "x"}, "token": "first-xqz", "once": "1"});
        project.run(json!({"state": "planned", "plan_file": "p", "variables": planned})).changed();
        let apply = |values: Value| json!({"plan_file": "p", "variables": with(&planned, values)});
        let other = apply(json!({"size": 3, "token": "second-xqz"}));
        project.check(other.clone()).refused("other values than this task's variables: size, token.").hides("xqz");
        project.run(other).refused("leave it out of the applying task");
        project.write("later.tfvars", "zones = [\"c\"]");
        project.run(with(&apply(json!({})), json!({"variables_files": ["later.tfvars"]}))).refused("variables: zones.");

        project.write("later.tfvars", "size = 2");
        let overridden = with(&apply(json!({"size": 9})), json!({"variables_files": ["later.tfvars"]}));
        project.check(overridden).changed().says("warnings", "not variables_files");
        let respelt =
            apply(json!({"size": "2.0", "zones": "[\"b\", \"a\"]", "db": {"name": "x", "port": "5432"}, "once": "2"}));
        assert_eq!(project.run(respelt).changed().get("warnings"), None);
    }
}

#[test]
fn quick_a_missing_plan_says_what_to_do() {
    let project = Project::new(TERRAFORM, &format!("{NODES}variable \"required\" {{}}"));
    let apply = json!({"plan_file": "p"});
    project.check(apply.clone()).changed().says("warnings", "lacks a required variable");
    project.run(apply.clone()).refused("Save one with state: planned, or drop plan_file");
    project.run(json!({"state": "planned", "plan_file": "p", "variables": {"required": 1}})).changed();
    project
        .run(with(&apply, json!({"state": "absent"})))
        .refused("Save one with state: planned and destroy: true, or drop plan_file");
}

#[test]
fn quick_values_that_come_to_the_same_do_not_stop_a_saved_plan() {
    let main = r#"
variable "size" {
  type     = number
  default  = 2
  nullable = false
}
resource "terraform_data" "a" { input = var.size }
"#;
    for engine in CURRENT {
        let project = Project::new(engine, main);
        project.run(json!({"state": "planned", "plan_file": "p"})).changed();
        let apply =
            |size: Value| json!({"plan_file": "p", "variables": {"size": size}, "variables_files": ["gone.tfvars"]});
        project.run(apply(json!(3))).refused("variables: size");
        project.run(apply(Value::Null)).changed();
    }
}
