//! Every supported engine.

use crate::support::*;

const PORTABLE: &str = r#"
variable "count_" { default = 2 }
variable "epoch"  { default = "one" }
variable "note"   { default = "a" }
resource "null_resource" "node" {
  count    = var.count_
  triggers = { epoch = var.epoch }
}
output "note" { value = var.note }
output "hidden" {
  value     = "hidden-${var.epoch}"
  sensitive = true
}
"#;

#[test]
fn quick_lifecycle_and_guards() {
    for engine in EVERY {
        let project = Project::new(engine, PORTABLE);
        let created = project
            .run(json!({"workspace": "w"}))
            .changed()
            .does(&["create null_resource.node[0]", "create null_resource.node[1]"]);
        assert!(engine.contains(&format!(
            "{}-{}",
            created["engine"]["name"].as_str().unwrap(),
            created["engine"]["version"].as_str().unwrap()
        )));
        let run = |options| project.run(with(&json!({"workspace": "w"}), options));
        assert_eq!(
            run(json!({})).unchanged()["outputs"],
            serde_json::from_str::<Value>(&project.bare_in("w", "output -json")).unwrap()
        );

        let noted = json!({"variables": {"note": "b"}});
        assert_eq!(
            run(with(&noted, json!({"_ansible_check_mode": true}))).changed()["planned_outputs"]["note"]["value"],
            "b"
        );
        let outcome = run(noted.clone()).changed().does(&[]);
        assert_eq!((outcome.output("note"), &outcome["output_changes"]), (&json!("b"), &json!(["note"])));
        run(noted).unchanged();

        run(json!({"variables": {"count_": 1}, "check_destroy": true}))
            .refused("would destroy some resources: null_resource.node[1]");
        run(json!({"variables": {"epoch": "two"}, "check_replace": true}))
            .refused("would replace some resources")
            .hides("hidden-");
        run(json!({"variables": {"count_": 1}, "state": "planned", "plan_file": "p"})).changed();
        run(json!({"plan_file": "p", "check_destroy": true})).refused("would destroy some resources");
        project.run(json!({"plan_file": "p"})).refused("another workspace");
        run(json!({"plan_file": "p"})).changed().does(&["delete null_resource.node[1]"]);

        let absent = json!({"state": "absent", "purge_workspace": true});
        run(with(&absent, json!({"_ansible_check_mode": true}))).changed().does(&["delete null_resource.node[0]"]);
        run(absent.clone()).changed().does(&["delete null_resource.node[0]"]).says("stdout", "Destroy complete!");
        run(absent).unchanged();
    }
}

#[test]
fn an_option_that_the_engine_lacks_is_refused() {
    let moves = json!({"moves": [{"from": "a.b", "to": "a.c"}]});
    for (engine, options, message) in [
        (TERRAFORM_0_12, json!({"replace_providers": {"a/b": "c/d"}}), "replace_providers needs Terraform 0.13 or"),
        (TERRAFORM_0_13, json!({"replace": "a.b"}), "replace needs Terraform 0.15.2 or"),
        (TERRAFORM_0_13, json!({"refresh_only": true}), "refresh_only needs Terraform 0.15.4 or"),
        (TERRAFORM_0_13, moves, "moves needs Terraform 1.1 or"),
        (TERRAFORM_1_3, json!({"imports": [{"to": "a.b", "id": 1}]}), "imports needs Terraform 1.5 or"),
        (
            TERRAFORM_1_5,
            json!({"forget": "a.b"}),
            "forget needs Terraform 1.7 or OpenTofu 1.7 or later, and this is Terraform 1.5.7",
        ),
        (TERRAFORM, json!({"excludes": "a.b"}), "excludes needs OpenTofu 1.9 or later"),
    ] {
        Project::new(engine, PORTABLE).run(options).refused(message).ran("version");
    }
}

#[test]
fn a_shim_may_choose_the_version_by_directory() {
    let mut project = Project::new(TERRAFORM, PORTABLE);
    project.fake("by-directory");
    for (engine, version) in [(TERRAFORM_1_3, "1.3.9"), (TERRAFORM, "1.15.5")] {
        project.write(".terraform-version", tool(engine).to_str().unwrap());
        let outcome = project.run(json!({})).ok();
        assert_eq!((&outcome["engine"]["version"], outcome.verbs().contains("init")), (&json!(version), true));
        project.run(json!({})).unchanged().ran("version plan");
    }
}
