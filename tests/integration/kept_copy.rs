//! Over SSH the executable is uploaded once. Later tasks run the copy that the host has kept, if it is safe to.
//! Not in `make quick`: it needs the collection and an sshd.

use std::fs::{self, File};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use crate::support::*;

const COLLECTION: &str = "ferric.terraform.terraform";
const LABELLED: &str = "variable \"label\" { default = \"\" }\noutput \"label\" { value = var.label }\n";

/// A project with an sshd, whose user's home is the folder above the project.
struct Host {
    _sshd: Sshd,
    project: Project,
    release: &'static str,
}

/// What a play with one task did.
struct Visit {
    outcome: Outcome,
    commands: usize,
    has_uploaded: bool,
}

impl Host {
    fn new(release: &'static str) -> Self {
        let mut project = Project::new(TERRAFORM, LABELLED);
        project.install_collection(release);
        project.env("ANSIBLE_SSH_ARGS", "-o ControlMaster=no").env("ANSIBLE_PIPELINING", "1");
        Self { _sshd: Sshd::start(&project), project, release }
    }

    fn visit(&self, module: &str, options: Value, keywords: Value) -> Visit {
        let task = with(&keywords, json!({module: self.project.arguments(options), "register": "result"}));
        self.project.write_play(json!({"hosts": "remote", "tasks": [task]}));
        let started = Instant::now();
        let mut ansible = self.project.ansible(self.release, "ansible-playbook");
        let log = succeed(ansible.args(["-vvv", "-i", "ssh.yml", "play.yml"]));
        // On a slow machine the task can last long enough to have its progress fetched.
        let may_fetch = started.elapsed().as_secs() >= 5;
        let is_counted = |line: &&str| line.contains("SSH: EXEC") && !(may_fetch && line.contains("progress follows"));
        Visit {
            outcome: Outcome(serde_json::from_str(&self.project.read("../result.json")).unwrap()).ok(),
            commands: log.lines().filter(is_counted).count(),
            has_uploaded: log.lines().any(|line| line.contains(" PUT ") && line.contains("ansible_terraform_Linux")),
        }
    }

    fn uploads(&self) -> bool {
        self.visit(COLLECTION, json!({}), json!({})).has_uploaded
    }

    fn folder(&self) -> PathBuf {
        self.project.outside(".cache/ansible-terraform")
    }

    /// The one file that is kept, which is the whole executable under a name with its digest.
    #[track_caller]
    fn copy(&self) -> PathBuf {
        let files: Vec<PathBuf> = fs::read_dir(self.folder()).unwrap().map(|entry| entry.unwrap().path()).collect();
        assert_eq!(files.len(), 1, "{files:?}");
        let digest = succeed(self.project.command("sha256sum").arg(release_binary()));
        assert!(files[0].to_string_lossy().ends_with(&digest[..64]), "{files:?}");
        assert!(fs::read(&files[0]).unwrap() == fs::read(release_binary()).unwrap());
        files[0].clone()
    }

    /// Puts a script of the same size in the copy's place. If that is ever run, it leaves the file `planted-ran`.
    fn plant(&self, copy: &Path) {
        let script = format!("#!/bin/sh\ntouch '{}'; exit 1\n", self.project.path("planted-ran").display());
        let size = fs::metadata(copy).unwrap().len();
        fs::write(copy, script).unwrap();
        File::options().write(true).open(copy).unwrap().set_len(size).unwrap();
    }
}

fn set_mode(path: &Path, mode: u32) {
    fs::set_permissions(path, PermissionsExt::from_mode(mode)).unwrap();
}

fn age(path: &Path, days: u64) {
    File::open(path).unwrap().set_modified(SystemTime::now() - Duration::from_secs(days * 24 * 3600)).unwrap();
}

#[test]
fn a_later_task_is_one_ssh_command_and_its_text_stays_text() {
    side_by_side(EVERY_ANSIBLE, |release| {
        let host = Host::new(release);
        let unsafe_words = "it's \"$HOME\" `id` $(id) \\ \u{e9}\nEND_OF_ARGUMENTS\nsyslog.LOG_USER ";
        // Longer than a pipe's buffer, through which a shell may pass it.
        let label = unsafe_words.repeat(2000);
        let keywords = json!({"vars": {"ansible_syslog_facility": "LOG_LOCAL0"}});
        for is_first in [true, false] {
            let visit = host.visit(COLLECTION, json!({"variables": {"label": label}}), keywords.clone());
            assert_eq!((visit.has_uploaded, visit.commands == 1), (is_first, !is_first), "{release}");
            assert!(visit.outcome.output("label") == &json!(label), "{release}");
        }
        let mode = |path: PathBuf| path.metadata().unwrap().mode() & 0o777;
        assert_eq!((mode(host.folder()), mode(host.copy())), (0o700, 0o700));
        assert!(host.project.snapshot("../remote_tmp").is_empty());

        let read =
            json!({"ferric.terraform.terraform_output": {"project_path": host.project.dir}, "register": "result"});
        let mut ansible = host.project.ansible(release, "ansible-playbook");
        let outcome = host.project.play(ansible.args(["-i", "ssh.yml"]), json!({"hosts": "remote", "tasks": [read]}));
        assert!(outcome.unchanged().ran("").output("label") == &json!(label));
    });
}

#[test]
fn the_overlay_async_and_tasks_without_pipelining_share_the_copy() {
    side_by_side(EVERY_ANSIBLE, |release| {
        let mut host = Host::new(release);
        host.project.install_overlay(release, &release_binary());
        let in_background = json!({"async": 120, "poll": 1});
        let labelled = |label: &str| json!({"variables": {"label": label}});
        for (module, label, keywords, uploads) in [
            ("community.general.terraform", "a", &in_background, true),
            ("community.general.terraform", "b", &json!({}), false),
            (COLLECTION, "c", &in_background, false),
            (COLLECTION, "d", &json!({"vars": {"ansible_pipelining": false}}), false),
        ] {
            let visit = host.visit(module, labelled(label), keywords.clone());
            assert_eq!((visit.has_uploaded, visit.outcome.output("label")), (uploads, &json!(label)), "{release}");
        }
        host.copy();
        assert!(host.project.snapshot("../remote_tmp").is_empty());
    });
}

#[test]
fn the_tasks_environment_reaches_the_engine_as_it_is() {
    let host = Host::new(ANSIBLE);
    let provisioner = "provisioner \"local-exec\" { command = \"echo $version $folder $PATH $(umask) >seen\" }";
    host.project.write("more.tf", format!("resource \"terraform_data\" \"x\" {{\n{provisioner}\n}}"));
    let environment = json!({"environment": {"version": "7", "folder": "mine", "PATH": "/nowhere"}});
    let mut seen = Vec::new();
    for uploads in [true, false] {
        let visit = host.visit(COLLECTION, json!({"replace": ["terraform_data.x"]}), environment.clone());
        assert_eq!(visit.has_uploaded, uploads);
        seen.push(host.project.read("seen"));
    }
    assert!(seen[0].starts_with("7 mine /nowhere ") && seen[0] == seen[1], "{seen:?}");
}

#[test]
fn a_damaged_or_missing_copy_is_replaced_and_unused_ones_are_pruned() {
    let host = Host::new(ANSIBLE);
    assert!(host.uploads());
    let copy = host.copy();
    File::options().write(true).open(&copy).unwrap().set_len(copy.metadata().unwrap().len() - 1).unwrap();
    assert!(host.uploads());
    let [older, draft, notes] =
        ["ansible-terraform-0.1.9-abc", ".ansible-terraform-draft-abc", "notes"].map(|name| host.folder().join(name));
    fs::rename(host.copy(), &older).unwrap();
    assert!(host.uploads());

    age(&older, 29);
    assert!(!host.uploads() && older.exists());
    [&draft, &notes].into_iter().for_each(|file| fs::write(file, "").unwrap());
    [&older, &draft, &notes, &copy].into_iter().for_each(|file| age(file, 32));
    assert!(!host.uploads());
    fs::remove_file(notes).expect("a file that is not ours should stay");
    assert!(host.copy().metadata().unwrap().modified().unwrap().elapsed().unwrap() < Duration::from_secs(3600));
}

#[test]
fn forks_that_arrive_together_all_work_and_leave_one_copy() {
    let host = Host::new(ANSIBLE);
    let ssh: Value = serde_json::from_str(&host.project.read("../ssh.yml")).unwrap();
    let names = ["a", "b", "c", "d", "e"];
    let hosts: Value = names.into_iter().map(|name| (name, ssh["all"]["hosts"]["remote"].clone())).collect();
    host.project.write("../five.yml", json!({"all": {"hosts": hosts}}).to_string());
    let task = json!({COLLECTION: host.project.arguments(json!({"workspace": "{{ inventory_hostname }}"}))});
    host.project
        .write("../play.yml", json!([{"hosts": "all", "gather_facts": false, "tasks": [task, task]}]).to_string());
    succeed(host.project.ansible(ANSIBLE, "ansible-playbook").args(["-i", "five.yml", "play.yml"]));
    assert_eq!(host.project.workspaces().len(), names.len() + 1);
    host.copy();
}

#[test]
fn a_copy_that_others_could_have_written_is_never_run() {
    let host = Host::new(ANSIBLE);
    assert!(host.uploads());
    let copy = host.copy();
    host.plant(&copy);
    for (folder, mode) in [(host.folder(), 0o1777), (host.project.outside(".cache"), 0o770)] {
        set_mode(&folder, mode);
        assert!(host.uploads() && !host.project.has("planted-ran"), "{folder:?}");
        set_mode(&folder, 0o700);
    }
    // This shows that the script would have run.
    assert!(host.uploads() && host.project.has("planted-ran"));
    host.project.remove("planted-ran");
    set_mode(&copy, 0o702);
    assert!(host.uploads() && !host.project.has("planted-ran"));
    host.copy();
}

/// As under `become` without a new `HOME`: the user that runs the task is not the one that owns the home.
#[test]
fn another_users_home_or_copy_is_not_used() {
    let Some(privilege) = Privilege::or_skip() else { return };
    let host = Host::new(ANSIBLE);
    let give = |owner: &str, path: &Path| succeed(privilege.command("chown").arg(owner).arg(path));
    let home = host.project.outside("other-home");
    fs::create_dir(&home).unwrap();
    set_mode(&home, 0o777);
    give("nobody", &home);
    assert!(host.visit(COLLECTION, json!({}), json!({"environment": {"HOME": home}})).has_uploaded);
    assert_eq!(fs::read_dir(&home).unwrap().count(), 0);

    assert!(host.uploads());
    let copy = host.copy();
    host.plant(&copy);
    let cache = host.project.outside(".cache");
    for path in [&cache, &host.folder(), &copy] {
        set_mode(path, 0o755);
    }
    for path in [&cache, &host.folder(), &copy] {
        give("nobody", path);
        assert!(host.uploads() && !host.project.has("planted-ran"), "{path:?}");
        give(&rustix::process::geteuid().as_raw().to_string(), path);
    }
    host.copy();
}

#[test]
fn with_no_home_each_task_uploads() {
    let host = Host::new(ANSIBLE);
    for home in ["", "/nonexistent"] {
        assert!(host.visit(COLLECTION, json!({}), json!({"environment": {"HOME": home}})).has_uploaded);
    }
    assert!(!host.folder().exists() && host.project.snapshot("../remote_tmp").is_empty());
}

#[test]
fn with_a_noexec_home_each_task_uploads() {
    let Some(privilege) = Privilege::or_skip() else { return };
    let host = Host::new(ANSIBLE);
    fs::create_dir_all(host.folder()).unwrap();
    let options = format!("noexec,mode=700,uid={}", rustix::process::geteuid().as_raw());
    let Some(_disk) = Tmpfs::over_or_skip(&host.folder(), &options, privilege) else { return };
    assert!(host.uploads());
    let written = host.copy().metadata().unwrap().ino();
    assert!(host.uploads());
    assert_eq!(host.copy().metadata().unwrap().ino(), written, "it is of no use to write it again");
}
