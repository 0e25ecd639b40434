"""Runs the real engine on an uploaded configuration, with the workspace's state in a local file.

These functions take long, so they are called without the organisation's `turn`.
"""

from __future__ import annotations

import io
import json
import subprocess
import tarfile
from pathlib import Path

from tools.hcp_stand_in.model import Organization, Run

FAILED = 1
HAS_CHANGES = 2

# The engines drop the first three lines of an apply's log unread.
LOG_HEADER = "Terraform\non the stand-in\nInitializing plugins and modules...\n"


def project_of(run: Run) -> Path:
    return run.folder / "project"


def state_file_of(run: Run) -> Path:
    return run.folder / "state"


def unpack(run: Run) -> None:
    project = project_of(run)
    project.mkdir()
    with tarfile.open(fileobj=io.BytesIO(run.configuration.archive)) as archive:
        archive.extractall(project, filter="data")
    # Of override files and of automatic variable files, the last by name wins.
    backend = {"terraform": {"backend": {"local": {"path": str(state_file_of(run))}}}}
    (project / "zzz_override.tf.json").write_text(json.dumps(backend))
    variables = [f"{variable['key']} = {variable['value']}\n" for variable in run.options.get("variables") or []]
    (project / "zzz.auto.tfvars").write_text("".join(variables))
    if run.planned_from:
        state_file_of(run).write_bytes(run.planned_from.content)


def execute(organization: Organization, run: Run, arguments: list[str], output: Path) -> int:
    with organization.turn, output.open("ab") as sink:
        if run.is_cancel_requested:
            return FAILED
        engine = run.process = subprocess.Popen(
            [organization.engine, *arguments],
            cwd=project_of(run),
            env={**organization.environment, "HOME": str(run.folder), "TF_IN_AUTOMATION": "1"},
            stdin=subprocess.DEVNULL,
            stdout=sink,
            stderr=sink,
            start_new_session=True,
        )
    code = engine.wait()
    with organization.turn:
        run.process = None
    return code


def execute_quietly(organization: Organization, run: Run, arguments: list[str]) -> bytes | None:
    """What the command printed, or None if it failed. Only then does the plan's log get to see it."""
    output = run.folder / f"{arguments[0]}.out"
    if execute(organization, run, arguments, output) == 0:
        return output.read_bytes()
    with run.plan.log.open("ab") as log:
        log.write(output.read_bytes())
    return None


def common_flags(run: Run) -> list[str]:
    """Nothing tells the service of a client's `-no-color`, so a plain log is in colour."""
    return ["-input=false", *(["-json"] if run.logs_json else [])]


def plan_flags(run: Run) -> list[str]:
    options = run.options
    switches = {
        "-destroy": options.get("is-destroy"),
        "-refresh-only": options.get("refresh-only"),
        "-refresh=false": options.get("refresh") is False,
    }
    lists = {"-target": "target-addrs", "-replace": "replace-addrs", "-invoke": "invoke-action-addrs"}
    return [
        *(flag for flag, is_on in switches.items() if is_on),
        *(f"{flag}={address}" for flag, name in lists.items() for address in options.get(name) or []),
    ]


def plan(organization: Organization, run: Run) -> bool:
    run.plan.log.write_text(LOG_HEADER)
    try:
        unpack(run)
    except (OSError, tarfile.TarError) as error:
        run.plan.log.write_text(f"{LOG_HEADER}Setup failed: {error}\n")
        return False
    if execute_quietly(organization, run, ["init", "-input=false"]) is None:
        return False
    arguments = ["plan", *common_flags(run), "-detailed-exitcode", "-out=../plan", *plan_flags(run)]
    code = execute(organization, run, arguments, run.plan.log)
    if code not in (0, HAS_CHANGES):
        return False
    plan_json = execute_quietly(organization, run, ["show", "-json", "../plan"])
    schemas = execute_quietly(organization, run, ["providers", "schema", "-json"])
    if plan_json is None or schemas is None:
        return False
    with organization.turn:
        run.has_changes, run.plan_json, run.provider_schemas = code == HAS_CHANGES, plan_json, json.loads(schemas)
    return True


def apply(organization: Organization, run: Run) -> bool:
    run.apply.log.write_text(LOG_HEADER)
    return execute(organization, run, ["apply", *common_flags(run), "../plan"], run.apply.log) == 0


def state_left_by(run: Run) -> bytes:
    """Empty if the apply wrote no new state."""
    state = state_file_of(run).read_bytes() if state_file_of(run).exists() else b""
    return b"" if run.planned_from and state == run.planned_from.content else state
