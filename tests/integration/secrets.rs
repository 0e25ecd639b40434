//! Secrets appear only in a successful task's `outputs`.

use std::os::unix::fs::PermissionsExt;

use crate::support::*;

/// `terraform_data.output` is an unmarked copy of its input.
const COPYING: &str = r#"
variable "password" { sensitive = true }
variable "fail"     { default = false }
resource "terraform_data" "holder" { input = var.password }
resource "terraform_data" "copy" {
  input            = terraform_data.holder.output
  triggers_replace = terraform_data.holder.output
  provisioner "local-exec" {
    command     = "printenv VALUE"
    environment = { VALUE = jsonencode(terraform_data.holder.output) }
  }
}
resource "terraform_data" "last" {
  input = terraform_data.copy.id
  lifecycle {
    precondition {
      condition     = !var.fail
      error_message = "Sad to say, it was ${nonsensitive(jsonencode(var.password))}."
    }
  }
}
output "password" {
  value     = var.password
  sensitive = true
}
"#;

/// Each secret has this in every word, so that any part that gets through is noticed.
const MARK: &str = "XQZ";

/// The task must have run with the `counting` fake, and with `../task.log` as its log.
#[track_caller]
fn assert_clean(project: &Project, outcome: Outcome) {
    outcome.without_outputs().hides(MARK);
    let (log, calls) = (project.read("../task.log"), project.read("../calls"));
    assert!(!log.is_empty() && !log.contains(MARK), "{log}");
    assert!(!calls.contains(MARK), "{calls}");
    // Every command of this task is among those that were searched.
    assert!(calls.lines().count() >= outcome.list("steps").len() && !outcome.list("steps").is_empty(), "{calls}");
    project.remove("../calls");
}

#[test]
fn new_and_old_values_are_masked_everywhere() {
    let secrets = [
        json!("oldXQZ-1"),
        json!(
            "a XQZ \"quoted\" XQZ\\ ${XQZ} <XQZ> pa\u{308}XQZ and many XQZ words XQZ that XQZ the XQZ engine XQZ will XQZ wrap XQZ for XQZ us XQZ"
        ),
        json!("-----BEGIN XQZ-----\r\nline one XQZ\r\n  XQZ2\r\n-----END XQZ-----\r\n"),
        json!("{\"user\": \"jsonXQZ\", \"more\": [\"innerXQZ\"]}"),
        json!({"nested": ["deepXQZ"], "token-as-key-XQZ": 1234567}),
    ];
    for (engine, no_color, is_remote) in [(TERRAFORM, true, false), (TERRAFORM, false, true), (TOFU, false, false)] {
        let mut project = if is_remote { Project::on_s3(engine, COPYING) } else { Project::new(engine, COPYING) };
        project.defaults =
            with(&project.defaults, json!({"log_file": "../task.log", "_ansible_diff": true, "no_color": no_color}));
        project.fake("counting");
        for secret in &secrets {
            assert_clean(
                &project,
                project.run(json!({"variables": {"password": secret, "fail": true}})).failed("Sad to say"),
            );
            assert_clean(&project, project.check(json!({"variables": {"password": secret}})).changed());
            let applied = project.run(json!({"variables": {"password": secret}})).changed().says("stdout", "********");
            assert!(applied.output("password").to_string().contains(MARK));
            assert_clean(&project, applied);
        }
        assert_clean(
            &project,
            project.run(json!({"variables": {"password": "unrelated"}, "state": "absent"})).changed(),
        );
        assert!(
            project.read("../task.log").contains("Destroy complete!")
                && project.read("../task.log").contains("Sad to say")
        );
        assert_eq!(project.outside("task.log").metadata().unwrap().permissions().mode() & 0o777, 0o600);
    }
}

#[test]
fn quick_secrets_are_learnt_from_every_source_of_variables() {
    let failing = json!({"variables": {"fail": true}});
    let fresh = || Project::new(TERRAFORM, COPYING);
    let run = |project: &Project, options| project.run(options).failed("Error").hides(MARK);
    run(fresh().env("TF_VAR_password", "envXQZ"), failing.clone());
    run(fresh().env("TF_CLI_ARGS_plan", "-var 'password=flagXQZ'"), failing.clone());
    run(fresh().write("terraform.tfvars", "password = <<-E\n  heredocXQZ\n  E\n"), failing.clone());
    run(fresh().write("x.auto.tfvars.json", r#"{"password": "jsonXQZ"}"#), failing.clone());
    run(fresh().env("TF_CLI_ARGS_plan", "-var-file v").write("v", "password = \"ambientXQZ\""), failing.clone());
    run(fresh().write("x.auto.tfvars.json", r#"{"password": "p\u00e4XQZ", "fail": 1, "fail": 2}"#), json!({}));
    run(fresh().write("override.tf", "variable \"password\" { default = \"defaultXQZ\" }"), failing.clone());
    run(fresh().write("v", "password = \"fileXQZ\""), with(&failing, json!({"variables_files": ["v"]})));
    run(fresh().write("v", "password = \"unclosedXQZ\n"), json!({"variables_files": ["v"]}));
    run(
        fresh().write("override.tf", "variable \"password\" { type = list(number) }"),
        json!({"variables": {"password": "[\"typeXQZ\"]"}}),
    );
}

#[test]
fn a_generated_secret_is_masked_from_its_birth() {
    let main = r#"
resource "random_password" "p" {
  length  = 20
  special = false
}
resource "terraform_data" "copy" { input = random_password.p.result }
output "copy" { value = terraform_data.copy.output }
"#;
    for project in [Project::new(TOFU, main), Project::on_s3(TERRAFORM, main)] {
        let options = json!({"log_file": "../task.log", "_ansible_diff": true});
        let created = project.run(options.clone()).changed();
        let secret = created.output("copy").as_str().unwrap();
        created.without_outputs().hides(secret);
        project.check(options.clone()).unchanged().without_outputs().hides(secret);
        project.run(with(&options, json!({"state": "absent"}))).changed().hides(secret);
        assert!(!project.read("../task.log").contains(secret));
    }
}

#[test]
fn quick_a_supplied_plan_brings_its_secrets_along() {
    for engine in CURRENT {
        let mut project = Project::new(engine, COPYING);
        project.fake("counting").run(json!({"variables": {"password": "oldXQZ"}})).changed();
        project.run(json!({"variables": {"password": "newXQZ"}, "state": "planned", "plan_file": "p"})).changed();
        assert_clean(
            &project,
            project.run(json!({"plan_file": "p", "_ansible_diff": true, "log_file": "../task.log"})).changed(),
        );
    }
}

#[test]
fn quick_hide_sensitive_outputs_leaves_out_the_value() {
    let project = Project::new(TERRAFORM, COPYING);
    let outcome =
        project.run(json!({"variables": {"password": "hiddenXQZ"}, "hide_sensitive_outputs": true})).changed();
    assert_eq!(outcome.hides(MARK)["outputs"], json!({"password": {"sensitive": true, "type": "string"}}));
}

#[test]
fn quick_a_very_short_secret_mangles_nothing() {
    for secret in ["1", "e", "a"] {
        let project = Project::new(TERRAFORM, COPYING);
        let options = json!({"variables": {"password": secret}});
        project.run(options.clone()).says("stdout", "Apply complete! Resources: 3 added, 0 changed, 0 destroyed.");
        let partial = with(&options, json!({"state": "absent", "targets": "terraform_data.last"}));
        project
            .run(partial)
            .says("stdout", "Plan: 0 to add, 0 to change, 1 to destroy.")
            .does(&["delete terraform_data.last"]);
        let destroyed =
            project.run(with(&options, json!({"state": "absent"}))).says("stdout", "output = \"********\" -> null");
        assert!(!destroyed.text("stdout").contains(&format!("\"{secret}\"")));
    }
}

#[test]
fn quick_backend_credentials_stay_out_of_a_failed_init() {
    for engine in CURRENT {
        let mut project = Project::new(engine, &format!("{NODES}{LOCAL_BACKEND}"));
        project.fake("counting").write("b.hcl", "password = \"fileXQZ\"");
        project.defaults["log_file"] = "../task.log".into();
        for options in [
            json!({"backend_config": {"secret_key": "taskXQZ", "url": "https://me:urlXQZ@host/"}}),
            json!({"backend_config_files": ["b.hcl"]}),
        ] {
            assert_clean(&project, project.run(options).refused("init failed").says("stderr", "********"));
        }
    }
}

#[test]
fn quick_under_no_log_messages_carry_no_values() {
    let project = Project::new(
        TERRAFORM,
        r#"
variable "keys" { default = [] }
resource "terraform_data" "a" { for_each = toset(var.keys) }
"#,
    );
    project.run(json!({"variables": {"keys": [MARK]}})).changed();
    for (options, headline) in [
        (json!({"check_destroy": true}), "would destroy some resources"),
        (json!({"variables": {"keys": MARK}}), "plan could not be created"),
        (json!({"state": MARK}), "value of state must be one of"),
        (json!({"binary_path": MARK}), "The task failed"),
    ] {
        let outcome = project.run(with(&options, json!({"_ansible_no_log": true}))).failed(headline);
        assert!(!outcome.text("msg").contains(MARK), "{}", outcome.text("msg"));
    }
    let outcome = project.run(json!({"targets": [format!("a.{MARK}")], "_ansible_no_log": true})).ok();
    assert_eq!(outcome["warnings"], json!(["These targets match nothing (details hidden by no_log)"]));
}

#[test]
fn a_failed_provisioner_shows_no_more_than_a_successful_one() {
    let main = r#"
resource "terraform_data" "secret" {
  provisioner "local-exec" {
    command = "echo saw ${sensitive(upper("madexqz"))}; printf 'Error: again X%sZ\\n\\nand X%sZ' Q Q; exit 3"
  }
}
resource "terraform_data" "plain" {
  provisioner "local-exec" { command = "echo plain trouble; false" }
}"#;
    for (engine, no_color) in [(TERRAFORM, true), (TERRAFORM, false), (TOFU, true)] {
        let mut project = Project::new(engine, main);
        let outcome = project.fake("counting").run(json!({"log_file": "../task.log", "no_color": no_color}));
        assert_clean(&project, outcome.failed("status 3").says("msg", "plain trouble"));
    }
}
