//! A task works on the state that it names.

use fastrand::Rng;

use crate::support::*;
use crate::variables::text;

fn recorded(project: &Project) -> Value {
    serde_json::from_str::<Value>(&project.read(".terraform/terraform.tfstate")).unwrap()["backend"]["config"].clone()
}

#[test]
fn quick_changed_settings_without_init_are_refused() {
    for engine in CURRENT {
        let project = Project::new(engine, &format!("{NODES}{LOCAL_BACKEND}"));
        project.run(json!({"backend_config": {"path": "a.tfstate"}})).changed();
        project.write("b.hcl", "path = \"b.tfstate\"");
        let other = json!({"backend_config": {"path": "b.tfstate"}, "state": "absent"});
        project.run(with(&other, json!({"force_init": false}))).refused("differs in path. Set force_init: true");
        project
            .run(with(&other, json!({"overwrite_init": false})))
            .refused("differs in path. Remove overwrite_init: false");
        project.run(other).refused("Set migrate_state: true to carry the state over, or init_reconfigure: true");
        let file_wins = json!({"backend_config": {"path": "a.tfstate"}, "backend_config_files": ["b.hcl"]});
        project.run(with(&file_wins, json!({"force_init": false}))).refused("differs in path");
        project.run(json!({"backend_config": {"path": "a.tfstate"}, "force_init": false})).unchanged();
        project.run(with(&file_wins, json!({"init_reconfigure": true}))).changed();
        assert_eq!((project.instances_in("a.tfstate"), project.instances_in("b.tfstate")), (1, 1));
    }
}

#[test]
fn typed_settings_reach_s3_off_the_command_line() {
    for engine in CURRENT {
        let mut project = Project::on_s3(engine, NODES);
        project.fake("counting").run(json!({})).changed();
        assert_eq!(project.s3_objects(), ["main.tfstate"]);
        let settings = project.defaults["backend_config"].clone();
        let as_text = with(
            &settings,
            json!({"endpoints": format!("{{s3 = \"{}\"}}", moto()), "use_lockfile": "true", "profile": null}),
        );
        project.run(json!({"backend_config": as_text, "force_init": false})).unchanged();
        project.run(json!({"backend_config": as_text, "init_reconfigure": true})).unchanged();
        assert_eq!(
            (&recorded(&project)["use_lockfile"], &recorded(&project)["endpoints"]["s3"]),
            (&json!(true), &json!(moto()))
        );
        assert!(!project.read("../calls").contains(S3_SECRET) && !project.read("../calls").contains(moto()));
        assert!(!project.read(".terraform/ansible-terraform-init.json").contains(S3_SECRET));

        let rotated =
            json!({"backend_config": with(&settings, json!({"secret_key": "rotated-secret"})), "force_init": false});
        project.run(rotated).unchanged().says("warnings", "earlier value of: secret_key");
        project
            .run(json!({"state_file": "x.tfstate", "init_reconfigure": true}))
            .refused("state_file cannot be used with the s3 backend");
    }
}

#[test]
fn random_text_makes_the_round_trip() {
    for (seed, engine) in CURRENT.into_iter().enumerate() {
        let mut rng = Rng::with_seed(seed as u64);
        let project = Project::new(engine, LOCAL_BACKEND);
        let like_json = ["{\"type\": \"${text}\"}".to_string(), "[it's".into()];
        for text in (0..12).map(|_| format!("x{}{}", text(&mut rng), text(&mut rng))).chain(like_json) {
            let options = json!({"backend_config": {"workspace_dir": text}, "init_reconfigure": true});
            project.run(options.clone()).ok();
            assert_eq!(recorded(&project)["workspace_dir"], text);
            project.run(with(&options, json!({"force_init": false}))).ok();
        }
    }
}

#[test]
fn quick_settings_without_a_backend_block_are_refused() {
    let project = Project::new(TERRAFORM, NODES);
    project.write("b.hcl", "bucket = \"b\"");
    for options in [json!({"backend_config": {"bucket": "b"}}), json!({"backend_config_files": ["b.hcl"]})] {
        project.run(options).refused("no backend block");
    }
    assert!(!project.has("terraform.tfstate"));
}

#[test]
fn a_variable_in_the_backend_block_chooses_the_state() {
    let backend = LOCAL_BACKEND.replace("{}", "{ path = \"${var.label}.tfstate\" }");
    let project = Project::new(TOFU, &format!("{NODES}{backend}"));
    let on = |label: &str, options| with(&json!({"variables": {"label": label}, "init_reconfigure": true}), options);
    project.run(on("prod", json!({"state": "planned", "plan_file": "p"}))).changed();
    project.run(on("test", json!({"plan_file": "p"}))).refused("another backend");
    assert!(!project.has("prod.tfstate"));
}

#[test]
fn quick_a_supplied_plan_does_not_bypass_an_edited_backend_block() {
    for engine in CURRENT {
        let backend = LOCAL_BACKEND.replace("{}", "{ path = \"a.tfstate\" }");
        let project = Project::new(engine, &format!("{NODES}{backend}"));
        project.run(json!({"state": "planned", "plan_file": "p"})).changed();
        let apply = json!({"plan_file": "p", "force_init": false});
        project.edit("main.tf", "a.tfstate", "b.tfstate").run(apply.clone()).refused("set force_init: true");
        assert!(!project.has("a.tfstate"));
        project.edit("main.tf", "b.tfstate", "a.tfstate").run(apply).changed();
    }
}
