//! The options of the `terraform` module, as typed.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::ansible::spec::Kind::{Bool, Choice, Dict, Int, List, Path, Record, Str};
use crate::ansible::spec::options;

/// The values of the option `state`.
#[derive(Clone, Copy, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Wanted {
    Present,
    Absent,
    Planned,
    Initialized,
    Validated,
}

options! {
    /// An entry of `moves`, as typed.
    pub struct Move {
        /// The address in the state.
        from: String = Str => required(),
        /// The address in the configuration.
        to: String = Str => required(),
    }
}

options! {
    /// An entry of `imports`, as typed.
    pub struct Import {
        /// The address in the configuration.
        to: String = Str => required(),
        /// The provider's ID for the existing object.
        id: String = Str => required(),
    }
}

options! {
    /// The options as typed, converted to their types but not checked against each other.
    pub struct Options {
        /// The folder of the root module. All other relative paths start from here.
        project_path: PathBuf = Path => required(),
        /// `present` applies the configuration and `absent` destroys what it manages. `planned` saves a plan to
        /// `plan_file` and applies nothing. `initialized` only runs init, whatever `force_init` says. `validated` only
        /// runs the engine's `validate`, for which it needs no backend, credentials or variables.
        state: Wanted = Choice(&["present", "absent", "planned", "initialized", "validated"]) => default("present"),
        /// The engine: Terraform, OpenTofu or Terragrunt. A bare name is looked up on `PATH`. A relative path is
        /// tried from the project, then from the working directory. Unset, it is `terraform`, or else `tofu`.
        binary_path: Option<PathBuf> = Path,
        /// Initialise the project first. Without this, init never runs.
        force_init: bool = Bool => default("false"),
        /// When `force_init` runs init. `true`: always. Unset: unless it could change nothing. `false`: not if
        /// the directory has a backend record, `.terraform/terraform.tfstate`, and otherwise as if unset.
        overwrite_init: Option<bool> = Bool,
        /// Let init switch to a changed backend and leave the old state where it is.
        init_reconfigure: bool = Bool => default("false"),
        /// Let init take the newest providers and modules that the constraints allow.
        provider_upgrade: bool = Bool => default("false"),
        /// Backend settings for init. A string means what `-backend-config name=value` means. Booleans, null, lists
        /// and maps arrive as themselves.
        backend_config: Map<String, Value> = Dict,
        /// Files of backend settings. They win over `backend_config`.
        backend_config_files: Vec<PathBuf> = List(&Path),
        /// Folders that init takes providers from, instead of downloading them.
        plugin_paths: Vec<PathBuf> = List(&Path),
        /// The workspace, which is created if it is missing. The directory's own selection is not changed. Unset, it
        /// is `TF_WORKSPACE`, or else `default`; with a `cloud` or `remote` backend, the block's `name` or else the
        /// directory's selection.
        workspace: Option<String> = Str,
        /// With `absent`, delete the workspace afterwards, unless it is `default`.
        purge_workspace: bool = Bool => default("false"),
        /// Input variables. A string, number or boolean means what `-var name=value` means. Lists, maps and null
        /// arrive as themselves. A name that the configuration does not declare is an error.
        variables: Map<String, Value> = Dict,
        /// Has no effect: lists and maps always work.
        complex_vars: bool = Bool => default("false"),
        /// Variable files. Later ones win over earlier ones, and all of them over `variables`, with a warning.
        variables_files: Vec<PathBuf> = List(&Path) => alias("variables_file"),
        /// With `planned`, where the plan is saved, with mode 0600. Otherwise the exact plan to apply; with
        /// `absent` it may only delete. It is refused if it was made with other values than `variables`.
        plan_file: Option<PathBuf> = Path,
        /// With `planned`, save a plan that destroys everything. `absent` with `plan_file` applies it.
        destroy: bool = Bool => default("false"),
        /// Where to write the plan as `show -json` prints it, with mode 0600 and secrets in clear, for policy and cost
        /// tools. It is written once the guards have passed the plan, and not in check mode.
        plan_json_file: Option<PathBuf> = Path,
        /// The state file for every command, created if it is missing. Only for the local backend.
        state_file: Option<PathBuf> = Path,
        /// Limit the run to these addresses and what they depend on.
        targets: Vec<String> = List(&Str),
        /// Let the engine lock the state.
        lock: bool = Bool => default("true"),
        /// Seconds to wait for the state, both for another task on this host and for the engine's own lock.
        lock_timeout: Option<u64> = Int(0),
        /// The ID of a dead job's lock, as `state_lock` returns it. If the state is locked with exactly this ID, the
        /// lock is released and the task goes on. Never in check mode.
        force_unlock: Option<String> = Str,
        /// How many operations the engine runs at once.
        parallelism: Option<u64> = Int(1),
        /// Refuse a plan that deletes anything. A replacement is allowed. No effect with `absent`.
        check_destroy: bool = Bool => default("false"),
        /// Leave colour codes out of the engine's text.
        no_color: bool = Bool => default("true"),
        /// Refuse a plan that replaces anything.
        check_replace: bool = Bool => default("false"),
        /// Patterns for the addresses that the guards let through.
        allow_destroy: Vec<String> = List(&Str),
        /// Seconds for the whole task. Then the engine is interrupted once and saves its state, and the task fails.
        timeout: Option<u64> = Int(1),
        /// A file that the engine's output is appended to as it happens, with secrets masked and mode 0600.
        log_file: Option<PathBuf> = Path,
        /// Show what the engine is doing on the controller's standard error, once the task has run for 5 seconds.
        /// Needs the collection or the overlay. Nothing shows under `no_log` or `async`.
        progress: bool = Bool => default("true"),
        /// Leave `value` out of sensitive outputs, and mask copies of secrets in the others.
        hide_sensitive_outputs: bool = Bool => default("false"),
        /// Addresses of instances to replace. They are replaced in every run that names them.
        replace: Vec<String> = List(&Str),
        /// Leave out these addresses and what depends on them. OpenTofu only.
        excludes: Vec<String> = List(&Str),
        /// Compare the state with the real objects before planning.
        refresh: bool = Bool => default("true"),
        /// Only bring the state up to date with the real objects, and return what had changed as `drift`.
        refresh_only: bool = Bool => default("false"),
        /// Carry the state of all workspaces over to a changed backend. Different state there is never overwritten.
        /// Needs `force_init`.
        migrate_state: bool = Bool => default("false"),
        /// Provider addresses to rewrite in the state, as old address to new address.
        replace_providers: Map<String, Value> = Dict,
        /// Patterns for objects that have left the configuration and are to leave the state without being destroyed.
        forget: Vec<String> = List(&Str),
        /// Objects that have a new address.
        moves: Vec<Move> = List(&Record(Move::SPECS)),
        /// Existing objects to start managing.
        imports: Vec<Import> = List(&Record(Import::SPECS)),
        /// Patterns, or `source:` and a module source. The module and resource instances that match are changed one
        /// at a time.
        serialize: Vec<String> = List(&Str),
        /// The name of a lock that the task holds, across all projects and playbook runs on the host.
        mutex: Option<String> = Str,
        /// Seconds to wait for `mutex`.
        mutex_timeout: u64 = Int(0) => default("1800"),
        /// Where to draw a dependency cycle, if there is one: a `.svg`, `.dot` or `.mmd` file.
        graph_file: Option<PathBuf> = Path,
    }
}
