# Copyright (c) The ansible-terraform maintainers
# SPDX-License-Identifier: GPL-3.0-or-later
"""The action plugin of all three modules."""

from ..plugin_utils.module_action import ModuleAction as ActionModule

__all__ = ["ActionModule"]
