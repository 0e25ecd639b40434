# Copyright (c) The ansible-terraform maintainers
# SPDX-License-Identifier: GPL-3.0-or-later
"""Puts the executable's hosts and groups into Ansible's inventory, and applies the user's expressions to them."""

from __future__ import annotations

from functools import lru_cache
from typing import Any

from ansible.errors import AnsibleError
from ansible.plugins.inventory import Constructable

from .queries import TRUSTS_ONLY_MARKED_TEXT, as_data

# What the executable puts before the name of an attribute that Ansible reserves.
PREFIX = "terraform_"


def compile_each_expression_once(templar: Any) -> None:
    """Ansible compiles an expression anew for each host, which takes several times as long as evaluating it.

    This changes only the plugin's own templar. An Ansible that compiles in another place is slower, and still right.
    """
    if TRUSTS_ONLY_MARKED_TEXT:
        compiler, method = getattr(templar, "_engine", None), "_compile_expression"
    else:
        compiler, method = templar.environment, "from_string"
    if hasattr(compiler, method):
        setattr(compiler, method, lru_cache(getattr(compiler, method)))


class HostBuilder(Constructable):
    """It sets variables on the host itself: set by name, they would go to a group of the same name."""

    inventory: Any

    def add_groups(self, groups: dict[str, Any]) -> None:
        for name, group in groups.items():
            added = self.inventory.add_group(name)
            for variable, value in group["variables"].items():
                self.inventory.groups[added].set_variable(variable, as_data(value))
            for child in group["children"]:
                self.inventory.add_child(added, self.inventory.add_group(child))

    def add_hosts(self, hosts: list[dict[str, Any]], strict: bool) -> None:
        compose, groups, keyed_groups = map(self.get_option, ("compose", "groups", "keyed_groups"))
        for found in hosts:
            name = self.inventory.add_host(found["name"])
            for group in found["groups"]:
                self.inventory.add_host(name, group=self.inventory.add_group(group))
            host = self.inventory.hosts[name]
            variables = {variable: as_data(value) for variable, value in found["variables"].items()}
            # One call for each variable would take most of the time of a large inventory.
            host.vars.update(variables)

            attributes = {plain: variables[PREFIX + plain] for plain in found["prefixed"]}
            attributes.update({plain: as_data(value) for plain, value in found["withheld"].items()})
            composed = self._composed(compose, {**variables, **attributes}, name, strict) if compose else {}
            for variable, value in composed.items():
                host.set_variable(variable, value)
            # Ansible's own way to fetch the host's variables would put them above the whole attributes.
            if groups:
                known = {**host.get_vars(), **attributes, **composed}
                self._add_host_to_composed_groups(groups, known, name, strict=strict, fetch_hostvars=False)
            if keyed_groups:
                known = {**host.get_vars(), **attributes, **composed}
                self._add_host_to_keyed_groups(keyed_groups, known, name, strict=strict, fetch_hostvars=False)

    def _composed(self, compose: dict[str, str], known: dict[str, Any], host: str, strict: bool) -> dict[str, Any]:
        composed = {}
        for variable, expression in compose.items():
            try:
                composed[variable] = self._compose(expression, known)
            except Exception as error:
                if strict:
                    raise AnsibleError(f"Could not set {variable} for host {host}: {error}") from error
        return composed
