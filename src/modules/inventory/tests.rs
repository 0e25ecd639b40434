//! The inventory's rules, on states that are written out here.

use anyhow::Result;
use serde_json::{Value, json};

use super::gather::Gathering;
use super::{machines, options};
use crate::ansible::spec;
use crate::model::state::{Stored, StoredInstance};
use crate::project::transcript::Transcript;

/// `TYPE.NAME` or `data.TYPE.NAME`, with one instance in which these top-level attributes are marked.
fn marked(address: &str, attributes: Value, marks: &[&str]) -> Value {
    let (mode, address) = address.strip_prefix("data.").map_or(("managed", address), |rest| ("data", rest));
    let (kind, name) = address.split_once('.').unwrap();
    let marks: Vec<Value> = marks.iter().map(|name| json!([{"type": "get_attr", "value": name}])).collect();
    let instance = json!({"attributes": attributes, "sensitive_attributes": marks});
    json!({"mode": mode, "type": kind, "name": name, "instances": [instance]})
}

fn resource(address: &str, attributes: Value) -> Value {
    marked(address, attributes, &[])
}

fn state(resources: &[Value], outputs: Value) -> Option<Stored<StoredInstance>> {
    Stored::parse(json!({"version": 4, "resources": resources, "outputs": outputs}).to_string().as_bytes()).unwrap()
}

fn gather(typed: Value, states: &[Option<Stored<StoredInstance>>]) -> Result<Value> {
    let typed = typed.as_object().unwrap().clone();
    let options = serde_json::from_value(spec::parse("", &options::specs(), typed, &|_| None, &mut Vec::new())?)?;
    let (mut gathering, mut transcript) = (Gathering::new(&options, true)?, Transcript::default());
    for (stored, project) in states.iter().zip(["one", "two"]) {
        gathering.add(stored.as_ref(), project, &mut transcript)?;
    }
    gathering.warnings.extend(transcript.warnings().iter().map(ToString::to_string));
    Ok(serde_json::to_value(gathering.finish()?)?)
}

fn inventory(options: Value, resources: &[Value]) -> Value {
    gather(options, &[state(resources, json!({}))]).unwrap()
}

/// Each host as `NAME ADDRESS`.
fn reached(inventory: &Value) -> Vec<String> {
    let spell = |host: &Value| {
        format!("{} {}", host["name"].as_str().unwrap(), host["variables"]["ansible_host"].as_str().unwrap_or("-"))
    };
    inventory["hosts"].as_array().unwrap().iter().map(spell).collect()
}

#[track_caller]
fn assert_refused(outcome: Result<Value>, words: &str) {
    let message = format!("{:#}", outcome.unwrap_err());
    assert!(message.contains(words), "{message}");
}

#[test]
fn every_machine_type_has_its_address_and_is_documented() {
    const IP: &str = "192.0.2.1";
    let samples = [
        ("aws_instance", json!({"public_ip": "", "private_ip": IP})),
        ("aws_lightsail_instance", json!({"public_ip_address": IP, "private_ip_address": "10.0.0.1"})),
        ("azurerm_windows_virtual_machine", json!({"public_ip_address": IP, "private_ip_address": "10.0.0.1"})),
        ("google_compute_instance", json!({"network_interface": [{"access_config": [], "network_ip": IP}]})),
        ("digitalocean_droplet", json!({"ipv4_address": IP, "ipv4_address_private": "10.0.0.1"})),
        ("hcloud_server", json!({"ipv4_address": "", "ipv6_address": "", "network": [{"ip": IP}]})),
        ("libvirt_domain", json!({"network_interface": [{"addresses": ["fe80::1", "2001:db8::1", IP]}]})),
        ("linode_instance", json!({"ip_address": IP, "private_ip_address": "10.0.0.1"})),
        ("oci_core_instance", json!({"public_ip": IP, "private_ip": "10.0.0.1"})),
        ("openstack_compute_instance_v2", json!({"access_ip_v4": IP, "access_ip_v6": "[2001:db8::1]"})),
        ("proxmox_vm_qemu", json!({"default_ipv4_address": IP})),
        ("proxmox_lxc", json!({"network": [{"ip": "dhcp"}, {"ip": "192.0.2.1/24"}]})),
        ("proxmox_virtual_environment_vm", json!({"ipv4_addresses": [["127.0.0.1"], [IP], ["172.17.0.1"]]})),
        ("proxmox_virtual_environment_container", json!({"ipv4": {"docker0": "172.17.0.1", "eth0": IP}})),
        ("scaleway_instance_server", json!({"public_ips": [{"address": "2001:db8::1"}, {"address": IP}]})),
        ("vsphere_virtual_machine", json!({"default_ip_address": IP})),
        ("vultr_instance", json!({"main_ip": "0.0.0.0", "v6_main_ip": "", "internal_ip": IP})),
    ];
    for (kind, attributes) in &samples {
        let found = inventory(json!({}), &[resource(&format!("{kind}.a"), attributes.clone())]);
        assert_eq!(reached(&found), [format!("{kind}.a {IP}")]);
    }
    let page = std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/docs/inventory.md")).unwrap();
    for machine in machines::MACHINES {
        assert!(samples.iter().any(|(kind, _)| machine.kinds.contains(kind)), "no sample of {:?}", machine.kinds);
        machine.kinds.iter().for_each(|kind| assert!(page.contains(&format!("`{kind}`")), "the docs lack {kind}"));
    }
}

#[test]
fn attached_addresses_are_followed() {
    let nic =
        json!({"id": "/NIC", "private_ip_address": "10.0.0.4", "ip_configuration": [{"public_ip_address_id": "/ip"}]});
    let resources = [
        resource("aws_instance.a", json!({"id": "i-a", "public_ip": "198.51.100.1"})),
        resource("aws_eip.a", json!({"instance": "i-a", "public_ip": "192.0.2.1"})),
        resource("aws_instance.former", json!({"id": "i-former", "private_ip": "10.0.0.2"})),
        resource("aws_instance.b", json!({"id": "i-b", "public_ip": "198.51.100.2"})),
        resource("aws_eip.moved", json!({"instance": "i-former", "public_ip": "192.0.2.2"})),
        resource("aws_eip_association.b", json!({"instance_id": "i-b", "public_ip": "192.0.2.2"})),
        resource("azurerm_virtual_machine.c", json!({"network_interface_ids": ["/nic"]})),
        resource("azurerm_network_interface.c", nic),
        resource("azurerm_public_ip.c", json!({"id": "/ip", "ip_address": ""})),
        resource("data.azurerm_public_ip.c", json!({"id": "/ip", "ip_address": "192.0.2.3"})),
        resource("openstack_compute_instance_v2.d", json!({"id": "d", "access_ip_v4": "10.0.0.5"})),
        resource("data.openstack_networking_port_v2.d", json!({"id": "port", "device_id": "d"})),
        resource(
            "openstack_networking_floatingip_associate_v2.d",
            json!({"port_id": "port", "floating_ip": "192.0.2.4"}),
        ),
        resource("libvirt_domain.e", json!({"name": "e"})),
        resource(
            "data.libvirt_domain_interface_addresses.e",
            json!({"domain": "e", "interfaces": [{"addrs": [{"addr": "127.0.0.1"}, {"addr": "192.0.2.5"}]}]}),
        ),
    ];
    assert_eq!(
        reached(&inventory(json!({}), &resources)),
        [
            "aws_instance.a 192.0.2.1",
            "aws_instance.former 10.0.0.2",
            "aws_instance.b 192.0.2.2",
            "azurerm_virtual_machine.c 192.0.2.3",
            "openstack_compute_instance_v2.d 192.0.2.4",
            "libvirt_domain.e 192.0.2.5",
        ]
    );
}

#[test]
fn a_secret_elsewhere_changes_no_host() {
    let web =
        resource("aws_instance.a", json!({"private_ip": "10.0.0.1", "tags": {"Name": "prod-web", "Env": "prod"}}));
    let parameter =
        |name: &str, value| marked(&format!("aws_ssm_parameter.{name}"), json!({"value": value}), &["value"]);
    let options = json!({"hostnames": ["tag:Name"]});
    let beside = inventory(options.clone(), &[web.clone(), parameter("a", "prod"), parameter("b", "10.0.0.1")]);
    assert_eq!(beside, inventory(options, &[web]));
    assert_eq!((reached(&beside), &beside["holds_secrets"]), (vec!["prod-web 10.0.0.1".into()], &json!(false)));
}

#[test]
fn only_the_variables_leave_out_a_hosts_own_secrets() {
    let attributes = json!({"private_ip": "10.0.0.1", "name": "web", "admin_password": "hunter2!", "note": "is hunter2!", "id": "i-1"});
    let resources = [marked("aws_instance.a", attributes, &["private_ip", "name"])];
    let found = inventory(json!({"hostnames": ["name"]}), &resources);
    let host = &found["hosts"][0];
    assert_eq!(reached(&found), ["web 10.0.0.1"]);
    assert_eq!(host["variables"]["terraform_omitted"], json!(["private_ip", "name", "admin_password", "note"]));
    assert!(!host["variables"].to_string().contains("hunter2") && host["withheld"]["note"] == "is hunter2!");

    let kept = &inventory(json!({"include_sensitive": true}), &resources)["hosts"][0]["variables"];
    assert_eq!((&kept["admin_password"], &kept["terraform_omitted"]), (&json!("hunter2!"), &json!([])));
}

#[test]
fn the_answer_says_whether_it_holds_a_secret() {
    let holds = |options: Value, resources: &[Value]| inventory(options, resources)["holds_secrets"] == true;
    let machine = |marks| [marked("aws_instance.a", json!({"private_ip": "10.0.0.1", "code": "abc"}), marks)];
    assert!(!holds(json!({}), &machine(&["code"])));
    assert!(holds(json!({"include_sensitive": true}), &machine(&["code"])));
    assert!(holds(json!({"hostnames": ["code"]}), &machine(&["code"])));
    assert!(holds(json!({}), &machine(&["private_ip"])));
    let password = marked("random_password.a", json!({"result": "Zq8-77-xkcd"}), &["result"]);
    assert!(holds(json!({}), &[password, resource("aws_instance.a", json!({"user_data": "login Zq8-77-xkcd"}))]));
    assert!(holds(json!({}), &[resource("ansible_group.a", json!({"variables": {"ansible_password": "x"}}))]));
    let outputs = json!({"hosts": {"value": ["10.0.0.1"], "sensitive": true}});
    assert_eq!(gather(json!({"from_outputs": "hosts"}), &[state(&[], outputs)]).unwrap()["holds_secrets"], true);
}

#[test]
fn declarations_of_one_name_are_one_host_with_its_secrets() {
    let declare = |address, group: &str, variables: Value| {
        marked(address, json!({"name": "db", "groups": [group], "variables": variables}), &["variables"])
    };
    let first = declare("ansible_host.a", "x", json!({"ansible_host": "192.0.2.1", "ansible_password": "hunter2!"}));
    let second = declare("ansible_host.b", "y", json!({"ansible_host": "192.0.2.1", "port": "1"}));
    let namesake = resource("aws_instance.c", json!({"tags": {"Name": "db"}}));
    let found = inventory(json!({"hostnames": ["tags.Name"]}), &[namesake, first.clone(), second]);
    assert_eq!(reached(&found), ["db_aws_instance.c -", "db 192.0.2.1"]);
    let Value::Object(host) = &found["hosts"][1] else { panic!("{found}") };
    assert_eq!(
        json!([host["groups"], host["variables"]["ansible_password"], host["variables"]["port"]]),
        json!([["x", "y"], "hunter2!", "1"])
    );
    let rival = declare("ansible_host.b", "y", json!({"ansible_password": "other"}));
    assert_refused(
        gather(json!({}), &[state(&[first, rival], json!({}))]),
        "ansible_host.a in one and ansible_host.b in one both declare the host db: they give the variable ansible_password different values",
    );
}

#[test]
fn a_machine_that_is_declared_is_not_added_again() {
    let declared = resource("ansible_host.a", json!({"name": "a", "variables": {"ansible_host": "10.0.0.1"}}));
    let droplet =
        resource("digitalocean_droplet.a", json!({"ipv4_address": "192.0.2.1", "ipv4_address_private": "10.0.0.1"}));
    let both = [declared.clone(), droplet.clone()];
    assert_eq!(reached(&inventory(json!({}), &both)), ["a 10.0.0.1"]);
    assert_eq!(reached(&inventory(json!({"resource_types": "ansible_host,digitalocean_droplet"}), &both)).len(), 2);
    let apart = [state(&both[..1], json!({})), state(&both[1..], json!({}))];
    assert_eq!(reached(&gather(json!({}), &apart).unwrap()).len(), 2);
    let by_name = resource("ansible_host.a", json!({"name": "192.0.2.1"}));
    assert_eq!(reached(&inventory(json!({}), &[by_name, droplet])), ["192.0.2.1 -"]);
    let aws = resource("aws_instance.a", json!({"private_ip": "10.0.0.1"}));
    assert_eq!(reached(&inventory(json!({}), &[declared, aws])).len(), 2);
}

#[test]
fn hostnames_take_attributes_tags_and_prefixes() {
    let machine = [resource("aws_instance.a", json!({"id": "i-1", "zone": "", "tags": {"Env": "prod", "a.b": "c"}}))];
    for (hostnames, name) in [
        (json!(["zone", "missing", "tags.Env"]), "prod"),
        (json!(["tag:a.b"]), "c"),
        (json!(["tag:Env=dev", "tag:Env=prod"]), "Env_prod"),
        (json!([{"name": "id", "prefix": "tag:Env", "separator": "-"}]), "prod-i-1"),
        (json!([{"name": "id", "prefix": "aws"}]), "aws_i-1"),
        (json!([{"name": "id", "prefix": "zone"}]), "i-1"),
        (json!([{"name": "zone", "prefix": "aws"}]), "aws_instance.a"),
    ] {
        assert_eq!(inventory(json!({"hostnames": hostnames}), &machine)["hosts"][0]["name"], name);
    }
    assert_refused(gather(json!({"hostnames": [{"name": "id", "prefx": "a"}]}), &[]), "unknown field `prefx`");
}

#[test]
fn outputs_hold_hosts() {
    let outputs = json!({
        "list": {"value": ["192.0.2.1"]}, "text": {"value": "192.0.2.1"}, "gap": {"value": [null]},
        "map": {"value": {"a": "192.0.2.2", "b": {"ansible_host": "192.0.2.3", "groups": ["web"], "tier": 1}}},
    });
    let same = [resource("aws_instance.a", json!({"public_ip": "192.0.2.2"}))];
    let read =
        |names: &str| gather(json!({"from_outputs": names}), &[state(&same, outputs.clone()), state(&[], json!({}))]);
    let found = read("list,map").unwrap();
    assert_eq!(reached(&found), ["192.0.2.1 192.0.2.1", "a 192.0.2.2", "b 192.0.2.3"]);
    let host = &found["hosts"][2];
    assert_eq!(
        json!([host["groups"], host["variables"]["tier"], host["variables"]["groups"]]),
        json!([["web"], 1, null])
    );
    assert_refused(read("typo"), "no such output: typo. The outputs are: list, text, gap, map");
    assert_refused(read("text"), "the output text: it must be a list");
    assert_refused(read("gap"), "the output gap: each item");
    assert_eq!(gather(json!({"from_outputs": "list"}), &[None]).unwrap()["hosts"], json!([]));
}

#[test]
fn what_is_unknown_is_not_an_empty_inventory() {
    let outputs_only = || [Some(Stored::of_outputs(json!({"a": {"value": ["b"]}}).as_object().unwrap().clone()))];
    assert_refused(gather(json!({}), &outputs_only()), "Only the outputs");
    assert_eq!(reached(&gather(json!({"from_outputs": "a"}), &outputs_only()).unwrap()), ["b b"]);

    let flat = json!({"mode": "managed", "type": "aws_instance", "name": "a", "instances": [{"attributes_flat": {"id": "i"}}]});
    assert_refused(gather(json!({}), &[state(&[flat], json!({}))]), "from before Terraform 0.12");

    let warnings = inventory(json!({}), &[resource("acme_server.a", json!({}))])["warnings"].to_string();
    assert!(warnings.contains("resource_types") && warnings.contains("Its types are: acme_server"), "{warnings}");
    assert_eq!(inventory(json!({}), &[])["warnings"], json!([]));
}

#[test]
fn child_modules_and_templates_can_be_passed_over() {
    let mut inner = resource("aws_instance.a", json!({}));
    inner["module"] = "module.m".into();
    let resources = [inner, resource("proxmox_virtual_environment_vm.image", json!({"template": true}))];
    assert_eq!(reached(&inventory(json!({}), &resources)), ["module.m.aws_instance.a -"]);
    assert_eq!(reached(&inventory(json!({"search_child_modules": false}), &resources)), [""; 0]);
}
