# Copyright (c) The ansible-terraform maintainers
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

import hashlib
import json
import os
from collections.abc import Mapping
from typing import Any

from ansible.inventory.data import InventoryData
from ansible.plugins.inventory import BaseInventoryPlugin, Cacheable
from ansible.utils.display import Display

from ..plugin_utils.hosts import HostBuilder, compile_each_expression_once
from ..plugin_utils.queries import ask

DOCUMENTATION = r"""
name: state
short_description: Hosts from Terraform or OpenTofu state
author: The ansible-terraform maintainers
description:
  - Makes a host of each machine in the state, with its attributes as host variables. Secret ones are left out. It
    installs no provider, and changes and creates nothing. It works in a fresh checkout, or with C(backend_type) in
    none at all.
  - The name of the configuration file must end in C(terraform.yml) or C(terraform.yaml). Relative paths start
    from its folder. Options may hold templates, which see lookups and extra variables.
  - An attribute with a name that Ansible reserves, such as C(tags), becomes a variable with the prefix C(terraform_).
    Expressions in the configuration file know it by both names.
  - An inventory that holds a secret is not cached.
extends_documentation_fragment:
  - ferric.terraform.options.inventory
  - constructed
  - inventory_cache
options:
  plugin:
    description: The name of this plugin.
    required: true
    choices: [ferric.terraform.state]
"""

EXAMPLES = r"""
plugin: ferric.terraform.state
project_path: infra
hostnames: [tags.Name]
keyed_groups:
  - key: tags.Role
    prefix: role
"""

# These are evaluated for each host.
EXPRESSIONS = ("compose", "groups", "keyed_groups")
# Ansible checks these. The executable checks all others, and refuses what it does not know.
ANSIBLE_OPTIONS = (
    *EXPRESSIONS,
    *("plugin", "strict", "leading_separator", "use_extra_vars"),
    *("cache", "cache_plugin", "cache_connection", "cache_prefix", "cache_timeout"),
)


class InventoryModule(BaseInventoryPlugin, HostBuilder, Cacheable):
    NAME = "ferric.terraform.state"

    def verify_file(self, path: str) -> bool:
        return bool(super().verify_file(path)) and path.endswith(("terraform.yml", "terraform.yaml"))

    def set_options(self, task_keys: Any = None, var_options: Any = None, direct: Any = None) -> None:
        """Ansible would convert each option to its type while it is still a template."""
        own = {name: value for name, value in (direct or {}).items() if name in ANSIBLE_OPTIONS}
        own.update({name: self._render(value) for name, value in own.items() if name not in EXPRESSIONS})
        super().set_options(task_keys=task_keys, var_options=var_options, direct=own)

    def parse(self, inventory: Any, loader: Any, path: str, cache: bool = True) -> None:
        super().parse(inventory, loader, path, cache)
        typed = self._read_config_data(path)
        query = {name: self._render(value) for name, value in typed.items() if name not in ANSIBLE_OPTIONS}
        query["_ansible_options"] = ANSIBLE_OPTIONS
        compile_each_expression_once(self.templar)
        folder = os.path.dirname(os.path.abspath(path))
        if self.get_option("cache"):
            found = self._ask_through_cache(query, folder, may_reuse=cache)
        else:
            found = ask("inventory", query, folder)
        for warning in found["warnings"]:
            Display().warning(warning)
        self.add_groups(found["groups"])
        self.add_hosts(found["hosts"], strict=self.get_option("strict"))

    def _render(self, value: object) -> object:
        self.templar.available_variables = self._vars
        return self.templar.template(value)

    def _ask_through_cache(self, query: Mapping[str, object], folder: str, may_reuse: bool) -> Any:
        """The cache holds the executable's answer without its secrets. Expressions are evaluated anew on every run."""
        # Whether an answer may be stored depends on the expressions, and so on what they can see.
        extra_vars = self._vars if self.get_option("use_extra_vars") else {}
        parts = [ask("inventory-key", query, folder), extra_vars, *map(self.get_option, EXPRESSIONS)]
        key = f"{self.NAME}_{hashlib.sha256(repr(parts).encode()).hexdigest()[:32]}"
        stored = self._cache.get(key)
        if stored and may_reuse:
            return json.loads(stored)
        found = ask("inventory", {**query, "_ansible_caches": True}, folder)
        holds_secrets = found["holds_secrets"] or self._expressions_use_secrets(found["hosts"])
        if holds_secrets:
            Display().warning(f"The inventory from {folder} is not cached, because its hosts hold a secret")
        # A state with no hosts is usually about to get its first apply.
        if found["hosts"] and not holds_secrets:
            self._cache[key] = json.dumps({**found, "hosts": without_secrets(found["hosts"])})
        elif stored:
            # Ansible passes no deletion on to the cache plugin.
            self._cache[key] = ""
        return found

    def _expressions_use_secrets(self, hosts: list[dict[str, Any]]) -> bool:
        with_secrets = [host for host in hosts if host["withheld"]]
        if not any(map(self.get_option, EXPRESSIONS)):
            return False
        return self._rehearse(with_secrets) != self._rehearse(without_secrets(with_secrets))

    def _rehearse(self, hosts: list[dict[str, Any]]) -> list[dict[str, Any]]:
        """The variables and groups that these hosts would end up with, leaving the real inventory as it is."""
        real, self.inventory = self.inventory, InventoryData()
        try:
            for name in (host["name"] for host in hosts if host["name"] in real.hosts):
                self.inventory.add_host(name)
                self.inventory.hosts[name].vars.update(real.hosts[name].vars)
            self.add_hosts(hosts, strict=False)
            return [host.get_vars() for host in self.inventory.hosts.values()]
        finally:
            self.inventory = real


def without_secrets(hosts: list[dict[str, Any]]) -> list[dict[str, Any]]:
    return [{**host, "withheld": {}} for host in hosts]
