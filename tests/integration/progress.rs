//! Live progress. An apply here waits for a file, which the test writes once it has seen the line that it expects. So
//! a line that came only at the end of its task would never come at all.

use std::fs::{self, File};
use std::hash::{BuildHasher, RandomState};
use std::io::{BufRead, BufReader, Read};
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};

use crate::support::*;

const COLLECTION: &str = "ferric.terraform.terraform";
const OVERLAY: &str = "community.general.terraform";
const SECRET: &str = "key-secret-5e81b0";

/// `slow` waits for the file `go`, or for the end of a test that has failed. `more` quick ones follow it.
fn gated(project: &Project) -> String {
    let root = project.outside("").display().to_string();
    format!(
        r#"
variable "more" {{ default = 0 }}
resource "terraform_data" "slow" {{
  input = "attribute-value"
  provisioner "local-exec" {{
    command = "echo provisioner-output; while [ -d {root} ] && [ ! -e {root}go ]; do sleep 0.2; done"
  }}
}}
resource "terraform_data" "more" {{
  count      = var.more
  depends_on = [terraform_data.slow]
}}
"#
    )
}

/// A running process, and the lines of progress that it has given so far.
struct Watched {
    child: Child,
    seen: Arc<Mutex<String>>,
    reader: JoinHandle<()>,
}

impl Watched {
    fn of(child: Child, source: impl Read + Send + 'static) -> Self {
        let seen = Arc::new(Mutex::new(String::new()));
        let shared = Arc::clone(&seen);
        let reader = thread::spawn(move || {
            for line in BufReader::new(source).lines().map(Result::unwrap) {
                eprintln!("{line}");
                *shared.lock().unwrap() += &(line + "\n");
            }
        });
        Self { child, seen, reader }
    }

    fn playbook(project: &Project, ansible: &mut Command, hosts: &[(&str, Value, Value)]) -> Self {
        let mut child = start_playbook(project, ansible, hosts);
        let stderr = child.stderr.take().unwrap();
        Self::of(child, stderr)
    }

    /// Runs the module, and reads its pipe in the action plugin's place.
    fn module(project: &Project, options: Value) -> Self {
        let (argument, pipe) = new_pipe();
        let child = project.start(with(&options, argument));
        wait_until("the pipe is there", || pipe.exists());
        Self::of(child, File::open(pipe).unwrap())
    }

    #[track_caller]
    fn shows(&self, start: &str, words: &str) -> &Self {
        let is_it = |line: &str| line.starts_with(start) && line.contains(words);
        wait_until(&format!("{start} shows {words}"), || self.seen.lock().unwrap().lines().any(is_it));
        self
    }

    /// Lets the apply go on, and returns all lines, including those that a module returns.
    #[track_caller]
    fn finish(self, project: &Project) -> String {
        project.write("../go", "");
        let output = self.child.wait_with_output().unwrap();
        let stdout = fs::read_to_string(project.outside("stdout")).unwrap_or_default();
        assert!(output.status.success(), "{output:?}\n{stdout}");
        assert!(!stdout.contains("unread_progress") && !stdout.contains(" done)"), "{stdout}");
        self.reader.join().unwrap();
        let unread = if output.stdout.is_empty() { String::new() } else { unread(&Outcome::of(&output)) };
        let lines = self.seen.lock().unwrap().clone() + &unread;
        for private in ["attribute-value", "provisioner-output", "id=", SECRET] {
            assert!(!lines.contains(private), "{private} is in:\n{lines}");
        }
        lines
    }
}

/// Starts one task for each host, side by side. A host is its name, its variables and its task.
fn start_playbook(project: &Project, ansible: &mut Command, hosts: &[(&str, Value, Value)]) -> Child {
    let inventory: serde_json::Map<_, _> =
        hosts.iter().map(|(name, variables, _)| (name.to_string(), variables.clone())).collect();
    project.write("../hosts.yml", json!({"all": {"hosts": inventory}}).to_string());
    let for_host =
        |(name, _, task): &(&str, Value, Value)| with(task, json!({"when": format!("inventory_hostname == '{name}'")}));
    let tasks: Vec<Value> = hosts.iter().map(for_host).collect();
    let play = json!([{"hosts": "all", "strategy": "free", "gather_facts": false, "tasks": tasks}]);
    project.write("../play.yml", play.to_string());
    ansible.args(["-v", "-f", "10", "-i", "hosts.yml", "play.yml"]).env("ANSIBLE_SSH_ARGS", "-o ControlMaster=no");
    ansible.env("ANSIBLE_INTERNAL_POLL_INTERVAL", "0.05");
    ansible.stdout(File::create(project.outside("stdout")).unwrap()).stderr(Stdio::piped());
    ansible.spawn().unwrap()
}

/// The argument that asks for a pipe, and where that will be.
fn new_pipe() -> (Value, PathBuf) {
    let names = format!("{:032x}/{:032x}", RandomState::new().hash_one(0), 1);
    (json!({"_ansible_progress_pipe": names}), format!("/tmp/ansible-terraform-run-{names}").into())
}

fn unread(outcome: &Outcome) -> String {
    let lines = outcome["unread_progress"].as_array().into_iter().flatten();
    lines.map(|line| format!("{}\n", line.as_str().unwrap())).collect()
}

fn gated_project() -> Project {
    let project = Project::new(TERRAFORM, "");
    project.write("main.tf", gated(&project));
    project
}

/// A host on the controller, whose task has a workspace of its own.
fn local<'a>(project: &Project, name: &'a str, options: Value, keywords: Value) -> (&'a str, Value, Value) {
    let options = project.arguments(with(&json!({"workspace": name}), options));
    (name, json!({"ansible_connection": "local"}), with(&keywords, json!({OVERLAY: options})))
}

#[test]
fn quick_a_long_task_shows_progress_unless_it_is_told_not_to() {
    let mut project = gated_project();
    project.install_overlay(ANSIBLE, MODULE.as_ref());
    // Each apply outlasts the quiet seconds by itself, however late it starts.
    project.edit("main.tf", "echo provisioner-output;", "echo provisioner-output; sleep 7;");
    let hosts = [
        local(&project, "shown", json!({}), json!({})),
        local(&project, "off", json!({"progress": "no"}), json!({})),
        local(&project, "private", json!({}), json!({"no_log": true})),
        local(&project, "detached", json!({}), json!({"async": 300, "poll": 5})),
    ];
    let run = Watched::playbook(&project, &mut project.ansible(ANSIBLE, "ansible-playbook"), &hosts);
    run.shows("[shown] ", "plan: 1 to add, 0 to change, 0 to destroy");
    run.shows("[shown] ", "creating terraform_data.slow");
    let lines = run.finish(&project);
    assert_eq!(lines.matches("created terraform_data.slow in ").count(), 1, "{lines}");
    assert!(hosts[1..].iter().all(|(name, ..)| !lines.contains(&format!("[{name}]"))), "{lines}");
}

#[test]
fn progress_comes_over_every_connection_in_every_ansible() {
    let in_release = |index: usize, release: &str| {
        let mut project = gated_project();
        project.install_collection(release);
        project.install_overlay(release, &release_binary());
        let _sshd = Sshd::start(&project);
        let ssh = serde_json::from_str::<Value>(&project.read("../ssh.yml")).unwrap()["all"]["hosts"]["remote"].take();
        // The test's sshd cannot change its user, so this only skips sudo's options and notes that it was called.
        project.write(
            "../sudo",
            "#!/bin/sh\necho \"$*\" >>\"$0.calls\"\nwhile [ \"$1\" != /bin/sh ]; do shift; done\nexec \"$@\"\n",
        );
        fs::set_permissions(project.outside("sudo"), PermissionsExt::from_mode(0o755)).unwrap();
        let connections = [
            ("local", json!({"ansible_connection": "local"})),
            ("ssh", ssh.clone()),
            ("pipelined", with(&ssh, json!({"ansible_pipelining": true}))),
            ("become", with(&ssh, json!({"ansible_become": true, "ansible_become_exe": project.outside("sudo")}))),
        ];
        // Over the releases, each connection gets both ways to install.
        let modules = [COLLECTION, OVERLAY].into_iter().cycle().skip(index);
        let host = |((name, variables), module): ((&'static str, Value), &str)| {
            (name, variables, json!({module: project.arguments(json!({"workspace": name}))}))
        };
        let hosts: Vec<_> = connections.into_iter().zip(modules).map(host).collect();
        let run = Watched::playbook(&project, &mut project.ansible(release, "ansible-playbook"), &hosts);
        for (name, ..) in &hosts {
            run.shows(&format!("[{name}] "), "creating terraform_data.slow");
        }
        let lines = run.finish(&project);
        assert_eq!(lines.matches("created terraform_data.slow in ").count(), hosts.len(), "{release}:\n{lines}");
        let calls = project.read("../sudo.calls");
        assert!(
            calls.lines().all(|call| call.contains("AnsiballZ_")),
            "fetching progress must not use become: {calls}"
        );
        assert!(project.snapshot("../remote_tmp").is_empty());
    };
    thread::scope(|scope| {
        for (index, release) in EVERY_ANSIBLE.into_iter().enumerate() {
            scope.spawn(move || in_release(index, release));
        }
    });
}

#[test]
fn a_task_that_becomes_an_unprivileged_user_shows_progress() {
    let Some(privilege) = Privilege::or_skip() else { return };
    let mut project = gated_project();
    project.install_overlay(ANSIBLE, &release_binary());
    fs::copy(tool(TERRAFORM), project.path("engine")).unwrap();
    for (folder, mode) in [("", 0o755), ("infra", 0o777), ("tmp", 0o1777)] {
        fs::set_permissions(project.outside(folder), PermissionsExt::from_mode(mode)).unwrap();
    }
    project.unset("TF_CLI_CONFIG_FILE");
    project.env("ANSIBLE_SHELL_ALLOW_WORLD_READABLE_TEMP", "1");
    let method = match privilege {
        Privilege::Root => json!({"become_method": "su", "become_flags": "-s /bin/sh"}),
        Privilege::Sudo => json!({"become_method": "sudo"}),
    };
    let keywords = with(&method, json!({"become": true, "become_user": "nobody"}));
    let hosts = [local(&project, "other", json!({"binary_path": "./engine"}), keywords)];
    let run = Watched::playbook(&project, &mut project.ansible(ANSIBLE, "ansible-playbook"), &hosts);
    run.shows("[other] ", "creating terraform_data.slow");
    run.finish(&project);
    // An ordinary user could not remove the other user's folders.
    succeed(privilege.command("rm").arg("-r").arg(&project.dir));
}

#[test]
fn a_playbook_ends_well_when_nobody_reads_its_standard_error_any_more() {
    let mut project = gated_project();
    project.install_overlay(ANSIBLE, &release_binary());
    let hosts = [local(&project, "unread", json!({}), json!({}))];
    let mut child = start_playbook(&project, &mut project.ansible(ANSIBLE, "ansible-playbook"), &hosts);
    let stderr = BufReader::new(child.stderr.take().unwrap());
    assert!(stderr.lines().any(|line| line.unwrap().contains("creating terraform_data.slow")));
    project.write("../go", "");
    wait_until("the playbook ends", || child.try_wait().unwrap().is_some());
    assert!(child.wait().unwrap().success());
}

#[test]
fn many_tasks_at_once_show_only_their_latest_lines() {
    let mut project = gated_project();
    project.install_overlay(ANSIBLE, &release_binary());
    let hosts =
        ["a", "b", "c", "d", "e"].map(|name| local(&project, name, json!({"variables": {"more": 5}}), json!({})));
    let run = Watched::playbook(&project, &mut project.ansible(ANSIBLE, "ansible-playbook"), &hosts);
    for (name, ..) in &hosts {
        run.shows(&format!("[{name}] "), "creating terraform_data.slow");
    }
    let lines = run.finish(&project);
    assert_eq!(lines.matches("(6/6 done)").count(), hosts.len(), "{lines}");
    assert!(lines.matches(" created ").count() < 6 * hosts.len(), "{lines}");
}

#[test]
fn a_lock_is_shown_with_its_holder_and_serialised_steps_with_their_numbers() {
    let project = gated_project();
    let options = json!({"mutex": project.dir, "variables": {"more": 2}, "serialize": ["terraform_data.more"]});
    let holder = Watched::module(&project, options.clone());
    holder.shows("", "creating terraform_data.slow");
    let waiter = Watched::module(&project, options);
    let dir = project.dir.display();
    waiter.shows("", &format!("waiting for mutex {dir}, held by process ")).shows("", &format!("(a task in {dir})"));
    let lines = holder.finish(&project);
    let last = lines.lines().rfind(|line| line.contains("created ")).unwrap();
    assert!(last.contains("step 2/2: created terraform_data.more[1]") && last.ends_with("(3/3 done)"), "{lines}");
    assert!(waiter.finish(&project).contains("plan: no changes"));
}

#[test]
fn a_secret_that_only_a_supplied_plan_knows_is_masked_in_a_key() {
    let project = gated_project();
    project.edit("main.tf", "  input = ", "  for_each = toset([\"eu-${nonsensitive(var.token)}\"])\n  input = ");
    project.write("token.tf", "variable \"token\" { sensitive = true }");
    project.run(json!({"state": "planned", "plan_file": "plan", "variables": {"token": SECRET}})).changed();
    let run = Watched::module(&project, json!({"plan_file": "plan"}));
    run.shows("", "creating terraform_data.slow[");
    let lines = run.finish(&project);
    // With little memory free, the plan is not read beside the apply, and then the whole key is left out.
    let is_read = lines.contains("plan: 1 to add");
    assert!(lines.contains(if is_read { r#"slow["eu-********"] in"# } else { "slow[...] in" }), "{lines}");
}

#[test]
fn a_remote_run_shows_its_queue_and_its_operations() {
    let (project, hcp) = Project::on_hcp(TERRAFORM, "", HcpBlock::CloudName("app"));
    project.write("main.tf", gated(&project));
    hcp.add_workspace("app", &[]).keep_queue_busy(true);
    let run = Watched::module(&project, json!({}));
    run.shows("", "waiting for the remote run to start");
    hcp.keep_queue_busy(false);
    run.shows("", "plan: 1 to add").shows("", "creating terraform_data.slow");
    assert!(run.finish(&project).contains("(1/1 done)"));
}

#[test]
fn a_module_whose_pipe_nobody_reads_ends_as_usual_and_leaves_nothing() {
    let project = gated_project();
    project.write("../go", "").edit("main.tf", "echo provisioner-output;", "sleep 7;");
    let tasks = [
        json!({"workspace": "unread"}),
        json!({"workspace": "off", "progress": false}),
        json!({"workspace": "private", "_ansible_no_log": true}),
    ];
    let (arguments, pipes): (Vec<_>, Vec<_>) = tasks.iter().map(|_| new_pipe()).unzip();
    let outcomes = project.run_together(tasks.iter().zip(arguments).map(|(task, argument)| with(task, argument)));
    let said: Vec<String> = outcomes.into_iter().map(|outcome| unread(&outcome.changed())).collect();
    assert!(said[0].contains("(1/1 done)") && said[1..] == ["", ""], "{said:?}");
    assert!(!pipes.iter().any(|pipe| pipe.parent().unwrap().exists()));
}
