"""What an organisation holds. Whoever reads or changes any of it must hold the organisation's `turn`."""

from __future__ import annotations

import itertools
import json
import subprocess
import threading
from dataclasses import dataclass, field
from enum import Enum, IntEnum
from pathlib import Path
from typing import TypeVar

from tools.loopback import Json

T = TypeVar("T")

# Unique among organisations, so that a plan saved in one never names a run of another.
NUMBERS = itertools.count(1)


class Refusal(Exception):
    def __init__(self, status: int, reason: str) -> None:
        super().__init__(reason)
        self.status = status

    @classmethod
    def not_found(cls) -> Refusal:
        return cls(404, "not found")


def found(thing: T | None) -> T:
    if thing is None:
        raise Refusal.not_found()
    return thing


class Access(IntEnum):
    """What the token may do. Each level includes those below it."""

    OUTPUTS = 1
    READ = 2
    PLAN = 3
    WRITE = 4
    ADMIN = 5


class Status(str, Enum):
    PENDING = "pending"
    PLANNING = "planning"
    PLANNED = "planned"
    PLANNED_AND_SAVED = "planned_and_saved"
    PLANNED_AND_FINISHED = "planned_and_finished"
    CONFIRMED = "confirmed"
    APPLYING = "applying"
    APPLIED = "applied"
    ERRORED = "errored"
    CANCELED = "canceled"
    DISCARDED = "discarded"


@dataclass
class Switches:
    """Set by tests, for all of an organisation's workspaces."""

    execution_mode: str = "remote"
    access: str = Access.ADMIN.name
    vcs_connected: bool = False
    structured_output: bool = True
    # As when other teams' runs occupy every worker.
    busy: bool = False


@dataclass
class StateVersion:
    id: str
    workspace: Workspace
    checksum: str = ""
    content: bytes = b""

    def parsed(self) -> Json:
        return dict(json.loads(self.content))


@dataclass(eq=False)
class Workspace:
    name: str
    # A tag with no value has an empty one.
    tags: dict[str, str]
    project: str = ""
    id: str = field(default_factory=lambda: f"ws-{next(NUMBERS)}")
    engine_version: str = "latest"
    state: StateVersion | None = None
    is_locked_by_user: bool = False
    locking_run: Run | None = None

    @property
    def is_locked(self) -> bool:
        return self.is_locked_by_user or self.locking_run is not None

    def addresses(self) -> list[str]:
        """Of the managed resource instances in its state."""
        resources = self.state.parsed().get("resources", []) if self.state else []
        return [
            ".".join(filter(None, [resource.get("module"), resource["type"], resource["name"]]))
            + (f"[{json.dumps(instance['index_key'])}]" if "index_key" in instance else "")
            for resource in resources
            if resource["mode"] == "managed"
            for instance in resource["instances"]
        ]


@dataclass
class Configuration:
    id: str
    is_speculative: bool
    archive: bytes = b""


@dataclass
class Phase:
    """A run's plan or its apply."""

    log: Path
    status: str = "pending"
    is_watched: bool = False

    @property
    def has_ended(self) -> bool:
        return self.status not in ("pending", "running")


@dataclass(eq=False)
class Run:
    number: int
    workspace: Workspace
    configuration: Configuration
    # As the engine sent them: `is-destroy`, `target-addrs`, `variables` and so on.
    options: Json
    logs_json: bool
    folder: Path
    plan: Phase
    apply: Phase
    status: Status = Status.PENDING
    planned_from: StateVersion | None = None
    has_changes: bool = False
    plan_json: bytes = b""
    provider_schemas: Json = field(default_factory=dict)
    is_cancel_requested: bool = False
    process: subprocess.Popen[bytes] | None = None

    @property
    def is_saved(self) -> bool:
        return bool(self.options.get("save-plan"))

    @property
    def is_confirmable(self) -> bool:
        return self.status in (Status.PLANNED, Status.PLANNED_AND_SAVED)

    @property
    def is_waiting(self) -> bool:
        return self.status in (Status.PENDING, Status.CONFIRMED)

    @property
    def is_cancelable(self) -> bool:
        is_working = self.status in (Status.PLANNING, Status.APPLYING)
        return self.is_waiting or (is_working and not self.is_cancel_requested)


@dataclass
class Organization:
    name: str
    url: str
    folder: Path
    # What remote runs execute, and their whole environment.
    engine: str
    environment: dict[str, str]
    switches: Switches = field(default_factory=Switches)
    workspaces: dict[str, Workspace] = field(default_factory=dict)
    projects: list[str] = field(default_factory=list)
    state_versions: dict[str, StateVersion] = field(default_factory=dict)
    configurations: dict[str, Configuration] = field(default_factory=dict)
    runs: dict[int, Run] = field(default_factory=dict)
    turn: threading.Condition = field(default_factory=threading.Condition)

    def allows(self, needed: Access) -> bool:
        return Access[self.switches.access] >= needed

    def require(self, needed: Access) -> None:
        """The service does not admit that what a token may not touch exists."""
        if not self.allows(needed):
            raise Refusal.not_found()

    def workspace_with_id(self, identifier: str) -> Workspace:
        return found(next((each for each in self.workspaces.values() if each.id == identifier), None))

    def new_state_version(self, workspace: Workspace) -> StateVersion:
        version = StateVersion(f"sv-{next(NUMBERS)}", workspace)
        self.state_versions[version.id] = version
        return version
