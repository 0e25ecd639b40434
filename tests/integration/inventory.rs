//! The inventory plugin, from the installed collection.
//!
//! Not in `make quick`: it needs the collection, and so a release build.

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

fn list(project: &Project, release: &str, settings: Value) -> Value {
    project.write("hosts.terraform.yml", with(&json!({"plugin": "ferric.terraform.state"}), settings).to_string());
    let mut command = project.ansible(release, "ansible-inventory");
    command.env("ANSIBLE_INVENTORY_UNPARSED_FAILED", "1").args(["-i", "infra/hosts.terraform.yml", "--list"]);
    without_unsafe_marks(serde_json::from_str(&succeed(&mut command)).unwrap())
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
            "project_path": "one", "hostnames": ["tag:Name"], "compose": {"copied": "note"}, "groups": {"cloudy": "'aws' in terraform_type"},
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
        assert!(!listing.to_string().contains("topsecret") && !listing.to_string().contains("unmarked"));

        let used = [(web[0], "note"), (web[0], "copied"), ("db.example.com", "motd"), ("db.example.com", "tier")];
        let texts = used.map(|(host, name)| format!("{{{{ hostvars['{host}'].{name} }}}}"));
        let mut ansible = project.ansible(release, "ansible-playbook");
        let play = json!({"tasks": [{"set_fact": {"result": {"texts": texts}}}]});
        assert_eq!(
            project.play(ansible.args(["-i", "infra/hosts.terraform.yml"]), play)["texts"],
            Value::from(vec![template; 4]),
            "{release}"
        );

        write_state(&project, "two", resources.clone());
        let listing = list(&project, release, json!({"project_path": ["one", "two"], "resource_types": ["aws_vpc"]}));
        assert_eq!(hosts(&listing), ["aws_vpc.this_one", "aws_vpc.this_two"]);
    }
}

#[test]
fn real_remote_state_is_read_in_the_named_workspace() {
    let main = "resource \"terraform_data\" \"vm\" {\n for_each = toset([\"a b\", \"a_b\"])\n input = { name = each.key, password = sensitive(\"hunter2!\") }\n}";
    let project = Project::on_s3(TERRAFORM, main);
    project.run(json!({"workspace": "w"})).changed();
    project.install_collection(ANSIBLE);
    let listing = list(&project, ANSIBLE, json!({"workspace": "w", "resource_types": ["terraform_data"]}));
    assert_eq!(hosts(&listing), ["terraform_data.vm.a_b", "terraform_data.vm.a_b_2"]);
    assert_eq!(listing["_meta"]["hostvars"]["terraform_data.vm.a_b"]["output"], json!({"name": "a b"}));

    project.edit("hosts.terraform.yml", "\"w\"", "\"typo\"");
    let output = project
        .ansible(ANSIBLE, "ansible-inventory")
        .args(["-i", "infra/hosts.terraform.yml", "--list"])
        .output()
        .unwrap();
    assert!(String::from_utf8_lossy(&output.stderr).contains("The workspaces are: default, w"));
}

#[test]
fn a_copy_of_a_sensitive_number_is_left_out() {
    let project = Project::new(TERRAFORM, "resource \"terraform_data\" \"h\" { input = sensitive(987654321) }");
    project.run(json!({})).changed();
    project.install_collection(ANSIBLE);
    let listing = list(&project, ANSIBLE, json!({"resource_types": ["terraform_data"]})).to_string();
    assert!(listing.contains("terraform_data.h") && !listing.contains("987654321"), "{listing}");
}
