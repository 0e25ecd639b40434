//! The manual of the `terraform` module, apart from its options.

use super::options::Options;
use crate::ansible::docs::{Manual, ResultKey};
use crate::modules::reading;

pub const MANUAL: Manual = Manual {
    name: "terraform",
    summary: "Plan, apply and destroy with Terraform or OpenTofu",
    description: &[
        "Brings a Terraform or OpenTofu project to the wanted state and returns its outputs. It takes the options of \
         `community.general.terraform`, and supports check mode and diff mode.",
        "A pattern is an address as `terraform state list` prints it, in which `*` matches any run of characters. It \
         also covers the instances of what it names, and everything inside a module.",
    ],
    options: &[Options::SPECS],
    examples: "\
- name: Create the network
  ferric.terraform.terraform:
    project_path: network
    force_init: true
    check_destroy: true
    variables:
      zones: [a, b]
  register: network

- name: Keep one environment in its own state
  ferric.terraform.terraform:
    project_path: network
    force_init: true
    backend_config: {key: staging/network.tfstate}
    variables_files: [staging.tfvars]

- name: Save a plan for review
  ferric.terraform.terraform:
    project_path: network
    state: planned
    plan_file: release.tfplan

- name: Apply exactly that plan
  ferric.terraform.terraform:
    project_path: network
    plan_file: release.tfplan

- name: Rename a resource, and let nothing be deleted but the caches
  ferric.terraform.terraform:
    project_path: network
    moves: [{from: aws_vpc.this, to: aws_vpc.main}]
    check_destroy: true
    allow_destroy: [module.cache]

- name: Destroy it
  ferric.terraform.terraform:
    project_path: network
    state: absent
",
    results: &[
        ResultKey(
            "changed",
            "bool",
            "always",
            "Whether state or infrastructure changed or, in a preview, would. Moves, imports, forgets and changes of outputs count, and so does a run that failed half-way.",
        ),
        ResultKey("state", "str", "always", "The `state` that was asked for."),
        ResultKey(
            "workspace",
            "str",
            "always",
            "The workspace that was used. On HCP Terraform, the name that the service knows.",
        ),
        reading::BACKEND,
        ResultKey(
            "outputs",
            "dict",
            "on success, except with `initialized` and `validated`",
            "Each output's `sensitive`, `type` and `value`, as `output -json` prints them. In a preview, the current ones.",
        ),
        ResultKey(
            "stdout",
            "str",
            "always",
            "The engine's text: that of the apply or destroy if there was one, else that of the plan. After a failure it lacks the lines that only say that an object was refreshed or is still being worked on. Also as `stdout_lines`.",
        ),
        ResultKey("stderr", "str", "always", "The engine's error output. Also as `stderr_lines`."),
        ResultKey(
            "command",
            "str",
            "on success",
            "The apply, destroy or plan command that stands for `state`, whether or not it had to run.",
        ),
        ResultKey("diff", "dict", "in diff mode", "The engine's plan text."),
        ResultKey(
            "changes",
            "list",
            "always",
            "`address` and `action` of each change, sorted, with `previous_address` or `import_id` where they apply, and after a failure `done`. An update or a replacement has `attributes`, the names of the top-level attributes that differ, and a replacement has `forced_by`, those that force it. The actions are `create`, `update`, `delete`, `replace` and `forget`, or `move` or `import` if nothing else happens to the object. A provider's action is listed as `invoke`.",
        ),
        ResultKey("summary", "dict", "always", "The number of `changes` with each action."),
        ResultKey("output_changes", "list", "always", "The names of the outputs that change."),
        ResultKey(
            "planned_outputs",
            "dict",
            "in check mode and with `planned`",
            "The outputs to come, shaped like `outputs`. An unknown one has `unknown` set, and neither it nor a sensitive one has a `value`.",
        ),
        ResultKey(
            "drift",
            "list",
            "always",
            "`address`, `action` and, for an update, `attributes` of what was changed outside the engine. Filled with `refresh_only` and whenever the plan has changes.",
        ),
        ResultKey(
            "diagnostics",
            "list",
            "on failure, and with `initialized` and `validated`",
            "`severity`, `summary`, `detail`, `file` and `line` of each of the engine's errors and warnings, and the `addresses` of the resources that have it.",
        ),
        ResultKey(
            "cycles",
            "list",
            "on a dependency cycle",
            "The `members` and `edges` of each cycle. An edge has `from`, which refers to `to`, and the `file` and `line` of that reference.",
        ),
        ResultKey(
            "state_lock",
            "dict",
            "when somebody else holds the state",
            "The lock's `id`, `who`, `operation` and `created`, each null if the backend does not tell.",
        ),
        ResultKey("rc", "int", "when the engine fails", "Its exit code, or minus the signal that killed it."),
        ResultKey("cmd", "str", "when the engine fails", "The command that failed."),
        ResultKey(
            "engine",
            "dict",
            "once the engine has answered",
            "Its `name`, which is `terraform` or `opentofu`, and its `version`.",
        ),
        reading::STEPS,
    ],
};
