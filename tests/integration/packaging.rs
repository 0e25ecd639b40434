//! The three ways to install, and the generated docs.

use std::path::Path;

use crate::support::*;

/// Runs the demo outside the checkout, with its tasks calling the module by this name.
fn run_demo(project: &Project, release: &str, module: &str) {
    project.copy_from_repo("playbooks");
    project.edit("../playbooks/demo.yml", " terraform:", &format!(" {module}:"));
    succeed(project.ansible(release, "ansible-playbook").arg("playbooks/demo.yml"));
}

#[test]
fn quick_generated_docs_are_current() {
    let project = Project::new(TERRAFORM, "");
    let fragments = std::fs::read_to_string(repo("collection/plugins/doc_fragments/options.py")).unwrap();
    assert!(succeed(project.command(MODULE).args(["manual", "plugins"])) == fragments, "run `make docs`");
    for module in ["terraform", "terraform_output", "terraform_info"] {
        let files = [
            format!("docs/{module}.md"),
            format!("library/{module}.yml"),
            format!("collection/plugins/modules/{module}.py"),
        ];
        for (format, file) in ["markdown", "yaml", "python"].into_iter().zip(files) {
            let generated = succeed(project.command(MODULE).args(["manual", module, format]));
            assert!(generated == std::fs::read_to_string(repo(&file)).unwrap(), "{file} is stale: run `make docs`");
        }
    }
}

#[test]
fn the_collection_works_in_every_ansible() {
    for release in EVERY_ANSIBLE {
        let project =
            Project::new(TERRAFORM, "variable \"a\" {}\nvariable \"b\" {}\noutput \"both\" { value = [var.a, var.b] }");
        project.install_collection(release);
        run_demo(&project, release, "ferric.terraform.terraform");
        let doc = |args: &[&str]| succeed(project.ansible(release, "ansible-doc").args(args));
        assert!(doc(&["ferric.terraform.terraform"]).contains("allow_destroy"));
        let inventory = doc(&["-t", "inventory", "ferric.terraform.state"]);
        assert!(["keyed_groups", "from_outputs", "backend_type"].iter().all(|option| inventory.contains(option)));
        assert!(doc(&["-t", "lookup", "ferric.terraform.output"]).contains("backend_config_files"));
        let listing = doc(&["-l", "ferric.terraform"]);
        assert_eq!(listing.split_whitespace().filter(|word| word.starts_with("ferric.")).count(), 3, "{listing}");
        assert!(listing.contains("Plan, apply and destroy") && listing.contains("Read the resources"), "{listing}");
        for (kind, summary) in [("lookup", "utputs"), ("inventory", "osts")] {
            let listing = doc(&["-l", "-t", kind, "ferric.terraform"]);
            assert!(listing.contains(summary) && !listing.contains("UNDOCUMENTED"), "{listing}");
        }

        project.write("../password", "vault password");
        let secret = succeed(project.ansible(release, "ansible-vault").args([
            "encrypt_string",
            "--vault-password-file",
            "password",
            "from the vault",
        ]));
        let play = format!(
            "- hosts: localhost
  gather_facts: false
  module_defaults:
    group/ferric.terraform.terraform: {{project_path: infra}}
  tasks:
    - ferric.terraform.terraform:
        variables:
         a: 2027-01-02
         b: {secret}
      async: 60
      poll: 1
    - ferric.terraform.terraform_output: {{name: both}}
      register: read
      failed_when: read.value != ['2027-01-02', 'from the vault']
    - ferric.terraform.terraform_info: {{}}
      register: info
      failed_when: info.workspaces != ['default']
    - ferric.terraform.terraform: {{typo: 1}}
      register: typo
      failed_when: \"'Unsupported parameters for (ferric.terraform.terraform) module' not in typo.msg\"
"
        );
        project.write("../play.yml", play);
        succeed(project.ansible(release, "ansible-playbook").args(["--vault-password-file", "password", "play.yml"]));
    }
}

#[test]
fn ansible_lint_checks_arguments() {
    let project = Project::new(TERRAFORM, "");
    project.install_collection(ANSIBLE);
    let lint = |option: &str| {
        let play = format!(
            "---\n- name: Play\n  hosts: all\n  tasks:\n    - name: Apply\n      ferric.terraform.terraform:\n        project_path: infra\n        {option}: true\n"
        );
        project.write("play.yml", play);
        project
            .ansible("lint", "ansible-lint")
            .current_dir(&project.dir)
            .args(["--offline", "--strict", "play.yml"])
            .output()
            .unwrap()
    };
    let clean = lint("force_init");
    assert!(clean.status.success(), "{clean:?}");
    let misspelt = lint("force_innit");
    assert!(
        !misspelt.status.success() && String::from_utf8_lossy(&misspelt.stdout).contains("force_innit"),
        "{misspelt:?}"
    );
}

#[test]
fn the_arm_binary_runs_a_task() {
    let project = Project::new(TERRAFORM, NODES);
    project.install_collection(ANSIBLE);
    let binary = project.outside(INSTALLED_COLLECTION).join("bin/ansible-terraform-Linux-aarch64");
    let bytes = std::fs::read(&binary).unwrap();
    assert!(
        bytes.len() < SIZE_LIMIT && !String::from_utf8_lossy(&bytes[..4096]).contains("/ld-linux"),
        "{} bytes",
        bytes.len()
    );
    project.run(json!({})).changed();
    let module = project.outside("terraform_output");
    std::fs::copy(binary, &module).unwrap();
    project.write("../query", json!({"project_path": project.dir}).to_string());
    let output = project.command(tool("qemu/bin/qemu-execve-aarch64")).arg(module).arg("query").output().unwrap();
    assert_eq!(Outcome::of(&output).ok().output("count"), 1);
}

#[test]
fn the_macos_executables_have_the_right_format_libraries_and_signature() {
    let project = Project::new(TERRAFORM, "");
    project.install_collection(ANSIBLE);
    let built = |machine| project.outside(INSTALLED_COLLECTION).join(format!("bin/ansible-terraform-Darwin-{machine}"));
    let check = |file: &Path, machine: &str| {
        let mut python = project.command(tool("python/bin/python"));
        python.arg(repo("tools/check_macos_executable.py")).arg(file).arg(machine);
        python
    };
    let manual = std::fs::read_to_string(repo("docs/install.md")).unwrap();
    for machine in ["arm64", "x86_64"] {
        let oldest = succeed(&mut check(&built(machine), machine));
        assert!(manual.contains(&format!("macOS {} ", oldest.trim())), "docs/install.md should name macOS {oldest}");
        assert!(built(machine).metadata().unwrap().len() < SIZE_LIMIT as u64);
    }
    let mut altered = std::fs::read(built("arm64")).unwrap();
    altered[100_000] ^= 1;
    project.write("altered", altered);
    for (file, fault) in [(project.path("altered"), "no valid signature"), (built("x86_64"), "not a Mach-O")] {
        assert!(String::from_utf8_lossy(&check(&file, "arm64").output().unwrap().stderr).contains(fault));
    }
}

/// Otherwise each worker would compile it anew.
#[test]
fn a_worker_inherits_the_action_plugin_from_ansibles_main_process() {
    let project = Project::new(TERRAFORM, "");
    project.install_collection(ANSIBLE);
    project.write("../action_plugins/loaded_modules.py", include_str!("../action_plugins/loaded_modules.py"));
    let tasks =
        json!([{"loaded_modules": {}, "register": "result"}, {"ferric.terraform.terraform": {}, "when": false}]);
    let loaded = project.play(&mut project.ansible(ANSIBLE, "ansible-playbook"), json!({"tasks": tasks}));
    assert!(loaded.list("names").contains(&json!("ansible_collections.ferric.terraform.plugins.action.binary")));
}

#[test]
fn cargo_installs_from_git_and_install_sets_up_the_modules() {
    let project = Project::new(TERRAFORM, "");
    // The same sources give the same address and commit. So Cargo keeps one clone in its cache, not one for each run,
    // and compiles again only after a change.
    let scratch = Path::new(env!("CARGO_TARGET_TMPDIR"));
    let source = scratch.join("source");
    let commit = "rm -rf \"$2\" && mkdir \"$2\" && cd \"$1\" && cp -R --parents Cargo.toml Cargo.lock src collection tests/integration \"$2\" \
                  && cd \"$2\" && git init -q && git add . \
                  && git -c user.name=test -c user.email=test@example.com commit -qm test";
    let dates = ["GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"].map(|name| (name, "2000-01-01T00:00:00Z"));
    succeed(project.command("sh").envs(dates).args(["-c", commit, "sh"]).arg(repo("")).arg(&source));
    let mut cargo = std::process::Command::new(env!("CARGO"));
    cargo.current_dir(project.outside("")).args(["install", "--locked", "--debug", "--root", "cargo"]);
    // The result runs only a few tasks, so optimising it would cost more time than it saves.
    for setting in ["opt-level=0", "debug=false", "incremental=false", "package.\"*\".opt-level=0"] {
        cargo.arg("--config").arg(format!("profile.dev.{setting}"));
    }
    cargo.arg("--target-dir").arg(scratch.join("install"));
    succeed(cargo.arg("--git").arg(format!("file://{}", source.display())));

    let installer = project.outside("cargo/bin/ansible-terraform");
    for _ in 0..2 {
        succeed(project.command(&installer).arg("install"));
    }
    run_demo(&project, ANSIBLE, "terraform");
    for module in ["terraform", "terraform_output"] {
        assert!(succeed(project.ansible(ANSIBLE, "ansible-doc").arg(module)).contains("hide_sensitive_outputs"));
    }
    assert!(succeed(project.ansible(ANSIBLE, "ansible-doc").arg("terraform_info")).contains("include_sensitive"));
    let listing = succeed(project.ansible(ANSIBLE, "ansible-doc").args(["-l", "ansible.legacy"]));
    assert!(listing.contains("Plan, apply and destroy") && listing.contains("Read the resources"), "{listing}");
    project.write("terraform", "the engine itself");
    assert!(!project.command(&installer).args(["install", "infra"]).output().unwrap().status.success());
    assert_eq!(project.snapshot("").into_values().collect::<Vec<_>>(), ["the engine itself"]);
}

#[test]
fn the_overlay_takes_over_one_module_of_community_general() {
    let project = Project::new(TERRAFORM, "");
    let installed = tool("ansible/lib/python3.13/site-packages");
    let modules = installed.join("ansible_collections/community/general/plugins/modules");
    let listing = || succeed(project.command("ls").arg("-l").arg(&modules));
    let before = listing();
    for _ in 0..2 {
        succeed(project.command(release_binary()).args(["install", "--as-community-general", "playbooks/collections"]));
    }
    run_demo(&project, ANSIBLE, "community.general.terraform");

    let other = json!({"community.general.ini_file": {"path": project.path("a.ini"), "section": "s", "option": "k", "value": "v"}});
    project.write(
        "../playbooks/other.yml",
        json!([{"hosts": "localhost", "gather_facts": false, "tasks": [other]}]).to_string(),
    );
    succeed(project.ansible(ANSIBLE, "ansible-playbook").arg("playbooks/other.yml"));
    assert!(project.read("a.ini").contains("k = v"));
    let mut doc = project.ansible(ANSIBLE, "ansible-doc");
    doc.env("ANSIBLE_COLLECTIONS_PATH", "playbooks/collections").arg("community.general.terraform");
    assert!(succeed(&mut doc).contains("allow_destroy"));

    project.write("ansible_collections/community/general/MANIFEST.json", "{}");
    let refusal =
        project.command(release_binary()).args(["install", "--as-community-general", "infra"]).output().unwrap();
    let refusal = String::from_utf8_lossy(&refusal.stderr);
    assert!(refusal.contains("is a real copy of community.general") && refusal.contains("move the copy to ~/.ansible"));
    assert_eq!(listing(), before);
}
