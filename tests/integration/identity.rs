//! A state is known by the settings that locate it, wherever they come from, and a destroy never guesses.

use crate::concurrency::WAITING;
use crate::support::*;

const HTTP_BACKEND: &str = "terraform {\n  backend \"http\" {}\n}\n";

/// As in a GitLab pipeline: the block is empty, and the environment says the rest.
fn on_http_by_environment(engine: &str, main: &str, state: &HttpState) -> Project {
    let mut project = Project::new(engine, main);
    project.write("backend.tf", HTTP_BACKEND);
    state.export_to(&mut project);
    project
}

#[test]
fn a_plan_is_tied_to_the_address_in_the_environment() {
    for engine in CURRENT {
        let (dev, prod) = (HttpState::fresh(), HttpState::fresh());
        let mut project = on_http_by_environment(engine, NODES, &dev);
        let planned = project.run(json!({"state": "planned", "plan_file": "p"})).changed();
        assert_eq!(planned["backend"], json!({"type": "http", "location": dev.address()}));
        prod.export_to(&mut project);
        project.run(json!({"plan_file": "p"})).refused("another backend; it differs in: address");
        project.check(json!({"plan_file": "p"})).refused("it differs in: address");
        dev.export_to(&mut project);
        project.env("TF_HTTP_USERNAME", "somebody-else").run(json!({"plan_file": "p"})).changed();
        assert!(prod.content().is_null() && !dev.content().is_null());
    }
}

#[test]
fn quick_a_plan_is_tied_to_its_state_file_but_not_to_its_checkout() {
    for engine in CURRENT {
        let (first, second) = (Project::new(engine, NODES), Project::in_folder(engine, "elsewhere", NODES));
        let plan = first.outside("p");
        let on = |file: &str| json!({"plan_file": plan, "state_file": file});
        first.run(with(&on("states/dev.tfstate"), json!({"state": "planned"}))).changed();
        let mark = succeed(
            first
                .command(tool("python/bin/python"))
                .args(["-c", "import zipfile; print(zipfile.ZipFile('p').read('ansible-terraform.json').decode())"]),
        );
        assert_eq!(
            serde_json::from_str::<Value>(&mark).unwrap(),
            json!({"format": 1, "type": "local", "state": {"path": "states/dev.tfstate", "workspace": "default"}})
        );
        second.run(on("states/prod.tfstate")).refused("it differs in: path");
        second.run(on("")).refused("it differs in: path");
        second.run(on("./states/dev.tfstate")).changed();
        assert_eq!(second.instances_in("states/dev.tfstate"), 1);
    }
}

/// The first release saved the engine's plan as it was, so the bare engine's stands for it.
#[test]
fn plans_go_both_ways_between_us_and_the_bare_engine() {
    for engine in EVERY {
        let project = Project::new(engine, "variable \"n\" {}\nresource \"null_resource\" \"a\" { count = var.n }");
        project.run(json!({"state": "planned", "plan_file": "ours", "variables": {"n": 1}})).changed();
        project.bare("apply ours");
        project.bare("plan -var n=2 -out theirs");
        project.run(json!({"plan_file": "theirs"})).changed().does(&["create null_resource.a[1]"]);
    }
}

#[test]
fn tasks_queue_by_address_whoever_connects() {
    let (one, other) = (HttpState::fresh(), HttpState::fresh());
    let holder = on_http_by_environment(TERRAFORM, WAITING, &one);
    let task = holder.start(json!({}));
    wait_until("the holder applies", || holder.has("arrived-task"));
    on_http_by_environment(TERRAFORM, NODES, &other).run(json!({"lock_timeout": 0})).changed();
    let mut same = Project::on_http(TOFU, NODES);
    same.defaults["backend_config"] = with(&one.settings(), json!({"username": "colleague"}));
    same.run(json!({"lock_timeout": 0})).refused("it is held by process");
    holder.write("go", "");
    Outcome::of(&task.wait_with_output().unwrap()).changed();
}

#[test]
fn quick_a_destroy_does_not_choose_between_the_default_and_the_selected_workspace() {
    for engine in CURRENT {
        let project = Project::with_nodes(engine);
        project.bare("workspace new scratch");
        project.run(json!({"state": "absent"})).refused("Set workspace to default or to scratch");
        assert_eq!(project.instances_in("terraform.tfstate"), 3);
        project.run(json!({"state": "absent", "workspace": "default"})).changed();
    }
}

#[test]
fn quick_a_destroy_does_not_choose_between_the_block_and_an_earlier_init() {
    for engine in CURRENT {
        let block = LOCAL_BACKEND.replace("{}", "{ path = \"dev.tfstate\" }");
        let project = Project::new(engine, &format!("{NODES}{block}"));
        let prod = json!({"backend_config": {"path": "prod.tfstate", "workspace_dir": "open"}});
        project.run(prod.clone()).changed();
        for options in [json!({"state": "absent"}), json!({"state": "absent", "force_init": false}), json!({})] {
            project.run(options).refused("dev.tfstate, not ").says("msg", "prod.tfstate");
        }
        project.run(json!({"force_init": false})).unchanged().says("warnings", "names another state");
        project
            .run(json!({"force_init": false, "state": "absent", "backend_config": {"pth": "dev.tfstate"}}))
            .refused("differs in pth");
        assert_eq!(project.instances_in("prod.tfstate"), 1);

        // What the block leaves open still comes from the last init.
        project.run(with(&prod, json!({"workspace": "w"}))).changed();
        project.run(json!({"workspace": "w", "state": "absent"})).changed();
        assert_eq!(project.instances_in("open/w/terraform.tfstate"), 0);
    }
}

#[test]
fn a_migration_with_no_source_does_not_start_afresh() {
    for engine in CURRENT {
        let migrate = json!({"migrate_state": true});
        let fresh = Project::on_s3(engine, NODES);
        fresh.run(migrate.clone()).refused("For a new project, drop migrate_state");
        fresh.run(json!({})).changed();
        fresh.remove(".terraform");
        fresh.run(migrate.clone()).unchanged();

        let mut project = Project::new(engine, NODES);
        project.write("backend.tf", HTTP_BACKEND.replace("http", "pg"));
        project.env("PG_CONN_STR", pg_settings()["conn_str"].as_str().unwrap()).run(json!({})).changed();
        project.env("PG_CONN_STR", pg_settings()["conn_str"].as_str().unwrap());
        project.run(migrate).refused("no state to carry over").hides(PG_PASSWORD);
    }
}

#[test]
fn named_workspaces_are_not_left_behind_for_a_backend_that_has_none() {
    let project = Project::on_http(TERRAFORM, NODES);
    let block = project.read("backend.tf");
    project.write("backend.tf", "").run(json!({"backend_config": {}, "workspace": "w"})).changed();
    project.write("backend.tf", block).run(json!({"migrate_state": true})).refused("has no workspaces: w");
}

#[test]
fn quick_a_fresh_checkout_keeps_its_local_workspaces() {
    for engine in CURRENT {
        let block = LOCAL_BACKEND.replace("{}", "{ path = \"main.tfstate\" }");
        let project = Project::new(engine, &format!("{NODES}{block}"));
        let tasks = [json!({}), json!({"workspace": "a"}), json!({"workspace": "b", "init_reconfigure": true})];
        tasks.iter().for_each(|task| drop(project.run(task.clone()).changed()));
        for task in tasks {
            project.remove(".terraform");
            project.run(task).unchanged();
        }
        assert_eq!(project.workspaces(), ["default", "a", "b"]);
    }
}

#[test]
fn local_state_in_the_way_of_a_new_backend_gets_a_hint_that_works() {
    let project = Project::on_s3(TERRAFORM, NODES);
    project.write("backend.tf", "").run(json!({"backend_config": {}})).changed();
    let switch = json!({"init_reconfigure": true});
    project.write("backend.tf", S3_BACKEND).run(switch.clone()).refused("move terraform.tfstate and");
    project.remove("terraform.tfstate");
    project.run(switch).changed().says("backend", "s3://");
}

#[test]
fn a_destroy_does_not_choose_between_the_environment_and_an_earlier_init() {
    for engine in CURRENT {
        let (dev, prod) = (HttpState::fresh(), HttpState::fresh());
        let mut project = Project::new(engine, NODES);
        project.write("backend.tf", HTTP_BACKEND).run(json!({"backend_config": prod.settings()})).changed();
        let stored = prod.content();
        dev.export_to(&mut project);
        project.run(json!({"state": "absent", "force_init": false})).refused("names another state");
        assert_eq!(prod.content(), stored);
    }
}

#[test]
fn quick_a_destroy_does_not_choose_between_flags_for_init_and_an_earlier_init() {
    for engine in CURRENT {
        let mut project = Project::new(engine, &format!("{NODES}{LOCAL_BACKEND}"));
        project.env("TF_CLI_ARGS_init", "-backend-config=path=prod.tfstate").run(json!({})).changed();
        let destroy = json!({"state": "absent", "force_init": false});
        project.env("TF_CLI_ARGS_init", "-backend-config=path=dev.tfstate");
        project.run(destroy.clone()).refused("dev.tfstate, not ").says("msg", "prod.tfstate");
        project.env("TF_CLI_ARGS_init", "-backend-config path=prod.tfstate").run(destroy).changed();
        assert_eq!(project.instances_in("prod.tfstate"), 0);
    }
}
