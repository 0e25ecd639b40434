//! Init is saved only where it could change nothing.

use crate::support::*;

const NULL: &str = "resource \"null_resource\" \"a\" {}\n";

fn edit(project: &mut Project, kind: usize, variant: usize) {
    let module = |name: &str| format!("module \"m\" {{ source = \"./{name}\" }}\n");
    match kind {
        0 => drop(project.write("providers.tf", ["", NULL, "resource \"random_pet\" \"a\" {}"][variant])),
        1 => drop(project.write("modules.tf", [String::new(), module("one"), module("two")][variant].clone())),
        2 => drop(project.write("one/more.tf", ["", NULL, &module("../two")][variant])),
        3 => drop(project.write("settings.hcl", format!("path = \"{variant}.tfstate\""))),
        4 => project.defaults["init_reconfigure"] = (variant > 0).into(),
        5 => drop(project.write(
            "backend.tf",
            [LOCAL_BACKEND, &LOCAL_BACKEND.replace("{}", "{ workspace_dir = \"w\" }"), ""][variant],
        )),
        6 => drop(project.write(".terraform.lock.hcl", "")),
        7 => {
            let path = project.path([".terraform", ".terraform/providers", ".terraform/modules/modules.json"][variant]);
            let _ = std::fs::remove_file(&path).or_else(|_| std::fs::remove_dir_all(&path));
        }
        8 => drop(
            project
                .command(&project.engine)
                .current_dir(&project.dir)
                .args(["init", "-input=false", "-reconfigure", "-backend-config=path=manual.tfstate"])
                .output(),
        ),
        9 => drop(project.write("main.tf", format!("output \"o\" {{ value = {variant} }}"))),
        _ => {}
    }
}

#[test]
fn saving_init_never_changes_the_outcome() {
    for (seed, engine) in CURRENT.into_iter().enumerate() {
        let mut rng = fastrand::Rng::with_seed(seed as u64);
        let mut twins = [Value::Null, true.into()].map(|overwrite_init| {
            let mut project = Project::new(engine, "\n");
            project.defaults = json!({"force_init": true, "overwrite_init": overwrite_init, "init_reconfigure": true, "backend_config_files": ["settings.hcl"]});
            project.write("backend.tf", LOCAL_BACKEND).write("settings.hcl", "path = \"0.tfstate\"");
            project.write("one/main.tf", "resource \"terraform_data\" \"one\" {}").write("two/main.tf", "resource \"terraform_data\" \"two\" {}");
            project
        });
        let (mut saved, mut succeeded) = (0, 0);
        for round in 0..40 {
            let (kind, variant) = (rng.usize(..13), rng.usize(..3));
            let [ours, always] = twins.each_mut().map(|project| {
                edit(project, kind, variant);
                let outcome = project.run(json!({}));
                saved += usize::from(!outcome.verbs().contains("init"));
                let states: Vec<_> = project
                    .snapshot("")
                    .into_keys()
                    .filter(|path| path.extension().is_some_and(|end| end == "tfstate"))
                    .collect();
                json!([
                    outcome["failed"],
                    outcome["changed"],
                    outcome["changes"],
                    outcome["outputs"],
                    states,
                    project.has(".terraform.lock.hcl").then(|| project.read(".terraform.lock.hcl"))
                ])
            });
            assert_eq!(ours, always, "round {round}, edit {kind}.{variant}");
            succeeded += usize::from(ours[0].is_null());
        }
        assert!(saved >= 5 && succeeded >= 20, "{saved} saved, {succeeded} succeeded");
    }
}

#[test]
fn init_runs_when_the_engine_asks_or_the_record_is_in_doubt() {
    let mut project = Project::new(TERRAFORM, NULL);
    project.run(json!({})).changed();
    project.remove(".terraform/providers");
    project.run(json!({})).unchanged().ran("plan init plan");
    project.write(".terraform/ansible-terraform-init.json", "{broken");
    project.run(json!({})).unchanged().ran("version init plan");
    project.run(json!({"overwrite_init": false})).unchanged().ran("plan");
    project.run(json!({"overwrite_init": true})).unchanged().ran("init plan");
    for _ in 0..2 {
        project.run(json!({"provider_upgrade": true})).unchanged().ran("init plan").says("steps", "-upgrade");
    }
    project.remove(".terraform/providers");
    project.run(json!({"state": "absent"})).changed().ran("destroy init destroy").does(&["delete null_resource.a"]);
    project.run(json!({"binary_path": tool(TOFU)})).changed().ran("version init plan show apply");

    project.env("TF_DATA_DIR", "data").write("backend.tf", LOCAL_BACKEND).remove("terraform.tfstate");
    project.run(json!({"overwrite_init": false})).changed();
    project.write("more.tf", "resource \"random_pet\" \"a\" {}");
    project.run(json!({"overwrite_init": false})).refused("remove overwrite_init: false").ran("plan");
}

#[test]
fn quick_check_mode_keeps_the_lock_files_selections() {
    let project =
        Project::new(TERRAFORM, "terraform {\n required_providers {\n  null = { version = \">= 3\" }\n }\n}\n");
    project.run(json!({})).ok();
    let older = project.read(".terraform.lock.hcl").replace("3.2.4", "3.0.0");
    project.write(".terraform.lock.hcl", &older);
    project.check(json!({"provider_upgrade": true})).ok();
    assert_eq!(project.read(".terraform.lock.hcl"), older);
    project.run(json!({"provider_upgrade": true})).ok();
    assert!(project.read(".terraform.lock.hcl").contains("3.2.4"));
}

#[test]
fn a_provider_that_only_one_workspace_still_needs_is_installed() {
    for project in [Project::new(TERRAFORM, NULL), Project::on_s3(TERRAFORM, NULL)] {
        project.run(json!({"workspace": "old"})).changed();
        project.write("main.tf", "").remove(".terraform");
        project.remove(".terraform.lock.hcl");
        project.run(json!({})).unchanged();
        project.check(json!({"workspace": "old"})).changed().does(&["delete null_resource.a"]);
    }
}
