//! Makes the names of hosts and groups safe, and those of hosts unique.

use std::collections::{HashMap, HashSet};
use std::net::Ipv6Addr;

use super::hosts::{Host, Origin, Source};

/// Ansible uses names in patterns, paths and templates, where most punctuation has a meaning.
pub fn safe(name: &str) -> String {
    let is_ipv6 = name.parse::<Ipv6Addr>().is_ok();
    let safe = name.replace(|c: char| !(c.is_alphanumeric() || "._-".contains(c) || is_ipv6), "_");
    if safe.starts_with(['-', '.']) { format!("_{safe}") } else { safe }
}

/// `module.web["a"].aws_instance.this[0]` as `module.web.a.aws_instance.this.0`.
pub fn of_address(address: &str) -> String {
    safe(&address.replace("[\"", ".").replace("\"]", "").replace('[', ".").replace(']', ""))
}

/// Two machines must never become one host. Those that want the same name get their address added, then their project,
/// then a number. A declared host keeps its name, which may be all there is to reach it by.
pub fn make_unique(hosts: &mut [Host]) {
    let is_declared = |host: &Host| matches!(host.source, Source::Declared(_));
    let qualifiers: [fn(&Origin) -> String; 2] = [|origin| of_address(&origin.address), |origin| safe(&origin.project)];
    for qualifier in qualifiers {
        let mut sharing: HashMap<String, Vec<&mut Host>> = HashMap::new();
        hosts.iter_mut().for_each(|host| sharing.entry(host.name.clone()).or_default().push(host));
        for rivals in sharing.into_values() {
            if rivals[1..].iter().any(|host| qualifier(&host.origin) != qualifier(&rivals[0].origin)) {
                for host in rivals.into_iter().filter(|host| !is_declared(host)) {
                    host.name = format!("{}_{}", host.name, qualifier(&host.origin));
                }
            }
        }
    }
    let (declared, machines): (Vec<_>, Vec<_>) = hosts.iter_mut().partition(|host| is_declared(host));
    let mut taken = HashSet::new();
    for host in declared.into_iter().chain(machines) {
        let wanted = host.name.clone();
        for number in 2.. {
            if taken.insert(host.name.clone()) {
                break;
            }
            host.name = format!("{wanted}_{number}");
        }
    }
}
