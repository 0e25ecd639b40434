# Copyright (c) The ansible-terraform maintainers
# SPDX-License-Identifier: GPL-3.0-or-later
"""Runs a module as the executable that suits the target."""

from __future__ import annotations

import os
from typing import Any

from ansible.errors import AnsibleActionFail

from ..plugin_utils.module_action import ModuleAction
from ..plugin_utils.platforms import supported_machine


class ActionModule(ModuleAction):
    def _executable(self, module: str, task_vars: dict[str, Any]) -> str:
        return f"ferric.terraform.{module}_linux_{supported_machine(*self._platform(task_vars))}"

    def _platform(self, task_vars: dict[str, Any]) -> tuple[str, str]:
        if self._connection.transport.rsplit(".", 1)[-1] == "local":
            return os.uname().sysname, os.uname().machine
        delegate = self._task.delegate_to
        host_vars = task_vars.get("ansible_delegated_vars", {}).get(delegate, {}) if delegate else task_vars
        facts = host_vars.get("ansible_facts", {})
        if facts.get("system") and facts.get("architecture"):
            return facts["system"], facts["architecture"]
        answer = self._low_level_execute_command("uname -sm", sudoable=False)
        words = answer["stdout"].split()
        if answer["rc"] != 0 or len(words) < 2:
            raise AnsibleActionFail(f"Cannot tell the target's platform, as `uname -sm` failed: {answer['stderr']}")
        # A login banner may come first.
        return words[-2], words[-1]
