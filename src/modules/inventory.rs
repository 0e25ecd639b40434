//! Turns state into hosts and groups, for the inventory plugin.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::PathBuf;

use anyhow::{Context, Result, anyhow};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::reading::StateOptions;
use crate::engine::environment::Environment;
use crate::model::credentials::is_credential;
use crate::model::hcl::scalar_text;
use crate::model::state::{Resource, Stored, StoredInstance};
use crate::project::reader::Extent;
use crate::secrets::Secrets;

/// Each type of machine, with the attributes that may hold its address, best first.
const MACHINES: [(&str, &[&str]); 10] = [
    ("aws_instance", &["public_ip", "private_ip"]),
    ("aws_spot_instance_request", &["public_ip", "private_ip"]),
    ("aws_lightsail_instance", &["public_ip_address", "private_ip_address"]),
    ("azurerm_linux_virtual_machine", &["public_ip_address", "private_ip_address"]),
    ("azurerm_windows_virtual_machine", &["public_ip_address", "private_ip_address"]),
    ("azurerm_virtual_machine", &[]),
    ("google_compute_instance", GOOGLE_ADDRESSES),
    ("google_compute_instance_from_template", GOOGLE_ADDRESSES),
    ("google_compute_instance_from_machine_image", GOOGLE_ADDRESSES),
    ("ansible_host", &[]),
];
const GOOGLE_ADDRESSES: &[&str] = &["network_interface.0.access_config.0.nat_ip", "network_interface.0.network_ip"];

/// What the inventory plugin asks for, on our standard input.
#[derive(Deserialize)]
pub struct Query {
    #[serde(default)]
    project_path: Vec<PathBuf>,
    state_file: Option<PathBuf>,
    workspace: Option<String>,
    binary_path: Option<PathBuf>,
    #[serde(default)]
    resource_types: Vec<String>,
    #[serde(default)]
    hostnames: Vec<String>,
}

/// Our answer. The hosts' names are unique, and their variables hold no secret.
#[derive(Default, Serialize)]
pub struct Inventory {
    hosts: Vec<Host>,
    groups: BTreeMap<String, Group>,
    warnings: Vec<String>,
}

#[derive(Serialize)]
struct Host {
    name: String,
    groups: Vec<String>,
    variables: Map<String, Value>,
    /// Its address, and its project before that: what tells it from another host that wants the same name.
    #[serde(skip)]
    qualifiers: [String; 2],
}

#[derive(Default, Serialize)]
struct Group {
    children: Vec<String>,
    variables: Map<String, Value>,
}

pub fn build(query: &Query, environment: &Environment) -> Result<Inventory> {
    let mut inventory = Inventory::default();
    let projects: Vec<Option<&PathBuf>> =
        if query.project_path.is_empty() { vec![None] } else { query.project_path.iter().map(Some).collect() };
    for project in projects {
        let path = project.map(PathBuf::as_path);
        let state = StateOptions {
            project_path: project.cloned(),
            state_file: query.state_file.clone(),
            workspace: query.workspace.clone(),
            binary_path: query.binary_path.clone(),
            backend_config: Map::new(),
            backend_config_files: Vec::new(),
            backend_type: None,
            variables: Map::new(),
            variables_files: Vec::new(),
        };
        let mut reader = state.into_reader(environment)?;
        let stored = reader
            .read(Extent::Resources)
            .map(|reading| reading.stored)
            .map_err(|error| anyhow!("{}", reader.explain(&error)));
        let shown = path.or(query.state_file.as_deref()).unwrap_or(".".as_ref());
        if let Some(stored) = stored.with_context(|| shown.display().to_string())? {
            inventory.add(query, stored, &shown.file_name().unwrap_or_default().to_string_lossy());
        }
        inventory.warnings.extend(reader.transcript.warnings().iter().map(ToString::to_string));
    }
    inventory.make_names_unique();
    Ok(inventory)
}

impl Inventory {
    fn add(&mut self, query: &Query, stored: Stored<StoredInstance>, project: &str) {
        let is_wanted = |resource: &Resource<_>| match query.resource_types.as_slice() {
            _ if !resource.is_managed() => false,
            [] => resource.kind == "ansible_group" || MACHINES.iter().any(|(kind, _)| *kind == resource.kind),
            kinds => {
                kinds.contains(&resource.kind)
                    || resource.kind == "ansible_group" && kinds.iter().any(|kind| kind == "ansible_host")
            }
        };
        let mut secrets = Secrets::default();
        secrets.learn_marked(
            stored.outputs().values().filter(|output| output["sensitive"] == true).map(|output| &output["value"]),
        );
        let mut found = Vec::new();
        for resource in stored.resources.iter().flatten() {
            for instance in &resource.instances {
                let is_listed = is_wanted(resource) && instance.deposed.is_none();
                if is_listed || instance.has_secrets() {
                    let (attributes, sensitive) = instance.split_attributes();
                    secrets.learn_marked(&sensitive);
                    found.extend(
                        is_listed.then(|| (resource, resource.address(instance.index_key.as_ref()), attributes)),
                    );
                }
            }
        }
        for (resource, address, mut attributes) in found {
            let is_written_for_ansible = resource.kind.starts_with("ansible_");
            drop_secrets(&mut attributes, &secrets, !is_written_for_ansible);
            if resource.kind == "ansible_group" {
                let group =
                    self.groups.entry(safe_name(attributes["name"].as_str().unwrap_or(&resource.name))).or_default();
                group.children.extend(names_in(&attributes["children"]));
                group.variables.extend(into_map(attributes["variables"].take()));
            } else {
                self.hosts.push(host(query, &resource.kind, address, project, attributes));
            }
        }
    }

    /// Two instances must never become one host.
    fn make_names_unique(&mut self) {
        for qualifier in 0..2 {
            let mut sharing: HashMap<String, Vec<&mut Host>> = HashMap::new();
            self.hosts.iter_mut().for_each(|host| sharing.entry(host.name.clone()).or_default().push(host));
            for hosts in sharing.into_values() {
                if hosts.iter().any(|host| host.qualifiers[qualifier] != hosts[0].qualifiers[qualifier]) {
                    hosts
                        .into_iter()
                        .for_each(|host| host.name = format!("{}_{}", host.name, host.qualifiers[qualifier]));
                }
            }
        }
        let mut taken = HashSet::new();
        for host in &mut self.hosts {
            let wanted = host.name.clone();
            for number in 2.. {
                if taken.insert(host.name.clone()) {
                    break;
                }
                host.name = format!("{wanted}_{number}");
            }
        }
    }
}

fn host(query: &Query, kind: &str, address: String, project: &str, mut attributes: Value) -> Host {
    let plain_address = safe_name(&address.replace("[\"", ".").replace("\"]", "").replace('[', ".").replace(']', ""));
    let first_text = |paths: &mut dyn Iterator<Item = &str>| paths.filter_map(|path| text_at(&attributes, path)).next();
    let own_name = (kind == "ansible_host").then_some("name");
    let name = first_text(&mut query.hostnames.iter().map(String::as_str).chain(own_name));
    let addresses = MACHINES.iter().filter(|(known, _)| *known == kind).flat_map(|(_, paths)| paths.iter().copied());
    let reached_at = first_text(&mut addresses.into_iter());
    let (groups, mut variables) = match kind {
        "ansible_host" => (names_in(&attributes["groups"]), into_map(attributes["variables"].take())),
        _ => (Vec::new(), into_map(attributes)),
    };
    variables.extend(reached_at.map(|ip| ("ansible_host".into(), ip.into())));
    let origin = [("terraform_address", address.as_str()), ("terraform_type", kind), ("terraform_project", project)];
    variables.extend(origin.map(|(name, value)| (name.into(), value.into())));
    Host {
        name: name.map_or_else(|| plain_address.clone(), |name| safe_name(&name)),
        groups,
        variables,
        qualifiers: [plain_address, safe_name(project)],
    }
}

/// `tags.Name`, `tag:Name` or `network_interface.0.network_ip`.
fn text_at(attributes: &Value, path: &str) -> Option<String> {
    let found = match path.strip_prefix("tag:") {
        Some(tag) => attributes["tags"].get(tag).or(attributes["labels"].get(tag)),
        None => attributes.pointer(&format!("/{}", path.replace('~', "~0").replace('/', "~1").replace('.', "/"))),
    };
    scalar_text(found?).filter(|text| !text.is_empty())
}

/// Ansible uses names in patterns, paths and templates, where most punctuation has a meaning.
fn safe_name(name: &str) -> String {
    let is_ipv6 = name.parse::<std::net::Ipv6Addr>().is_ok();
    let safe = name.replace(|c: char| !(c.is_alphanumeric() || "._-".contains(c) || is_ipv6), "_");
    if safe.starts_with(['-', '.']) { format!("_{safe}") } else { safe }
}

fn names_in(list: &Value) -> Vec<String> {
    list.as_array().into_iter().flatten().filter_map(Value::as_str).map(safe_name).collect()
}

fn into_map(value: Value) -> Map<String, Value> {
    if let Value::Object(entries) = value { entries } else { Map::new() }
}

/// Removing what is marked sensitive is not enough. A copy of such a value carries no mark, and older engines do not
/// store the marks that come from a provider's schema, so this goes by value and by name too.
fn drop_secrets(value: &mut Value, secrets: &Secrets, goes_by_name: bool) {
    let is_secret = |item: &Value| match item {
        Value::String(text) => secrets.occur_in(text),
        // A short number is far likelier to be a count or a port.
        Value::Number(number) => number.as_str().len() > 3 && secrets.occur_in(number.as_str()),
        _ => false,
    };
    match value {
        Value::Object(entries) => {
            let looks_secret =
                |name: &str| is_credential(name) || matches!(name, "custom_data" | "raw_key" | "rsa_encrypted_key");
            let is_hidden = |name: &str, item: &Value| {
                goes_by_name && item.is_string() && looks_secret(name) && name != "http_tokens"
            };
            entries.retain(|name, item| !is_hidden(name, item) && !is_secret(item));
            entries.values_mut().for_each(|item| drop_secrets(item, secrets, goes_by_name));
        }
        Value::Array(items) => {
            items.retain(|item| !is_secret(item));
            items.iter_mut().for_each(|item| drop_secrets(item, secrets, goes_by_name));
        }
        _ => {}
    }
}
