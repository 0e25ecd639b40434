//! The inventory plugin, from the installed collection. The rules for hosts have unit tests.
//!
//! Not in `make quick`: it needs the collection, and so a release build.

use std::process::Command;

use crate::support::*;

fn resource(module: &str, kind: &str, instances: Value) -> Value {
    json!({"module": module, "mode": "managed", "type": kind, "name": "this", "provider": "", "instances": instances})
}

fn write_state(project: &Project, folder: &str, resources: Value) {
    project.write(
        &format!("{folder}/terraform.tfstate"),
        json!({"version": 4, "serial": 1, "lineage": "x", "resources": resources}).to_string(),
    );
}

fn listing_command(project: &Project, release: &str, settings: Value) -> Command {
    project.write("terraform.yml", with(&json!({"plugin": "ferric.terraform.state"}), settings).to_string());
    let mut command = project.ansible(release, "ansible-inventory");
    command.env("ANSIBLE_INVENTORY_UNPARSED_FAILED", "1").args(["-i", "infra/terraform.yml", "--list"]);
    command
}

/// The listing, which is null after a failure, and the warnings and errors as one line.
fn outcome(command: &mut Command) -> (Value, String) {
    let output = command.output().unwrap();
    let messages = String::from_utf8_lossy(&output.stderr).split_whitespace().collect::<Vec<_>>().join(" ");
    (without_unsafe_marks(serde_json::from_slice(&output.stdout).unwrap_or_default()), messages)
}

#[track_caller]
fn list(project: &Project, release: &str, settings: Value) -> Value {
    let (listing, messages) = outcome(&mut listing_command(project, release, settings));
    assert!(listing.is_object() && !messages.contains("WARNING"), "{release}: {messages}");
    listing
}

fn without_unsafe_marks(value: Value) -> Value {
    match value {
        Value::Object(mut entries) => entries
            .remove("__ansible_unsafe")
            .unwrap_or_else(|| entries.into_iter().map(|(key, item)| (key, without_unsafe_marks(item))).collect()),
        Value::Array(items) => items.into_iter().map(without_unsafe_marks).collect(),
        plain => plain,
    }
}

fn hosts(listing: &Value) -> Vec<&String> {
    listing["_meta"]["hostvars"].as_object().unwrap().keys().collect()
}

#[test]
fn machines_and_ansible_resources_become_hosts_and_groups() {
    let template = "{{ 6 * 7 }}";
    let sensitive = json!([[{"type": "get_attr", "value": "tags"}, {"type": "index", "value": {"value": "Pin", "type": "string"}}]]);
    let resources = json!([
        resource(
            "module.web[\"a\"]",
            "aws_instance",
            json!([
                {"index_key": 0, "attributes": {"public_ip": "", "private_ip": "192.0.2.1", "note": template, "copy": "is topsecret",
                    "tags": {"Name": "web", "Role": "front", "Pin": "topsecret"}}, "sensitive_attributes": sensitive},
                {"index_key": 0, "deposed": "abc", "attributes": {}},
                {"index_key": 1, "attributes": {"public_ip": "192.0.2.2", "tags": {"Name": "web", "Role": "front"}}},
            ])
        ),
        resource(
            "",
            "azurerm_linux_virtual_machine",
            json!([{"attributes": {"public_ip_address": "192.0.2.3", "admin_password": "unmarked"}}])
        ),
        resource(
            "",
            "google_compute_instance",
            json!([{"attributes": {"tags": {"Name": template}, "network_interface": [{"access_config": [{"nat_ip": "192.0.2.4"}]}]}}])
        ),
        resource(
            "",
            "ansible_host",
            json!([{"attributes": {"name": "db.example.com", "groups": ["db"], "variables": {"motd": template}}}])
        ),
        resource(
            "",
            "ansible_group",
            json!([{"attributes": {"name": "backend", "children": ["db"], "variables": {"tier": template}}}])
        ),
        resource("", "aws_vpc", json!([{"attributes": {"id": "vpc-1"}}])),
    ]);
    for release in EVERY_ANSIBLE {
        let project = Project::new(TERRAFORM, "");
        project.install_collection(release);
        write_state(&project, "one", resources.clone());
        let settings = json!({
            "project_path": "{{ 'ONE' | lower }}", "state_file": "", "hostnames": ["tag:Name"], "compose": {"copied": "note"},
            "groups": {"cloudy": "'aws' in terraform_type", "pinned": "tags.Pin | length == 9"},
            "keyed_groups": [{"key": "tags.Role", "prefix": "role"}],
        });
        let listing = list(&project, release, settings);
        let web = ["web_module.web.a.aws_instance.this.0", "web_module.web.a.aws_instance.this.1"];
        assert_eq!(
            hosts(&listing),
            ["___6___7___", "azurerm_linux_virtual_machine.this", "db.example.com", web[0], web[1]]
        );
        let addresses: Vec<&Value> =
            listing["_meta"]["hostvars"].as_object().unwrap().values().map(|host| &host["ansible_host"]).collect();
        assert_eq!(json!(addresses), json!(["192.0.2.4", "192.0.2.3", null, "192.0.2.1", "192.0.2.2"]));
        assert_eq!(
            (&listing["role_front"]["hosts"], &listing["cloudy"]["hosts"], &listing["backend"]["children"]),
            (&json!(web), &json!(web), &json!(["db"]))
        );
        let first = &listing["_meta"]["hostvars"][web[0]];
        assert_eq!(
            json!([listing["pinned"]["hosts"], first["terraform_tags"], first["terraform_omitted"]]),
            json!([[web[0]], {"Name": "web", "Role": "front"}, ["copy", "tags.Pin"]])
        );
        assert!(!listing.to_string().contains("topsecret") && !listing.to_string().contains("unmarked"));

        let used = [(web[0], "note"), (web[0], "copied"), ("db.example.com", "motd"), ("db.example.com", "tier")];
        let texts = used.map(|(host, name)| format!("{{{{ hostvars['{host}'].{name} }}}}"));
        let mut ansible = project.ansible(release, "ansible-playbook");
        let play = json!({"tasks": [{"set_fact": {"result": {"texts": texts}}}]});
        assert_eq!(
            project.play(ansible.args(["-i", "infra/terraform.yml"]), play)["texts"],
            Value::from(vec![template; 4]),
            "{release}"
        );

        // Every name that this release reserves, as an attribute.
        let script =
            "import json, ansible.vars.reserved as r; print(json.dumps(dict.fromkeys(r.get_reserved_names(), 1)))";
        let reserved: Value =
            serde_json::from_str(&succeed(project.ansible(release, "python").args(["-c", script]))).unwrap();
        write_state(&project, "two", json!([resource("", "aws_vpc", json!([{"attributes": reserved}]))]));
        let listing = list(&project, release, json!({"project_path": ["one", "two"], "resource_types": ["aws_vpc"]}));
        assert_eq!(hosts(&listing), ["aws_vpc.this_one", "aws_vpc.this_two"]);
        for name in reserved.as_object().unwrap().keys() {
            assert_eq!(listing["_meta"]["hostvars"]["aws_vpc.this_two"][format!("terraform_{name}")], 1, "{name}");
        }
    }
}

#[test]
fn the_named_state_is_read_whatever_the_folder_was_initialised_for() {
    let main = "variable \"names\" { type = set(string) }\nresource \"terraform_data\" \"vm\" {\n for_each = var.names\n input = { name = each.key, password = sensitive(\"hunter2!\"), code = sensitive(987654321) }\n}";
    let project = Project::on_s3(TERRAFORM, main);
    let (dev, prod) = (project.defaults["backend_config"].clone(), s3_settings());
    project.run(json!({"workspace": "w", "variables": {"names": ["a b", "a_b"]}})).changed();
    project.remove(".terraform");
    project.run(json!({"workspace": "w", "variables": {"names": ["prod"]}, "backend_config": prod})).changed();
    project.install_collection(ANSIBLE);
    let settings = json!({"workspace": "w", "resource_types": ["terraform_data"]});
    assert_eq!(hosts(&list(&project, ANSIBLE, settings.clone())), ["terraform_data.vm.prod"]);
    let listing = list(&project, ANSIBLE, with(&settings, json!({"backend_config": dev})));
    assert_eq!(hosts(&listing), ["terraform_data.vm.a_b", "terraform_data.vm.a_b_2"]);
    assert_eq!(listing["_meta"]["hostvars"]["terraform_data.vm.a_b"]["output"], json!({"name": "a b"}));

    for (wrong, words) in [
        (json!({"workspace": "typo"}), "The workspaces are: default, w"),
        (
            json!({"backend_confg": dev, "keyed_group": []}),
            "backend_config for backend_confg? Did you mean keyed_groups",
        ),
    ] {
        let (listing, messages) = outcome(&mut listing_command(&project, ANSIBLE, with(&settings, wrong)));
        assert!(listing.is_null() && messages.contains(words), "{messages}");
    }
}

#[test]
fn the_cache_gives_the_same_hosts_and_never_holds_a_secret() {
    let machine = |address: &str| {
        let attributes = json!({"private_ip": address, "tags": {"Role": "{{ 1 }}"}, "admin_password": "hunter2!"});
        json!([resource("", "aws_instance", json!([{"attributes": attributes}]))])
    };
    for release in EVERY_ANSIBLE {
        let project = Project::new(TERRAFORM, "");
        project.install_collection(release);
        write_state(&project, ".", machine("192.0.2.1"));
        write_state(&project, "terraform.tfstate.d/w", machine("192.0.2.2"));
        let settings = json!({
            "cache": true, "cache_plugin": "jsonfile", "cache_connection": project.path("cache"),
            "compose": {"role": "tags.Role"}, "groups": {"inner": "private_ip is defined"},
        });
        let run = |more: Value| listing_command(&project, release, with(&settings, more));
        let address = |listing: Value| listing["_meta"]["hostvars"]["aws_instance.this"]["ansible_host"].clone();
        let fresh = list(&project, release, settings.clone());
        write_state(&project, ".", machine("192.0.2.3"));
        assert_eq!(list(&project, release, settings.clone()), fresh);
        assert_eq!(address(outcome(run(json!({})).env("TF_WORKSPACE", "w")).0), "192.0.2.2");

        let stored = project.snapshot("cache");
        assert!(stored.len() == 2 && stored.values().all(|text| !text.contains("hunter2")), "{stored:?}");
        for secret in [json!({"include_sensitive": true}), json!({"compose": {"ansible_password": "admin_password"}})] {
            let (listing, messages) = outcome(&mut run(secret));
            assert!(messages.contains("is not cached") && listing.to_string().contains("hunter2!"), "{messages}");
            assert_eq!((address(listing), &project.snapshot("cache")), (json!("192.0.2.3"), &stored));
        }

        let mut listing = run(json!({}));
        let mut playbook = project.ansible(release, "ansible-playbook");
        project.play(playbook.args(["-i", "infra/terraform.yml"]), json!({"tasks": [{"meta": "refresh_inventory"}]}));
        write_state(&project, ".", machine("192.0.2.4"));
        assert_eq!(address(outcome(&mut listing).0), "192.0.2.3", "{release}");
    }
}

#[test]
fn state_from_before_0_12_is_refused_with_the_cause() {
    let project = Project::new(TERRAFORM, "resource \"terraform_data\" \"a\" {}");
    let primary = json!({"id": "i-1", "attributes": {"id": "i-1", "public_ip": "192.0.2.1"}});
    let resources = json!({"aws_instance.a": {"type": "aws_instance", "primary": primary, "provider": "provider.aws"}});
    let modules = json!([{"path": ["root"], "outputs": {}, "resources": resources}]);
    let state = json!({"version": 3, "terraform_version": "0.11.14", "serial": 1, "lineage": "x", "modules": modules});
    project.write("terraform.tfstate", state.to_string()).write("../query", "{}");
    let query = std::fs::File::open(project.outside("query")).unwrap();
    let (_, messages) = outcome(project.command(MODULE).arg("inventory").current_dir(&project.dir).stdin(query));
    assert!(messages.contains("from before Terraform 0.12"), "{messages}");
    project.read_info(json!({})).refused("from before Terraform 0.12");
}
