"""What the executable itself costs, called directly. Linux only."""

import fcntl
import json
import os
import subprocess
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any

from workbench import BINARY, ROUNDS, TOOLS, copy_project, heading, row


@dataclass
class Cost:
    cpu_ms: float
    peak_mib: float
    reply: dict[str, Any]


def command(project: Path, name: str = "args", **options: object) -> list[Path]:
    arguments = project.with_name(f"{project.name}-{name}.json")
    arguments.write_text(
        json.dumps({"project_path": str(project), "force_init": True, "variables": {"label": "a"}} | options)
    )
    return [BINARY, arguments]


def cpu_ms(pid: int) -> float:
    process_clock = (~pid << 3) | 2
    return 1000 * time.clock_gettime(process_clock)


def measure(project: Path, **options: Any) -> Cost:
    """Give the module a full pipe, so that its two processes can be read when only the reply is left to write."""
    reader, writer = os.pipe()
    os.write(writer, b" " * fcntl.fcntl(writer, fcntl.F_GETPIPE_SZ))
    with subprocess.Popen(command(project, **options), stdout=writer) as front, open(reader) as reply:
        os.close(writer)
        while True:
            time.sleep(0.02)
            worker = Path(f"/proc/{front.pid}/task/{front.pid}/children").read_text().strip()
            if worker and "pipe_write" in Path(f"/proc/{worker}/wchan").read_text():
                break
        peak_kib = int(Path(f"/proc/{worker}/status").read_text().split("VmHWM:")[1].split()[0])
        return Cost(cpu_ms(front.pid) + cpu_ms(int(worker)), peak_kib / 1024, json.load(reply))


def report(what: str, costs: list[Cost], must_have: str = "outputs") -> None:
    assert all(must_have in cost.reply for cost in costs), costs[0].reply.get("msg")
    row(
        what,
        f"{median(cost.cpu_ms for cost in costs):.1f} ms of CPU, {median(cost.peak_mib for cost in costs):.0f} MiB",
    )


def tasks(scratch: Path) -> None:
    one = copy_project("one", scratch / "one")
    report("A change to one resource", [measure(one, variables={"label": str(label)}) for label in range(5 * ROUNDS)])
    for size in (1000, 10000):
        many = copy_project("thousand", scratch / str(size))
        options = {"variables": {"label": "a", "size": size}, "_ansible_check_mode": True}
        report(f"A preview of {size:,} new resources", [measure(many, **options) for _ in range(ROUNDS)])

    ring = scratch / "ring"
    ring.mkdir()
    resource = 'resource "terraform_data" "r{}" {{\n  input = [terraform_data.r{}.id]\n}}\n'
    blocks = (resource.format(index, (index + 1) % 20 if index < 20 else index // 2) for index in range(2000))
    (ring / "main.tf").write_text("".join(blocks))
    drawn = [measure(ring, variables={}, graph_file="cycle.svg") for _ in range(ROUNDS)]
    report("A cycle of 20 among 2,000 resource blocks, explained and drawn", drawn, "cycles")


def mutex(scratch: Path) -> None:
    """From the end of one holder's last engine process to the start of the next holder's first."""
    shim, clock = scratch / "shim", scratch / "clock"
    note = f'echo "$(date +%s.%N) $PWD" >> {clock}'
    shim.write_text(f'#!/bin/sh\n{note}\n{TOOLS}/bin/terraform "$@"\ncode=$?\n{note}\nexit $code\n')
    shim.chmod(0o755)
    projects = [copy_project("one", scratch / f"turn{number}") for number in range(16)]
    commands = [command(project, binary_path=str(shim), mutex=str(scratch)) for project in projects]
    for task in [subprocess.Popen(arguments, stdout=subprocess.DEVNULL) for arguments in commands]:
        assert task.wait() == 0
    notes = sorted(line.split() for line in clock.read_text().splitlines())
    gaps = [float(after[0]) - float(before[0]) for before, after in zip(notes, notes[1:]) if before[1] != after[1]]
    row(f"Passing `mutex` on, the slowest of {len(gaps)}", f"{1000 * max(gaps):.0f} ms")


def engine_memory(scratch: Path) -> None:
    """The largest process, which is the engine or a provider, with our GOGC and with Go's default."""
    for name, variables in (("thousand", {"size": 10000}), ("vpc-6.46.0", {})):
        arguments = command(
            copy_project(name, scratch / f"memory-{name}"),
            variables={"label": "a", **variables},
            _ansible_check_mode=True,
        )
        peaks = []
        for settings in ({}, {"GOGC": "100"}):
            task = subprocess.Popen(arguments, stdout=subprocess.DEVNULL, env=os.environ | settings)
            _, status, usage = os.wait4(task.pid, 0)
            assert status == 0
            peaks.append(usage.ru_maxrss / 1024)
        what = "10,000 resources" if variables else "the VPC with aws 6.46.0"
        row(f"The engine's peak memory, previewing {what}", f"{peaks[0]:.0f} MiB; untuned {peaks[1]:.0f} MiB")


def tree_kib(pid: int) -> int:
    """The memory of a process and all below it, without the pages of files, which the kernel can take back."""
    try:
        own = int(Path(f"/proc/{pid}/status").read_text().partition("RssAnon:")[2].partition("kB")[0] or 0)
        children = " ".join(listing.read_text() for listing in Path(f"/proc/{pid}/task").glob("*/children"))
    except (FileNotFoundError, ProcessLookupError):
        return 0
    return own + sum(tree_kib(int(child)) for child in children.split())


@contextmanager
def memory_limit(mib: float) -> Iterator[Path | None]:
    """A control group inside our own, or None if we may not make one."""
    groups = dict(line.split(":", 2)[1:] for line in Path("/proc/self/cgroup").read_text().splitlines())
    if "memory" in groups:
        parent, setting = f"/sys/fs/cgroup/memory{groups['memory']}", "memory.limit_in_bytes"
    else:
        parent, setting = f"/sys/fs/cgroup{groups['']}", "memory.max"
    group, is_limited = Path(parent, f"bench-{os.getpid()}"), False
    with suppress(OSError):
        group.mkdir()
        (group / setting).write_text(str(int(mib * 2**20)))
        is_limited = True
    try:
        yield group if is_limited else None
    finally:
        if group.exists():
            group.rmdir()


def tree_peak_mib(arguments: Sequence[str | Path], folder: Path, group: Path | None) -> tuple[float, bytes]:
    """Run a command that must succeed. Returns its peak and its output."""
    enter = ["sh", "-c", 'echo $$ > "$0" && exec "$@"', str(group / "cgroup.procs")] if group else []
    printed, peak_kib = folder.with_name("printed"), 0
    with printed.open("wb") as output, subprocess.Popen([*enter, *arguments], cwd=folder, stdout=output) as process:
        while process.poll() is None:
            peak_kib = max(peak_kib, tree_kib(process.pid))
            time.sleep(0.01)
    assert process.returncode == 0, printed.read_text()[:4000]
    return peak_kib / 1024, printed.read_bytes()


def large_state(scratch: Path) -> None:
    """One change among 1,000 resources. The state is copied from one instance, since applying all would take long."""
    project = copy_project("heavy", scratch / "heavy")
    subprocess.run(command(project, variables={"label": "a", "size": 1}), stdout=subprocess.DEVNULL, check=True)
    state = json.loads((project / "terraform.tfstate").read_text())
    nodes = next(resource for resource in state["resources"] if resource["name"] == "node")
    nodes["instances"] = [nodes["instances"][0] | {"index_key": index} for index in range(1000)]
    stored = json.dumps(state, indent=2)

    def peaks(group: Path | None) -> tuple[float, float]:
        (project / "terraform.tfstate").write_text(stored)
        script = "terraform plan -var label=b -out bare.tfplan && terraform apply bare.tfplan"
        bare, _ = tree_peak_mib(["sh", "-c", script], project, group)
        (project / "terraform.tfstate").write_text(stored)
        ours, reply = tree_peak_mib(command(project, variables={"label": "b"}), project, group)
        assert json.loads(reply)["summary"]["update"] == 1, json.loads(reply).get("warnings")
        return ours, bare

    what = f"All processes' peak memory, for a change in a state of {len(stored) / 1e6:.0f} MB"
    ours, bare = peaks(None)
    row(what, f"{ours:.0f} MiB; the bare engine {bare:.0f} MiB")
    limit = 1.2 * bare
    with memory_limit(limit) as group:
        result = "{:.0f} MiB; the bare engine {:.0f} MiB".format(*peaks(group)) if group else "needs a control group"
        row(f"The same under a limit of {limit:.0f} MiB", result)


def costs(scratch: Path) -> None:
    heading("Measured", "Result")
    row("The static binary for x86_64", f"{BINARY.stat().st_size / 1e6:.2f} MB")
    # First, because a child's peak memory starts from this process's.
    engine_memory(scratch)
    tasks(scratch)
    large_state(scratch)
    mutex(scratch)
