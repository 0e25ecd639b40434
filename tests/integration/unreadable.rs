//! What could not be read is an error, or is read another way. It is never taken for nothing.

use std::sync::atomic::{AtomicBool, Ordering};

use crate::support::*;

#[test]
fn quick_a_backend_file_that_cannot_be_read_never_stands_for_the_last_init() {
    for engine in CURRENT {
        let project = Project::new(engine, &format!("{NODES}{LOCAL_BACKEND}"));
        project.run(json!({"backend_config": {"path": "prod.tfstate"}})).changed();
        let absent = json!({"state": "absent", "force_init": false, "backend_config_files": ["dev.hcl"]});
        for mistake in ["path = dev.tfstate", "path = \"dev.tfstate", "path: dev.tfstate"] {
            project.write("dev.hcl", mistake).run(absent.clone()).refused("dev.hcl");
        }
        project.write("dev.hcl", "path = true ? \"dev.tfstate\" : \"\"").run(absent.clone()).refused("differs in path");
        project.remove("dev.hcl");
        project.write("dev.hcl/inner", "").run(absent.clone()).refused("dev.hcl");
        project.remove("dev.hcl");
        assert_eq!(project.instances_in("prod.tfstate"), 1);
        project.write("dev.hcl", "path = true ? \"prod.tfstate\" : \"\"").run(absent).changed();
    }
}

#[test]
fn a_local_state_is_read_whole_while_an_apply_rewrites_it() {
    for engine in CURRENT {
        let project = Project::new(engine, NODES);
        project.run(json!({})).changed();
        project.write(
            "../query",
            json!({"project_path": [project.dir], "resource_types": ["terraform_data"]}).to_string(),
        );
        let is_over = AtomicBool::new(false);
        std::thread::scope(|scope| {
            let reader = scope.spawn(|| {
                while !is_over.load(Ordering::Relaxed) {
                    let outcome = project.read_outputs(json!({})).ok();
                    assert!([json!(1), json!(80)].contains(outcome.output("count")), "{:#}", outcome.0);
                    assert_eq!(outcome["warnings"], Value::Null);
                    let query = std::fs::File::open(project.outside("query")).unwrap();
                    let listing = succeed(project.command(MODULE).arg("inventory").stdin(query));
                    assert!(listing.contains("node"), "{listing}");
                }
            });
            let outcome = project.run_beside(json!({"variables": {"count_": 80}}));
            is_over.store(true, Ordering::Relaxed);
            outcome.changed();
            reader.join().unwrap();
        });
    }
}

#[test]
fn a_failed_destroy_of_an_encrypted_state_file_is_not_done() {
    let main = r#"
terraform {
  encryption {
    key_provider "pbkdf2" "key" {
      passphrase = "a passphrase of some length"
      iterations = 200000
      hash_function = "sha256"
    }
    method "aes_gcm" "method" { keys = key_provider.pbkdf2.key }
    state { method = method.aes_gcm.method }
  }
}
resource "terraform_data" "x" {
  provisioner "local-exec" {
    when    = destroy
    command = "exit 1"
  }
}"#;
    let mut project = Project::new(TOFU, main);
    project.defaults["state_file"] = json!("other.tfstate");
    project.run(json!({})).changed();
    assert!(project.read("other.tfstate").contains("encrypted_data"));
    let outcome = project.run(json!({"state": "absent"})).refused("destroy failed").does(&["delete terraform_data.x"]);
    assert_eq!(outcome["changes"][0]["done"], false);
}

#[test]
fn a_cycle_in_a_child_module_is_explained_from_the_file_that_the_engine_read() {
    let ring = "resource \"terraform_data\" \"a\" { input = terraform_data.b.id }\n\
                resource \"terraform_data\" \"b\" { input = terraform_data.a.id }\n";
    for (engine, read, ignored) in [(TERRAFORM, "ring.tf", "ring.tofu"), (TOFU, "ring.tofu", "ring.tf")] {
        let project = Project::new(engine, "module \"child\" { source = \"./child\" }");
        project.write("child/ring.tf", ring).write("child/ring.tofu", ring);
        project.run(json!({})).refused("Cycle").says("cycles", read).hides(ignored);
    }
}

#[test]
fn quick_a_damaged_local_state_is_not_an_empty_one() {
    for engine in CURRENT {
        let project = Project::new(engine, NODES);
        project.run(json!({})).changed();
        let whole = project.read("terraform.tfstate");
        let half = &whole[..whole.len() / 2];
        project.write("terraform.tfstate", half);
        // A reader would wait a moment for a file that may still be growing.
        let file = std::fs::File::open(project.path("terraform.tfstate")).unwrap();
        file.set_modified(std::time::UNIX_EPOCH).unwrap();
        project.read_outputs(json!({})).refused("Unsupported state file format");
        project.run(json!({})).refused("Unsupported state file format").hides("Somebody else holds");
        project.run(json!({"state": "absent"})).refused("Unsupported state file format");
        assert_eq!(project.read("terraform.tfstate"), half);
    }
}
