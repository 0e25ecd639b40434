//! The module protocol: conversion, validation, and bad input of every kind.

use std::os::unix::fs::symlink;

use crate::support::*;

fn call_with_file(project: &Project, content: &[u8]) -> Outcome {
    project.write("../raw", content);
    Outcome::of(&project.command(MODULE).arg("raw").output().unwrap())
}

#[test]
fn quick_values_are_converted_as_ansible_does() {
    let mut project = Project::new(TERRAFORM, NODES);
    let home = project.outside("");
    project.env("HOME", home).env("FOLDER", "infra");
    let options = json!({
        "project_path": "~/$FOLDER", "force_init": " YES ", "lock": 0, "lock_timeout": " 5 ", "parallelism": 3.0,
        "workspace": 7, "targets": "terraform_data.node[0],terraform_data.node[1]", "plan_file": null,
        "variables": "count_=2, label='two words'", "_ansible_some_future_key": [1],
    });
    let outcome = project.run(options.clone()).changed().says("command", "-lock=false -lock-timeout=5s -parallelism=3");
    assert_eq!(outcome["workspace"], "7");
    assert!(project.bare_in("7", "state pull").contains("\"two words\""));
    for same in [r#"{"count_": 2, "label": "two words"}"#, r"{'count_': 2, 'label': u'two\x20words', 'epoch': 'one',}"]
    {
        project.run(with(&options, json!({"variables": same}))).unchanged();
    }
}

#[test]
fn quick_a_comma_in_a_key_does_not_split_a_list() {
    let project = Project::new(TERRAFORM, r#"resource "terraform_data" "a" { for_each = toset(["x,y", "z", "w"]) }"#);
    let targets = r#"terraform_data.a["x,y"],terraform_data.a["z"]"#;
    project
        .run(json!({"targets": targets}))
        .does(&[r#"create terraform_data.a["x,y"]"#, r#"create terraform_data.a["z"]"#]);
}

#[test]
fn quick_an_alias_wins_with_a_warning() {
    let project = Project::new(TERRAFORM, NODES);
    project.write("a.tfvars", "count_ = 2").write("b.tfvars", "count_ = 4");
    let outcome = project.run(json!({"variables_files": ["a.tfvars"], "variables_file": "b.tfvars"}));
    assert_eq!(outcome.says("warnings", "its alias variables_file").output("count"), 4);
}

#[test]
fn quick_invalid_options_are_refused_before_anything_runs() {
    let project = Project::new(TERRAFORM, NODES);
    for (options, message) in [
        (
            json!({"zz": 1, "force_innit": true}),
            "Unsupported parameters for (terraform) module: force_innit, zz. Did you mean force_init",
        ),
        (json!({"project_path": null}), "missing required arguments: project_path"),
        (json!({"state": "planned"}), "state is planned but all of the following are missing: plan_file"),
        (
            json!({"state": "x"}),
            "value of state must be one of: present, absent, planned, initialized, validated, got: x",
        ),
        (json!({"lock": "maybe"}), "argument 'lock' is of type str and we were unable to convert to bool"),
        (json!({"parallelism": 1.5}), "unable to convert to int"),
        (json!({"parallelism": ""}), "unable to convert to int"),
        (json!({"parallelism": 0}), "parallelism must be between 1 and"),
        (json!({"variables": "nonsense"}), "unable to convert to dict"),
        (json!({"moves": [{"from": "a.b"}]}), "missing required arguments: to found in moves"),
        (json!({"moves": [{"from": "a.b", "to": "a.c\n}\nresource \"x\" \"y\" {"}]}), "not an address"),
        (json!({"project_path": "nowhere"}), "project_path does not exist or is not a directory: nowhere"),
        (json!({"project_path": ""}), "project_path does not exist"),
        (json!({"binary_path": "no-such-engine"}), "found no no-such-engine on PATH"),
        (json!({"binary_path": "./nothing"}), "./nothing does not exist"),
        (json!({"binary_path": "./main.tf"}), "cannot run"),
        (json!({"plan_file": "none.tfplan"}), "Could not find plan_file"),
        (json!({"workspace": ".."}), "A workspace name may hold only"),
        (json!({"workspace": ""}), "A workspace name may hold only"),
        (json!({"graph_file": "a.png"}), "graph_file must end in"),
        (json!({"variables": {"count": 2}}), "does not declare: count (did you mean count_?)"),
        (json!({"variables": {"typo": [1]}}), "undeclared variable"),
    ] {
        project.run(options).refused(message);
    }
    assert_eq!(project.snapshot("").len(), 1);
}

#[test]
fn quick_a_bad_arguments_file_gives_one_json_failure() {
    let project = Project::new(TERRAFORM, NODES);
    Outcome::of(&project.command(MODULE).arg("missing").output().unwrap())
        .failed("arguments file missing: No such file");
    let nested = |depth| format!("{{\"variables\": {}{}}}", "[".repeat(depth), "]".repeat(depth)).into_bytes();
    for (content, message) in [
        (b"project_path=x".to_vec(), "not valid JSON"),
        (b"".to_vec(), "not valid JSON"),
        (b"[]".to_vec(), "one JSON object"),
        (b"{\"a\": \"\xff\"}".to_vec(), "not UTF-8"),
        (b"{\"a\": -Infinity}".to_vec(), "Infinity or NaN"),
        (nested(100), "deeper than the limit of 100"),
        (nested(1_000_000), "deeper than the limit of 100"),
        (nested(99), "project_path"),
        (vec![b' '; (64 << 20) + 1], "larger than the limit of 64 MiB"),
    ] {
        call_with_file(&project, &content).refused(message);
    }
}

#[test]
fn quick_a_broken_engine_or_a_panic_gives_one_json_failure() {
    let mut project = Project::new(TERRAFORM, NODES);
    project.fake("faulty").env("FAULTY_VERB", "plan").env("FAULT", "kill -SEGV $$");
    assert_eq!(project.run(json!({})).refused("killed by signal 11")["rc"], -11);
    project.env("FAULT", r"printf 'bad \377 byte' >&2; exit 3");
    assert_eq!(project.run(json!({})).refused("bad \u{fffd} byte")["rc"], 3);
    project.env("FAULT", "exit 0");
    project.run(json!({})).refused("with no error message");
    project.env("FAULTY_VERB", "version").env("FAULT", "echo Hello; exit");
    project.run(json!({})).refused("neither Terraform nor OpenTofu");
    project.env("PATH", "/nowhere");
    project.run(json!({"binary_path": null})).refused("neither terraform nor tofu on PATH");
    project.env("ANSIBLE_TERRAFORM_TEST_PANIC", "1");
    project.run(json!({})).refused("internal error: ansible-terraform panicked at src/main.rs");
}

#[test]
fn the_engine_and_the_project_may_be_bare_names() {
    let mut project = Project::new(TERRAFORM, NODES);
    let name = |project: &Project, binary: Value| {
        project.check(json!({"project_path": "infra", "binary_path": binary})).ok()["engine"].clone()
    };
    assert_eq!(name(&project, Value::Null), json!({"name": "terraform", "version": "1.15.5"}));
    assert_eq!(name(&project, "tofu".into()), json!({"name": "opentofu", "version": "1.11.5"}));
    symlink(tool(TERRAFORM), project.outside("engine")).unwrap();
    assert_eq!(name(&project, "./engine".into())["name"], "terraform");
    symlink(tool(TOFU), project.path("engine")).unwrap();
    assert_eq!(name(&project, "./engine".into())["name"], "opentofu");
    project.env("PATH", tool(TOFU).parent().unwrap());
    assert_eq!(name(&project, Value::Null)["name"], "opentofu");
}

#[test]
fn quick_run_by_hand_it_explains_itself() {
    let project = Project::new(TERRAFORM, "");
    for arguments in [&[][..], &["--help"]] {
        assert!(succeed(project.command(MODULE).args(arguments)).contains("ansible-terraform install"));
    }
    assert_eq!(
        succeed(project.command(MODULE).arg("--version")),
        format!("ansible-terraform {}\n", env!("CARGO_PKG_VERSION"))
    );
    assert_eq!(project.command(MODULE).arg("--nonsense").output().unwrap().status.code(), Some(2));
}
