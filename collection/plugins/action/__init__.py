# Copyright (c) The ansible-terraform maintainers
# SPDX-License-Identifier: GPL-3.0-or-later
"""Loads the action plugin early, which spares every task the time to compile it.

Ansible forks a worker for each task, and keeps no bytecode for a collection. The worker is the first to load a plugin
that meta/runtime.yml routes to. But the main process imports this package when it reads the playbook, and whatever it
has loaded the workers inherit.
"""

from . import binary

__all__ = ["binary"]
