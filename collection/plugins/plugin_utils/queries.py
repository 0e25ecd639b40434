# Copyright (c) The ansible-terraform maintainers
# SPDX-License-Identifier: GPL-3.0-or-later
"""How the lookup and the inventory plugin ask the executable, which runs on the controller."""

from __future__ import annotations

import datetime
import json
import subprocess
from collections.abc import Mapping, Sequence
from typing import Any

from ansible.errors import AnsibleError
from ansible.release import __version__ as ansible_version

from .platforms import controller_executable

TRUSTS_ONLY_MARKED_TEXT = tuple(int(part) for part in ansible_version.split(".")[:2]) >= (2, 19)


def ask(command: str, query: Mapping[str, object], folder: str) -> Any:
    """The executable's answer. Relative paths in the query start from the folder."""
    program = controller_executable()
    text = json.dumps(as_json(query))
    answer = subprocess.run([program, command], input=text, cwd=folder, capture_output=True, encoding="utf-8")
    if answer.returncode != 0:
        raise AnsibleError(answer.stderr.strip() or f"{program} ended with status {answer.returncode}")
    return json.loads(answer.stdout)


def as_json(value: object) -> object:
    """Plain data in place of dates, inline vault values, and containers whose templates are evaluated on first use."""
    if value is None or isinstance(value, (bool, int, float, str)):
        return value
    if isinstance(value, Mapping):
        return {as_json(key): as_json(item) for key, item in value.items()}
    if isinstance(value, datetime.date):
        return value.isoformat()
    if isinstance(value, Sequence) and not getattr(value, "__ENCRYPTED__", False):
        return [as_json(item) for item in value]
    # This decrypts a vault value, and makes an undefined variable raise its own error.
    return str(value)


def as_data(value: Any) -> Any:
    """Keep text from being evaluated as a template. From 2.19 on, no text is unless it is marked as trusted."""
    if TRUSTS_ONLY_MARKED_TEXT:
        return value
    from ansible.utils.unsafe_proxy import wrap_var

    return wrap_var(value)
