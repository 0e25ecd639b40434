"""Records how long each task takes, from its start until the last host's result."""

import json
import os
import time
from pathlib import Path
from typing import Any

from ansible.plugins.callback import CallbackBase


class CallbackModule(CallbackBase):
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "aggregate"
    CALLBACK_NAME = "stopwatch"

    def __init__(self) -> None:
        super().__init__()
        self.tasks: list[dict[str, Any]] = []
        self.started = 0.0

    def v2_playbook_on_task_start(self, task: Any, is_conditional: bool) -> None:
        self.tasks.append({"name": task.name})
        self.started = time.perf_counter()

    def v2_runner_on_ok(self, result: Any) -> None:
        self.tasks[-1]["seconds"] = time.perf_counter() - self.started
        self.tasks[-1].update({key: result.result.get(key) for key in ("changed", "delta", "steps")})

    def v2_playbook_on_stats(self, stats: Any) -> None:
        Path(os.environ["STOPWATCH_FILE"]).write_text(json.dumps(self.tasks))
