# Copyright (c) The ansible-terraform maintainers
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

from typing import Any

from ansible.errors import AnsibleError
from ansible.plugins.lookup import LookupBase
from ansible.utils.display import Display

from ..plugin_utils.queries import as_data, ask

DOCUMENTATION = r"""
name: output
short_description: Outputs from Terraform or OpenTofu state
author: The ansible-terraform maintainers
description:
  - Returns the values of outputs, sensitive ones included, from one read of the state on the controller. It installs no
    provider, and changes and creates nothing. It works in a fresh checkout, or with C(backend_type) in none at all.
  - Relative paths start from the playbook's folder. What the modules call C(variables) is C(input_variables) here,
    because Ansible keeps that name for itself in lookups.
  - Text from the state is never evaluated as a template. From ansible-core 2.22 on, sensitive values are registered as
    secrets, which Ansible does not print.
extends_documentation_fragment:
  - ferric.terraform.options.lookup
options:
  _terms:
    description: The names of outputs. With none, the result is one dictionary of all outputs' values.
    type: list
    elements: str
"""

EXAMPLES = r"""
vpc_id: "{{ lookup('ferric.terraform.output', 'vpc_id', project_path='network') }}"

network: >-
  {{ lookup('ferric.terraform.output', backend_type='s3',
            backend_config={'bucket': 'states', 'key': 'network.tfstate', 'region': 'eu-west-1'}) }}
"""

RETURN = r"""
_raw:
  description: The value of each named output, or one dictionary of all.
  type: list
  elements: raw
"""


def register_secrets(secrets: list[str]) -> None:
    try:
        from ansible.module_utils.secrets import register_secrets as register
    except ImportError:
        # Before 2.22, Ansible cannot hide a value.
        return
    register(secrets)


class LookupModule(LookupBase):
    def run(self, terms: list[Any], variables: dict[str, Any] | None = None, **options: object) -> list[Any]:
        # An empty list of names must not turn into a request for all outputs.
        names = self._flatten(terms)
        if terms and not names:
            return []
        if not all(isinstance(name, str) for name in names):
            raise AnsibleError(f"The terms must be names of outputs, not: {', '.join(map(str, names))}")
        folder = (variables or {}).get("playbook_dir") or self._loader.get_basedir()
        answer = ask("lookup", {**options, "_ansible_terms": names}, str(folder))
        register_secrets(answer["secrets"])
        for warning in answer["warnings"]:
            Display().warning(warning)
        return [as_data(value) for value in answer["values"]]
