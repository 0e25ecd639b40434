# Generated from the option definitions by `make docs`. Do not edit.

import json

from ansible.module_utils.basic import AnsibleModule

DOCUMENTATION = r"""
module: "terraform"
short_description: "Plan, apply and destroy with Terraform or OpenTofu"
description: [
  "Brings a Terraform or OpenTofu project to the wanted state and returns its outputs. It takes the options of C(community.general.terraform), and supports check mode and diff mode.",
  "A pattern is an address as C(terraform state list) prints it, in which C(*) matches any run of characters. It also covers the instances of what it names, and everything inside a module."
]
author: [
  "The ansible-terraform maintainers"
]
options: {
  "project_path": {
    "description": "The folder of the root module. All other relative paths start from here.",
    "type": "path",
    "required": true
  },
  "state": {
    "description": "C(present) applies the configuration and C(absent) destroys what it manages. C(planned) saves a plan to C(plan_file) and applies nothing. C(initialized) only runs init, whatever C(force_init) says. C(validated) only runs the engine's C(validate), for which it needs no backend, credentials or variables.",
    "type": "str",
    "default": "present",
    "choices": [
      "present",
      "absent",
      "planned",
      "initialized",
      "validated"
    ]
  },
  "binary_path": {
    "description": "The engine: Terraform, OpenTofu or Terragrunt. A bare name is looked up on C(PATH). A relative path is tried from the project, then from the working directory. Unset, it is C(terraform), or else C(tofu).",
    "type": "path"
  },
  "force_init": {
    "description": "Initialise the project first. Without this, init never runs.",
    "type": "bool",
    "default": false
  },
  "overwrite_init": {
    "description": "When C(force_init) runs init. C(true): always. Unset: unless it could change nothing. C(false): not if the directory has a backend record, C(.terraform/terraform.tfstate), and otherwise as if unset.",
    "type": "bool"
  },
  "init_reconfigure": {
    "description": "Let init switch to a changed backend and leave the old state where it is.",
    "type": "bool",
    "default": false
  },
  "provider_upgrade": {
    "description": "Let init take the newest providers and modules that the constraints allow.",
    "type": "bool",
    "default": false
  },
  "backend_config": {
    "description": "Backend settings for init. A string means what C(-backend-config name=value) means. Booleans, null, lists and maps arrive as themselves.",
    "type": "dict"
  },
  "backend_config_files": {
    "description": "Files of backend settings. They win over C(backend_config).",
    "type": "list",
    "elements": "path"
  },
  "plugin_paths": {
    "description": "Folders that init takes providers from, instead of downloading them.",
    "type": "list",
    "elements": "path"
  },
  "workspace": {
    "description": "The workspace, which is created if it is missing. The directory's own selection is not changed. Unset, it is C(TF_WORKSPACE), or else C(default); with a C(cloud) or C(remote) backend, the block's C(name) or else the directory's selection.",
    "type": "str"
  },
  "purge_workspace": {
    "description": "With C(absent), delete the workspace afterwards, unless it is C(default).",
    "type": "bool",
    "default": false
  },
  "variables": {
    "description": "Input variables. A string, number or boolean means what C(-var name=value) means. Lists, maps and null arrive as themselves. A name that the configuration does not declare is an error.",
    "type": "dict"
  },
  "complex_vars": {
    "description": "Has no effect: lists and maps always work.",
    "type": "bool",
    "default": false
  },
  "variables_files": {
    "description": "Variable files. Later ones win over earlier ones, and all of them over C(variables), with a warning.",
    "type": "list",
    "aliases": [
      "variables_file"
    ],
    "elements": "path"
  },
  "plan_file": {
    "description": "With C(planned), where the plan is saved, with mode 0600. Otherwise the exact plan to apply; with C(absent) it may only delete. It is refused if it was made with other values than C(variables).",
    "type": "path"
  },
  "destroy": {
    "description": "With C(planned), save a plan that destroys everything. C(absent) with C(plan_file) applies it.",
    "type": "bool",
    "default": false
  },
  "plan_json_file": {
    "description": "Where to write the plan as C(show -json) prints it, with mode 0600 and secrets in clear, for policy and cost tools. It is written once the guards have passed the plan, and not in check mode.",
    "type": "path"
  },
  "state_file": {
    "description": "The state file for every command, created if it is missing. Only for the local backend.",
    "type": "path"
  },
  "targets": {
    "description": "Limit the run to these addresses and what they depend on.",
    "type": "list",
    "elements": "str"
  },
  "lock": {
    "description": "Let the engine lock the state.",
    "type": "bool",
    "default": true
  },
  "lock_timeout": {
    "description": "Seconds to wait for the state, both for another task on this host and for the engine's own lock.",
    "type": "int"
  },
  "force_unlock": {
    "description": "The ID of a dead job's lock, as C(state_lock) returns it. If the state is locked with exactly this ID, the lock is released and the task goes on. Never in check mode.",
    "type": "str"
  },
  "parallelism": {
    "description": "How many operations the engine runs at once.",
    "type": "int"
  },
  "check_destroy": {
    "description": "Refuse a plan that deletes anything. A replacement is allowed. No effect with C(absent).",
    "type": "bool",
    "default": false
  },
  "no_color": {
    "description": "Leave colour codes out of the engine's text.",
    "type": "bool",
    "default": true
  },
  "check_replace": {
    "description": "Refuse a plan that replaces anything.",
    "type": "bool",
    "default": false
  },
  "allow_destroy": {
    "description": "Patterns for the addresses that the guards let through.",
    "type": "list",
    "elements": "str"
  },
  "timeout": {
    "description": "Seconds for the whole task. Then the engine is interrupted once and saves its state, and the task fails.",
    "type": "int"
  },
  "log_file": {
    "description": "A file that the engine's output is appended to as it happens, with secrets masked and mode 0600.",
    "type": "path"
  },
  "progress": {
    "description": "Show what the engine is doing on the controller's standard error, once the task has run for 5 seconds. Needs the collection or the overlay. Nothing shows under C(no_log) or C(async).",
    "type": "bool",
    "default": true
  },
  "hide_sensitive_outputs": {
    "description": "Leave C(value) out of sensitive outputs, and mask copies of secrets in the others.",
    "type": "bool",
    "default": false
  },
  "replace": {
    "description": "Addresses of instances to replace. They are replaced in every run that names them.",
    "type": "list",
    "elements": "str"
  },
  "excludes": {
    "description": "Leave out these addresses and what depends on them. OpenTofu only.",
    "type": "list",
    "elements": "str"
  },
  "refresh": {
    "description": "Compare the state with the real objects before planning.",
    "type": "bool",
    "default": true
  },
  "refresh_only": {
    "description": "Only bring the state up to date with the real objects, and return what had changed as C(drift).",
    "type": "bool",
    "default": false
  },
  "migrate_state": {
    "description": "Carry the state of all workspaces over to a changed backend. Different state there is never overwritten. Needs C(force_init).",
    "type": "bool",
    "default": false
  },
  "replace_providers": {
    "description": "Provider addresses to rewrite in the state, as old address to new address.",
    "type": "dict"
  },
  "forget": {
    "description": "Patterns for objects that have left the configuration and are to leave the state without being destroyed.",
    "type": "list",
    "elements": "str"
  },
  "moves": {
    "description": "Objects that have a new address.",
    "type": "list",
    "elements": "dict",
    "suboptions": {
      "from": {
        "description": "The address in the state.",
        "type": "str",
        "required": true
      },
      "to": {
        "description": "The address in the configuration.",
        "type": "str",
        "required": true
      }
    }
  },
  "imports": {
    "description": "Existing objects to start managing.",
    "type": "list",
    "elements": "dict",
    "suboptions": {
      "to": {
        "description": "The address in the configuration.",
        "type": "str",
        "required": true
      },
      "id": {
        "description": "The provider's ID for the existing object.",
        "type": "str",
        "required": true
      }
    }
  },
  "serialize": {
    "description": "Patterns, or C(source:) and a module source. The module and resource instances that match are changed one at a time.",
    "type": "list",
    "elements": "str"
  },
  "mutex": {
    "description": "The name of a lock that the task holds, across all projects and playbook runs on the host.",
    "type": "str"
  },
  "mutex_timeout": {
    "description": "Seconds to wait for C(mutex).",
    "type": "int",
    "default": 1800
  },
  "graph_file": {
    "description": "Where to draw a dependency cycle, if there is one: a C(.svg), C(.dot) or C(.mmd) file.",
    "type": "path"
  }
}
"""

EXAMPLES = r"""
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
"""

RETURN = r"""
{
  "changed": {
    "description": "Whether state or infrastructure changed or, in a preview, would. Moves, imports, forgets and changes of outputs count, and so does a run that failed half-way.",
    "type": "bool",
    "returned": "always"
  },
  "state": {
    "description": "The C(state) that was asked for.",
    "type": "str",
    "returned": "always"
  },
  "workspace": {
    "description": "The workspace that was used. On HCP Terraform, the name that the service knows.",
    "type": "str",
    "returned": "always"
  },
  "backend": {
    "description": "The C(type) of backend, and the C(location) of the state as one line with no credentials.",
    "type": "dict",
    "returned": "once the state is known"
  },
  "outputs": {
    "description": "Each output's C(sensitive), C(type) and C(value), as C(output -json) prints them. In a preview, the current ones.",
    "type": "dict",
    "returned": "on success, except with initialized and validated"
  },
  "stdout": {
    "description": "The engine's text: that of the apply or destroy if there was one, else that of the plan. After a failure it lacks the lines that only say that an object was refreshed or is still being worked on. Also as C(stdout_lines).",
    "type": "str",
    "returned": "always"
  },
  "stderr": {
    "description": "The engine's error output. Also as C(stderr_lines).",
    "type": "str",
    "returned": "always"
  },
  "command": {
    "description": "The apply, destroy or plan command that stands for C(state), whether or not it had to run.",
    "type": "str",
    "returned": "on success"
  },
  "diff": {
    "description": "The engine's plan text.",
    "type": "dict",
    "returned": "in diff mode"
  },
  "changes": {
    "description": "C(address) and C(action) of each change, sorted, with C(previous_address) or C(import_id) where they apply, and after a failure C(done). An update or a replacement has C(attributes), the names of the top-level attributes that differ, and a replacement has C(forced_by), those that force it. The actions are C(create), C(update), C(delete), C(replace) and C(forget), or C(move) or C(import) if nothing else happens to the object. A provider's action is listed as C(invoke).",
    "type": "list",
    "returned": "always"
  },
  "summary": {
    "description": "The number of C(changes) with each action.",
    "type": "dict",
    "returned": "always"
  },
  "output_changes": {
    "description": "The names of the outputs that change.",
    "type": "list",
    "returned": "always"
  },
  "planned_outputs": {
    "description": "The outputs to come, shaped like C(outputs). An unknown one has C(unknown) set, and neither it nor a sensitive one has a C(value).",
    "type": "dict",
    "returned": "in check mode and with planned"
  },
  "drift": {
    "description": "C(address), C(action) and, for an update, C(attributes) of what was changed outside the engine. Filled with C(refresh_only) and whenever the plan has changes.",
    "type": "list",
    "returned": "always"
  },
  "diagnostics": {
    "description": "C(severity), C(summary), C(detail), C(file) and C(line) of each of the engine's errors and warnings, and the C(addresses) of the resources that have it.",
    "type": "list",
    "returned": "on failure, and with initialized and validated"
  },
  "cycles": {
    "description": "The C(members) and C(edges) of each cycle. An edge has C(from), which refers to C(to), and the C(file) and C(line) of that reference.",
    "type": "list",
    "returned": "on a dependency cycle"
  },
  "state_lock": {
    "description": "The lock's C(id), C(who), C(operation) and C(created), each null if the backend does not tell.",
    "type": "dict",
    "returned": "when somebody else holds the state"
  },
  "rc": {
    "description": "Its exit code, or minus the signal that killed it.",
    "type": "int",
    "returned": "when the engine fails"
  },
  "cmd": {
    "description": "The command that failed.",
    "type": "str",
    "returned": "when the engine fails"
  },
  "engine": {
    "description": "Its C(name), which is C(terraform) or C(opentofu), and its C(version).",
    "type": "dict",
    "returned": "once the engine has answered"
  },
  "steps": {
    "description": "C(command), C(rc) and C(seconds) of each process that ran.",
    "type": "list",
    "returned": "always"
  }
}
"""


def main() -> None:
    """Only ansible-lint calls this, to check a task's arguments. The action plugin runs an executable instead."""
    options = json.loads(DOCUMENTATION.partition("\noptions: ")[2].replace('"suboptions"', '"options"'))
    AnsibleModule(options).fail_json(msg="This module must be run through its action plugin")


if __name__ == "__main__":
    main()
