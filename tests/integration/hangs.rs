//! `timeout` ends a task whose backend never answers, but never at the cost of a state.
//!
//! Not in `make quick`: a command has 20 s to end after its interrupt.

use crate::support::*;

/// Runs a task with a time limit that is doubled until it runs out while `has_arrived`, however slow the machine is.
fn time_out_when(project: &Project, options: &Value, has_arrived: impl Fn() -> bool) -> Outcome {
    for seconds in [3, 6, 12, 24, 48] {
        let mut task = project.start(with(options, json!({"timeout": seconds})));
        let mut was_seen = false;
        wait_until("the task has ended", || {
            was_seen = was_seen || has_arrived();
            std::thread::sleep(std::time::Duration::from_millis(200));
            task.try_wait().unwrap().is_some()
        });
        let outcome = Outcome::of(&task.wait_with_output().unwrap());
        if was_seen {
            return outcome;
        }
    }
    panic!("the task never reached the backend");
}

fn is_killed_in(mut project: Project, options: Value) {
    let state = HttpState::fresh();
    project.defaults["backend_config"] = state.settings();
    project.write("backend.tf", "terraform {\n backend \"http\" {}\n}");
    project.run(json!({"state": "planned", "plan_file": "p.tfplan"})).changed();
    state.answer(Answering::Never);
    let outcome = time_out_when(&project, &options, || state.is_keeping_a_request_waiting());
    let outcome = outcome.refused("timed out").says("msg", "The engine was killed");
    let lock = if options["state"] == "absent" || options["plan_file"].is_string() {
        "It held no lock"
    } else {
        "force-unlock"
    };
    outcome.says("msg", lock);
    wait_until("no process is left in the project", || !has_process_in(&project));
    assert_eq!(project.leftovers().len(), 0);
}

fn has_process_in(project: &Project) -> bool {
    let mut processes = std::fs::read_dir("/proc").unwrap().flatten();
    processes.any(|process| process.path().join("cwd").read_link().is_ok_and(|dir| dir.starts_with(&project.dir)))
}

fn outlasts_the_grace_while_it_writes(engine: &str) {
    let mut project = Project::on_http(engine, NODES);
    project.env("TF_HTTP_RETRY_MAX", "0");
    let state = project.http_state();
    state.answer(Answering::NeverToWrites);
    let mut task = project.start(json!({}));
    wait_until("the engine is writing the state", || state.is_keeping_a_request_waiting());
    rustix::process::kill_process(rustix::process::Pid::from_child(&task), rustix::process::Signal::TERM).unwrap();
    std::thread::sleep(std::time::Duration::from_secs(22));
    assert!(task.try_wait().unwrap().is_none(), "the task ended while its state was unsaved");
    state.answer(Answering::RefusingWrites);
    Outcome::of(&task.wait_with_output().unwrap()).failed("errored.tfstate");
    assert_eq!(project.instances_in("errored.tfstate"), 1);
}

/// One test, so that all its cases share one wait.
#[test]
fn only_a_command_that_writes_no_state_is_killed() {
    std::thread::scope(|scope| {
        for engine in CURRENT {
            for options in [
                json!({}),
                json!({"overwrite_init": true}),
                json!({"state": "absent"}),
                json!({"plan_file": "p.tfplan"}),
            ] {
                scope.spawn(|| is_killed_in(Project::new(engine, NODES), options));
            }
            scope.spawn(|| outlasts_the_grace_while_it_writes(engine));
        }
        is_killed_in(Project::unit(TOFU, NODES, ""), json!({"force_init": false}));
    });
}

#[test]
fn the_collection_passes_the_task_keyword_on_as_the_option() {
    let mut project = Project::new(TERRAFORM, "");
    project.install_collection(ANSIBLE);
    // In place of the executable, a module that returns its arguments.
    let module =
        format!("../{INSTALLED_COLLECTION}/plugins/modules/ansible_terraform_Linux_{}", std::env::consts::ARCH);
    project.remove(&module);
    project.write(&module, "#!/bin/sh\n# WANT_JSON\nprintf '{\"given\": %s}' \"$(cat \"$1\")\"\n");
    project.defaults = json!({});
    for (options, keyword, passed) in
        [(json!({}), 600, json!(600)), (json!({"timeout": 300}), 600, json!(300)), (json!({}), 0, Value::Null)]
    {
        let task =
            json!({"ferric.terraform.terraform": project.arguments(options), "timeout": keyword, "register": "result"});
        let outcome = project.play(&mut project.ansible(ANSIBLE, "ansible-playbook"), json!({"tasks": [task]}));
        assert_eq!((&outcome["given"]["project_path"], &outcome["given"]["timeout"]), (&json!(project.dir), &passed));
    }
}
