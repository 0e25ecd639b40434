# Copyright (c) The ansible-terraform maintainers
# SPDX-License-Identifier: GPL-3.0-or-later
"""Shows a module's progress while it runs.

Ansible hands over a command's output only when the command has ended. So the module writes its lines to a named pipe
(src/system/pipe.rs), and a thread fetches them with commands of its own, each of which waits until there is one.
"""

from __future__ import annotations

import contextvars
import copy
import errno
import os
import secrets
import select
import shlex
import tempfile
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any

from ansible.constants import DEFAULT_LOCAL_TMP
from ansible.utils.display import Display

# The module says nothing sooner, so a shorter task is spared every extra command.
QUIET_SECONDS = 5
PAUSE_SECONDS = 0.5
# How long the end of a task waits for lines that are on their way.
LAST_FETCH_SECONDS = 2
# With more tasks than this showing progress at once, they share one line a second.
MOST_TASKS_IN_FULL = 4
# A server may ban a client that keeps failing to log in.
MOST_FAILURES = 3
# These start a process for each command. Other connections may share a socket that two threads would garble.
TRANSPORTS = ("local", "ssh")

PIPE_PREFIX = "/tmp/ansible-terraform-run-"
# Whatever a login script prints comes before this.
START_MARK = "progress follows"
# The path comes on standard input, because other users can read a command line. Opening the pipe for writing first
# keeps the shell from waiting for ever on one whose module was killed.
FETCH = (
    f'read -r pipe; echo {START_MARK}; test -p "$pipe" || exit 0; '
    'exec 3<>"$pipe" <"$pipe" 3>&-; dd bs=65536 count=1 2>/dev/null'
)


class Watcher:
    """Shows the progress of one run of a module. Nothing that goes wrong in here reaches the task."""

    def __init__(self, connection: Any, host: str) -> None:
        self._connection = connection
        self._host = host
        self._names = f"{secrets.token_hex(16)}/{secrets.token_hex(16)}"
        self._has_ended = threading.Event()
        self._thread: threading.Thread | None = None
        self._is_crowded = False

    def start(self) -> dict[str, str]:
        """Returns the arguments that make the module report."""
        with suppress(Exception):
            if self._connection.transport.rsplit(".", 1)[-1] in TRANSPORTS:
                # A connection keeps the state of its running command in its attributes, so the thread needs its own.
                self._connection = copy.copy(self._connection)
                self._connection.set_become_plugin(None)
                thread = threading.Thread(target=contextvars.copy_context().run, args=[self._watch], daemon=True)
                thread.start()
                self._thread = thread
                return {"_ansible_progress_pipe": self._names}
        return {}

    def finish(self, result: dict[str, Any]) -> None:
        """Takes the last lines out of the module's result, and shows them."""
        self._has_ended.set()
        unread = result.pop("unread_progress", [])
        if self._thread:
            self._thread.join(LAST_FETCH_SECONDS)
        with suppress(Exception):
            self._show(unread)

    def _watch(self) -> None:
        if self._has_ended.wait(QUIET_SECONDS):
            return
        with suppress(Exception):
            # Each task runs in a process of its own. They count each other by files, in the folder that Ansible
            # keeps for the whole run.
            register = Path(DEFAULT_LOCAL_TMP, "terraform-progress")
            register.mkdir(exist_ok=True)
            with tempfile.NamedTemporaryFile(dir=register):
                self._follow(register)

    def _follow(self, register: Path) -> None:
        failures = misses = 0
        while failures < MOST_FAILURES:
            lines = self._fetch()
            failures = failures + 1 if lines is None else 0
            # There is no pipe while the module is being uploaded, and never one if the target's /tmp is not writable.
            misses = 0 if lines else misses + 1
            tasks = len(os.listdir(register))
            # Lines that piled up during a crowd's long pause are old, even if the crowd has gone by now.
            self._is_crowded |= tasks > MOST_TASKS_IN_FULL
            self._show(lines or [])
            self._is_crowded = tasks > MOST_TASKS_IN_FULL
            if self._has_ended.wait(tasks if self._is_crowded and lines else PAUSE_SECONDS * max(1, misses)):
                return

    def _fetch(self) -> list[str] | None:
        """Waits for the next lines. None if the command failed."""
        with suppress(Exception):
            code, output, _ = self._connection.exec_command(
                f"/bin/sh -c {shlex.quote(FETCH)}", in_data=f"{PIPE_PREFIX}{self._names}\n".encode(), sudoable=False
            )
            if code == 0:
                return str(output, "utf-8", "replace").partition(f"{START_MARK}\n")[2].split("\n")[:-1]
        return None

    def _show(self, lines: list[str]) -> None:
        if not lines or has_lost_its_reader(Path(f"/proc/{os.getppid()}/fd/2")):
            return
        for line in lines[-1:] if self._is_crowded else lines:
            # The target must not be able to send escape sequences to the terminal.
            printable = "".join(character if character.isprintable() else " " for character in line)
            Display().display(f"[{self._host}] {printable}", stderr=True)


def has_lost_its_reader(stream: Path) -> bool:
    """Whether this is a pipe that nobody reads any more. False if that cannot be told, as on a system without /proc.

    Ansible's main process prints our lines for us. If such a write fails, it stops collecting results and hangs.
    """
    try:
        if not stream.is_fifo():
            return False
        descriptor = os.open(stream, os.O_WRONLY | os.O_NONBLOCK)
    except OSError as error:
        return error.errno == errno.ENXIO
    try:
        errors = select.poll()
        errors.register(descriptor, select.POLLERR)
        return bool(errors.poll(0))
    finally:
        os.close(descriptor)
