//! The spare address that an object has for a moment while it is being forgotten.
//!
//! A `removed` block takes no instance key, so each instance to forget is first moved to a spare resource, as in
//! `aws_instance.ansible_terraform_forget_7_0["aws_instance.web[2]"]`. The key is its real address: should an apply
//! die between the move and the forgetting, the state still says what the object was. Such states outlive releases,
//! so this spelling is a stored format and must not change.

use std::collections::BTreeMap;

use super::plan::Plan;
use super::state::State;
use super::{address, hcl};

const SPARE_NAME: &str = "ansible_terraform_forget_";
/// The engine wraps its messages at spaces, and a spare address must stay in one piece to be replaced.
const SPACE: &str = "␣";

/// A spare resource of the same type as `instance`. The state's serial keeps it apart from those of earlier runs.
pub fn resource_for(instance: &str, serial: u64, number: usize) -> String {
    format!("{}.{SPARE_NAME}{serial}_{number}", type_and_name(instance).0)
}

/// The address of `instance` in a spare resource.
pub fn instance_for(instance: &str, spare_resource: &str) -> String {
    format!("{spare_resource}[{}]", hcl::quote(&instance.replace(' ', SPACE)))
}

fn type_and_name(instance: &str) -> (&str, &str) {
    address::split(instance).0.last().and_then(|resource| resource.name.split_once('.')).unwrap_or_default()
}

/// What an instance of a spare resource stands for.
pub fn real_address(instance: &str) -> Option<String> {
    if !instance.contains(SPARE_NAME) || !type_and_name(instance).1.starts_with(SPARE_NAME) {
        return None;
    }
    let key = address::split(instance).0.last()?.key;
    hcl::constant_of(key)?.get(0)?.as_str().map(|key| key.replace(SPACE, " "))
}

/// The objects that an earlier run set out to forget, and did not.
pub fn half_forgotten(state: &State) -> Vec<String> {
    state.addresses().filter_map(real_address).collect()
}

/// Gives forgotten objects their real addresses back, and notes how to do the same in the engine's text.
pub fn restore_addresses(plan: &mut Plan, renames: &mut BTreeMap<String, String>) {
    for change in plan.changes.iter_mut().chain(&mut plan.drift) {
        let Some(real) = real_address(&change.address) else { continue };
        let real = change.previous_address.take().unwrap_or(real);
        let spare = std::mem::replace(&mut change.address, real.clone());
        let [spare_name, real_name] = [&spare, &real].map(|address| format!("\"{}\" {{", type_and_name(address).1));
        renames.extend([(spare_name, real_name), (format!("  # (moved from {real})\n"), String::new()), (spare, real)]);
        change.was_being_forgotten = true;
    }
}
