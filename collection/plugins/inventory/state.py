# Copyright (c) The ansible-terraform maintainers
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

import json
import os
import shutil
import subprocess
from typing import Any

from ansible.errors import AnsibleParserError
from ansible.plugins.inventory import BaseInventoryPlugin, Constructable
from ansible.release import __version__ as ansible_version
from ansible.utils.display import Display

from ..plugin_utils.platforms import executable

DOCUMENTATION = r"""
name: state
short_description: Hosts from Terraform or OpenTofu state
author: The ansible-terraform maintainers
description:
  - Makes a host of each machine in the state, with its attributes as host variables. Sensitive ones are left out.
  - The name of the configuration file must end in C(.terraform.yml) or C(.terraform.yaml). Relative paths start
    from its folder.
extends_documentation_fragment:
  - constructed
options:
  plugin:
    description: The name of this plugin.
    required: true
    choices: [ferric.terraform.state]
  project_path:
    description: One root module or several. Unset, it is the configuration file's folder.
    type: raw
  workspace:
    description: A workspace that exists. Unset, it is C(TF_WORKSPACE), or else C(default).
    type: str
  state_file:
    description: A state file to read instead of the project's state, relative to the project.
    type: str
  binary_path:
    description: The engine. It runs only for remote or encrypted state.
    type: str
  resource_types:
    description: The types whose instances become hosts. Unset, the common AWS, Azure and Google machine types and
      C(ansible_host).
    type: list
    elements: str
    default: []
  hostnames:
    description: Attributes to name a host by, such as C(tags.Name) or C(private_ip). The first that is set counts.
      Without one, a host is named after its address.
    type: list
    elements: str
    default: []
"""

EXAMPLES = r"""
plugin: ferric.terraform.state
project_path: infra
hostnames: [tags.Name]
keyed_groups:
  - key: tags.Role
    prefix: role
"""


def as_data(value: object) -> object:
    """Keep text from being evaluated as a template. From 2.19 on, no text is unless it is marked as trusted."""
    if tuple(int(part) for part in ansible_version.split(".")[:2]) >= (2, 19):
        return value
    from ansible.utils.unsafe_proxy import wrap_var

    return wrap_var(value)


class InventoryModule(BaseInventoryPlugin, Constructable):
    NAME = "ferric.terraform.state"

    def verify_file(self, path: str) -> bool:
        return bool(super().verify_file(path)) and path.endswith((".terraform.yml", ".terraform.yaml"))

    def parse(self, inventory: Any, loader: Any, path: str, cache: bool = True) -> None:
        super().parse(inventory, loader, path, cache)
        self._read_config_data(path)
        found = self._ask_executable(os.path.dirname(os.path.abspath(path)))
        for warning in found["warnings"]:
            Display().warning(warning)
        for name, group in found["groups"].items():
            added = inventory.add_group(name)
            self._set_variables(added, group["variables"])
            for child in group["children"]:
                inventory.add_child(added, inventory.add_group(child))
        compose, groups, keyed_groups, strict = map(self.get_option, ("compose", "groups", "keyed_groups", "strict"))
        for host in found["hosts"]:
            name = inventory.add_host(host["name"])
            for group_name in host["groups"]:
                inventory.add_child(inventory.add_group(group_name), name)
            variables = self._set_variables(name, host["variables"])
            self._set_composite_vars(compose, variables, name, strict=strict)
            self._add_host_to_composed_groups(groups, variables, name, strict=strict)
            self._add_host_to_keyed_groups(keyed_groups, variables, name, strict=strict)

    def _set_variables(self, owner: str, variables: dict[str, object]) -> dict[str, object]:
        data = {name: as_data(value) for name, value in variables.items()}
        for name, value in data.items():
            self.inventory.set_variable(owner, name, value)
        return data

    def _ask_executable(self, folder: str) -> dict[str, Any]:
        def expanded(path: object) -> str | None:
            return None if path is None else os.path.expanduser(os.path.expandvars(str(path)))

        projects = self.get_option("project_path") or "."
        query = {
            "project_path": [expanded(project) for project in (projects if isinstance(projects, list) else [projects])],
            **{name: expanded(self.get_option(name)) for name in ("state_file", "binary_path")},
            **{name: self.get_option(name) for name in ("workspace", "resource_types", "hostnames")},
        }
        controller = os.uname()
        # On another platform, one that was built with cargo will do.
        built = shutil.which("ansible-terraform") if controller.sysname != "Linux" else None
        command = [built or str(executable(controller.sysname, controller.machine)), "inventory"]
        answer = subprocess.run(command, input=json.dumps(query), cwd=folder, capture_output=True, encoding="utf-8")
        if answer.returncode != 0:
            raise AnsibleParserError(answer.stderr.strip())
        found: dict[str, Any] = json.loads(answer.stdout)
        return found
