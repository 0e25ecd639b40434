//! Init alone, validation, and a dead job's lock.

use rustix::process::{Pid, Signal, kill_process_group};

use crate::concurrency::WAITING;
use crate::support::*;

const NULL: &str = "variable \"required\" {}\nresource \"null_resource\" \"a\" {}\nmodule \"m\" { source = \"./m\" }\n";

#[test]
fn quick_initialized_is_changed_only_when_init_had_something_to_do() {
    for engine in CURRENT {
        let project = Project::new(engine, &format!("{NULL}{LOCAL_BACKEND}"));
        project.write("m/main.tf", "");
        let init = |options| project.run(with(&json!({"state": "initialized", "force_init": false}), options));
        let first = init(json!({})).changed().ran("version init").says("stdout", "successfully initialized");
        assert_eq!((first.get("outputs"), project.has("terraform.tfstate")), (None, false));
        init(json!({})).unchanged().ran("");
        init(json!({"overwrite_init": true, "init_reconfigure": true})).unchanged().ran("init");
        project.remove(".terraform/providers");
        init(json!({})).changed();
        init(json!({"backend_config": {"path": "other.tfstate"}, "init_reconfigure": true}))
            .changed()
            .says("backend", "other.tfstate");
        project.bare("validate");
    }
}

#[test]
fn validated_needs_no_backend_and_changes_nothing() {
    for engine in CURRENT {
        let project = Project::on_http(engine, NULL);
        project.write("m/main.tf", "");
        let validate = json!({"state": "validated", "force_init": false, "backend_config": {}});
        project.run(validate.clone()).unchanged().says("stdout", "The configuration is valid");
        assert!(!project.has(".terraform.lock.hcl") && !project.has(".terraform/terraform.tfstate"));

        project.run(json!({"state": "initialized"})).changed();
        project.http_state().answer(Answering::Never);
        project.run(validate.clone()).unchanged().ran("validate");
        let before = [".terraform.lock.hcl", ".terraform/terraform.tfstate"].map(|file| project.read(file));
        project.write("m/main.tf", "resource \"random_pet\" \"a\" {\n lenght = 2\n}");
        let invalid = project.run(validate).refused("lenght");
        assert_eq!(
            json!([invalid["diagnostics"][0]["file"], invalid["diagnostics"][0]["line"]]),
            json!(["m/main.tf", 2])
        );
        assert_eq!([".terraform.lock.hcl", ".terraform/terraform.tfstate"].map(|file| project.read(file)), before);
    }
}

#[test]
fn a_dead_jobs_lock_is_named_and_released_only_by_its_id() {
    for engine in CURRENT {
        for project in [Project::on_s3(engine, WAITING), Project::on_http(engine, WAITING)] {
            project.run(json!({"state": "initialized"})).changed();
            let mut job = project.command(&project.engine);
            std::os::unix::process::CommandExt::process_group(&mut job, 0);
            let mut job = job
                .current_dir(&project.dir)
                .args(["apply", "-auto-approve"])
                .stdout(std::process::Stdio::null())
                .spawn()
                .unwrap();
            wait_until("the job applies", || project.has("arrived-task"));
            kill_process_group(Pid::from_child(&job), Signal::KILL).unwrap();
            job.wait().unwrap();
            project.write("go", "");

            let locked = project.run(json!({})).refused("If their job is dead, set force_unlock to ");
            let (lock, id) = (&locked["state_lock"], locked["state_lock"]["id"].as_str().unwrap());
            assert_eq!(lock["operation"], "OperationTypeApply", "{lock}");
            let since = format!(
                "{} has held the state since {}",
                lock["who"].as_str().unwrap(),
                lock["created"].as_str().unwrap()
            );
            assert!(locked.text("msg").contains(&since));
            project.run(json!({"force_unlock": "another-id"})).refused("not the lock that force_unlock names");
            project.check(json!({"force_unlock": id})).refused("Error acquiring the state lock");
            let unlock = json!({"force_unlock": id, "lock_timeout": 600});
            project.run(unlock.clone()).changed().says("warnings", "released the lock");
            assert_eq!(project.run(unlock).unchanged().get("warnings"), None);
        }
    }
}

#[test]
fn a_hosted_workspaces_lock_has_only_an_id() {
    let (project, hcp) = Project::on_hcp(TERRAFORM, NODES, HcpBlock::CloudName("w"));
    hcp.execute_remotely(false).add_workspace("w", &[]).set_locked("w", true);
    let id = format!("{}/w", hcp.organization);
    let locked = project.run(json!({})).refused("Somebody else holds the state");
    assert_eq!(locked["state_lock"], json!({"id": id, "who": null, "operation": null, "created": null}));
    project.run(json!({"force_unlock": id})).changed();
}
