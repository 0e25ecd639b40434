//! Projects that share one plugin cache.
//!
//! Not in `make quick`: it takes many inits to make them collide.

use std::os::unix::fs::MetadataExt;

use crate::concurrency::WAITING;
use crate::support::*;

const PROVIDER: &str = r#"
terraform {
  required_providers {
    null = { source = "example.com/acme/null" }
  }
}
resource "null_resource" "a" {}
"#;
const PACKAGE: &str = "example.com/acme/null/3.2.4/linux_amd64";

/// A project with the cache, and with a mirror of zipped providers. The engine only links to unpacked ones.
fn host(engine: &str) -> Project {
    let mut host = Project::new(engine, "");
    let (mirror, cache) = (host.outside("mirror"), host.outside("cache"));
    let archive = mirror.join("example.com/acme/null/terraform-provider-null_3.2.4_linux_amd64.zip");
    for folder in [archive.parent().unwrap(), &cache] {
        std::fs::create_dir_all(folder).unwrap();
    }
    let pack =
        "import os, sys, zipfile\nwith zipfile.ZipFile(sys.argv[1], 'w') as z: [z.write(f) for f in os.listdir()]";
    let mut python = host.command(tool("python/bin/python"));
    succeed(python.args(["-c", pack]).arg(archive).current_dir(tool(&format!("mirror/{PACKAGE}"))));
    host.write("../terraformrc", format!("provider_installation {{\n filesystem_mirror {{ path = {mirror:?} }}\n}}"));
    let settings = host.outside("terraformrc");
    host.env("TF_CLI_CONFIG_FILE", settings).env("TF_PLUGIN_CACHE_DIR", cache);
    host
}

fn task_in(host: &Project, folder: &str, main: &str) -> Value {
    host.write(&format!("{folder}/main.tf"), main);
    json!({"project_path": host.path(folder)})
}

#[test]
fn projects_without_lock_files_start_together() {
    for engine in CURRENT {
        let host = host(engine);
        let tasks: Vec<Value> = (0..6).map(|number| task_in(&host, &format!("p{number}"), PROVIDER)).collect();
        for outcome in host.run_together(tasks) {
            outcome.changed().does(&["create null_resource.a"]);
        }
    }
}

#[test]
fn an_init_neither_waits_for_a_running_apply_nor_rewrites_its_provider() {
    for engine in CURRENT {
        let host = host(engine);
        let running = host.start(task_in(&host, "running", &format!("{PROVIDER}{WAITING}")));
        wait_until("the apply runs", || host.has("running/arrived-task"));
        let cached = host.outside("cache").join(PACKAGE);
        let stamp = || {
            let provider = std::fs::read_dir(&cached).unwrap().next().unwrap().unwrap().metadata().unwrap();
            (provider.ino(), provider.ctime(), provider.ctime_nsec())
        };
        let before = stamp();
        host.write("locked/.terraform.lock.hcl", host.read("running/.terraform.lock.hcl"));
        let outcomes = host.run_together(["locked", "unlocked"].map(|folder| task_in(&host, folder, PROVIDER)));
        let after = stamp();
        host.write("running/go", "");
        for outcome in outcomes.into_iter().chain([Outcome::of(&running.wait_with_output().unwrap())]) {
            outcome.changed();
        }
        assert_eq!(after, before);
        assert_eq!(host.path("locked/.terraform/providers").join(PACKAGE).canonicalize().unwrap(), cached);
    }
}
