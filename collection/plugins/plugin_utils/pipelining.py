# Copyright (c) The ansible-terraform maintainers
# SPDX-License-Identifier: GPL-3.0-or-later
"""Pipelining for a binary module, which Ansible itself sends with six or seven separate SSH commands."""

from __future__ import annotations

import os
import secrets
import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ansible.plugins.action import ActionBase


class PipelinedAction(ActionBase):
    # By name. While this is set, files wait here to travel on the standard input of the module's own command.
    _held_files: dict[str, bytes] | None = None

    def _may_pipeline(self, is_async: bool) -> bool:
        # Under become, the command would make the temporary folder as the wrong user.
        return (
            self._connection.transport.rsplit(".", 1)[-1] == "ssh"
            and self._connection._shell.SHELL_FAMILY == "sh"
            and self._connection._shell.tmpdir is None
            and not self._connection.become
            and bool(self._is_pipelining_enabled("new", is_async))
        )

    @contextmanager
    def _pipelining(self) -> Iterator[None]:
        # Only the target can expand remote_tmp, so this name stands in for the whole path.
        self._held_files, self._connection._shell.tmpdir = {}, f"ansible-tmp-{secrets.token_hex(12)}"
        try:
            yield
        finally:
            self._held_files, self._connection._shell.tmpdir = None, None

    def _transfer_file(self, local_path: str, remote_path: str) -> Any:
        if self._held_files is None:
            return super()._transfer_file(local_path, remote_path)
        self._held_files[os.path.basename(remote_path)] = Path(os.fsdecode(local_path)).read_bytes()
        return remote_path

    def _fixup_perms2(self, remote_paths: list[str], *args: Any, **kwargs: Any) -> Any:
        return remote_paths if self._held_files else super()._fixup_perms2(remote_paths, *args, **kwargs)

    def _low_level_execute_command(self, cmd: str, *args: Any, **kwargs: Any) -> Any:
        if self._held_files:
            name = self._connection._shell.tmpdir
            cmd = (
                f'folder="$(echo {self.get_shell_option("remote_tmp")})/{name}"; trap \'rm -rf "$folder"\' EXIT; '
                f"{unpacking(self._held_files)} && " + cmd.replace(name, '"$folder"')
            )
            kwargs["in_data"] = b"".join(self._held_files.values())
        return super()._low_level_execute_command(cmd, *args, **kwargs)


def unpacking(files: dict[str, bytes]) -> str:
    """The shell command that splits standard input into these private files in $folder."""
    steps, start = ["umask 077", 'mkdir -p "$folder"', 'cd "$folder"', "cat >upload"], 1
    for name, content in files.items():
        steps.append(f"tail -c +{start} upload | head -c {len(content)} >{shlex.quote(name)}")
        start += len(content)
    # Input that is left unread would make Ansible blame the connection.
    return f"({' && '.join(steps)} && rm upload && chmod u+x ./* || {{ cat >/dev/null; exit 1; }})"
