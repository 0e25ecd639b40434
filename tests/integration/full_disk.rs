//! The engine's output goes to files in the temporary folder. If that is full, it prints nothing and exits with 0.

use crate::support::*;

#[test]
fn quick_an_answer_that_was_lost_is_not_an_empty_one() {
    for engine in CURRENT {
        let mut project = Project::on_http(engine, NODES);
        project.run(json!({})).changed();
        project.defaults["force_init"] = json!(false);
        project.fake("faulty").env("FAULT", "exec >/dev/full 2>&1");
        project.env("FAULTY_VERB", "output").read_outputs(json!({})).refused("did not print JSON");
        project.env("FAULTY_VERB", "state").run(json!({"state": "absent"})).refused("printed no state");
        project.env("FAULTY_VERB", "apply");
        assert_eq!(project.run(json!({"variables": {"count_": 2}})).changed().output("count"), 2);
        project.env("FAULTY_VERB", "destroy").run(json!({"state": "absent"})).changed();
        assert_eq!(project.http_state().content()["resources"], json!([]));
    }
}

#[test]
fn a_full_temporary_folder_fails_every_task_and_loses_nothing() {
    let Some(privilege) = Privilege::or_skip() else { return };
    for engine in CURRENT {
        let project = Project::on_http(engine, NODES);
        let Some(disk) = Tmpfs::small_or_skip(&project.outside("tmp"), privilege) else { return };
        project.run(json!({})).changed();
        let before = project.http_state().content();
        disk.fill();
        project.read_outputs(json!({})).refused("full");
        for options in [json!({"state": "absent"}), json!({})] {
            project.run(options).refused("temporary folder is full");
        }
        project.run(json!({"variables": {"count_": 2}})).refused("No space left");
        assert_eq!(project.http_state().content(), before);
        disk.free();
        project.run(json!({})).unchanged();
    }
}

#[test]
fn a_folder_that_fills_up_during_a_migration_costs_no_state() {
    let Some(privilege) = Privilege::or_skip() else { return };
    for engine in CURRENT {
        let mut project = Project::on_s3(engine, NODES);
        let Some(disk) = Tmpfs::small_or_skip(&project.outside("tmp"), privilege) else { return };
        project.run(json!({})).changed();
        let occupied = project.defaults["backend_config"].take();
        project.write("backend.tf", LOCAL_BACKEND);
        project.run(json!({"init_reconfigure": true, "variables": {"count_": 2}})).changed();
        project.write("backend.tf", S3_BACKEND);
        project.defaults["backend_config"] = occupied;
        project
            .fake("faulty")
            .env("FAULTY_VERB", "state")
            .env("FAULT", r#"cat /dev/zero >>"$TMPDIR/filler" 2>/dev/null"#);
        project.run(json!({"migrate_state": true})).refused("full");
        disk.free();
        project.unset("FAULTY_VERB");
        assert_eq!(project.instances_in("terraform.tfstate"), 2);
        project.remove("terraform.tfstate");
        project.run(json!({"init_reconfigure": true})).unchanged();
    }
}

#[test]
fn a_local_state_that_no_longer_fits_on_its_disk_is_saved_elsewhere() {
    let Some(privilege) = Privilege::or_skip() else { return };
    let filling = r#"
resource "terraform_data" "filling" {
  input = format("%20000s", "larger than the space that the old state frees")
  provisioner "local-exec" { command = "cat /dev/zero >filler || true" }
}"#;
    for engine in CURRENT {
        let project = Project::new(engine, "");
        let Some(disk) = Tmpfs::small_or_skip(&project.dir, privilege) else { return };
        project.write("main.tf", NODES).run(json!({})).changed();
        project
            .write("more.tf", filling)
            .run(json!({}))
            .failed("did not take the new state")
            .says("msg", "home/errored-");
        disk.free();
        project.follow_advice(&project.run(json!({})).refused("could not save its state"));
        project.run(json!({})).unchanged();
        assert!(!project.has("errored.tfstate"));
    }
}
