"""What the peer cannot do, beside the way that it is done by hand."""

import json
import os
import subprocess
import time
from pathlib import Path
from statistics import median
from urllib.request import Request, urlopen

from workbench import BINARY, ROOT, ROUNDS, Task, bare, copy_project, heading, play, row

HOSTS = 10000


def ours(name: str, project: Path, **options: object) -> Task:
    defaults = {"project_path": str(project), "force_init": True, "variables": {"label": "a"}}
    return {"name": name, "terraform": defaults | options}


def forgetting(scratch: Path, size: int) -> list[Task]:
    """Forget all instances but one, and plan and apply the same blocks by hand."""
    projects = [copy_project("thousand", scratch / f"forget-{size}-{name}") for name in ("ours", "hand")]
    addresses = [f"terraform_data.node[{index}]" for index in range(1, size + 1)]
    moved = [{"from": address, "to": address.replace("node", "spare")} for address in addresses]
    blocks = {"moved": moved, "removed": [{"from": "terraform_data.spare", "lifecycle": {"destroy": False}}]}
    (projects[1] / "blocks").write_text(json.dumps(blocks))
    by_hand = "mv blocks blocks.tf.json && terraform plan -var label=a -var size=1 -out p && terraform apply p"
    return [
        *(ours("set-up", project, variables={"label": "a", "size": size + 1}) for project in projects),
        ours(f"ours forget {size}", projects[0], variables={"label": "a", "size": 1}, forget=addresses),
        bare(f"hand forget {size}", projects[1], by_hand),
    ]


def reading_from_s3(scratch: Path) -> list[Task]:
    """Read outputs in an initialised checkout and in fresh ones. The provider comes from a mirror on this disk."""
    moto = os.environ["TF_VAR_moto_url"]
    urlopen(Request(f"{moto}/bench-reads", method="PUT")).close()
    settings = {
        "bucket": "bench-reads",
        "key": "vpc.tfstate",
        "region": "us-east-1",
        "endpoints": {"s3": moto},
        "access_key": "testing",
        "secret_key": "testing",
        "use_path_style": True,
        "skip_credentials_validation": True,
        "skip_metadata_api_check": True,
        "skip_requesting_account_id": True,
    }

    def checkout(name: str) -> Path:
        project = copy_project("vpc-6.46.0", scratch / name)
        block = "".join(f"{setting} = {json.dumps(value)}\n" for setting, value in settings.items())
        (project / "backend.tf").write_text(f'terraform {{\nbackend "s3" {{\n{block}}}\n}}\n')
        return project

    def read(name: str, project: Path) -> Task:
        check = {"register": "read", "failed_when": "not read.outputs"}
        return {"name": name, "terraform_output": {"project_path": str(project)}, **check}

    initialised, fresh = checkout("initialised"), checkout("fresh")
    tasks = [ours("set-up", initialised)]
    for number in range(2 * ROUNDS):
        tasks += [
            read("ours initialised", initialised),
            bare("hand initialised", initialised, "terraform output -json"),
            read("ours fresh", fresh),
            bare("hand fresh", checkout(f"fresh-{number}"), "terraform init && terraform output -json"),
        ]
    return tasks


def large_inventory(scratch: Path) -> None:
    """The same hosts from the executable alone, through the plugin, and for comparison from a static file."""
    common = {f"attribute_{number}": f"value-{number}" for number in range(50)}
    hosts = {
        f"host-{n}": common | {"private_ip": f"10.0.{n // 256}.{n % 256}", "tags": {"Name": f"host-{n}", "Role": "web"}}
        for n in range(HOSTS)
    }
    instances = [{"index_key": name, "attributes": attributes} for name, attributes in hosts.items()]
    resource = {"mode": "managed", "type": "aws_instance", "name": "host", "instances": instances}
    (scratch / "terraform.tfstate").write_text(json.dumps({"version": 4, "resources": [resource]}, indent=2))
    query = {"hostnames": ["tags.Name"]}
    plain = {"plugin": "ferric.terraform.state", **query}
    expressions = {
        "compose": {"inner": "private_ip"},
        "groups": {"front": "tags.Role == 'web'"},
        "keyed_groups": [{"key": "tags.Role", "prefix": "role"}],
    }
    (scratch / "plain.terraform.yml").write_text(json.dumps(plain))
    (scratch / "constructed.terraform.yml").write_text(json.dumps(plain | expressions))
    (scratch / "static.json").write_text(json.dumps({"all": {"hosts": hosts}}))
    environment = os.environ | {"ANSIBLE_COLLECTIONS_PATH": str(scratch / "collections")}

    def run(*command: str | Path) -> str:
        given = json.dumps(query)
        return subprocess.check_output(command, input=given, cwd=scratch, env=environment, text=True)

    def seconds(*command: str | Path) -> float:
        started = time.perf_counter()
        printed = run(*command)
        elapsed = time.perf_counter() - started
        assert f"host-{HOSTS - 1}" in printed, command
        return elapsed

    run("ansible-galaxy", "collection", "install", *(ROOT / "dist").glob("*.tar.gz"))
    heading("10,000 hosts with 52 attributes", "Seconds")
    commands: dict[str, list[str | Path]] = {
        "The executable": [BINARY, "inventory"],
        "`ansible-inventory --graph`": ["ansible-inventory", "--graph", "-i", "plain.terraform.yml"],
        "The same with three expressions": ["ansible-inventory", "--graph", "-i", "constructed.terraform.yml"],
        "The same hosts from a static JSON file": ["ansible-inventory", "--graph", "-i", "static.json"],
        "`ansible-inventory --list`": ["ansible-inventory", "--list", "-i", "plain.terraform.yml"],
    }
    for name, command in commands.items():
        row(name, median(seconds(*command) for _ in range(ROUNDS)))


def features(scratch: Path) -> None:
    vpc = copy_project("vpc-6.46.0", scratch / "vpc")
    tasks = [ours("set-up", vpc)]
    for _ in range(5 * ROUNDS):
        tasks.append({"name": "ours output", "terraform_output": {"project_path": str(vpc)}})
        tasks.append(bare("hand output", vpc, "terraform output -json"))
    tasks += reading_from_s3(scratch)
    for number in range(ROUNDS):
        tasks += forgetting(scratch / str(number), 10) + forgetting(scratch / str(number), 1000)
    tasks.append(ours("ours pools", copy_project("serialized", scratch / "serialized"), serialize="module.pool-*"))
    tasks.append(ours("hand pools", copy_project("polled", scratch / "polled")))
    times = play(scratch, tasks)
    heading("Task", "By hand", "By hand, s", "Ours, s", "By hand / ours")
    for name, task, by_hand in [
        ("output", "`terraform_output`, aws 6.46.0", "bare `terraform output`"),
        ("initialised", "The same on S3", "the same"),
        ("fresh", "The same on S3, in a fresh checkout", "bare `init` and `output`"),
        ("forget 10", "`forget` 10 instances", "bare plan and apply of such blocks"),
        ("forget 1000", "`forget` 1,000 instances", "the same"),
        ("pools", "`serialize` three 12 s creations", "a lock polled every 20 s"),
    ]:
        row(
            task,
            by_hand,
            times[f"hand {name}"],
            f"{times[f'ours {name}']:.3f}",
            times[f"hand {name}"] / times[f"ours {name}"],
        )
    large_inventory(scratch)
