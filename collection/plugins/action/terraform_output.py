# Copyright (c) The ansible-terraform maintainers
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

from ..plugin_utils.binary_action import BinaryAction


class ActionModule(BinaryAction):
    module = "terraform_output"
