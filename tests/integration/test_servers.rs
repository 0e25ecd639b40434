//! The servers that other tests rely on, tried with the bare engines so that a fault in one is not taken for ours.
//! Not in `make quick`: it installs none of these servers.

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

const WITH_OUTPUTS: &str = r#"
variable "label" { default = "none" }
resource "terraform_data" "x" { input = var.label }
output "label" { value = var.label }
output "secret" {
  value     = { pin = 1234 }
  sensitive = true
}
"#;

fn initialised_on_hcp(binary: &str, main: &str, block: HcpBlock) -> (Project, Hcp) {
    let (project, hcp) = Project::on_hcp(binary, main, block);
    project.bare("init");
    (project, hcp)
}

#[test]
fn hcp_keeps_and_locks_the_state_of_local_runs() {
    for binary in CURRENT {
        for block in [HcpBlock::CloudName("w"), HcpBlock::RemoteName("w")] {
            let (project, hcp) = initialised_on_hcp(binary, GATED, block);
            hcp.execute_remotely(false);
            let apply = apply_up_to_the_gate(&project);
            gives(&project, "plan", 1, "workspace already locked");
            open_the_gate(&project);
            ends(apply, 0, "2 added");
            assert_eq!(hcp.addresses("w"), ["terraform_data.first", "terraform_data.second"]);
            gives(&project, "destroy -auto-approve", 0, "2 destroyed");
            assert_eq!((hcp.addresses("w"), hcp.runs(), hcp.is_locked("w")), (vec![], vec![], false));
        }
    }
}

#[test]
fn hcp_runs_the_engine_and_shows_a_token_only_what_it_may_see() {
    for binary in CURRENT {
        let (project, hcp) = initialised_on_hcp(binary, WITH_OUTPUTS, HcpBlock::CloudName("w"));
        gives(&project, "plan -out=saved -detailed-exitcode -var=label=sent", 2, "1 to add");
        hcp.grant(HcpAccess::Plan);
        gives(&project, "apply saved", 1, "Insufficient rights to apply");
        hcp.grant(HcpAccess::Write);
        gives(&project, "show -json saved", 1, "admin permissions");
        hcp.grant(HcpAccess::Admin);
        gives(&project, "show -json saved", 0, r#""actions":["create"]"#);
        hcp.grant(HcpAccess::Write);
        gives(&project, "apply saved", 0, "1 added");
        assert_eq!(hcp.runs(), ["applied"]);

        hcp.grant(HcpAccess::Read);
        gives(&project, "plan", 1, "Insufficient rights to generate a plan");
        gives(&project, "state pull", 0, "sent");
        hcp.grant(HcpAccess::Outputs);
        assert!(!project.bare("state pull").contains("sent"));
        gives(&project, "output -json", 0, r#""pin": 1234"#);
    }
}

#[test]
fn hcp_discards_a_saved_plan_once_the_state_changes() {
    let (project, hcp) = initialised_on_hcp(TERRAFORM, ONE, HcpBlock::CloudName("w"));
    project.bare("plan -out=stale");
    hcp.structure_output(false);
    gives(&project, "apply -auto-approve", 0, "\u{1b}[32m");
    gives(&project, "apply stale", 1, "Saved plan is discarded");
    project.bare("plan -out=empty");
    gives(&project, "apply empty", 1, "Saved plan has no changes");
    assert_eq!(hcp.runs(), ["discarded", "applied", "planned_and_finished"]);
    hcp.connect_to_vcs(true);
    gives(&project, "plan -out=refused", 1, "VCS connection");
}

#[test]
fn hcp_queues_runs_and_keeps_what_a_cancelled_one_did() {
    for (binary, block) in [(TERRAFORM, HcpBlock::CloudName("w")), (TOFU, HcpBlock::RemoteName("w"))] {
        let (project, hcp) = initialised_on_hcp(binary, GATED, block);
        // The `remote` backend sends no variables, but this file is uploaded.
        project.write("gate.auto.tfvars", format!("gate = {:?}\n", project.outside("gate")));
        hcp.keep_queue_busy(true);
        let first = engine(&project, "apply -auto-approve").spawn().unwrap();
        wait_until("the run is queued", || hcp.runs() == ["pending"]);
        hcp.set_locked("w", true).keep_queue_busy(false);
        assert_eq!(hcp.runs(), ["pending"]);
        hcp.set_locked("w", false);
        wait_until("the run reaches the gate", || project.outside("gate.reached").exists());

        let second = engine(&project, "destroy -auto-approve").spawn().unwrap();
        wait_until("another run waits behind it", || hcp.runs() == ["applying", "pending"]);
        hcp.cancel_run(1);
        ends(second, 1, "");
        hcp.cancel_run(0);
        ends(first, 1, "terraform_data.first: Creation complete");
        assert_eq!(hcp.runs(), ["canceled", "canceled"]);
        assert!(hcp.addresses("w").contains(&"terraform_data.first".into()) && !hcp.is_locked("w"));
    }
}

#[test]
fn hcp_reports_a_failed_run() {
    let main = "resource \"terraform_data\" \"x\" {\n  provisioner \"local-exec\" { command = \"exit 7\" }\n}\n";
    let (project, hcp) = initialised_on_hcp(TOFU, main, HcpBlock::CloudName("w"));
    gives(&project, "apply -auto-approve", 1, "exit status 7");
    project.write("main.tf", "output \"x\" { value = var.undeclared }\n");
    gives(&project, "plan", 1, "undeclared input variable");
    assert_eq!(hcp.runs(), ["errored", "errored"]);
}

#[test]
fn hcp_chooses_workspaces_by_tags_or_prefix() {
    for binary in CURRENT {
        for (block, old, new) in
            [(HcpBlock::CloudTags(&["app"]), "app-old", "app-new"), (HcpBlock::RemotePrefix("app-"), "old", "new")]
        {
            let (project, hcp) = Project::on_hcp(binary, ONE, block);
            hcp.execute_remotely(false).add_workspace("app-old", &["app"]).add_workspace("other", &["db"]);
            project.bare_in(old, "init");
            project.bare(&format!("workspace new {new}"));
            assert_eq!(project.bare("workspace list").split_whitespace().collect::<Vec<_>>(), ["*", new, old]);
            project.bare("apply -auto-approve");
            gives(&project, &format!("workspace select {old}"), 0, "");
            gives(&project, &format!("workspace delete {new}"), 1, "terraform_data.x");
            project.bare(&format!("workspace delete -force {new}"));
            assert_eq!(hcp.workspaces(), ["app-old", "other"]);
        }
    }
}

#[test]
fn hcp_takes_the_workspace_from_the_environment() {
    for binary in CURRENT {
        let (project, hcp) = Project::on_hcp(binary, ONE, HcpBlock::CloudUnnamed);
        hcp.execute_remotely(false).add_workspace("w", &[]);
        project.bare_in("w", "init");
        project.bare_in("w", "apply -auto-approve");
        assert_eq!(hcp.addresses("w"), ["terraform_data.x"]);
    }
}
