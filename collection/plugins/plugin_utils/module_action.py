# Copyright (c) The ansible-terraform maintainers
# SPDX-License-Identifier: GPL-3.0-or-later
"""Runs one of our modules, for the collection and for the overlay on community.general.

The executable carries this file and those that it imports, to write them into the overlay: see src/install.
"""

from __future__ import annotations

import datetime
from collections.abc import Mapping
from typing import Any

from ansible.errors import AnsibleActionFail
from ansible.module_utils.parsing.convert_bool import boolean
from ansible.plugins.action import ActionBase

from .platforms import bundled_platforms, controller_platform, how_to_get_one
from .progress import Watcher

# This file is imported as ansible_collections.NAMESPACE.NAME.plugins…
COLLECTION = ".".join(__name__.split(".")[1:3])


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


class ModuleAction(ActionBase):
    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        self._supports_async = True
        result: dict[str, Any] = super().run(tmp, task_vars)
        task_vars = task_vars or {}
        is_async = bool(self._task.async_val) and not self._connection.has_native_async
        module = self._task.action.rsplit(".", 1)[-1]
        watcher = Watcher(self._connection, self._host_label(task_vars))
        try:
            arguments = self._arguments(module)
            if self._shows_progress(module):
                arguments.update(watcher.start())
            result.update(self._run_executable(arguments, task_vars, is_async))
        finally:
            watcher.finish(result)
            # An async job that has started has taken the folder over, and this then does nothing.
            self._remove_tmp_path(self._connection._shell.tmpdir)
        return result

    def _run_executable(self, arguments: dict[str, Any], task_vars: dict[str, Any], is_async: bool) -> dict[str, Any]:
        """Runs the one that the task's host has, through bin/launcher. If it has none, uploads one for it to keep."""
        # In a script's arguments, Ansible would replace the text syslog.LOG_USER with the configured facility.
        task_vars = {**task_vars, "ansible_syslog_facility": "LOG_USER"}

        def call(file: str, arguments: dict[str, Any], is_async: bool) -> dict[str, Any]:
            name = f"{COLLECTION}.ansible_terraform_{file.replace('-', '_')}"
            reply: dict[str, Any] = self._execute_module(
                module_name=name, module_args=plain(arguments), task_vars=task_vars, wrap_async=is_async
            )
            return reply

        is_local = self._connection.transport.rsplit(".", 1)[-1] == "local"
        if is_local and controller_platform() in bundled_platforms():
            return call(controller_platform(), arguments, is_async)

        # The reply of an async job would come too late to act on. So the launcher is first tried with no options,
        # which the executable refuses at once.
        reply = call("launcher", {} if is_async else arguments, is_async=False)
        if "not_launched" not in reply:
            return call("launcher", arguments, is_async) if is_async else reply
        host = reply["not_launched"]
        if host["platform"] not in bundled_platforms():
            raise AnsibleActionFail(how_to_get_one(host["platform"], host["version_on_path"]))
        return call(host["platform"], {**arguments, "_ansible_keep_as": host["keep_as"]}, is_async)

    def _shows_progress(self, module: str) -> bool:
        option = self._task.args.get("progress")
        # A value that is no boolean is for the module to refuse.
        is_wanted = option is None or boolean(str(option), strict=False)
        return module == "terraform" and is_wanted and not self._task.no_log and not self._task.async_val

    def _host_label(self, task_vars: dict[str, Any]) -> str:
        host, delegate = task_vars.get("inventory_hostname"), self._task.delegate_to
        return f"{host} -> {delegate}" if delegate and delegate != host else str(host)

    def _arguments(self, module: str) -> dict[str, Any]:
        arguments = {**self._task.args, "_ansible_task_action": self._task.action}
        # Over SSH the task keyword only makes Ansible stop listening, and the engine would run on unwatched.
        if module == "terraform" and self._task.timeout and arguments.get("timeout") is None:
            arguments["timeout"] = self._task.timeout
        return arguments
