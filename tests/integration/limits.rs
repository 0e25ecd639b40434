//! Large input and output, and what the module itself may cost.
//!
//! Not in `make quick`: it is slow, or needs the release build.

use std::io::{BufRead, BufReader};

use crate::support::*;

/// The worker's peak memory in MiB, read while it is blocked on writing a reply that is larger than a pipe.
fn run_measuring_memory(project: &Project, options: Value) -> (Outcome, u64) {
    let mut task = project.start(options);
    let mut stdout = BufReader::new(task.stdout.take().unwrap());
    stdout.fill_buf().unwrap();
    let worker = std::fs::read_to_string(format!("/proc/{0}/task/{0}/children", task.id())).unwrap();
    let status = std::fs::read_to_string(format!("/proc/{}/status", worker.trim())).unwrap();
    let peak: u64 = status.split("VmHWM:").nth(1).unwrap().split_whitespace().next().unwrap().parse().unwrap();
    let reply = Outcome(serde_json::from_reader(stdout).unwrap());
    task.wait().unwrap();
    eprintln!("peak memory: {} MiB", peak / 1024);
    (reply, peak / 1024)
}

#[test]
fn huge_output_is_cut_in_the_reply_and_whole_in_the_log() {
    let mut project = Project::new(TERRAFORM, &format!("{NODES}variable \"password\" {{ sensitive = true }}"));
    let line = "a line of  chatter from a provisioner, with the-secret-word somewhere in it, and some more after it";
    let count = 500_000_000 / line.len();
    project.module = release_binary();
    project
        .fake("faulty")
        .env("FAULTY_VERB", "apply")
        .env("FAULT", format!("echo first; yes '{line}' | head -n {count}"));
    let (outcome, peak) = run_measuring_memory(
        &project,
        json!({"variables": {"password": "the-secret-word"}, "log_file": "../task.log"}),
    );
    let outcome = outcome.changed().says("stdout", "bytes omitted").says("stdout", "Apply complete!");
    let stdout = outcome.text("stdout");
    assert!(stdout.starts_with("first\n") && stdout.len() <= (8 << 20) + 100 && !stdout.contains("secret"));
    assert!(peak < 64, "{peak} MiB");
    let masked = line.replace("the-secret-word", "********");
    let logged = BufReader::new(std::fs::File::open(project.outside("task.log")).unwrap()).lines().map(Result::unwrap);
    // A mask is repeated where a secret straddles two chunks.
    assert_eq!(
        logged.filter(|logged| *logged == masked || logged.replace("****************", "********") == masked).count(),
        count
    );
}

#[test]
fn a_plan_of_ten_thousand_resources_takes_little_memory() {
    let mut project = Project::new(
        TERRAFORM,
        r#"
resource "terraform_data" "node" {
  count = 10000
  input = { name = "node-${count.index}", password = sensitive(sha1(count.index)) }
}"#,
    );
    project.module = release_binary();
    let (outcome, peak) = run_measuring_memory(&project, json!({"_ansible_check_mode": true, "_ansible_diff": true}));
    assert_eq!(outcome.changed()["summary"]["create"], 10_000);
    assert!(peak < 64, "{peak} MiB");
}

#[test]
fn a_daemon_holds_neither_the_task_nor_its_locks() {
    let main = r#"
resource "terraform_data" "a" {
  provisioner "local-exec" { command = "(while [ -e main.tf ]; do sleep 0.2; done) >/dev/null 2>&1 &" }
}"#;
    for engine in CURRENT {
        let mut project = Project::new(engine, main);
        // This one keeps the engine's own output open.
        project.fake("faulty").env("FAULTY_VERB", "apply").env("FAULT", "while [ -e main.tf ]; do sleep 0.2; done &");
        let options =
            json!({"mutex": project.dir, "mutex_timeout": 0, "lock_timeout": 0, "overwrite_init": true, "timeout": 60});
        project.run(options.clone()).changed();
        project.run(options).unchanged();
    }
}

#[test]
fn the_release_binary_is_small_and_static() {
    let binary = std::fs::read(release_binary()).unwrap();
    assert!(binary.len() < SIZE_LIMIT, "{} bytes", binary.len());
    assert!(!String::from_utf8_lossy(&binary[..4096]).contains("/ld-linux"));
}
