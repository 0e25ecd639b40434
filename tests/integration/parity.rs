//! The same tasks through community.general.terraform and through us. What differs on purpose is listed in
//! docs/migrating.md, and tested where our own behaviour is.
//!
//! Not in `make quick`: it needs community.general.

use crate::support::*;

const PEER: &str = "community.general.terraform";
const MAIN: &str = r#"
terraform {
  backend "local" {}
}
variable "count_" { default = 1 }
variable "label"  { default = "" }
variable "tags" {
  type    = map(any)
  default = {}
}
resource "terraform_data" "node" {
  count = var.count_
  input = [var.label, var.tags]
}
resource "null_resource" "other" {}
output "inputs" { value = terraform_data.node[*].input }
output "hidden" {
  value     = "some-secret"
  sensitive = true
}
"#;

fn tasks() -> Vec<Value> {
    let task = |options: Value| json!({"args": options});
    vec![
        json!({"args": {}, "check_mode": true}),
        task(json!({})),
        task(json!({"lock": false, "lock_timeout": 5, "parallelism": 2})),
        task(json!({"variables": {"count_": 3, "label": "a b"}, "targets": ["terraform_data.node"]})),
        task(json!({"variables": {"count_": 3, "tags": {"k": [1, "two"]}}, "complex_vars": true})),
        task(json!({"variables": {"count_": 3, "label": "loses"}, "variables_files": ["values.tfvars"]})),
        task(json!({"variables": {"count_": 3, "tags": "{k = 1}"}, "overwrite_init": false, "force_init": true})),
        task(json!({"variables": {"count_": 1}, "check_destroy": true})),
        task(json!({"variables": {"typo": 1}})),
        task(json!({"variables": {"count_": "many"}})),
        task(json!({"variables": {"count_": 3, "tags": "{k = 1}"}, "state": "planned", "plan_file": "none.tfplan"})),
        json!({"args": {"variables": {"count_": 4}, "state": "planned", "plan_file": "p.tfplan"}, "changed_when": false}),
        task(json!({"plan_file": "p.tfplan"})),
        task(json!({"workspace": "w", "force_init": false})),
        task(json!({"workspace": "w", "state": "absent", "purge_workspace": true, "force_init": false})),
        task(
            json!({"backend_config": {}, "backend_config_files": ["other.hcl"], "init_reconfigure": true, "provider_upgrade": true}),
        ),
        task(
            json!({"init_reconfigure": true, "plugin_paths": [tool("mirror")], "state": "absent", "targets": ["null_resource.other"]}),
        ),
        task(json!({"state": "absent", "check_destroy": true})),
        task(json!({"state": "absent"})),
        task(json!({"state": "nonsense"})),
    ]
}

/// What each task reported, and what the states hold in the end, with the modules taking turns.
fn outcome_with(modules: &[&str]) -> (Vec<Value>, Value) {
    let project = Project::new(TERRAFORM, MAIN);
    project.write("values.tfvars", "label = \"wins\"").write("other.hcl", "path = \"other.tfstate\"");
    let mut all = Vec::new();
    let registers: Vec<String> = (0..tasks().len()).map(|number| format!("task_{number}")).collect();
    for ((mut task, module), register) in tasks().into_iter().zip(modules.iter().cycle()).zip(&registers) {
        let arguments =
            project.arguments(with(&json!({"backend_config": {"path": "main.tfstate"}}), task["args"].take()));
        task.as_object_mut().unwrap().remove("args");
        if *module == PEER {
            task["environment"] = json!({LESS_COLLECTING.0: LESS_COLLECTING.1});
        }
        all.push(with(&task, json!({*module: arguments, "register": register, "ignore_errors": true})));
    }
    all.push(json!({"set_fact": {"result": {"all": format!("{{{{ [{}] }}}}", registers.join(", "))}}}));
    let result = project.play(project.ansible_playbook(ANSIBLE).env("ANSIBLE_PIPELINING", "1"), json!({"tasks": all}));
    let essence = |result: &Value| {
        let is_verdict = |line: &&Value| {
            ["Apply complete", "Destroy complete", "No changes", "Plan: "]
                .iter()
                .any(|start| line.as_str().unwrap().starts_with(start))
        };
        let verdict: Vec<&Value> = result["stdout_lines"].as_array().into_iter().flatten().filter(is_verdict).collect();
        let verb = result["command"].as_str().map(|command| command.split(' ').nth(1));
        match result["failed"] == true {
            true => json!({"failed": true, "changed": result["changed"]}),
            false => json!([
                result["changed"],
                result["state"],
                result["workspace"],
                result["outputs"],
                result["stderr"],
                verdict,
                verb
            ]),
        }
    };
    let states =
        json!([project.instances_in("main.tfstate"), project.instances_in("other.tfstate"), project.workspaces()]);
    (result.list("all").iter().map(essence).collect(), states)
}

#[test]
fn results_and_state_are_the_peers_also_when_taking_turns_with_it() {
    let (expected, expected_states) = outcome_with(&[PEER]);
    assert_eq!(expected.iter().filter(|result| result["failed"] == true).count(), 4, "{expected:#?}");
    for modules in [&["terraform"][..], &["terraform", PEER], &[PEER, "terraform"]] {
        let (results, states) = outcome_with(modules);
        for ((result, expected), task) in results.iter().zip(&expected).zip(tasks()) {
            assert_eq!(result, expected, "{task} with {modules:?}");
        }
        assert_eq!((results.len(), &states), (tasks().len(), &expected_states));
    }
}
