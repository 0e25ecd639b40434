# Copyright (c) The ansible-terraform maintainers
# SPDX-License-Identifier: GPL-3.0-or-later
"""The platforms that the collection has an executable for."""

from __future__ import annotations

from pathlib import Path

from ansible.errors import AnsibleError

MACHINES = {"x86_64": "x86_64", "amd64": "x86_64", "aarch64": "aarch64", "arm64": "aarch64"}


def supported_machine(system: str, machine: str) -> str:
    if system != "Linux" or machine not in MACHINES:
        raise AnsibleError(
            f"ferric.terraform has no executable for {system} {machine}, only for Linux on x86_64 and aarch64. "
            "Delegate the task to such a host, or build ansible-terraform with cargo and run "
            "`ansible-terraform install`."
        )
    return MACHINES[machine]


def executable(system: str, machine: str) -> Path:
    return Path(__file__).parents[2] / "bin" / f"ansible-terraform-linux-{supported_machine(system, machine)}"
