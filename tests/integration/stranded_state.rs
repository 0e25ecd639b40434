//! State that exists only in a side file is never lost or forked, and no refusal over it lasts for ever.

use std::os::unix::fs::PermissionsExt;

use crate::concurrency::WAITING;
use crate::support::*;

const STRANDED: &str = "could not save its state";

/// Without this the engine tries each refused write three times, and waits in between.
fn impatient(engine: &str, main: &str) -> Project {
    let mut project = Project::on_http(engine, main);
    project.env("TF_HTTP_RETRY_MAX", "0");
    project
}

/// Runs a task while the backend refuses writes.
fn strand(project: &Project, state: &HttpState, options: Value) -> Outcome {
    state.answer(Answering::RefusingWrites);
    let outcome = project.run(options).failed("The backend did not take the new state");
    state.answer(Answering::Normally);
    outcome
}

#[test]
fn quick_a_refused_write_blocks_the_state_until_it_is_pushed() {
    for engine in CURRENT {
        let project = impatient(engine, NODES);
        let failure = strand(&project, &project.http_state(), json!({})).says("msg", "errored.tfstate");
        assert_eq!((&failure["changed"], &failure["changes"][0]["done"]), (&json!(true), &json!(true)));
        let saved = project.read("errored.tfstate");
        project.run(json!({"state": "absent"})).refused(STRANDED);
        project.check(json!({})).refused(STRANDED);
        project.read_outputs(json!({})).ok();
        let refusal = project.run(json!({})).refused(STRANDED).says("msg", "errored.tfstate");
        assert_eq!(project.read("errored.tfstate"), saved);

        project.follow_advice(&refusal);
        project.check(json!({})).unchanged();
        assert!(project.has("errored.tfstate"));
        project.run(json!({})).unchanged().says("warnings", "errored.tfstate.recovered-");
        assert!(!project.has("errored.tfstate"));
    }
}

#[test]
fn a_later_apply_or_a_destroy_is_recovered_too() {
    for engine in CURRENT {
        let project = impatient(engine, NODES);
        project.run(json!({})).changed();
        for options in [json!({"variables": {"count_": 2, "label": "<a> & b"}}), json!({"state": "absent"})] {
            assert_eq!(strand(&project, &project.http_state(), options.clone())["changed"], true);
            project.follow_advice(&project.run(options.clone()).refused(STRANDED));
            project.run(options).unchanged().says("warnings", "recovered");
        }
    }
}

#[test]
fn a_file_that_the_bare_engine_left_blocks_until_it_is_removed() {
    for engine in CURRENT {
        let project = impatient(engine, NODES);
        project.run(json!({})).changed();
        project.http_state().answer(Answering::RefusingWrites);
        let mut bare = project.command(&project.engine);
        bare.current_dir(&project.dir).args(["apply", "-auto-approve", "-var=count_=2"]).output().unwrap();
        project.http_state().answer(Answering::Normally);
        project.run(json!({})).refused(STRANDED).says("msg", "remove it");
        project.remove("errored.tfstate");
        project.run(json!({})).unchanged();
    }
}

#[test]
fn two_states_in_one_directory_neither_block_nor_overwrite_each_other() {
    for engine in CURRENT {
        let project = impatient(engine, NODES);
        let states = [HttpState::fresh(), HttpState::fresh()];
        let on = |index: usize| json!({"backend_config": states[index].settings(), "init_reconfigure": true, "variables": {"count_": index + 1}});
        for index in [0, 1] {
            strand(&project, &states[index], on(index));
        }
        for index in [0, 1] {
            project.follow_advice(&project.run(on(index)).refused(STRANDED));
            project.run(on(index)).unchanged();
        }
    }
}

#[test]
fn a_file_that_an_unwatched_engine_overwrote_is_recovered_from_our_copy() {
    let project = impatient(TERRAFORM, NODES);
    project.run(json!({})).changed();
    let grow = json!({"variables": {"count_": 2}});
    strand(&project, &project.http_state(), grow.clone());
    project.write("errored.tfstate", Project::with_nodes(TERRAFORM).read("terraform.tfstate"));
    project.follow_advice(&project.run(grow.clone()).refused(STRANDED));
    project.run(grow).unchanged();
}

#[test]
fn of_two_runs_that_fail_at_once_neither_is_told_to_push_the_others_state() {
    let mut project = impatient(TOFU, NODES);
    strand(&project, &project.http_state(), json!({}));
    // As if that run's engine had written the file just after the next one's.
    let overwrite = r#"cp errored.tfstate ../last; "$REAL_ENGINE" "$@"; cp ../last errored.tfstate; exit 1"#;
    project.fake("faulty").env("FAULTY_VERB", "apply").env("FAULT", overwrite);
    let other = HttpState::fresh();
    let on_other = json!({"backend_config": other.settings(), "init_reconfigure": true});
    strand(&project, &other, on_other.clone()).says("msg", "holds only the last");
    for options in [on_other, json!({"init_reconfigure": true})] {
        project.run(options).refused("holds only the last").hides("state push");
    }
}

#[test]
fn states_that_fail_together_in_one_directory_are_each_kept() {
    const NAMES: [&str; 3] = ["a", "b", "c"];
    // No task sees its engine end before all the engines have written what they had.
    let end_together = r#""$REAL_ENGINE" "$@"; touch "ended-$$"; until [ -e all-ended ]; do sleep 0.1; done; exit 1"#;
    for engine in [TERRAFORM_0_13, TERRAFORM, TOFU] {
        let mut project = Project::new(engine, &WAITING.replace("terraform_data", "null_resource"));
        project.write("backend.tf", "terraform {\n backend \"http\" {}\n}");
        project.env("TF_HTTP_RETRY_MAX", "0").fake("faulty").env("FAULTY_VERB", "apply").env("FAULT", end_together);
        let states = NAMES.map(|_| HttpState::fresh());
        let options = |name: &str| json!({"variables": {"name": name}});
        let mut tasks = Vec::new();
        for (name, state) in NAMES.iter().zip(&states) {
            state.export_to(&mut project);
            tasks.push(project.start(options(name)));
            wait_until("the apply runs", || project.has(&format!("arrived-{name}")));
        }
        states.iter().for_each(|state| state.answer(Answering::RefusingWrites));
        project.write("go", "");
        let is_mark = |file: &std::fs::DirEntry| file.file_name().to_string_lossy().starts_with("ended-");
        wait_until("the engines have ended", || project.dir.read_dir().unwrap().flatten().filter(is_mark).count() == 3);
        project.write("all-ended", "");
        project.unset("FAULTY_VERB");
        for task in tasks {
            Outcome::of(&task.wait_with_output().unwrap()).failed("did not take the new state").hides("lineage");
        }
        assert!(!project.has("errored.tfstate"));
        for (name, state) in NAMES.iter().zip(&states) {
            state.answer(Answering::Normally);
            state.export_to(&mut project);
            project.follow_advice(&project.run(options(name)).refused(STRANDED));
            assert_eq!(project.run(options(name)).unchanged().output("name"), &json!(format!("{name} in default")));
        }
    }
}

#[test]
fn a_folder_that_a_killed_task_left_in_the_files_place_is_removed() {
    let project = impatient(TERRAFORM, NODES);
    std::fs::create_dir(project.path("errored.tfstate")).unwrap();
    strand(&project, &project.http_state(), json!({}));
    assert!(project.path("errored.tfstate").is_file());
}

const NEW_PASSWORD: &str = r#"
variable "known" { sensitive = true }
resource "random_password" "new" {
  length  = 24
  special = false
}
resource "terraform_data" "x" { input = var.known }
"#;

#[test]
fn a_state_that_the_engine_could_only_print_is_moved_to_a_private_file() {
    for (engine, flags) in [(TERRAFORM, ""), (TOFU, ""), (TERRAFORM, "-json"), (TOFU, "-json")] {
        let mut project = impatient(engine, NEW_PASSWORD);
        project.defaults["variables"] = json!({"known": "known-secret"});
        // Not even root can write to a folder as if it were a file.
        project.env("TF_CLI_ARGS_apply", flags).write("errored.tfstate/inner", "");
        let failure = strand(&project, &project.http_state(), json!({"log_file": "../task.log"}));
        let file = failure.text("msg").split_once("That state is in ").unwrap().1.split_once(". ").unwrap().0;
        assert_eq!(std::fs::metadata(file).unwrap().permissions().mode() & 0o777, 0o600);
        let state: Value = serde_json::from_str(&project.read(file)).unwrap();
        assert!(state.to_string().contains("known-secret"));
        let born = state["resources"][0]["instances"][0]["attributes"]["result"].as_str().unwrap();
        let shown = format!("{}{}", failure.0, project.read("../task.log"));
        for part in [born, "known-secret", "lineage"] {
            assert!(!shown.contains(part), "{part} is in {shown}");
        }
        project.follow_advice(&project.run(json!({})).refused(STRANDED));
        project.run(json!({})).unchanged();
    }
}

#[test]
fn old_engines_print_the_state_among_their_progress_lines_and_that_is_moved_too() {
    for engine in [TERRAFORM_0_12, TERRAFORM_0_13] {
        let mut project = Project::on_http(engine, "resource \"null_resource\" \"a\" {}");
        project.defaults["backend_config"]["retry_max"] = 0.into();
        project.write("errored.tfstate/inner", "");
        strand(&project, &project.http_state(), json!({"log_file": "../task.log"})).hides("lineage");
        assert!(!project.read("../task.log").contains("lineage"));
        project.follow_advice(&project.run(json!({})).refused(STRANDED));
        project.run(json!({})).unchanged();
    }
}

#[test]
fn a_terragrunt_unit_is_blocked_and_recovered_likewise() {
    let adds_json = "terraform {\n extra_arguments \"a\" {\n commands = [\"apply\"]\n arguments = [\"-json\"]\n }\n}";
    for settings in ["", adds_json] {
        let mut project = Project::unit(TOFU, NODES, settings);
        let state = HttpState::fresh();
        project.defaults["backend_config"] = state.settings();
        project.env("TF_HTTP_RETRY_MAX", "0").write("backend.tf", "terraform {\n backend \"http\" {}\n}");
        strand(&project, &state, json!({}));
        project.remove(".terragrunt-cache");
        project.follow_advice(&project.run(json!({})).refused(STRANDED));
        project.run(json!({})).unchanged();
    }
}

/// As an engine leaves it that is killed between emptying the file and writing it.
fn truncate(project: &Project, state: &str) {
    project.write(&format!("{state}.backup"), project.read(state)).write(state, "");
    std::fs::File::open(project.path(state)).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
}

#[test]
fn quick_an_emptied_local_state_is_refused_until_its_backup_is_restored() {
    for engine in CURRENT {
        let project = Project::new(engine, NODES);
        for (options, file) in [
            (json!({}), "terraform.tfstate"),
            (json!({"workspace": "w"}), "terraform.tfstate.d/w/terraform.tfstate"),
            (json!({"state_file": "other.tfstate"}), "other.tfstate"),
        ] {
            project.run(options.clone()).changed();
            truncate(&project, file);
            assert_eq!(project.read_outputs(options.clone()).says("warnings", "backup was read").output("count"), 1);
            project.run(with(&options, json!({"state": "absent"}))).refused(&format!("{file}.backup"));
            project.follow_advice(&project.run(options.clone()).refused(&format!("{file}.backup")));
            project.run(options).unchanged();
        }
        truncate(&project, "terraform.tfstate");
        project.run(json!({"migrate_state": true})).refused("terraform.tfstate.backup");
        project.check(json!({"workspace": "w"})).unchanged();
        project.remove("terraform.tfstate.backup");
        project.check(json!({})).changed();
    }
}

#[test]
fn the_empty_file_that_a_migration_leaves_is_no_fault() {
    for engine in CURRENT {
        let mut project = Project::on_s3(engine, NODES);
        let on_s3 = json!({"backend_config": project.defaults["backend_config"].take()});
        project.remove("backend.tf");
        project.run(json!({})).changed();
        project.write("backend.tf", S3_BACKEND).run(with(&on_s3, json!({"migrate_state": true}))).changed().does(&[]);
        assert_eq!((&*project.read("terraform.tfstate"), project.instances_in("terraform.tfstate.backup")), ("", 1));
        project.run(on_s3).unchanged();
        project.write("backend.tf", LOCAL_BACKEND).run(json!({"migrate_state": true})).changed().does(&[]);
        assert_eq!(project.instances_in("terraform.tfstate"), 1);
    }
}

#[test]
fn a_state_that_a_living_engine_has_emptied_is_not_taken_for_lost() {
    for engine in CURRENT {
        let project = Project::new(engine, WAITING);
        project.write("go", "").run(json!({})).changed();
        project.remove("go");
        project.remove("arrived-task");
        let mut bare = project.command(&project.engine);
        bare.args(["apply", "-auto-approve", "-replace=terraform_data.waits"]).current_dir(&project.dir);
        let mut bare = bare.stdout(std::process::Stdio::null()).spawn().unwrap();
        wait_until("the bare engine holds the lock", || project.has("arrived-task"));
        project.write("terraform.tfstate", "");
        let outcome = project.run(json!({}));
        project.write("go", "");
        assert!(bare.wait().unwrap().success());
        outcome.refused("has held the state since");
    }
}

#[test]
fn a_migration_does_not_leave_stranded_state_behind() {
    for engine in CURRENT {
        let project = impatient(engine, NODES);
        project.run(json!({})).changed();
        strand(&project, &project.http_state(), json!({"variables": {"count_": 2}}));
        let new = HttpState::fresh();
        project.run(json!({"migrate_state": true, "backend_config": new.settings()})).refused("carry over a stale one");
        assert!(new.content().is_null() && project.has("errored.tfstate"));
    }
}

#[test]
fn a_migration_does_not_leave_our_copy_of_an_overwritten_file_behind() {
    let project = impatient(TERRAFORM, NODES);
    project.run(json!({})).changed();
    strand(&project, &project.http_state(), json!({"variables": {"count_": 2}}));
    project.write("errored.tfstate", Project::with_nodes(TERRAFORM).read("terraform.tfstate"));
    let new = HttpState::fresh();
    project.run(json!({"migrate_state": true, "backend_config": new.settings()})).refused("carry over a stale one");
    assert!(new.content().is_null());
}

#[test]
fn a_rescue_file_is_set_aside_once_where_the_project_is_the_home_folder() {
    let mut project = impatient(TOFU, NODES);
    let home = project.dir.clone();
    project.env("HOME", home).write("errored.tfstate/inner", "");
    strand(&project, &project.http_state(), json!({}));
    project.follow_advice(&project.run(json!({})).refused(STRANDED));
    project.run(json!({})).unchanged().says("warnings", "recovered");
}
