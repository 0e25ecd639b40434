//! Every playbook under playbooks/, molecule, and Ansible's task keywords.

use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use crate::support::*;

fn checkout() -> Project {
    let mut project = Project::new(TERRAFORM, "");
    project.copy_from_repo("playbooks");
    // Terragrunt is found on PATH, and `make quick` does not install it.
    let terragrunt = is_in_scope(TERRAGRUNT).then(|| tool(TERRAGRUNT).parent().unwrap().into());
    let search = [tool("bin")].into_iter().chain(terragrunt).chain(["/usr/bin".into(), "/bin".into()]);
    project.env("PATH", std::env::join_paths(search).unwrap());
    project
}

fn playbook(project: &Project, name: &str, variables: Value) -> Command {
    let mut command = project.ansible_playbook(ANSIBLE);
    command
        .arg(format!("playbooks/{name}.yml"))
        .args(["-e", &with(&json!({"tools": repo(".tools")}), variables).to_string()]);
    command
}

/// These playbooks check their own results.
macro_rules! self_checking {
    ($($name:ident $variables:tt),+) => {
        const SELF_CHECKING: &[&str] = &[$(stringify!($name)),+];
        $(#[test]
        fn $name() {
            succeed(&mut playbook(&checkout(), stringify!($name), json!($variables)));
        })+
    };
}

self_checking!(
    cycle {"moto_url": moto()}, demo {}, drift {}, ec2 {"moto_url": moto()}, provision {}, refactor {}, serialize {}, terragrunt {}, upgrade {},
    migrate {"moto_url": moto(), "bucket": s3_settings()["bucket"]}
);

#[test]
fn every_playbook_has_a_test() {
    for entry in std::fs::read_dir(repo("playbooks")).unwrap().flatten() {
        if let Some(name) = entry.file_name().to_str().unwrap().strip_suffix(".yml") {
            assert!(
                SELF_CHECKING.contains(&name)
                    || ["plan", "apply", "job_plan", "job_apply", "policy", "stacks", "checkouts"].contains(&name),
                "{name}"
            );
        }
    }
}

#[test]
fn quick_a_reviewed_plan_is_applied_from_a_fresh_checkout() {
    let (first, second) = (checkout(), checkout());
    succeed(&mut playbook(&first, "plan", json!({"shared": first.dir, "release": "2.0"})));
    assert!(first.read("reviewed.txt").contains("1 to add") && !first.has("reviewed.tfstate"));
    assert!(succeed(&mut playbook(&second, "apply", json!({"shared": first.dir}))).contains("Release 2.0 is live"));
}

#[test]
fn a_plan_travels_between_two_jobs_that_share_no_disk() {
    let (mut first, mut second, state) = (checkout(), checkout(), HttpState::fresh());
    state.export_to(&mut first);
    state.export_to(&mut second);
    let mut planning = playbook(&first, "job_plan", json!({"release": "2.0"}));
    planning.env("ANSIBLE_SHOW_CUSTOM_STATS", "true");
    let log: Value =
        serde_json::from_str(&succeed(planning.env("ANSIBLE_STDOUT_CALLBACK", "ansible.posix.json"))).unwrap();
    drop(first);
    let apply = |release: &str| {
        playbook(
            &second,
            "job_apply",
            json!({"plan_files": log["global_custom_stats"]["plan_files"], "release": release}),
        )
    };
    let refused = String::from_utf8(apply("3.0").output().unwrap().stdout).unwrap();
    assert!(refused.contains("made with other values"), "{refused}");
    assert!(succeed(&mut apply("2.0")).contains(&format!("Release 2.0 is live in {}", state.address())));
}

#[test]
fn a_policy_stands_between_the_plan_and_the_apply() {
    let (project, state) = (checkout(), "../playbooks/owned/terraform.tfstate");
    let refused = playbook(&project, "policy", json!({"owner": ""})).output().unwrap();
    assert!(
        String::from_utf8_lossy(&refused.stdout).contains("no owner: terraform_data.bucket") && !project.has(state)
    );
    succeed(&mut playbook(&project, "policy", json!({"owner": "platform"})));
    assert_eq!(project.instances_in(state), 1);
}

#[test]
fn quick_dependent_stacks_are_previewed_built_and_taken_down() {
    let project = checkout();
    let states = ["network", "database", "app"].map(|stack| format!("../playbooks/stacks/{stack}/terraform.tfstate"));
    assert!(succeed(playbook(&project, "stacks", json!({})).arg("--check")).contains("postgres://10.0.1.10/app"));
    assert!(!states.iter().any(|state| project.has(state)));
    assert!(succeed(&mut playbook(&project, "stacks", json!({}))).contains("postgres://10.0.1.10/app"));
    assert_eq!(states.each_ref().map(|state| project.instances_in(state)), [1; 3]);
    succeed(&mut playbook(&project, "stacks", json!({"wanted": "absent"})));
    assert_eq!(states.each_ref().map(|state| project.instances_in(state)), [0; 3]);
}

#[test]
fn stacks_in_separate_checkouts_share_only_a_bucket() {
    let bucket = s3_settings()["bucket"].take();
    let job = |own: &str, other: &str| {
        let project = checkout();
        project.remove(&format!("../playbooks/checkouts/{other}"));
        project.install_collection(ANSIBLE);
        let variables = json!({"bucket": bucket, "moto_url": moto(), "routes_dir": project.dir});
        let mut ansible = playbook(&project, "checkouts", variables);
        ansible.env("ANSIBLE_INVENTORY_ANY_UNPARSED_IS_FAILED", "1");
        succeed(ansible.args(["-i", "playbooks/checkouts/inventory", "--tags", own]));
        project
    };
    job("network", "app");
    let app = job("app", "network");
    assert_eq!(app.read("web1.route") + &app.read("web2.route"), "10.0.1.11 via 10.0.1.1\n10.0.1.12 via 10.0.1.1\n");
}

#[test]
fn molecule_scenarios() {
    for scenario in ["default", "collection"] {
        let mut project = Project::new(TERRAFORM, "");
        project.copy_from_repo("tests/molecule");
        if scenario == "default" {
            project.env("ANSIBLE_LIBRARY", project.library());
        } else {
            project.install_collection(ANSIBLE);
        }
        let mut molecule = project.ansible("lint", "molecule");
        succeed(molecule.current_dir(project.outside("tests")).args(["test", "--scenario-name", scenario]));
        assert_eq!(project.instances_in("../tests/molecule/infra/terraform.tfstate"), 0);
        assert!(project.instances_in("../tests/molecule/infra/terraform.tfstate.backup") > 0);
    }
}

#[test]
fn task_keywords_work_in_every_ansible_locally_and_over_ssh() {
    for release in EVERY_ANSIBLE {
        let project = Project::new(TERRAFORM, NODES);
        let _sshd = Sshd::start(&project);
        let tasks = json!([
            {"terraform": {"workspace": "{{ item }}"}, "loop": ["a", "b"], "environment": {"TF_VAR_count_": 2}, "register": "looped"},
            {"terraform": {"workspace": "a"}, "delegate_to": "localhost", "check_mode": true, "diff": true, "register": "delegated"},
            {"terraform": {"workspace": "b"}, "async": 60, "poll": 1, "register": "waited"},
            {"terraform_output": {"project_path": project.dir, "workspace": "a", "name": "count"}, "register": "read"},
            {"set_fact": {"result": {"looped": "{{ looped.results[1] }}", "delegated": "{{ delegated }}", "waited": "{{ waited }}", "read": "{{ read }}"}}},
        ]);
        let play =
            json!({"hosts": "remote", "module_defaults": {"terraform": project.arguments(json!({}))}, "tasks": tasks});
        let result = project.play(
            project.ansible_playbook(release).args(["-i", "ssh.yml"]).env("ANSIBLE_SSH_ARGS", "-o ControlMaster=no"),
            play,
        );
        let part = |name: &str| Outcome(result[name].clone());
        assert_eq!(part("looped").changed().output("count"), 2);
        part("delegated").changed().says("diff", "1 to destroy");
        part("waited").changed().does(&["delete terraform_data.node[1]"]).says("stdout_lines", "Apply complete!");
        assert_eq!(result["read"]["value"], 2);
    }
}

#[test]
fn a_task_can_become_another_user() {
    let Some(privilege) = Privilege::or_skip() else { return };
    let mut project = Project::new(
        TERRAFORM,
        "resource \"terraform_data\" \"a\" {\n provisioner \"local-exec\" { command = \"id -un > user\" }\n}",
    );
    std::fs::copy(tool(TERRAFORM), project.path("engine")).unwrap();
    for (folder, mode) in [("", 0o755), ("infra", 0o777), ("tmp", 0o1777)] {
        std::fs::set_permissions(project.outside(folder), PermissionsExt::from_mode(mode)).unwrap();
    }
    project.unset("TF_CLI_CONFIG_FILE");
    project.env("ANSIBLE_SHELL_ALLOW_WORLD_READABLE_TEMP", "1");
    let method = match privilege {
        Privilege::Root => json!({"become_method": "su", "become_flags": "-s /bin/sh"}),
        Privilege::Sudo => json!({"become_method": "sudo"}),
    };
    let options = project.arguments(json!({"binary_path": "./engine", "mutex": "shared between users"}));
    let task = json!({"terraform": options, "become": true, "become_user": "nobody", "register": "result"});
    Project::new(TERRAFORM, NODES).run(json!({"mutex": "shared between users"})).changed();
    project.play(&mut project.ansible_playbook(ANSIBLE), json!({"tasks": [with(&task, method)]})).changed();
    assert_eq!(project.read("user"), "nobody\n");
    // An ordinary user could not remove the other user's folders.
    succeed(privilege.command("rm").arg("-r").arg(&project.dir));
}
