//! What to do about an engine failure, in terms of this module's options.

use super::session::Session;
use crate::engine::failure::Failure;
use crate::engine::output::diagnostics;
use crate::engine::version::Feature;

pub fn hint(session: &Session, failure: &Failure) -> Option<&'static str> {
    let options = &session.request.options;
    let words = diagnostics::words(&failure.run.stderr);
    let says = |phrases: &[&str]| phrases.iter().any(|phrase| words.contains(phrase));
    let is_0_12 = session.engine.known_version().is_some_and(|version| !version.has(Feature::PROVIDER_SOURCES));
    Some(if is_0_12 && says(&["Reserved argument name in module block", "Provider source not supported"]) {
        "This configuration needs Terraform 0.13 or later. When moving on from 0.12, run `terraform 0.13upgrade` once \
         if the project uses providers outside the hashicorp namespace."
    } else if says(&["legacy provider address", "provider -/", "registry.terraform.io/-/"]) {
        "The state was written by Terraform 0.12. Set replace_providers, as in {'-/aws': hashicorp/aws}, to carry it \
         over. Providers outside the hashicorp namespace also need a source in the configuration, which \
         `terraform 0.13upgrade` writes."
    } else if failure.verb == "init" && says(&["Backend configuration changed", "state migration"]) {
        "The backend has changed. Set migrate_state: true to carry the state over, or init_reconfigure: true to leave it behind."
    } else if failure.verb == "init" && says(&["must use terraform init -upgrade", "must use tofu init -upgrade"]) {
        "Set provider_upgrade: true to select other provider versions."
    } else if diagnostics::asks_for_init(&words) && !options.force_init {
        "The project needs to be initialised: set force_init: true."
    } else if diagnostics::asks_for_init(&words) && failure.verb != "init" && options.overwrite_init == Some(false) {
        "The project needs to be initialised again: remove overwrite_init: false."
    } else if says(&["Error acquiring the state lock"]) && options.lock_timeout.is_none() {
        "Somebody else holds the state. Set lock_timeout to wait for them."
    } else {
        return None;
    })
}
