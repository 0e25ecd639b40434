//! Chooses what in each state becomes a host, and joins the hosts of all states into one inventory.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use anyhow::{Context, Result};
use serde_json::Value;

use super::addresses::Links;
use super::from_resources::{Instance, into_map, names_in};
use super::hostnames::Preference;
use super::hosts::{Group, Host, Inventory, Origin, Source, merge_variables};
use super::options::Options;
use super::{from_outputs, machines, names};
use crate::model::state::{Outputs, Resource, Stored, StoredInstance};
use crate::modules::reading;
use crate::notice::Notice;
use crate::project::transcript::Transcript;
use crate::secrets::Secrets;
use crate::secrets::attributes::{SecretPlaces, is_named_secret, marked_in};
use crate::secrets::registrable::Distinctive;

/// An inventory in the making.
pub struct Gathering<'a> {
    options: &'a Options,
    preferences: Vec<Preference>,
    pub warnings: Vec<String>,
    hosts: Vec<Host>,
    groups: BTreeMap<String, Group>,
    /// How many states have been added.
    states: usize,
    /// The names of the outputs so far. `None` once a state is not there yet, since that may come to have any.
    outputs: Option<Outputs>,
    /// The sensitive values of the states, if the answer is for the cache.
    sensitive: Option<Vec<Value>>,
    /// A host or group has kept a secret of its own.
    holds_secrets: bool,
}

impl<'a> Gathering<'a> {
    pub fn new(options: &'a Options, is_for_cache: bool) -> Result<Self> {
        Ok(Self {
            options,
            preferences: options.hostnames.iter().map(Preference::parse).collect::<Result<_>>()?,
            warnings: Vec::new(),
            hosts: Vec::new(),
            groups: BTreeMap::new(),
            states: 0,
            outputs: Some(Outputs::new()),
            sensitive: is_for_cache.then(Vec::new),
            holds_secrets: false,
        })
    }

    pub fn add(
        &mut self,
        stored: Option<&Stored<StoredInstance>>,
        project: &str,
        transcript: &mut Transcript,
    ) -> Result<()> {
        let Some(stored) = stored else {
            self.outputs = None;
            return Ok(());
        };
        self.states += 1;
        self.sensitive.iter_mut().for_each(|sensitive| sensitive.extend(marked_in(stored)));
        let earlier = self.hosts.len();
        self.add_outputs(stored.outputs(), project)?;
        let Some(resources) = &stored.resources else {
            if self.options.from_outputs.is_empty() || !self.options.resource_types.is_empty() {
                return Err(reading::resources_are_hidden().into());
            }
            transcript.warn(Notice::listing("Only outputs can be seen, so all hosts are from from_outputs", [project]));
            return Ok(());
        };
        let has_groups = self.add_resources(resources, project)?;
        let managed = resources.iter().filter(|resource| resource.is_managed() && !resource.instances.is_empty());
        let kinds: BTreeSet<&str> = managed.map(|resource| resource.kind.as_str()).collect();
        if self.hosts.len() == earlier && !has_groups && !kinds.is_empty() {
            let headline = format!(
                "The state of {project} has resources but no hosts. Name the types of its machines in resource_types, \
                 or an output that holds them in from_outputs. Its types are"
            );
            transcript.warn(Notice::listing(headline, kinds));
        }
        Ok(())
    }

    fn origin(&self, project: &str, address: String, kind: &str) -> Origin {
        Origin { state: self.states, project: project.into(), address, kind: kind.into() }
    }

    fn add_outputs(&mut self, outputs: Outputs, project: &str) -> Result<()> {
        for (name, output) in outputs.iter().filter(|(name, _)| self.options.from_outputs.contains(name)) {
            let origin = self.origin(project, format!("output.{name}"), "output");
            let hosts = from_outputs::hosts_in(&output["value"], &origin)
                .with_context(|| format!("from_outputs cannot use the output {name}"))?;
            let has_credential = |host: &Host| host.variables.iter().any(|(name, value)| is_named_secret(name, value));
            self.holds_secrets |= output["sensitive"] == true || hosts.iter().any(has_credential);
            self.hosts.extend(hosts);
        }
        if let Some(seen) = &mut self.outputs {
            seen.extend(outputs.into_iter().map(|(name, _)| (name, Value::Null)));
        }
        Ok(())
    }

    fn is_wanted(&self, resource: &Resource<StoredInstance>) -> bool {
        let is_listed = |kind: &str| match self.options.resource_types.as_slice() {
            [] => kind == "ansible_host" || machines::of_kind(kind).is_some(),
            kinds => kinds.iter().any(|listed| listed == kind),
        };
        resource.is_managed()
            && (self.options.search_child_modules || resource.module.is_empty())
            && (is_listed(&resource.kind) || resource.kind == "ansible_group" && is_listed("ansible_host"))
    }

    /// Returns whether any of them declares a group.
    fn add_resources(&mut self, resources: &[Resource<StoredInstance>], project: &str) -> Result<bool> {
        let links = Links::among(resources);
        let wanted: Vec<_> = resources.iter().filter(|resource| self.is_wanted(resource)).collect();
        for resource in &wanted {
            for stored in resource.instances.iter().filter(|instance| instance.deposed.is_none()) {
                let origin = self.origin(project, resource.address(stored.index_key.as_ref()), &resource.kind);
                let attributes = reading::attributes_of(stored, &origin.address)?;
                let secret_places = SecretPlaces::find(stored, &attributes);
                self.add_instance(
                    Instance { origin, attributes, secret_places: &secret_places },
                    &resource.name,
                    &links,
                )?;
                self.sensitive.iter_mut().for_each(|sensitive| sensitive.extend_from_slice(&secret_places.originals));
            }
        }
        Ok(wanted.iter().any(|resource| resource.kind == "ansible_group"))
    }

    fn add_instance(&mut self, mut instance: Instance, resource_name: &str, links: &Links) -> Result<()> {
        let kind = instance.origin.kind.as_str();
        if matches!(kind, "ansible_group" | "ansible_host") {
            self.holds_secrets |= !instance.secret_places.is_empty();
        }
        match kind {
            "ansible_group" => {
                let name = names::safe(instance.attributes["name"].as_str().unwrap_or(resource_name));
                let group = self.groups.entry(name.clone()).or_default();
                group.children.extend(names_in(&instance.attributes["children"]));
                merge_variables(&mut group.variables, into_map(instance.attributes["variables"].take())).with_context(
                    || format!("{} and another both declare the group {name}", instance.origin.address),
                )?;
            }
            "ansible_host" => self.hosts.push(instance.into_declared(&self.preferences)),
            // On Proxmox, an image to clone has the same type as a machine.
            _ if self.options.resource_types.is_empty() && instance.attributes["template"] == true => {}
            _ => {
                let addresses = machines::of_kind(kind).map(|machine| links.addresses(machine, &instance.attributes));
                let (host, holds_secrets) = instance.into_machine(
                    addresses.unwrap_or_default(),
                    &self.preferences,
                    self.options.include_sensitive,
                );
                self.holds_secrets |= holds_secrets;
                self.hosts.push(host);
            }
        }
        Ok(())
    }

    pub fn finish(self) -> Result<Inventory> {
        let Self { options, mut hosts, groups, warnings, .. } = self;
        if let Some(outputs) = &self.outputs {
            options.from_outputs.iter().try_for_each(|name| reading::output_named(outputs, name).map(drop))?;
        }
        if options.resource_types.is_empty() {
            drop_machines_that_are_declared(&mut hosts);
        }
        let mut hosts = merge_declarations(hosts)?;
        names::make_unique(&mut hosts);
        let holds_secrets =
            self.sensitive.map(|sensitive| self.holds_secrets || has_copies(&hosts, &groups, &sensitive));
        Ok(Inventory { hosts, groups, warnings, holds_secrets })
    }
}

/// A play would otherwise run twice on one machine. Private addresses repeat between networks, so a declaration in
/// another state counts only if it has the very address that the machine would be reached at.
fn drop_machines_that_are_declared(hosts: &mut Vec<Host>) {
    let mut declared: HashMap<String, HashSet<(usize, bool)>> = HashMap::new();
    for host in hosts.iter() {
        if let Source::Declared(name) = &host.source {
            let address = host.variables.get("ansible_host").and_then(Value::as_str).unwrap_or(name);
            declared.entry(address.into()).or_default().insert((host.origin.state, host.origin.kind == "output"));
        }
    }
    hosts.retain(|host| {
        let Source::Machine(addresses) = &host.source else { return true };
        let yields = machines::of_kind(&host.origin.kind).is_some_and(|machine| machine.yields_to_ansible_host);
        !addresses.iter().enumerate().any(|(rank, address)| {
            let mut declarations = declared.get(address).into_iter().flatten();
            declarations.any(|&(state, is_output)| (yields || is_output) && (rank == 0 || state == host.origin.state))
        })
    });
}

/// Declarations of one name are one host, with the groups and the variables of all.
fn merge_declarations(hosts: Vec<Host>) -> Result<Vec<Host>> {
    let (mut merged, mut places): (Vec<Host>, HashMap<String, usize>) = Default::default();
    for host in hosts {
        let place = match &host.source {
            Source::Declared(name) => *places.entry(name.clone()).or_insert(merged.len()),
            Source::Machine(_) => merged.len(),
        };
        let Some(first) = merged.get_mut(place) else {
            merged.push(host);
            continue;
        };
        let spell = |origin: &Origin| format!("{} in {}", origin.address, origin.project);
        merge_variables(&mut first.variables, host.variables).with_context(|| {
            format!("{} and {} both declare the host {}", spell(&first.origin), spell(&host.origin), host.name)
        })?;
        first.groups.extend(host.groups);
    }
    for host in merged.iter_mut().filter(|host| matches!(host.source, Source::Declared(_))) {
        host.variables.extend(host.origin.variables(Vec::new()));
    }
    Ok(merged)
}

/// Whether a secret from anywhere in the states has a copy in the inventory. That changes no host, but it must not be
/// written to a cache.
fn has_copies(hosts: &[Host], groups: &BTreeMap<String, Group>, sensitive: &[Value]) -> bool {
    let mut known = Secrets::default();
    known.learn_marked(sensitive);
    let secrets = Distinctive::among(sensitive, &known);
    let variables = hosts.iter().map(|host| &host.variables).chain(groups.values().map(|group| &group.variables));
    let mut names = hosts.iter().flat_map(|host| host.groups.iter().chain([&host.name])).chain(groups.keys());
    names.any(|name| secrets.is_copy(name)) || !secrets.copies_in(variables.flat_map(|all| all.values())).is_empty()
}
