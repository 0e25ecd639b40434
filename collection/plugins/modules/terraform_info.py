# Generated from the option definitions by `make docs`. Do not edit.

import json

from ansible.module_utils.basic import AnsibleModule

DOCUMENTATION = r"""
module: "terraform_info"
short_description: "Read the resources in a Terraform or OpenTofu state"
description: [
  "Returns the resources and data sources in a state, with their attributes, and the names of the workspaces. It installs no provider, changes and creates nothing, and runs in check mode. It works in a fresh checkout, or with C(backend_type) in none at all."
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
  "addresses": {
    "description": "Return only the instances that these patterns cover. A module or resource covers all that is in it, and C(*) matches any text, as in C(aws_instance.*) or C(module.web). A pattern that covers nothing gives a warning.",
    "type": "list",
    "elements": "str"
  },
  "include_sensitive": {
    "description": "Return every attribute as it is stored. Otherwise those that are marked sensitive, named like a credential or a copy of the same instance's secrets are left out, and copies of other secrets in the state are masked.",
    "type": "bool",
    "default": false
  }
}
"""

EXAMPLES = r"""
- name: Read the web servers
  ferric.terraform.terraform_info:
    project_path: app
    addresses: [aws_instance.web]
  register: web

- name: Show their addresses
  ansible.builtin.debug:
    msg: "{{ web.resources | map(attribute='attributes.private_ip') | list }}"

- name: List the workspaces of a backend, with no checkout
  ferric.terraform.terraform_info:
    backend_type: s3
    backend_config: {bucket: states, key: app.tfstate, region: eu-west-1}
  register: app
"""

RETURN = r"""
{
  "resources": {
    "description": "For each instance, its C(address), C(type), C(name), C(module) (empty in the root module), C(provider) and C(attributes), and in C(omitted) the paths of the attributes that were left out.",
    "type": "list",
    "returned": "on success"
  },
  "workspaces": {
    "description": "The names of the backend's workspaces.",
    "type": "list",
    "returned": "on success"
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
