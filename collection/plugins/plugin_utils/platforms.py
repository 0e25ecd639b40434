# Copyright (c) The ansible-terraform maintainers
# SPDX-License-Identifier: GPL-3.0-or-later
"""Which platforms there is an executable for. A platform is named as `uname` prints it, such as Darwin-arm64."""

from __future__ import annotations

import os
import shutil
import subprocess
from pathlib import Path

from ansible.errors import AnsibleError

EXECUTABLES = Path(__file__).parents[2] / "bin"
PREFIX = "ansible-terraform-"


def bundled_platforms() -> list[str]:
    return sorted(path.name[len(PREFIX) :] for path in EXECUTABLES.glob(f"{PREFIX}*"))


def controller_platform() -> str:
    return f"{os.uname().sysname}-{os.uname().machine}"


def own_version() -> str:
    return (EXECUTABLES / "launcher").read_text().partition(" version=")[2].split()[0]


def controller_executable() -> str:
    """For plugins that run on the controller. For modules, the launcher makes the same choice on the task's host."""
    platform = controller_platform()
    if platform in bundled_platforms():
        return str(EXECUTABLES / f"{PREFIX}{platform}")
    on_path, version = shutil.which("ansible-terraform"), ""
    if on_path:
        said = subprocess.run([on_path, "--version"], stdin=subprocess.DEVNULL, capture_output=True, text=True)
        version = said.stdout.strip().rpartition(" ")[2]
    if not on_path or version != own_version():
        raise AnsibleError(how_to_get_one(platform, version))
    return os.path.abspath(on_path)


def how_to_get_one(platform: str, version_on_path: str) -> str:
    version, bundled = own_version(), bundled_platforms()
    only = f"only for {', '.join(bundled)}" if bundled else "as after an install from git"
    found = f"the one on PATH is version {version_on_path}" if version_on_path else "none is on PATH"
    return (
        f"ansible-terraform {version} was installed with no executable for {platform}, {only}, and {found}. "
        f"The release's archive, ferric-terraform-{version}.tar.gz, has executables for Linux and macOS. "
        f"Or run `cargo install --locked --path .` in a clone of version {version} on the host that runs this, "
        "and put the result on the PATH that Ansible has there."
    )
