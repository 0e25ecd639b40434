# Copyright (c) The ansible-terraform maintainers
# SPDX-License-Identifier: GPL-3.0-or-later
"""Runs a module as the executable that suits the target."""

from __future__ import annotations

import datetime
import os
from collections.abc import Mapping
from contextlib import nullcontext
from typing import Any

from ansible.errors import AnsibleActionFail

from ..plugin_utils.pipelining import PipelinedAction
from ..plugin_utils.platforms import supported_machine


def plain(value: object) -> object:
    """Before 2.19, Ansible cannot write dates and inline vault values into a binary module's arguments."""
    if isinstance(value, Mapping):
        return {plain(key): plain(item) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [plain(item) for item in value]
    if isinstance(value, datetime.date):
        return value.isoformat()
    if getattr(value, "__ENCRYPTED__", False):
        return str(value)
    return value


class ActionModule(PipelinedAction):
    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        self._supports_async = True
        result: dict[str, Any] = super().run(tmp, task_vars)
        is_async = bool(self._task.async_val) and not self._connection.has_native_async
        module = self._task.action.rsplit(".", 1)[-1]
        try:
            machine = supported_machine(*self._platform(task_vars or {}))
            with self._pipelining() if self._may_pipeline(is_async) else nullcontext():
                result.update(
                    self._execute_module(
                        module_name=f"ferric.terraform.{module}_linux_{machine}",
                        module_args=plain(self._arguments(module)),
                        task_vars=task_vars,
                        wrap_async=is_async,
                    )
                )
        finally:
            if not is_async:
                self._remove_tmp_path(self._connection._shell.tmpdir)
        return result

    def _arguments(self, module: str) -> dict[str, Any]:
        arguments = dict(self._task.args)
        # Over SSH the task keyword only makes Ansible stop listening, and the engine would run on unwatched.
        if module == "terraform" and self._task.timeout and arguments.get("timeout") is None:
            arguments["timeout"] = self._task.timeout
        return arguments

    def _update_module_args(self, module_name: str, module_args: dict[str, Any], *args: Any, **kwargs: Any) -> None:
        super()._update_module_args(module_name, module_args, *args, **kwargs)
        # Messages should name the module as the task does, not the executable for one platform.
        module_args["_ansible_module_name"] = self._task.action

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
