//! How readers name a state. conformance.rs reads one on every backend.

use crate::concurrency::WAITING;
use crate::reports::ENCRYPTION;
use crate::support::*;

const NAMED: &str =
    "variable \"label\" {}\nresource \"null_resource\" \"a\" {}\noutput \"label\" { value = var.label }";

#[test]
fn readers_of_other_states_run_beside_an_apply_and_install_nothing() {
    for engine in CURRENT {
        let mut project = Project::on_s3(engine, NAMED);
        let settings = project.defaults["backend_config"].clone();
        let key = |name: &str| json!({"backend_config": with(&settings, json!({"key": name}))});
        for name in ["dev", "prod"] {
            project.run(with(&key(name), json!({"variables": {"label": name}, "init_reconfigure": true}))).changed();
        }
        project.write("main.tf", WAITING);
        let busy = project.start(with(&key("busy"), json!({"init_reconfigure": true})));
        wait_until("the apply runs", || project.has("arrived-task"));
        // With no mirror, any attempt to install the state's provider would fail.
        project.write("../empty.tfrc", "provider_installation {\n filesystem_mirror { path = \"/nowhere\" }\n}");
        let (before, no_mirror) = (project.read(".terraform/terraform.tfstate"), project.outside("empty.tfrc"));
        project.env("TF_CLI_CONFIG_FILE", no_mirror);
        std::thread::scope(|scope| {
            for name in ["dev", "prod"] {
                let (project, key) = (&project, &key);
                scope.spawn(move || {
                    let read = project.read_outputs(key(name)).ok().ran("init output");
                    assert_eq!(read.says("backend", &format!("/{name}")).output("label"), name);
                });
            }
        });
        assert_eq!(project.read(".terraform/terraform.tfstate"), before);
        project.write("go", "");
        Outcome::of(&busy.wait_with_output().unwrap()).changed();
    }
}

#[test]
fn quick_local_settings_need_no_engine_and_start_from_the_project() {
    let project = Project::new(TERRAFORM, &format!("{NODES}{LOCAL_BACKEND}"));
    let settings = json!({"backend_config": {"path": "../kept.tfstate"}});
    project.run(settings.clone()).changed();
    project.remove(".terraform");
    assert_eq!(project.read_outputs(settings).ok().ran("").output("count"), 1);
    let alone = json!({"project_path": "", "state_file": "", "backend_type": "local", "backend_config": {"path": "kept.tfstate"}});
    assert_eq!(project.read_outputs(alone).ok().output("count"), 1);
    project.read_outputs(json!({"backend_config": {"passwd": "misspelt-xqz"}})).refused("passwd").hides("xqz");
}

#[test]
fn relative_paths_among_the_settings_start_from_the_project() {
    let mut project = Project::on_s3(TERRAFORM, NODES);
    project
        .write("../secrets/aws", "[default]\naws_access_key_id = from-file\naws_secret_access_key = also-from-file\n");
    let by_file = json!({"access_key": null, "secret_key": null, "shared_credentials_files": ["../secrets/aws"]});
    let settings = with(&project.defaults["backend_config"], by_file);
    project.defaults["backend_config"] = settings.clone();
    project.run(json!({})).changed().ran("version init plan show apply state-pull");
    assert_eq!(project.read_outputs(json!({"backend_config": settings})).ok().output("count"), 1);
}

#[test]
fn state_that_is_encrypted_under_a_variable_is_read_in_a_fresh_checkout() {
    let main = format!("{NODES}{ENCRYPTION}");
    for project in [Project::new(TOFU, &main), Project::on_s3(TOFU, &main)] {
        let key = json!({"variables": {"passphrase": "a passphrase of some length"}});
        project.run(key.clone()).changed();
        project.remove(".terraform");
        let naming = json!({"backend_config": project.defaults["backend_config"]});
        assert_eq!(project.read_outputs(with(&naming, key)).ok().output("count"), 1);
        project.write("key.tfvars", "passphrase = \"another passphrase, also long\"");
        project
            .read_outputs(with(&naming, json!({"variables_files": ["key.tfvars"]})))
            .failed("decrypt")
            .hides("also long");
    }
}

#[test]
fn quick_a_link_into_a_missing_folder_is_no_empty_state() {
    let project = Project::new(TERRAFORM, NODES);
    std::os::unix::fs::symlink("../volume/main.tfstate", project.path("terraform.tfstate")).unwrap();
    project.read_outputs(json!({})).refused("whose folder is missing");
    project.write("../volume/other", "").read_outputs(json!({})).ok().says("warnings", "There is no state yet");
}
