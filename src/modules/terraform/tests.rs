//! What a task's options come to, from the arguments as Ansible passes them.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::{Value, json};

use super::options::Options;
use super::request::{Intent, Request};
use crate::ansible::call::Mode;
use crate::ansible::spec;
use crate::model::scope::Goal;

/// The project has one file, `saved`.
fn request_in(mode: Mode, mut arguments: Value) -> Result<Request> {
    let project = tempfile::tempdir()?;
    fs::write(project.path().join("saved"), "")?;
    arguments["project_path"] = json!(project.path());
    let given = serde_json::from_value(arguments)?;
    let converted = spec::parse("terraform", Options::SPECS, given, &|_| None, &mut Vec::new())?;
    Request::new(serde_json::from_value(converted)?, mode)
}

fn request(arguments: Value) -> Result<Request> {
    request_in(Mode::default(), arguments)
}

#[track_caller]
fn assert_refused(arguments: Value, opening: &str) {
    let refusal = request(arguments).err().expect(opening).to_string();
    assert!(refusal.starts_with(opening), "{refusal}");
}

#[test]
fn state_and_plan_file_make_the_intent() {
    for (state, plan_file, intent, goal) in [
        ("present", None, (|_| Intent::Apply) as fn(PathBuf) -> Intent, Goal::Converge),
        ("present", Some(""), |_| Intent::Apply, Goal::Converge),
        ("present", Some("saved"), Intent::ApplyPlan, Goal::Converge),
        ("absent", None, |_| Intent::Destroy, Goal::Destroy),
        ("absent", Some("saved"), Intent::ApplyPlan, Goal::Destroy),
        ("planned", Some("./new"), Intent::SavePlan, Goal::Converge),
    ] {
        let request = request(json!({"state": state, "plan_file": plan_file, "purge_workspace": true})).unwrap();
        assert_eq!(request.intent, intent(request.source.dir.join(Path::new(plan_file.unwrap_or_default()))));
        assert_eq!(request.scope.goal, goal);
        assert_eq!([request.guards.is_destroy, request.purges_workspace], [state == "absent"; 2]);
        assert_eq!(request.is_preview(), state == "planned");
    }
}

#[test]
fn a_supplied_plan_is_guarded_by_forget_but_gets_no_blocks() {
    let request = request(json!({"plan_file": "saved", "forget": ["a.b"], "refresh": false})).unwrap();
    assert!(request.refactors.is_empty() && !request.guards.refactors.is_empty());
    assert_eq!(request.shaping_options().collect::<Vec<_>>(), ["refresh: false", "forget"]);
}

#[test]
fn options_that_work_alone_are_refused_together() {
    let setting = |name: &str| match name.split(':').next().unwrap() {
        "state" => ("state".to_string(), json!("absent")),
        "refresh" => ("refresh".into(), json!(false)),
        "moves" => (name.into(), json!([{"from": "a.b", "to": "a.c"}])),
        "imports" => (name.into(), json!([{"to": "a.b", "id": "1"}])),
        "plan_file" | "state_file" => (name.into(), json!("saved")),
        "refresh_only" | "migrate_state" | "init_reconfigure" | "force_init" => (name.into(), json!(true)),
        _ => (name.into(), json!(["a.b"])),
    };
    let with = |names: &[&str]| names.iter().chain(&["force_init"]).map(|name| setting(name)).collect::<Value>();
    for (first, second) in [
        ("forget", "state: absent"),
        ("replace", "state: absent"),
        ("refresh_only", "state: absent"),
        ("refresh_only", "refresh: false"),
        ("replace", "refresh_only"),
        ("forget", "refresh_only"),
        ("moves", "refresh_only"),
        ("imports", "refresh_only"),
        ("serialize", "plan_file"),
        ("targets", "excludes"),
        ("migrate_state", "init_reconfigure"),
        ("migrate_state", "state_file"),
    ] {
        assert!(request(with(&[first])).is_ok() && request(with(&[second])).is_ok(), "{first}, {second}");
        assert_refused(with(&[first, second]), &format!("{first} cannot be used with {second}: "));
    }
}

#[test]
fn incomplete_and_malformed_options_are_refused() {
    assert_refused(json!({"state": "planned", "plan_file": ""}), "state is planned but");
    assert_refused(json!({"migrate_state": true}), "migrate_state needs force_init");
    assert_refused(json!({"moves": [{"from": "a.b", "to": "a.c\n}"}]}), "moves has something that is not an address");
    assert_refused(json!({"imports": [{"to": "a", "id": "1"}]}), "imports has something that is not an address");
    assert_refused(json!({"replace_providers": {"a": 1}}), "replace_providers maps addresses");
    assert_refused(json!({"mutex": ""}), "mutex must not be empty");
    assert_refused(json!({"graph_file": "cycle.png"}), "graph_file must end in");
}

#[test]
fn a_missing_file_is_refused_only_if_it_would_be_read() {
    assert_refused(json!({"plan_file": "missing"}), "Could not find plan_file");
    assert_refused(json!({"variables_files": ["missing"]}), "Could not find variables_files");
    assert_refused(json!({"backend_config_files": ["missing"], "force_init": true}), "Could not find backend_config");
    request(json!({"backend_config_files": ["missing"]})).unwrap();
    request(json!({"plan_file": "saved", "variables_files": ["missing"]})).unwrap();
    // In check mode, the task that would have saved the plan has not.
    request_in(Mode { check: true, ..Mode::default() }, json!({"plan_file": "missing"})).unwrap();
}
