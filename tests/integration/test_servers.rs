//! The servers that other tests rely on, tried with the bare engines so that a fault in one is not taken for ours.

use std::process::{Child, Command, Stdio};

use crate::support::*;

/// Its second resource takes until the file `$GATE` exists, and writes `$GATE.reached` first.
const GATED: &str = r#"
variable "gate" { default = "" }
resource "terraform_data" "first" {}
resource "terraform_data" "second" {
  depends_on = [terraform_data.first]
  provisioner "local-exec" {
    command = "touch ${var.gate}.reached; for _ in $(seq 900); do [ -e ${var.gate} ] && break; sleep 0.1; done"
  }
}
"#;

const ONE: &str = "resource \"terraform_data\" \"x\" {}\n";

fn engine(project: &Project, args: &str) -> Command {
    let mut command = project.command(&project.engine);
    command.current_dir(&project.dir).args(args.split(' ')).env("TF_CLI_ARGS", "-no-color");
    command.stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

/// The words may be on either stream, and broken over lines.
#[track_caller]
fn ends(child: Child, code: i32, words: &str) {
    let output = child.wait_with_output().unwrap();
    let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    assert_eq!(output.status.code(), Some(code), "{text}");
    assert!(text.split_whitespace().collect::<Vec<_>>().join(" ").contains(words), "no {words:?} in:\n{text}");
}

#[track_caller]
fn gives(project: &Project, args: &str, code: i32, words: &str) {
    ends(engine(project, args).spawn().unwrap(), code, words);
}

fn init_with(settings: &Value) -> String {
    let flag = |(name, value): (&String, &Value)| format!(" -backend-config={name}={}", value.as_str().unwrap());
    format!("init -reconfigure{}", settings.as_object().unwrap().iter().map(flag).collect::<String>())
}

/// Starts to apply `GATED`, and returns once it has reached the gate.
fn apply_up_to_the_gate(project: &Project) -> Child {
    let args = format!("apply -auto-approve -var=gate={}", project.outside("gate").display());
    let apply = engine(project, &args).spawn().unwrap();
    wait_until("the apply reaches the gate", || project.outside("gate.reached").exists());
    apply
}

fn open_the_gate(project: &Project) {
    std::fs::write(project.outside("gate"), "").unwrap();
}

/// `project` holds `GATED`. The other settings name its state, with another login and with a wrong secret.
fn keeps_and_locks_state(project: &Project, colleague: &Value, stranger: &Value, refusal: &str) {
    gives(project, &init_with(stranger), 1, refusal);
    project.bare(&init_with(&project.defaults["backend_config"]));
    let apply = apply_up_to_the_gate(project);
    gives(project, "plan", 1, "Error acquiring the state lock");
    open_the_gate(project);
    ends(apply, 0, "2 added");
    project.remove(".terraform");
    project.bare(&init_with(colleague));
    gives(project, "destroy -auto-approve", 0, "2 destroyed");
}

#[test]
fn the_http_server_keeps_and_locks_state() {
    for binary in CURRENT {
        let project = Project::on_http(binary, GATED);
        let settings = project.http_state().settings();
        let colleague = with(&settings, json!({"username": "colleague"}));
        keeps_and_locks_state(&project, &colleague, &with(&settings, json!({"password": "wrong"})), "requires auth");
    }
}

#[test]
fn the_http_server_can_refuse_writes_or_fall_silent() {
    for binary in CURRENT {
        let (mut project, state) = (Project::on_http(binary, ONE), HttpState::fresh());
        state.export_to(&mut project);
        project.bare("init");
        state.answer(Answering::RefusingWrites);
        gives(&project, "apply -auto-approve", 1, "Failed to persist state to backend");
        assert_eq!(state.content(), Value::Null);

        state.answer(Answering::NeverToWrites);
        let push = engine(&project, "state push errored.tfstate").spawn().unwrap();
        wait_until("the write is kept waiting", || state.is_keeping_a_request_waiting());
        assert!(state.lock()["ID"].is_string());
        state.answer(Answering::Normally);
        ends(push, 0, "");
        assert_eq!((&state.content()["resources"][0]["name"], state.lock()), (&json!("x"), Value::Null));

        state.answer(Answering::Never);
        let list = engine(&project, "state list").spawn().unwrap();
        wait_until("the read is kept waiting", || state.is_keeping_a_request_waiting());
        state.answer(Answering::Normally);
        ends(list, 0, "terraform_data.x");
    }
}

#[test]
fn postgresql_keeps_and_locks_state() {
    for binary in CURRENT {
        let project = Project::on_pg(binary, GATED);
        let settings = &project.defaults["backend_config"];
        let stranger = json!({"conn_str": settings["conn_str"].as_str().unwrap().replace(PG_PASSWORD, "wrong")});
        keeps_and_locks_state(&project, &pg_settings_of_another_login(settings), &stranger, "authentication failed");
    }
}

#[test]
fn consul_keeps_and_locks_state() {
    for binary in CURRENT {
        let project = Project::on_consul(binary, GATED);
        let settings = &project.defaults["backend_config"];
        let stranger = with(settings, json!({"access_token": "wrong"}));
        keeps_and_locks_state(&project, &consul_settings_of_another_login(settings), &stranger, "403");
    }
}
