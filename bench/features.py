"""What the peer cannot do, beside the way that it is done by hand."""

import json
from pathlib import Path

from workbench import ROUNDS, Task, bare, copy_project, heading, play, row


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


def features(scratch: Path) -> None:
    vpc = copy_project("vpc-6.46.0", scratch / "vpc")
    tasks = [ours("set-up", vpc)]
    for _ in range(5 * ROUNDS):
        tasks.append({"name": "ours output", "terraform_output": {"project_path": str(vpc)}})
        tasks.append(bare("hand output", vpc, "terraform output -json"))
    for number in range(ROUNDS):
        tasks += forgetting(scratch / str(number), 10) + forgetting(scratch / str(number), 1000)
    tasks.append(ours("ours pools", copy_project("serialized", scratch / "serialized"), serialize="module.pool-*"))
    tasks.append(ours("hand pools", copy_project("polled", scratch / "polled")))
    times = play(scratch, tasks)
    heading("Task", "By hand", "By hand, s", "Ours, s", "By hand / ours")
    for name, task, by_hand in [
        ("output", "`terraform_output`, aws 6.46.0", "bare `terraform output`"),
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
