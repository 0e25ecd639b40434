"""Projects, servers and timed plays for the benchmarks."""

import json
import os
import shutil
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
TOOLS = ROOT / ".tools"
BINARY = ROOT / "target/release/ansible-terraform"
ROUNDS = int(os.environ.get("ROUNDS", "3"))

Task = dict[str, Any]


def copy_project(name: str, to: Path) -> Path:
    """`vpc-VERSION` is the VPC project with that AWS provider, pointed at moto."""
    name, _, version = name.partition("-")
    shutil.copytree(ROOT / "bench/projects" / name, to)
    if version:
        (to / "provider.tf").write_text(
            (ROOT / "playbooks/terraform/provider.tf").read_text().replace("4.39.0", version)
        )
    return to


@contextmanager
def serving(*command: str | Path) -> Iterator[str]:
    """Run one of the servers in tools/, and yield the line that it prints when it is ready."""
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:
        assert server.stdout
        yield server.stdout.readline().strip()


def bare(name: str, folder: Path, script: str) -> Task:
    """A task that counts only the time of its commands, not Ansible's."""
    return {"name": name, "shell": {"cmd": f"({script}) >/dev/null", "chdir": str(folder)}, "delegate_to": "localhost"}


def play(folder: Path, tasks: list[Task], hosts: str = "localhost", *arguments: str) -> dict[str, float]:
    """Run the tasks in one playbook, and return the median seconds for each task name."""
    warm_up = {"name": "warm-up", "ping": {}}
    (folder / "play.yml").write_text(json.dumps([{"hosts": hosts, "gather_facts": False, "tasks": [warm_up, *tasks]}]))
    settings = {
        "ANSIBLE_LIBRARY": str(ROOT / "library"),
        "ANSIBLE_CALLBACK_PLUGINS": str(ROOT / "bench/callback_plugins"),
        "ANSIBLE_PYTHON_INTERPRETER": sys.executable,
        "ANSIBLE_PIPELINING": "1",
        "ANSIBLE_SSH_ARGS": "-C -o ControlMaster=auto -o ControlPersist=10s",
        "STOPWATCH_FILE": str(folder / "times.json"),
    }
    command = ["ansible-playbook", "--forks", "8", *arguments, "play.yml"]
    run = subprocess.run(
        command, cwd=folder, env=os.environ | settings, stdin=subprocess.DEVNULL, capture_output=True, text=True
    )
    if run.returncode != 0:
        sys.exit(run.stdout[-4000:] + run.stderr)
    samples = defaultdict(list)
    for task in json.loads((folder / "times.json").read_text()):
        clock = task["delta"] and [float(part) for part in task["delta"].split(":")]
        samples[task["name"]].append(clock[0] * 3600 + clock[1] * 60 + clock[2] if clock else task["seconds"])
    return {name: median(seconds) for name, seconds in samples.items()}


def heading(*columns: str) -> None:
    print()
    row(*columns)
    print("|---" * len(columns) + "|")


def row(*cells: str | float) -> None:
    print("|", " | ".join(f"{cell:.2f}" if isinstance(cell, float) else str(cell) for cell in cells), "|", flush=True)
