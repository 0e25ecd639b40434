//! Finds a machine's network addresses. One that is attached after the machine was made is only in the resource that
//! attaches it: until the next refresh, the machine's own attributes have the address from before.

use std::collections::{HashMap, HashSet};
use std::net::IpAddr;

use serde_json::Value;

use super::machines::{Link, MACHINES, Machine, OVERRULED, Route};
use super::paths::texts_at;
use crate::model::state::{Resource, StoredInstance};

/// Where each link leads in one state. What it starts from is in lower case, since Azure spells an ID in several ways.
pub struct Links(HashMap<Link, HashMap<String, Vec<String>>>);

impl Links {
    pub fn among(resources: &[Resource<StoredInstance>]) -> Self {
        let routes = MACHINES.iter().flat_map(|machine| machine.routes);
        let mut links: HashMap<Link, HashMap<String, Vec<String>>> =
            routes.flat_map(|route| route.1).map(|link| (*link, HashMap::new())).collect();
        for resource in resources {
            let mut own: Vec<_> = links.iter_mut().filter(|(link, _)| link.kind == resource.kind).collect();
            if own.is_empty() {
                continue;
            }
            let current = resource.instances.iter().filter(|instance| instance.deposed.is_none());
            for attributes in current.filter_map(StoredInstance::attributes) {
                for (link, leads) in &mut own {
                    for start in texts_at(&attributes, link.from) {
                        leads.entry(start.to_lowercase()).or_default().extend(texts_at(&attributes, link.to));
                    }
                }
            }
        }
        for (stale, current) in OVERRULED {
            let of_current = links.iter().filter(|(link, _)| link.kind == current);
            let moved: HashSet<String> = of_current.flat_map(|(_, leads)| leads.values().flatten().cloned()).collect();
            for (_, leads) in links.iter_mut().filter(|(link, _)| link.kind == stale) {
                leads.values_mut().for_each(|addresses| addresses.retain(|address| !moved.contains(address)));
            }
        }
        Self(links)
    }

    /// All addresses of a machine with these attributes, best first.
    pub fn addresses(&self, machine: &Machine, attributes: &Value) -> Vec<String> {
        let mut all = Vec::new();
        for Route(start, links) in machine.routes {
            let follow = |values: Vec<String>, link: &Link| {
                values.iter().filter_map(|value| self.0[link].get(&value.to_lowercase())).flatten().cloned().collect()
            };
            let texts = links.iter().fold(texts_at(attributes, start), follow);
            let mut found: Vec<IpAddr> = texts.iter().filter_map(|text| parse(text)).collect();
            // A list of all that a guest has includes addresses that are of use only inside it.
            if links.last().map_or(*start, |link| link.to).contains('*') {
                found.retain(|address| !is_internal(address));
            }
            found.sort_by_key(IpAddr::is_ipv6);
            all.extend(found.iter().map(IpAddr::to_string));
        }
        all
    }
}

/// Providers also write `192.0.2.1/24` and `[2001:db8::1]`, and for no address, `dhcp` or `0.0.0.0`.
fn parse(text: &str) -> Option<IpAddr> {
    let address: IpAddr = text.split('/').next()?.trim_matches(['[', ']']).parse().ok()?;
    (!address.is_unspecified()).then_some(address)
}

fn is_internal(address: &IpAddr) -> bool {
    match address {
        IpAddr::V4(address) => address.is_loopback() || address.is_link_local(),
        IpAddr::V6(address) => address.is_loopback() || address.is_unicast_link_local(),
    }
}
