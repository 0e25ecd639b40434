//! Success and `changed` come from the plan, the events and the state, never from an exit code alone.

use std::os::unix::fs::symlink;

use crate::support::*;

const ONE: &str = "resource \"terraform_data\" \"x\" {}\n";

#[test]
fn quick_a_wrapper_that_turns_exit_code_2_into_0_hides_no_change() {
    for engine in CURRENT {
        let mut project = Project::new(engine, NODES);
        project.fake("never-exits-2");
        project.check(json!({})).changed().does(&["create terraform_data.node[0]"]);
        assert_eq!(project.run(json!({})).changed().output("count"), 1);
        let again = project.run(json!({"force_init": false})).unchanged();
        assert!(!again.verbs().contains("show"), "{}", again.verbs());
        project.run(json!({"variables": {"count_": 0}, "check_destroy": true})).refused("terraform_data.node[0]");
        project.write("more.tf", "output \"more\" { value = 1 }");
        assert_eq!(project.run(json!({"force_init": false})).changed().output("more"), 1);
    }
}

#[test]
fn a_provisioner_cannot_pass_for_the_engines_closing_line() {
    let main = r#"
resource "terraform_data" "x" {
  provisioner "local-exec" { command = "echo 'Apply complete! Resources: 1 added'; exit 1" }
}"#;
    for engine in CURRENT {
        let mut project = Project::new(engine, main);
        project.fake("faulty").env("FAULTY_VERB", "apply").env("FAULT", r#""$REAL_ENGINE" "$@"; exit 0"#);
        let outcome = project.run(json!({})).failed("local-exec provisioner error");
        assert_eq!((&outcome["changes"][0]["done"], &outcome["rc"]), (&json!(false), &json!(1)));
    }
}

#[test]
fn a_wrapper_that_swallows_a_failure_gives_no_success() {
    for engine in CURRENT {
        let mut project = Project::new(engine, ONE);
        project.run(json!({"workspace": "w"})).changed();
        project.fake("faulty").env("FAULT", "exit 0");
        let absent = json!({"workspace": "w", "state": "absent", "purge_workspace": true, "force_init": false});
        project.env("FAULTY_VERB", "destroy").run(absent.clone()).refused("nothing shows that it did its work");
        project.env("FAULTY_VERB", "apply").run(json!({})).refused("nothing shows that it did its work");
        project.env("FAULTY_VERB", "workspace").run(absent).failed("nothing shows that it did its work");
        assert_eq!(project.workspaces(), ["default", "w"]);
    }
}

fn excluding(action: &str) -> String {
    format!("exclude {{\n if = true\n no_run = true\n actions = [\"{action}\"]\n}}")
}

#[test]
fn what_a_terragrunt_unit_forbids_fails_and_changes_nothing() {
    for engine in CURRENT {
        let project = Project::unit(engine, NODES, &excluding("apply"));
        let outcome = project.run(json!({})).refused("exclude block");
        assert_eq!(outcome["changes"][0]["done"], false);
        project.write("terragrunt.hcl", "").run(json!({"variables": {"count_": 2}})).changed();
        for (settings, cause) in
            [(&*excluding("destroy"), "exclude block"), ("prevent_destroy = true", "prevent_destroy")]
        {
            project.write("terragrunt.hcl", settings);
            for options in [json!({}), json!({"serialize": "terraform_data.node"})] {
                project.run(with(&options, json!({"state": "absent", "force_init": false}))).refused(cause);
            }
        }
        assert_eq!(project.instances_in("../unit.tfstate"), 2);
    }
}

#[test]
fn a_failed_apply_that_mentions_init_runs_once() {
    let main = r#"
resource "terraform_data" "x" {
  provisioner "local-exec" { command = "echo ran >>runs; echo 'run terraform init, or tofu init'; exit 1" }
}"#;
    for (engine, flags) in [(TOFU, "-concise"), (TERRAFORM, "-json")] {
        let mut project = Project::new(engine, main);
        project.check(json!({})).changed();
        let outcome = project.env("TF_CLI_ARGS_apply", flags).run(json!({})).failed("apply failed");
        assert!(!outcome.verbs().contains("init"), "{}", outcome.verbs());
        assert_eq!(project.read("runs"), "ran\n");
    }
}

#[test]
fn the_engines_own_log_is_no_error() {
    for engine in [TERRAFORM_1_5, TERRAFORM, TOFU] {
        let mut project = Project::new(engine, ONE);
        project.env("TF_LOG", "JSON").run(json!({})).changed().does(&["create terraform_data.x"]);
        project.env("TF_LOG", "trace").run(json!({"state": "absent"})).changed().does(&["delete terraform_data.x"]);
    }
}

/// OpenTofu has no actions.
#[test]
fn an_invoked_action_is_a_change() {
    let main = r#"
terraform {
  required_providers {
    local = { source = "example.com/acme/local" }
  }
}
action "local_command" "ping" {
  config {
    command   = "sh"
    arguments = ["-c", "echo ran >>runs"]
  }
}"#;
    let mut project = Project::new(TERRAFORM, main);
    let invokes = ["invoke action.local_command.ping"];
    project.run(json!({})).unchanged();
    project.bare("plan -invoke=action.local_command.ping -out=p.tfplan");
    project.check(json!({"plan_file": "p.tfplan"})).changed().does(&invokes);
    assert!(!project.has("runs"));
    project.run(json!({"plan_file": "p.tfplan"})).changed().does(&invokes);
    project.env("TF_CLI_ARGS_plan", "-invoke=action.local_command.ping").run(json!({})).changed().does(&invokes);
    assert_eq!(project.read("runs"), "ran\nran\n");
}

#[test]
fn quick_the_executable_acts_only_under_a_name_that_it_knows() {
    let mut project = Project::new(TERRAFORM, ONE);
    project.defaults = json!({});
    let mut run_as = |name: &str, options| {
        project.module = project.outside(name);
        symlink(MODULE, &project.module).unwrap();
        project.run(options)
    };
    for name in ["tf_output", "terraform_outputs", "AnsiballZ_tf", "terraform_output_linux"] {
        run_as(name, json!({})).refused("none of its modules").ran("");
    }
    for name in ["terraform_output", "AnsiballZ_terraform_output"] {
        assert_eq!(run_as(name, json!({})).unchanged().ran("")["outputs"], json!({}));
    }
    for name in ["terraform", "AnsiballZ_terraform", "ansible-terraform-Linux-aarch64"] {
        run_as(name, json!({"_ansible_check_mode": true})).changed().does(&["create terraform_data.x"]);
    }
}

#[test]
fn quick_a_failure_before_the_engine_starts_has_every_promised_result() {
    let project = Project::new(TERRAFORM, ONE);
    for (options, cause) in [
        (json!({"typo": 1}), "Unsupported parameters"),
        (json!({"project_path": "nowhere"}), "nowhere"),
        (json!({"binary_path": "/nowhere/terraform"}), "does not exist"),
        (json!({"log_file": "main.tf/log"}), "cannot open log_file"),
        (json!({"workspace": "a b"}), "workspace name"),
    ] {
        let outcome = project.run(options).refused(cause).does(&[]);
        assert_eq!((&outcome["stdout"], &outcome["stderr"]), (&json!(""), &json!("")));
        assert!(outcome["steps"].is_array() && outcome["summary"]["create"] == 0, "{:#}", outcome.0);
    }
    project.read_outputs(json!({"typo": 1})).refused("Unsupported parameters").ran("");
}
