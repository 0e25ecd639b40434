"""A task that returns the names of the Python modules that its worker has loaded."""

import sys

from ansible.plugins.action import ActionBase


class ActionModule(ActionBase):
    def run(self, tmp=None, task_vars=None):
        return {"names": list(sys.modules)}
