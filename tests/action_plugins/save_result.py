"""Writes `content` to `dest` on the controller. The module `copy` would take longer than most of the plays."""

from pathlib import Path

from ansible.plugins.action import ActionBase


class ActionModule(ActionBase):
    def run(self, tmp=None, task_vars=None):
        Path(self._task.args["dest"]).write_text(self._task.args["content"], encoding="utf-8")
        return {}
