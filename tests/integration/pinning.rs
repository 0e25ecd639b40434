//! The ways in which a team pins the collection: `requirements.yml`, with git or the archive, and an image for AWX.
//! Not in `make quick`: it needs the collection's archive.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use crate::support::*;

const VERSION: &str = env!("CARGO_PKG_VERSION");
const HOSTS: &str = "output \"hosts\" { value = { web = \"192.0.2.1\" } }";

fn install_requirement(project: &Project, release: &str, requirement: Value) {
    project.write("../requirements.yml", json!({"collections": [requirement]}).to_string());
    succeed(project.ansible(release, "ansible-galaxy").args(["collection", "install", "-r", "requirements.yml"]));
}

fn install_from_git(project: &Project, release: &str) {
    project.copy_from_repo("collection");
    let commit = "mkdir source && mv collection source && cd source && git init -q && git add . \
                  && git -c user.name=test -c user.email=test@example.com commit -qm test && git tag v1";
    succeed(project.command("sh").args(["-c", commit]));
    let url = format!("file://{}/.git", project.outside("source").display());
    install_requirement(project, release, json!({"name": url, "type": "git", "version": "v1"}));
}

/// What a module, the lookup and the inventory each print, and whether they succeeded.
fn use_every_plugin(project: &Project, release: &str) -> [(bool, String); 3] {
    let task = json!({"ferric.terraform.terraform": project.arguments(json!({}))});
    let lookup = json!({"debug": {"msg": "{{ lookup('ferric.terraform.output', 'hosts', project_path='infra') }}"}});
    let source = json!({"plugin": "ferric.terraform.state", "project_path": "infra", "from_outputs": ["hosts"]});
    project.write("../terraform.yml", source.to_string());
    let run = |program: &str, arguments: &[&str]| {
        let mut ansible = project.ansible(release, program);
        let run = ansible.env("ANSIBLE_INVENTORY_ANY_UNPARSED_IS_FAILED", "1").args(arguments).output().unwrap();
        // Ansible wraps its messages.
        let printed = String::from_utf8([run.stdout, run.stderr].concat()).unwrap();
        (run.status.success(), printed.split_whitespace().collect::<Vec<_>>().join(" "))
    };
    let play = |task: Value| {
        project
            .write("../play.yml", json!([{"hosts": "localhost", "gather_facts": false, "tasks": [task]}]).to_string());
        run("ansible-playbook", &["play.yml"])
    };
    [play(task), play(lookup), run("ansible-inventory", &["--list", "-i", "terraform.yml"])]
}

#[track_caller]
fn assert_every_plugin_works(project: &Project, release: &str) {
    for ((is_ok, printed), sign) in
        use_every_plugin(project, release).iter().zip(["changed=1", "192.0.2.1", "192.0.2.1"])
    {
        assert!(*is_ok && printed.contains(sign), "{release}: {printed}");
    }
}

/// Puts a folder first on `PATH`, and returns the place of `ansible-terraform` in it.
fn place_on_path(project: &mut Project) -> std::path::PathBuf {
    fs::create_dir(project.outside("bin")).unwrap();
    project.env("PATH", format!("{}:/usr/bin:/bin", project.outside("bin").display()));
    project.outside("bin/ansible-terraform")
}

#[test]
fn an_install_from_git_uses_the_executable_on_path_if_its_version_matches() {
    side_by_side([OLDEST_ANSIBLE, ANSIBLE], |release| {
        let mut project = Project::new(TERRAFORM, HOSTS);
        install_from_git(&project, release);
        let on_path = place_on_path(&mut project);
        let assert_refused = |reason: &str| {
            for (is_ok, printed) in use_every_plugin(&project, release) {
                assert!(!is_ok && printed.contains(reason) && printed.contains("cargo install"), "{printed}");
            }
        };
        assert_refused("install from git, and none is on PATH");
        fs::write(&on_path, "#!/bin/sh\n[ \"$1\" = --version ] || touch \"$0.ran\"\necho ansible-terraform 0.1.0\n")
            .unwrap();
        fs::set_permissions(&on_path, PermissionsExt::from_mode(0o755)).unwrap();
        assert_refused("the one on PATH is version 0.1.0");
        assert!(!project.has("../bin/ansible-terraform.ran"));

        fs::remove_file(&on_path).unwrap();
        symlink(release_binary(), &on_path).unwrap();
        assert_every_plugin_works(&project, release);
        let listing = succeed(project.ansible(release, "ansible-doc").args(["-l", "ferric.terraform"]));
        assert!(listing.contains("Plan, apply and destroy"), "{listing}");
    });
}

#[test]
fn a_host_of_another_platform_uses_its_own_path() {
    let mut project = Project::new(TERRAFORM, HOSTS);
    project.install_collection(ANSIBLE);
    // To the collection, this machine now looks like one that it has no executable for.
    let launcher = format!("../{INSTALLED_COLLECTION}/bin/launcher");
    project.edit(&launcher, "$(uname -sm)", "'FreeBSD riscv64'");
    let _sshd = Sshd::start(&project);
    symlink(release_binary(), place_on_path(&mut project)).unwrap();
    let run = |keywords: Value| {
        let task = json!({"ferric.terraform.terraform": project.arguments(json!({})), "register": "result", "ignore_errors": true});
        let mut ansible = project.ansible(ANSIBLE, "ansible-playbook");
        ansible.args(["-i", "ssh.yml"]).env("ANSIBLE_SSH_ARGS", "-o ControlMaster=no");
        project.play(&mut ansible, json!({"hosts": "remote", "tasks": [with(&task, keywords)]}))
    };
    run(json!({"environment": {"PATH": "/usr/bin:/bin"}}))
        .failed("no executable for FreeBSD-riscv64, only for Darwin-arm64");
    let environment = json!({"PATH": project.outside("bin")});
    run(json!({"environment": environment, "async": 120, "poll": 1})).changed();
    run(json!({"environment": environment})).unchanged();
}

#[test]
fn the_archive_works_from_requirements_and_makes_an_overlay_without_cargo() {
    let mut project = Project::new(TERRAFORM, HOSTS);
    install_requirement(&project, ANSIBLE, json!({"name": collection_archive(), "type": "file"}));
    assert_every_plugin_works(&project, ANSIBLE);

    let bin = project.outside(INSTALLED_COLLECTION).join("bin");
    project.install_overlay(ANSIBLE, &bin.join("ansible-terraform-Linux-x86_64"));
    let overlay = project.outside("collections/ansible_collections/community/general");
    let listing = |folder| succeed(project.command("ls").arg(folder));
    assert_eq!(listing(overlay.join("bin")), listing(bin), "it should serve every platform that the collection does");
    project.remove(&format!("../{INSTALLED_COLLECTION}"));
    let task = json!({"community.general.terraform": project.arguments(json!({})), "register": "result"});
    project.play(&mut project.ansible(ANSIBLE, "ansible-playbook"), json!({"tasks": [task]})).unchanged().ran("plan");
}

#[test]
fn ansible_builder_accepts_the_execution_environment() {
    let project = Project::new(TERRAFORM, "");
    project.write("../execution-environment.yml", fs::read(repo("execution-environment.yml")).unwrap());
    project.write(&format!("../dist/ferric-terraform-{VERSION}.tar.gz"), fs::read(collection_archive()).unwrap());
    succeed(project.ansible("lint", "ansible-builder").args(["create", "--output-filename", "Containerfile"]));
    assert!(project.read("../context/Containerfile").contains("ansible-galaxy collection install"));
    // No image is built here. This is the step of that build which depends on us.
    let mut galaxy = project.ansible(ANSIBLE, "ansible-galaxy");
    galaxy.current_dir(project.outside("context/_build")).args(["collection", "install", "-r", "requirements.yml"]);
    assert!(succeed(&mut galaxy).contains(&format!("ferric.terraform:{VERSION} was installed")));
}
