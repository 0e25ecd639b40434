"""Whole tasks under ansible-playbook: community.general.terraform, this module and the bare engine, in turns."""

import json
import os
import subprocess
import urllib.request
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from workbench import ROOT, ROUNDS, TOOLS, Task, bare, copy_project, heading, play, row, serving

PEER = "community.general.terraform"
INIT = "$TF init -input=false $BACKEND"
PLAN = "$TF plan -var label={label} -out floor.tfplan"
APPLY = "$TF apply floor.tfplan"
SHOW = "$TF show -json floor.tfplan"
DESTROY = "$TF destroy -auto-approve -var label={label}"


@dataclass
class Step:
    name: str
    label: str
    floor: list[str]
    options: dict[str, Any] = field(default_factory=dict)
    keywords: dict[str, Any] = field(default_factory=dict)


LIFECYCLE = [
    Step("first run", "a", [INIT, PLAN, APPLY]),
    Step("no change", "a", [PLAN]),
    Step("one change", "b", [PLAN, APPLY]),
    Step("destroy", "b", [DESTROY], {"state": "absent"}),
]
MODES = [
    LIFECYCLE[0],
    Step("check mode", "b", [PLAN, SHOW], keywords={"check_mode": True}),
    Step("diff", "b", [PLAN, APPLY], keywords={"diff": True}),
    Step("guard", "c", [PLAN, SHOW, APPLY], {"check_destroy": True}),
    Step("save a plan", "d", [PLAN, SHOW], {"state": "planned", "plan_file": "saved.tfplan"}),
    Step("apply that plan", "d", [SHOW, APPLY], {"plan_file": "saved.tfplan"}),
    Step("new workspace", "a", ["export TF_WORKSPACE=w", PLAN, APPLY], {"workspace": "w"}),
]


@dataclass
class Case:
    title: str
    project: str
    steps: list[Step]
    engine: str = "terraform"
    module: str = "terraform"
    rounds: int = ROUNDS
    is_on_s3: bool = False
    hosts: str = "localhost"
    arguments: tuple[str, ...] = ()


CORE = [
    Case("one `terraform_data`", "one", LIFECYCLE, rounds=5 * ROUNDS),
    Case("11 resources, 3 providers", "small", LIFECYCLE, rounds=3 * ROUNDS),
    Case("1,000 `terraform_data`", "thousand", LIFECYCLE),
    Case("VPC, aws 4.39.0", "vpc-4.39.0", LIFECYCLE),
    Case("VPC, aws 6.46.0", "vpc-6.46.0", LIFECYCLE),
]


def s3_settings(key: str) -> dict[str, str]:
    skipped = ("credentials_validation", "metadata_api_check", "requesting_account_id")
    flags = [*(f"skip_{check}" for check in skipped), "use_path_style", "use_lockfile"]
    place = {"bucket": "bench", "key": key, "region": "us-east-1", "access_key": "testing", "secret_key": "testing"}
    return place | dict.fromkeys(flags, "true") | {"endpoints": f'{{s3="{os.environ["TF_VAR_moto_url"]}"}}'}


def tasks_for(case: Case, folder: Path, host_names: list[str]) -> list[Task]:
    """One round: each contender has a fresh project for each host."""
    engine = str(TOOLS / "bin" / case.engine)
    for contender in ("peer", "ours", "floor"):
        for host in host_names:
            project = copy_project(case.project, folder / contender / host)
            if case.is_on_s3:
                (project / "backend.tf").write_text('terraform {\n  backend "s3" {}\n}\n')
                settings = s3_settings(f"{folder.name}-{contender}").items()
                lines = (
                    f"{name} = {value if name == 'endpoints' else json.dumps(value)}\n" for name, value in settings
                )
                (project / "s3.hcl").write_text("".join(lines))
    backend = {"backend_config_files": ["s3.hcl"]} if case.is_on_s3 else {}
    tasks = []
    for step in case.steps:
        for contender, module in (("peer", PEER), ("ours", case.module)):
            place = {"project_path": f"{folder / contender}/{{{{ inventory_hostname }}}}", "binary_path": engine}
            options = {**place, "force_init": True, "variables": {"label": step.label}, **backend, **step.options}
            tasks.append({"name": f"{contender} {step.name}", module: options, **step.keywords})
        commands = " && ".join(step.floor).format(label=step.label)
        script = f"export TF={engine} BACKEND={'-backend-config=s3.hcl' if case.is_on_s3 else ''}; "
        script += f"printf '%s\\n' * | xargs -P8 -I@ sh -c 'cd @ && {commands}'"
        tasks.append(bare(f"floor {step.name}", folder / "floor", script) | {"run_once": True})
    return tasks


def compare(cases: list[Case], scratch: Path) -> None:
    heading("Project", "Task", "Peer, s", "Ours, s", "Floor, s", "Peer / ours")
    for number, case in enumerate(cases):
        rounds = [scratch / f"case{number}-round{index}" for index in range(case.rounds)]
        tasks = [task for folder in rounds for task in tasks_for(case, folder, case.hosts.split(","))]
        times = play(scratch, tasks, case.hosts, *case.arguments)
        for index, step in enumerate(case.steps):
            peer, ours, floor = (times[f"{contender} {step.name}"] for contender in ("peer", "ours", "floor"))
            note = " †" if ours > 1.1 * floor + 0.1 else ""
            row("" if index else case.title, step.name, peer, f"{ours:.2f}{note}", floor, peer / ours)


def core(scratch: Path) -> None:
    compare([case for case in CORE if case.project.startswith(os.environ.get("PROJECT", ""))], scratch)


def wide(scratch: Path) -> None:
    urllib.request.urlopen(urllib.request.Request(f"{os.environ['TF_VAR_moto_url']}/bench", method="PUT")).close()
    archive = next((ROOT / "dist").glob("*.tar.gz"))
    install = ["ansible-galaxy", "collection", "install", "-p", str(scratch / "collections"), str(archive)]
    subprocess.run(install, stdin=subprocess.DEVNULL, capture_output=True, check=True)
    eight = ",".join(f"host{number}" for number in range(8))
    over_ssh: dict[str, Any] = {"hosts": "remote", "arguments": ("-i", "ssh.yml")}
    in_collection = "ferric.terraform.terraform"
    cases = [
        Case("36 resources in modules", "modules", MODES),
        Case("the same, OpenTofu", "modules", LIFECYCLE, engine="tofu"),
        Case("the same, S3 state", "modules", LIFECYCLE, is_on_s3=True),
        Case("11 resources, 8 forks", "small", LIFECYCLE, hosts=eight, arguments=("-i", eight, "-c", "local")),
        Case("11 resources, SSH", "small", LIFECYCLE, **over_ssh),
        Case("one resource, SSH", "one", LIFECYCLE, **over_ssh),
        Case("one resource, collection", "one", LIFECYCLE, module=in_collection, rounds=3 * ROUNDS),
        Case("one resource, collection, SSH", "one", LIFECYCLE, module=in_collection, rounds=3 * ROUNDS, **over_ssh),
    ]
    with serving(TOOLS / "python/bin/python", ROOT / "tools/sshd_server.py", scratch):
        compare(cases, scratch)
