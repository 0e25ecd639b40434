//! What to do about an engine failure, in terms of this module's options.

use super::request::Request;
use crate::engine::cli::Engine;
use crate::engine::failure::Failure;
use crate::engine::output::cause::{Cause, Unsupported};
use crate::engine::output::lock::StateLock;
use crate::engine::version::Feature;
use crate::system::scratch;

pub const VARIABLES_AT_APPLY: &str = "This module applies a saved plan, which has its variables already. Give -var and \
    -var-file to plan and destroy only, in TF_CLI_ARGS_plan or in the commands of Terragrunt's extra_arguments, or use \
    the options variables and variables_files.";

pub fn hint(request: &Request, engine: &Engine, failure: &Failure) -> Option<String> {
    failure
        .state_lock()
        .map(|lock| hint_for_lock(request, &lock))
        .or_else(|| hint_for_cause(request, engine, failure).map(String::from))
}

fn hint_for_lock(request: &Request, lock: &StateLock) -> String {
    // A hint is shown even under `no_log`.
    let shown = |value: &Option<String>| value.clone().filter(|_| !request.mode.no_log);
    let who = shown(&lock.who).unwrap_or("Somebody else".into());
    let mut hint = match shown(&lock.created) {
        Some(created) => format!("{who} has held the state since {created}."),
        None => format!("{who} holds the state."),
    };
    if request.commands.lock_timeout.is_none() {
        hint += " Set lock_timeout to wait for them.";
    }
    match (&lock.id, &request.force_unlock) {
        (Some(id), Some(named)) if id != named => hint += " That is not the lock that force_unlock names.",
        (Some(_), None) => {
            hint += &format!(
                " If their job is dead, set force_unlock to {}.",
                shown(&lock.id).unwrap_or("the lock's ID".into())
            )
        }
        _ => {}
    }
    hint
}

fn hint_for_cause(request: &Request, engine: &Engine, failure: &Failure) -> Option<&'static str> {
    let is_0_12 = || engine.known_version().is_some_and(|version| !version.has(Feature::PROVIDER_SOURCES));
    Some(match failure.cause {
        Cause::NeedsProviderSources if is_0_12() => {
            "This configuration needs Terraform 0.13 or later. When moving on from 0.12, run `terraform 0.13upgrade` \
             once if the project uses providers outside the hashicorp namespace."
        }
        Cause::LegacyProviderAddress => {
            "The state was written by Terraform 0.12. Set replace_providers, as in {'-/aws': hashicorp/aws}, to carry \
             it over. Providers outside the hashicorp namespace also need a source in the configuration, which \
             `terraform 0.13upgrade` writes."
        }
        Cause::BackendChanged if request.init.reconfigures => {
            "The project still has local state, which the engine will not leave behind. Set migrate_state: true instead \
             of init_reconfigure to carry it over, or move terraform.tfstate and terraform.tfstate.d out of the project."
        }
        Cause::BackendChanged => {
            "The backend has changed. Set migrate_state: true to carry the state over, or init_reconfigure: true to \
             leave it behind."
        }
        Cause::NeedsUpgrade => "Set provider_upgrade: true to select other provider versions.",
        Cause::NeedsInit if !request.init.is_allowed => "The project needs to be initialised: set force_init: true.",
        Cause::NeedsInit if failure.verb != "init" && request.init.overwrite == Some(false) => {
            "The project needs to be initialised again: remove overwrite_init: false."
        }
        Cause::Unsupported(Unsupported::SavedPlans) => {
            "This module applies saved plans, which remote execution allows only with a cloud block, from Terraform 1.6. \
             Replace backend \"remote\" with a cloud block, or set the workspace's execution mode to local."
        }
        Cause::Unsupported(Unsupported::Parallelism) => {
            "Remote execution takes no parallelism from here. Leave it out, and set TFE_PARALLELISM in the workspace's \
             variables. Where serialize needs it, set the workspace's execution mode to local."
        }
        Cause::Unsupported(Unsupported::VersionControlled) => {
            "The workspace takes its runs from version control. Disconnect it there, or apply by pushing and only read \
             it from here, with terraform_output."
        }
        Cause::PlanJsonDenied => "This task has to read the plan as JSON, which takes admin access to the workspace.",
        Cause::NoWorkspaces | Cause::WorkspaceMissing if request.source.workspace.is_none() => {
            "Set workspace to say which one is meant."
        }
        Cause::VariablesAtApply => VARIABLES_AT_APPLY,
        Cause::ScratchUnseen => {
            "The engine cannot see this module's temporary folder, as when it is a snap or runs in a container. Set \
             TMPDIR in the task's environment to a folder that both can use."
        }
        Cause::Unstated | Cause::Other if engine.scratch().is_full() => scratch::FULL,
        Cause::Unstated if failure.run.rc == 0 && engine.launcher.runs_in_copy() => {
            "Terragrunt skips a command that the unit's exclude block lists."
        }
        _ => return None,
    })
}
