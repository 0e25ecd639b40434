//! The result tells the truth.

use crate::support::*;

#[test]
fn quick_the_lifecycle_reports_what_happens() {
    for engine in CURRENT {
        let project = Project::new(engine, NODES);
        let created = project.run(json!({})).changed().does(&["create terraform_data.node[0]"]);
        assert!(
            created
                .list("stdout_lines")
                .contains(&json!("Apply complete! Resources: 1 added, 0 changed, 0 destroyed."))
        );
        assert_eq!(created["outputs"], json!({"count": {"sensitive": false, "type": "number", "value": 1}}));
        assert_eq!((&created["state"], &created["workspace"]), (&json!("present"), &json!("default")));
        assert_eq!((&created["summary"]["create"], &created["summary"]["delete"]), (&json!(1), &json!(0)));
        assert_eq!((&created["output_changes"], created.get("diff")), (&json!(["count"]), None));

        let again =
            project.run(json!({})).unchanged().does(&[]).says("stdout", "No changes. Your infrastructure matches");
        assert_eq!(again["outputs"], created["outputs"]);
        assert!(
            again
                .says("command", " apply -no-color -input=false -auto-approve -lock=true ")
                .text("command")
                .ends_with(".tfplan")
        );

        let absent = json!({"state": "absent", "_ansible_diff": true});
        let preview = project
            .check(absent.clone())
            .changed()
            .does(&["delete terraform_data.node[0]"])
            .says("diff", "1 to destroy");
        assert_eq!((&preview["outputs"], &preview["planned_outputs"]), (&created["outputs"], &json!({})));
        let destroyed =
            project.run(absent.clone()).changed().does(&["delete terraform_data.node[0]"]).says("diff", "1 to destroy");
        assert!(!destroyed["diff"].to_string().contains("Destroying..."));
        assert!(destroyed.text("stdout").trim_end().ends_with("Destroy complete! Resources: 1 destroyed."));
        assert_eq!((&destroyed["outputs"], &destroyed["output_changes"]), (&json!({}), &json!(["count"])));
        destroyed.says("command", " destroy -no-color -auto-approve -lock=true");
        project.run(absent).unchanged().does(&[]);
    }
}

#[test]
fn quick_check_mode_shows_replacements_and_the_outputs_to_come() {
    for engine in CURRENT {
        let project = Project::with_nodes(engine);
        let outputs = "output \"id\" { value = terraform_data.node[0].id }\noutput \"nothing\" { value = null }\n\
                       output \"hidden\" {\n value = \"abcdefgh\"\n sensitive = true\n}";
        project.write("outputs.tf", outputs);
        let before = project.read("terraform.tfstate");
        let outcome =
            project.check(json!({"variables": {"count_": 3, "epoch": "two"}, "_ansible_diff": true})).changed();
        assert_eq!(outcome["summary"]["replace"], 3);
        assert_eq!(
            outcome.says("diff", "must be replaced")["planned_outputs"],
            json!({
                "count": {"sensitive": false, "type": "number", "value": 3},
                "id": {"sensitive": false, "unknown": true},
                "hidden": {"sensitive": true, "type": "string"},
            })
        );
        assert_eq!(project.read("terraform.tfstate"), before);
    }
}

#[test]
fn quick_changes_of_state_alone_count() {
    for engine in CURRENT {
        let project = Project::new(engine, "resource \"terraform_data\" \"a\" {}\n");
        project.run(json!({})).changed();
        let b = "resource \"terraform_data\" \"b\" {}\n";
        for (main, changes) in [
            ("resource \"terraform_data\" \"a\" {}\noutput \"o\" { value = 1 }".into(), json!([])),
            (
                format!("{b}moved {{\n from = terraform_data.a\n to = terraform_data.b\n}}"),
                json!([{"address": "terraform_data.b", "action": "move", "previous_address": "terraform_data.a"}]),
            ),
            (
                "removed {\n from = terraform_data.b\n lifecycle { destroy = false }\n}".into(),
                json!([{"address": "terraform_data.b", "action": "forget"}]),
            ),
            (
                format!("{b}import {{\n to = terraform_data.b\n id = \"x\"\n}}"),
                json!([{"address": "terraform_data.b", "action": "import", "import_id": "x"}]),
            ),
        ] {
            project.write("main.tf", main);
            assert_eq!(project.check(json!({})).changed()["changes"], changes);
            assert_eq!(project.run(json!({})).changed()["changes"], changes);
            project.run(json!({})).unchanged();
        }
    }
}

#[test]
fn a_half_done_apply_or_destroy_says_what_was_done() {
    let main = r#"resource "terraform_data" "first" {
  provisioner "local-exec" {
    when    = destroy
    command = "false"
  }
}
resource "terraform_data" "second" {
  depends_on = [terraform_data.first]
  provisioner "local-exec" { command = "echo 'terraform_data.third: Creation complete'; false" }
}
resource "terraform_data" "third" { depends_on = [terraform_data.second] }
"#;
    let done =
        |outcome: &Outcome| outcome.list("changes").iter().map(|change| change["done"] == true).collect::<Vec<_>>();
    for (engine, no_color) in [(TERRAFORM, true), (TERRAFORM, false), (TOFU, false)] {
        let project = Project::new(engine, main);
        let outcome =
            project.run(json!({"no_color": no_color})).failed("local-exec provisioner error").says("cmd", " apply ");
        assert_eq!(
            (&outcome["changed"], &outcome["rc"], done(&outcome)),
            (&json!(true), &json!(1), vec![true, false, false])
        );
        let found = &outcome["diagnostics"][0];
        assert_eq!(
            json!([found["severity"], found["summary"], found["file"], found["line"]]),
            json!(["error", "local-exec provisioner error", "main.tf", 9])
        );
        assert!(found["detail"].as_str().unwrap().starts_with("Error running command"), "{found}");

        let outcome = project.run(json!({"state": "absent", "no_color": no_color})).failed("provisioner error");
        assert_eq!((&outcome["changed"], done(&outcome)), (&json!(true), vec![false, true]));
        project.run(json!({"state": "absent"})).refused("provisioner error").does(&["delete terraform_data.first"]);
    }
}

#[test]
fn quick_a_tainted_leftover_alone_is_a_change() {
    let project = Project::new(
        TERRAFORM,
        "resource \"terraform_data\" \"a\" {\n provisioner \"local-exec\" { command = \"false\" }\n}",
    );
    let outcome = project.run(json!({})).failed("provisioner error");
    assert_eq!((&outcome["changed"], &outcome["changes"][0]["done"]), (&json!(true), &json!(false)));
}

#[test]
fn quick_a_target_that_matches_nothing_is_named() {
    for engine in CURRENT {
        let project = Project::with_nodes(engine);
        let targets = json!({"targets": ["terraform_data.nod", "terraform_data.node[1]"]});
        for options in [json!({}), json!({"variables": {"count_": 3, "label": "x"}}), json!({"state": "absent"})] {
            let outcome = project.run(with(&targets, options)).ok();
            assert_eq!(outcome["warnings"], json!(["These targets match nothing: terraform_data.nod"]));
        }
        assert_eq!(project.addresses(), ["terraform_data.node[0]", "terraform_data.node[2]"]);
    }
}

#[test]
fn quick_an_uninitialised_project_says_to_set_force_init() {
    for engine in CURRENT {
        let project = Project::new(engine, "resource \"null_resource\" \"a\" {}");
        let outcome = project.run(json!({"force_init": false})).refused("set force_init: true").says("cmd", " plan ");
        assert_eq!(outcome.says("stderr", " init")["rc"], 1);
    }
}

const OUTPUTS: &str = r#"
variable "n" { default = 1 }
resource "terraform_data" "a" { input = var.n }
resource "terraform_data" "b" {}
output "number"  { value = 123456789012345678901234567890.5 * var.n }
output "nothing" { value = null }
output "typed"   { value = tolist([{ set = toset(["é<>"]), map = tomap({ value = "v", type = "string" }), gone = null }]) }
output "hidden" {
  value     = terraform_data.a.id
  sensitive = true
}
"#;

pub const ENCRYPTION: &str = r#"
variable "passphrase" { sensitive = true }
terraform {
  encryption {
    key_provider "pbkdf2" "key" {
      passphrase = var.passphrase
      # The cheapest settings that OpenTofu allows. Each command derives the key several times.
      iterations    = 200000
      hash_function = "sha256"
    }
    method "aes_gcm" "method" { keys = key_provider.pbkdf2.key }
    state { method = method.aes_gcm.method }
    plan { method = method.aes_gcm.method }
  }
}
"#;

#[test]
fn outputs_equal_what_the_engine_prints() {
    let mut encrypted = Project::new(TOFU, &format!("{OUTPUTS}{ENCRYPTION}"));
    encrypted.env("TF_VAR_passphrase", "a passphrase of some length");
    let projects =
        CURRENT.into_iter().flat_map(|engine| [Project::new(engine, OUTPUTS), Project::on_s3(engine, OUTPUTS)]);
    for project in projects.chain([encrypted]) {
        for options in [
            json!({}),
            json!({}),
            json!({"variables": {"n": 2}, "_ansible_check_mode": true}),
            json!({"variables": {"n": 2}, "targets": ["terraform_data.b"]}),
            json!({"variables": {"n": 2}}),
            json!({"state": "absent", "targets": ["terraform_data.a"]}),
            json!({"state": "absent"}),
        ] {
            let ours = project.run(options.clone()).ok();
            let theirs: Value = serde_json::from_str(&project.bare("output -json")).unwrap();
            assert_eq!(ours["outputs"], theirs, "{options}");
            assert_eq!(project.read_outputs(json!({})).ok()["outputs"], theirs, "{options}");
        }
    }
}

#[test]
fn quick_a_targeted_data_source_matches() {
    let project = Project::new(TERRAFORM, "data \"local_file\" \"own\" { filename = \"main.tf\" }");
    assert_eq!(project.run(json!({"targets": ["data.local_file.own"]})).ok().get("warnings"), None);
}

#[test]
fn quick_a_destroy_of_what_is_already_gone_previews_as_it_runs() {
    for engine in CURRENT {
        let project = Project::new(engine, "resource \"local_file\" \"a\" {\n filename = \"a\"\n content = \"\"\n}");
        project.run(json!({})).changed();
        project.remove("a");
        project.check(json!({"state": "absent"})).changed().does(&[]);
        project.run(json!({"state": "absent"})).changed().does(&[]);
        project.check(json!({"state": "absent"})).unchanged();
    }
}

#[test]
fn the_state_tells_what_was_done_when_progress_lines_are_off() {
    let failing = "resource \"terraform_data\" \"z\" {\n depends_on = [terraform_data.node]\n\
                   provisioner \"local-exec\" { command = \"false\" }\n}";
    let mut project = Project::new(TOFU, &format!("{NODES}{failing}"));
    project.env("TF_CLI_ARGS_apply", "-concise").env("TF_CLI_ARGS_destroy", "-concise");
    let outcome = project.run(json!({})).failed("provisioner error");
    assert_eq!((&outcome["changes"][0]["done"], &outcome["changes"][1]["done"]), (&json!(true), &json!(false)));
    project
        .run(json!({"state": "absent"}))
        .changed()
        .does(&["delete terraform_data.node[0]", "delete terraform_data.z"]);
}
