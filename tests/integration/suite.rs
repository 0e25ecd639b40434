//! The test suite's own rules.

use crate::support::*;

#[test]
fn quick_each_file_has_a_quick_test_or_says_why_not() {
    let files = std::fs::read_dir(repo("tests/integration")).unwrap().map(|entry| entry.unwrap().path());
    for file in files.filter(|path| path.is_file() && !path.ends_with("main.rs")) {
        let source = std::fs::read_to_string(&file).unwrap();
        let has_line = |start: &str| source.lines().any(|line| line.starts_with(start));
        assert!(
            has_line("fn quick_") != has_line("//! Not in `make quick`: "),
            "{} needs either a test named quick_…, or a line \"//! Not in `make quick`: REASON\"",
            file.display()
        );
    }
}

#[test]
fn the_sshd_runs_commands_as_the_current_user_without_privileges() {
    let project = Project::new(TERRAFORM, "");
    let _sshd = Sshd::start(&project);
    let task = json!({"raw": "echo user $(id -u), $(grep CapPrm /proc/self/status)", "register": "result"});
    let mut ansible = project.ansible(ANSIBLE, "ansible-playbook");
    ansible.args(["-i", "ssh.yml"]).env("ANSIBLE_SSH_ARGS", "-o ControlMaster=no");
    project
        .play(&mut ansible, json!({"hosts": "remote", "tasks": [task]}))
        .says("stdout", &format!("user {}, CapPrm: 0000000000000000", rustix::process::geteuid().as_raw()));
}
