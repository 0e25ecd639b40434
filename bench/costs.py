"""What the executable itself costs, called directly. Linux only."""

import fcntl
import json
import os
import subprocess
import time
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


def inventory(scratch: Path) -> None:
    attributes = {f"attribute_{number}": f"value-{number}" for number in range(50)} | {"private_ip": "192.0.2.1"}
    instances = [{"index_key": n, "attributes": attributes | {"tags": {"Name": f"host-{n}"}}} for n in range(10000)]
    resource = {"mode": "managed", "type": "aws_instance", "name": "host", "instances": instances}
    (scratch / "hosts.tfstate").write_text(json.dumps({"version": 4, "resources": [resource]}, indent=2))
    query = json.dumps({"state_file": str(scratch / "hosts.tfstate"), "hostnames": ["tags.Name"]}).encode()
    seconds = []
    for _ in range(ROUNDS):
        started = time.perf_counter()
        answer = subprocess.run([BINARY, "inventory"], input=query, capture_output=True, check=True).stdout
        seconds.append(time.perf_counter() - started)
        assert len(json.loads(answer)["hosts"]) == len(instances)
    row("An inventory of 10,000 hosts with 52 attributes", f"{median(seconds):.2f} s")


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


def costs(scratch: Path) -> None:
    heading("Measured", "Result")
    row("The static binary for x86_64", f"{BINARY.stat().st_size / 1e6:.2f} MB")
    # First, because a child's peak memory starts from this process's.
    engine_memory(scratch)
    tasks(scratch)
    inventory(scratch)
    mutex(scratch)
