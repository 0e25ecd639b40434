//! `migrate_state` and `replace_providers`.

use crate::support::*;

fn with_two_workspaces(engine: &str) -> Project {
    let project = Project::new(engine, NODES);
    project.run(json!({})).changed();
    project.run(json!({"workspace": "staging", "variables": {"count_": 2}})).changed();
    project
}

#[test]
fn all_workspaces_move_to_s3_on_to_another_key_and_back() {
    for engine in CURRENT {
        let mut project = with_two_workspaces(engine);
        project.write("backend.tf", S3_BACKEND);
        project.defaults = json!({"force_init": true, "migrate_state": true, "backend_config": s3_settings()});
        let before = project.snapshot("");
        assert!(!project.check(json!({})).changed().verbs().contains("plan"));
        project.run(json!({"state": "planned", "plan_file": "p"})).refused("state: planned never does");
        assert_eq!((project.snapshot(""), project.s3_objects()), (before, vec![]));

        let assert_carried_over = |project: &Project| {
            project.run(json!({})).changed().does(&[]);
            project.run(json!({"workspace": "staging", "variables": {"count_": 2}})).unchanged();
            project.check(json!({})).unchanged();
        };
        assert_carried_over(&project);
        assert_eq!(project.s3_objects(), ["env:/staging/main.tfstate", "main.tfstate"]);
        project.defaults["backend_config"]["secret_key"] = "rotated-secret".into();
        project.run(json!({})).unchanged();
        project.defaults["backend_config"]["key"] = "other.tfstate".into();
        assert_carried_over(&project);

        project.remove("backend.tf");
        project.defaults["backend_config"] = json!({});
        assert_carried_over(&project);
        assert_eq!(project.instances_in("terraform.tfstate"), 1);
    }
}

#[test]
fn different_state_at_the_destination_is_never_overwritten() {
    for engine in CURRENT {
        let occupant = Project::on_s3(engine, NODES);
        occupant.run(json!({"workspace": "staging"})).changed();
        let project = with_two_workspaces(engine);
        project.write("backend.tf", S3_BACKEND);
        let before = project.snapshot("");
        let options = with(&occupant.defaults, json!({"migrate_state": true}));
        project
            .check(options.clone())
            .refused("would overwrite different state in the new backend, in workspace: staging");
        project.run(options).refused("in workspace: staging");
        assert_eq!(project.snapshot(""), before);
        occupant.run(json!({"workspace": "staging"})).unchanged();
    }
}

#[test]
fn quick_migration_between_local_paths_works_on_every_engine() {
    for engine in EVERY {
        let project = Project::new(engine, &format!("resource \"null_resource\" \"a\" {{}}\n{LOCAL_BACKEND}"));
        let at = |path: &str, option: &str| json!({"backend_config": {"path": path}, option: true});
        project.run(at("../taken.tfstate", "init_reconfigure")).changed();
        project.run(at("a.tfstate", "init_reconfigure")).changed();
        project.run(at("../taken.tfstate", "migrate_state")).refused("would overwrite different state");
        project.run(at("b.tfstate", "migrate_state")).changed().does(&[]);
        project.run(with(&at("b.tfstate", "migrate_state"), json!({"workspace": "named"}))).changed();
        project.run(at("b.tfstate", "migrate_state")).unchanged();
        assert_eq!(
            ["b.tfstate", "terraform.tfstate.d/named/terraform.tfstate"].map(|file| project.instances_in(file)),
            [1, 1]
        );
    }
}

#[test]
fn state_from_0_12_carries_on_with_nothing_recreated() {
    let main = "resource \"null_resource\" \"a\" {}\noutput \"id\" { value = null_resource.a.id }";
    let old = Project::new(TERRAFORM_0_12, main);
    let id = old.run(json!({})).changed().output("id").clone();
    let mend = json!({"replace_providers": {"-/null": "hashicorp/null"}});
    for engine in [TERRAFORM_0_13, TERRAFORM_1_5, TERRAFORM, TOFU] {
        let project = Project::new(engine, main);
        project.write("terraform.tfstate", old.read("terraform.tfstate"));
        let before = project.snapshot("");
        project.check(mend.clone()).changed().ran("version");
        assert_eq!(project.snapshot(""), before);
        project.run(json!({})).refused("Set replace_providers").says("msg", "0.13upgrade");
        assert_eq!(project.run(mend.clone()).changed().does(&[]).output("id"), &id);
        project.run(mend.clone()).unchanged();
    }
}

#[test]
fn a_provider_is_replaced_in_remote_state() {
    let project = Project::on_s3(TERRAFORM, "resource \"null_resource\" \"a\" {}");
    project.run(json!({})).changed();
    project.write(
        "versions.tf",
        "terraform {\n required_providers {\n  null = { source = \"example.com/acme/null\" }\n }\n}",
    );
    let options = json!({"replace_providers": {"hashicorp/null": "example.com/acme/null"}});
    project.check(options.clone()).changed();
    assert!(!project.bare("state pull").contains("acme"));
    project.run(options.clone()).changed().does(&[]);
    assert!(project.bare("state pull").contains("example.com/acme/null"));
    project.run(options).unchanged();
}

#[test]
fn quick_naming_the_local_backend_keeps_every_workspace() {
    for engine in CURRENT {
        let project = with_two_workspaces(engine);
        let states =
            || ["terraform.tfstate", "terraform.tfstate.d/staging/terraform.tfstate"].map(|file| project.read(file));
        let before = states();
        for block in [LOCAL_BACKEND, ""] {
            project.write("backend.tf", block).check(json!({"migrate_state": true})).unchanged();
            assert_eq!(states(), before);
        }
        project.run(json!({"workspace": "staging", "variables": {"count_": 2}})).unchanged();
    }
}
