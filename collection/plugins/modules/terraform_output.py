# Generated from the option definitions by `make docs`. Do not edit.

import json

from ansible.module_utils.basic import AnsibleModule

DOCUMENTATION = r"""
module: "terraform_output"
short_description: "Read the outputs of a Terraform or OpenTofu project"
description: [
  "Returns a project's outputs from its state. It installs no provider, changes and creates nothing, and runs in check mode. It works in a fresh checkout, or with C(backend_type) in none at all."
]
author: [
  "The ansible-terraform maintainers"
]
options: {
  "project_path": {
    "description": "The folder of the root module. It need not be initialised. Required unless C(state_file) or C(backend_type) is given.",
    "type": "path"
  },
  "workspace": {
    "description": "A workspace that exists. Unset, it is C(TF_WORKSPACE), or else C(default).",
    "type": "str"
  },
  "state_file": {
    "description": "A state file to read instead of the project's state, relative to the project if there is one.",
    "type": "path"
  },
  "backend_config": {
    "description": "Backend settings, laid over the project's backend block. With no backend option, an initialised project is read as it was initialised.",
    "type": "dict"
  },
  "backend_config_files": {
    "description": "Files of backend settings. They win over C(backend_config).",
    "type": "list",
    "elements": "path"
  },
  "backend_type": {
    "description": "The type of backend, such as C(s3), to use instead of the project's block or with no project. C(cloud) means a C(cloud) block.",
    "type": "str"
  },
  "variables": {
    "description": "Input variables, for a backend or a state encryption that uses them.",
    "type": "dict"
  },
  "variables_files": {
    "description": "Files of such variables.",
    "type": "list",
    "elements": "path"
  },
  "binary_path": {
    "description": "The engine, as for the C(terraform) module. It runs only for remote or encrypted state.",
    "type": "path"
  },
  "name": {
    "description": "Return just this output, as C(value).",
    "type": "str"
  },
  "format": {
    "description": "With C(raw), which needs C(name), a string, number or boolean is returned as text.",
    "type": "str",
    "default": "json",
    "choices": [
      "json",
      "raw"
    ]
  },
  "hide_sensitive_outputs": {
    "description": "Leave the values of sensitive outputs out of the result, and mask copies of secrets in the others.",
    "type": "bool",
    "default": false
  }
}
"""

EXAMPLES = r"""
- name: Read one output
  ferric.terraform.terraform_output:
    project_path: network
    name: vpc_id
  register: vpc

- name: Read all outputs of a state, with no checkout
  ferric.terraform.terraform_output:
    backend_type: s3
    backend_config: {bucket: states, key: staging/network.tfstate, region: eu-west-1}
    hide_sensitive_outputs: true
  register: network
"""

RETURN = r"""
{
  "outputs": {
    "description": "Each output's C(sensitive), C(type) and C(value), as C(output -json) prints them.",
    "type": "dict",
    "returned": "without name"
  },
  "value": {
    "description": "The value of that output.",
    "type": "raw",
    "returned": "with name"
  },
  "backend": {
    "description": "The C(type) of backend, and the C(location) of the state as one line with no credentials.",
    "type": "dict",
    "returned": "once the state is known"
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
