//! However the module is stopped, the engine gets one interrupt, saves its state and unlocks.

use std::path::PathBuf;
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process, kill_process_group};

use crate::concurrency::WAITING;
use crate::support::*;

/// `first` is in the state, nothing is locked or left, and the next run converges.
#[track_caller]
fn assert_recovers(project: &Project) {
    wait_until("the worker has tidied up", || project.leftovers().is_empty());
    assert!(project.addresses().contains(&"terraform_data.first".into()));
    project.write("go", "");
    project.run(json!({"lock_timeout": 0})).changed().does(&["replace terraform_data.waits"]);
}

fn children_of(parent: u32) -> Vec<u32> {
    let tasks = std::fs::read_dir(format!("/proc/{parent}/task")).unwrap().flatten();
    let lists: String =
        tasks.map(|task| std::fs::read_to_string(task.path().join("children")).unwrap_or_default()).collect();
    lists.split_whitespace().map(|pid| pid.parse().unwrap()).collect()
}

fn signal(pid: u32, signal: Signal) {
    kill_process(Pid::from_raw(pid as i32).unwrap(), signal).unwrap();
}

fn start_waiting(project: &Project, options: Value) -> Child {
    let task = project.start(with(&options, json!({"log_file": "../task.log"})));
    wait_until("the log shows the apply as it runs", || {
        project.has("arrived-task") && project.read("../task.log").contains("Executing")
    });
    task
}

#[test]
fn any_signal_interrupts_the_engine_once() {
    let signals = [Signal::INT, Signal::TERM, Signal::HUP, Signal::KILL];
    for (number, sent) in signals.into_iter().enumerate() {
        let engine = CURRENT[number % 2];
        for project in [Project::new(engine, WAITING), Project::on_s3(engine, WAITING)] {
            let task = start_waiting(&project, json!({}));
            for _ in 0..3 {
                let _ = kill_process_group(Pid::from_child(&task), sent);
            }
            let reply = Outcome(serde_json::from_slice(&task.wait_with_output().unwrap().stdout).unwrap());
            let reply = reply.failed("the task was interrupted");
            assert_eq!((&reply["changed"], &reply["changes"][0]["done"]), (&json!(true), &json!(true)));
            assert_eq!(reply.hides("Two interrupts").text("stdout").matches("Interrupt received").count(), 1);
            assert_recovers(&project);
        }
    }
}

#[test]
fn quick_a_killed_worker_is_covered_by_the_front_and_swept_by_the_next_run() {
    let project = Project::new(TERRAFORM, WAITING);
    let task = start_waiting(&project, json!({"variables": {"name": "task"}}));
    let worker = children_of(task.id())[0];
    let lock_notes = || {
        let names = std::fs::read_dir("/tmp/ansible-terraform-locks").unwrap().flatten().map(|entry| entry.file_name());
        names.filter(|name| name.to_string_lossy().ends_with(&format!(".{worker}"))).count()
    };
    assert!(lock_notes() > 0);
    signal(worker, Signal::KILL);
    Outcome::of(&task.wait_with_output().unwrap()).failed("worker process was killed by signal 9");
    wait_until("the engine has exited", || !project.has(".terraform.tfstate.lock.info"));
    assert_eq!(project.leftovers().len(), 1);
    project.check(json!({})).changed();
    assert_eq!(lock_notes(), 0);
    assert_recovers(&project);
}

/// Interrupts an apply that waits after its first object. Once the real engine has stopped, the shell code in `ending`
/// stands in for OpenTofu's late write, which comes only once in hundreds of interrupts.
fn interrupt_with_ending(ending: &str) -> (Project, Outcome) {
    let mut project = Project::new(TOFU, WAITING);
    project.write("terraform.tfstate.backup", "an older state");
    project.fake("faulty").env("FAULTY_VERB", "apply");
    project.env("FAULT", format!("trap : INT; \"$REAL_ENGINE\" \"$@\"; sleep 1; {ending}; exit 1"));
    let task = start_waiting(&project, json!({}));
    signal(task.id(), Signal::TERM);
    let reply = Outcome(serde_json::from_slice(&task.wait_with_output().unwrap().stdout).unwrap());
    (project, reply.failed("the task was interrupted"))
}

#[test]
fn a_final_state_that_a_late_write_spoils_is_put_back() {
    side_by_side([": >terraform.tfstate", "printf '{\"version\": 4,' >terraform.tfstate"], |ending| {
        let (mut project, reply) = interrupt_with_ending(ending);
        assert_eq!(reply.says("warnings", "final state has been put back")["changes"][0]["done"], true);
        project.unset("FAULTY_VERB");
        assert_recovers(&project);
    });
}

#[test]
fn a_state_that_may_not_be_the_final_one_is_kept_but_not_put_back() {
    // What was written the first time is never seen whole, so it could have been a newer state.
    let (project, reply) = interrupt_with_ending("echo unseen >terraform.tfstate; sleep 1; : >terraform.tfstate");
    reply.says("warnings", "the latest state that was seen is in");
    project.run(json!({})).refused("The state file is empty, but its backup has resources");
    assert_eq!(project.instances_in("terraform.tfstate.backup"), 2);
}

#[test]
fn quick_timeout_interrupts_and_fails() {
    for engine in CURRENT {
        let (project, outcome, seconds) = run_out_of_time(
            || Project::new(engine, WAITING),
            |project, seconds| project.run(json!({"timeout": seconds})),
        );
        let outcome = outcome.failed(&format!("timed out after {seconds} s")).says("stdout", "Interrupt received");
        assert_eq!(outcome["changed"], true);
        assert_recovers(&project);
    }
}

/// Runs a play whose task has the keywords that `limit` makes from a number of seconds.
fn outlast_ansible(limit: fn(u64) -> Value) -> (Project, Outcome, u64) {
    run_out_of_time(
        || Project::new(TERRAFORM, WAITING),
        |project, seconds| {
            let task = json!({"terraform": project.arguments(json!({})), "register": "result", "ignore_errors": true});
            project.play(&mut project.ansible_playbook(ANSIBLE), json!({"tasks": [with(&task, limit(seconds))]}))
        },
    )
}

#[test]
fn ansible_can_give_up_on_a_task() {
    let (project, outcome, seconds) = outlast_ansible(|seconds| json!({"timeout": seconds}));
    outcome.failed(&format!("Timed out after {seconds} second"));
    assert_recovers(&project);
}

#[test]
fn ansible_can_give_up_on_an_async_task() {
    let (project, outcome, seconds) = outlast_ansible(|seconds| json!({"async": seconds, "poll": 1}));
    // The job's wrapper and the controller each have a clock, and either may run out first.
    if outcome.text("msg") == "Timeout exceeded" {
        assert_eq!(outcome["failed"], true);
    } else {
        outcome.failed(&format!("async task did not complete within the requested time - {seconds}s"));
    }
    assert_recovers(&project);
}

#[test]
fn a_dropped_ssh_connection_interrupts_the_engine() {
    // Only the collection pipelines, and so runs with no terminal.
    for (module, pipelining) in
        [("terraform", "1"), ("ferric.terraform.terraform", "1"), ("ferric.terraform.terraform", "0")]
    {
        let project = Project::new(TERRAFORM, WAITING);
        project.install_collection(ANSIBLE);
        let _sshd = Sshd::start(&project);
        // This leaves a copy of the executable, so that the collection's next task goes through the launcher.
        let first = json!({"ferric.terraform.terraform": project.arguments(json!({"state": "initialized"}))});
        project.write_play(json!({"hosts": "remote", "tasks": [first, {module: project.arguments(json!({}))}]}));
        let mut ansible = project.ansible_playbook(ANSIBLE);
        ansible
            .args(["-i", "ssh.yml", "play.yml"])
            .env("ANSIBLE_SSH_ARGS", "-o ControlMaster=no")
            .env("ANSIBLE_PIPELINING", pipelining);
        let mut ansible = ansible.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        wait_until("the apply runs", || project.has("arrived-task"));
        let clients: Vec<u32> = children_of(ansible.id()).into_iter().flat_map(children_of).collect();
        assert_eq!(clients.len(), 1);
        signal(clients[0], Signal::KILL);
        assert!(!ansible.wait().unwrap().success());
        assert_recovers(&project);
        let files = project.snapshot("../remote_tmp");
        let holds_arguments = |path: &PathBuf| path.ends_with("args") || path.to_string_lossy().ends_with("launcher");
        assert!(!files.keys().any(holds_arguments), "the arguments outlived the task");
    }
}

#[test]
fn a_kill_at_any_moment_loses_nothing() {
    const ROUNDS: usize = 24;
    // Each object is a file named after its ID, so one that the state does not know is plain to see.
    let main = r#"
variable "round"    {}
variable "password" { sensitive = true }
resource "random_id" "name" {
  count       = 3
  byte_length = 8
  keepers     = { round = var.round }
}
resource "local_file" "object" {
  count    = 3
  filename = "objects/${random_id.name[count.index].hex}"
  content  = var.password
}
"#;
    std::thread::scope(|scope| {
        for (seed, engine) in CURRENT.into_iter().enumerate() {
            scope.spawn(move || {
                let mut rng = fastrand::Rng::with_seed(seed as u64);
                let project = Project::new(engine, main);
                let options = |round: usize| json!({"variables": {"round": round, "password": "kept-secret"}, "overwrite_init": round.is_multiple_of(5).then_some(true)});
                let mut whole_run = Duration::from_secs(1);
                for round in 0..ROUNDS {
                    let mut task = project.start(options(round));
                    // Each round takes its moment from another slice of the run, so that no phase is missed by chance.
                    std::thread::sleep(whole_run.mul_f64((round as f64 + rng.f64()) / ROUNDS as f64));
                    kill_process_group(Pid::from_child(&task), Signal::KILL).unwrap();
                    task.wait().unwrap();
                    let started = Instant::now();
                    if project.run_beside(options(round)).ok()["summary"]["replace"] == 6 {
                        whole_run = started.elapsed();
                    }
                    wait_until("the killed task has tidied up", || project.leftovers().is_empty());
                    let state = project.read("terraform.tfstate");
                    let objects: Vec<_> = project.snapshot("objects").into_keys().collect();
                    assert!(objects.len() == 3 && objects.iter().all(|name| state.contains(name.to_str().unwrap())), "round {round}: {objects:?}");
                    assert!(!project.has(".terraform.tfstate.lock.info"), "round {round}");
                }
            });
        }
    });
}
