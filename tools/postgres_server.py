"""Run a throwaway PostgreSQL: `python -m tools.postgres_server USER PASSWORD`. The user may do everything."""

from __future__ import annotations

import os
import pwd
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from tools.loopback import ADDRESS, TOOLS, announce_and_wait, free_ports, wait_until_ready


def unprivileged(folder: Path) -> dict[str, Any]:
    """Options for `subprocess`. PostgreSQL refuses to run as root, so root lends the folder to `nobody`."""
    options: dict[str, Any] = {"cwd": folder, "env": {"PATH": os.defpath, "TZ": "GMT"}}
    if os.geteuid() != 0:
        return options
    nobody = pwd.getpwnam("nobody")
    os.chown(folder, nobody.pw_uid, nobody.pw_gid)
    return {**options, "user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}


def reachable_programs(folder: Path, options: dict[str, Any]) -> Path:
    """A checkout in root's home is closed to `nobody`, who then gets a copy of the installation."""
    installed = TOOLS / "postgresql"
    if subprocess.run(["test", "-x", installed / "bin/postgres"], **options).returncode == 0:
        return installed / "bin"
    return Path(shutil.copytree(installed, folder / "postgresql", symlinks=True)) / "bin"


def serve(folder: Path, user: str, password: str) -> None:
    options = unprivileged(folder)
    programs = reachable_programs(folder, options)
    (folder / "password").write_text(password)
    login = [f"--username={user}", "--pwfile=password", "--auth=scram-sha-256"]
    subprocess.run(
        [programs / "initdb", "--pgdata=data", "--no-sync", "--no-locale", "--encoding=UTF8", *login],
        check=True,
        stdout=subprocess.DEVNULL,
        **options,
    )
    [port] = free_ports(1)
    settings = [f"--listen_addresses={ADDRESS}", f"--port={port}", "--unix_socket_directories=", "--fsync=off"]
    probe = [str(programs / "pg_isready"), "--quiet", f"--host={ADDRESS}", f"--port={port}", f"--username={user}"]
    log = folder / "log"
    with (
        log.open("wb") as output,
        subprocess.Popen([programs / "postgres", "-D", "data", *settings], stderr=output, **options) as server,
    ):
        try:
            wait_until_ready(server, lambda: subprocess.run(probe, **options).returncode == 0, log)
            announce_and_wait(f"postgres://{ADDRESS}:{port}")
        finally:
            # SIGTERM would wait for every client to leave.
            server.send_signal(signal.SIGINT)


if __name__ == "__main__":
    # Whatever root's own mask is, `nobody` must be able to read what is put in its folder.
    os.umask(0o022)
    with tempfile.TemporaryDirectory(prefix="atf-postgres-") as scratch:
        serve(Path(scratch), *sys.argv[1:])
