# Copyright (c) The ansible-terraform maintainers
# SPDX-License-Identifier: GPL-3.0-or-later
"""Runs one of our modules, for the collection and for the overlay on community.general.

The executable carries this file and those that it imports, to write them into the overlay: see src/install.rs.
"""

from __future__ import annotations

import datetime
from collections.abc import Mapping
from contextlib import nullcontext
from typing import Any

from ansible.module_utils.parsing.convert_bool import boolean

from .pipelining import PipelinedAction
from .progress import Watcher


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


class ModuleAction(PipelinedAction):
    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        self._supports_async = True
        result: dict[str, Any] = super().run(tmp, task_vars)
        task_vars = task_vars or {}
        is_async = bool(self._task.async_val) and not self._connection.has_native_async
        module = self._task.action.rsplit(".", 1)[-1]
        watcher = Watcher(self._connection, self._host_label(task_vars))
        try:
            executable, arguments = self._executable(module, task_vars), self._arguments(module)
            if self._shows_progress(module):
                arguments.update(watcher.start())
            with self._pipelining() if self._may_pipeline(is_async) else nullcontext():
                result.update(
                    self._execute_module(
                        module_name=executable, module_args=plain(arguments), task_vars=task_vars, wrap_async=is_async
                    )
                )
        finally:
            watcher.finish(result)
            if not is_async:
                self._remove_tmp_path(self._connection._shell.tmpdir)
        return result

    def _executable(self, module: str, task_vars: dict[str, Any]) -> str:
        """The name under which Ansible finds the file to run."""
        return str(self._task.action)

    def _shows_progress(self, module: str) -> bool:
        option = self._task.args.get("progress")
        # A value that is no boolean is for the module to refuse.
        is_wanted = option is None or boolean(str(option), strict=False)
        return module == "terraform" and is_wanted and not self._task.no_log and not self._task.async_val

    def _host_label(self, task_vars: dict[str, Any]) -> str:
        host, delegate = task_vars.get("inventory_hostname"), self._task.delegate_to
        return f"{host} -> {delegate}" if delegate and delegate != host else str(host)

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
