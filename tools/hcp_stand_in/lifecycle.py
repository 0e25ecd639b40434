"""How a run moves from state to state.

An ordinary run locks its workspace from its plan to its end, and later ones wait. A speculative or saved plan is made
at once, with no lock. A saved one waits for the lock once it is confirmed, and is discarded when the state changes.
"""

import signal
import threading

from tools.hcp_stand_in import worker
from tools.hcp_stand_in.model import (
    NUMBERS,
    Access,
    Configuration,
    Organization,
    Phase,
    Refusal,
    Run,
    StateVersion,
    Status,
    Workspace,
)
from tools.loopback import Json


def enqueue(
    organization: Organization, workspace: Workspace, configuration: Configuration, options: Json, logs_json: bool
) -> Run:
    number = next(NUMBERS)
    folder = organization.folder / str(number)
    folder.mkdir(parents=True)
    plan, apply = Phase(folder / "plan.log"), Phase(folder / "apply.log")
    plan.log.touch()
    apply.log.touch()
    run = organization.runs[number] = Run(number, workspace, configuration, options, logs_json, folder, plan, apply)
    start_waiting_runs(organization)
    return run


def start_waiting_runs(organization: Organization) -> None:
    if organization.switches.busy:
        return
    for run in [each for each in organization.runs.values() if each.is_waiting]:
        is_to_plan = run.status is Status.PENDING
        if not (is_to_plan and (run.is_saved or run.configuration.is_speculative)):
            if run.workspace.is_locked and run.workspace.locking_run is not run:
                continue
            run.workspace.locking_run = run
        if is_to_plan:
            run.status, run.plan.status, run.planned_from = Status.PLANNING, "running", run.workspace.state
        else:
            run.status, run.apply.status = Status.APPLYING, "running"
        threading.Thread(target=plan if is_to_plan else apply, args=(organization, run), daemon=True).start()


def plan(organization: Organization, run: Run) -> None:
    has_succeeded = worker.plan(organization, run)
    with organization.turn:
        if run.is_cancel_requested or not has_succeeded:
            end(organization, run, Status.CANCELED if run.is_cancel_requested else Status.ERRORED)
            return
        run.plan.status = "finished"
        if run.configuration.is_speculative or not run.has_changes:
            end(organization, run, Status.PLANNED_AND_FINISHED)
        elif run.planned_from is not run.workspace.state:
            end(organization, run, Status.DISCARDED)
        elif run.is_saved:
            run.status = Status.PLANNED_AND_SAVED
        else:
            run.status = Status.PLANNED
            if run.options.get("auto-apply") and organization.allows(Access.WRITE):
                confirm(organization, run)


def apply(organization: Organization, run: Run) -> None:
    has_succeeded = worker.apply(organization, run)
    with organization.turn:
        if not has_succeeded and run.options.get("auto-apply"):
            # An engine that finds its run already failed takes that for the plan's failure, and skips the apply's
            # log. The service is never that quick, so let the engine catch up, unless it is gone.
            organization.turn.wait_for(lambda: run.apply.is_watched, timeout=10)
        # What a failed or cancelled apply got done is kept too.
        if state := worker.state_left_by(run):
            version = organization.new_state_version(run.workspace)
            version.content = state
            make_current(organization, version)
        failure = Status.CANCELED if run.is_cancel_requested else Status.ERRORED
        end(organization, run, Status.APPLIED if has_succeeded else failure)


def make_current(organization: Organization, version: StateVersion) -> None:
    version.workspace.state = version
    for run in organization.runs.values():
        if run.workspace is version.workspace and (run.is_confirmable or run.status is Status.CONFIRMED):
            end(organization, run, Status.DISCARDED, may_start_others=False)


def confirm(organization: Organization, run: Run) -> None:
    require_transition(run.is_confirmable)
    run.status = Status.CONFIRMED
    start_waiting_runs(organization)


def discard(organization: Organization, run: Run) -> None:
    require_transition(run.is_confirmable)
    end(organization, run, Status.DISCARDED)


def cancel(organization: Organization, run: Run) -> None:
    """A run at work is interrupted, and ends only when its engine has."""
    require_transition(run.is_cancelable)
    run.is_cancel_requested = True
    if run.is_waiting:
        end(organization, run, Status.CANCELED)
    elif run.process:
        run.process.send_signal(signal.SIGINT)


def require_transition(is_allowed: bool) -> None:
    if not is_allowed:
        raise Refusal(409, "transition not allowed")


def end(organization: Organization, run: Run, status: Status, may_start_others: bool = True) -> None:
    run.status = status
    for phase in (run.plan, run.apply):
        if phase.status == "running":
            phase.status = "finished" if status is Status.APPLIED else status.value
        elif phase.status == "pending":
            phase.status = "unreachable"
    if run.workspace.locking_run is run:
        run.workspace.locking_run = None
    if may_start_others:
        start_waiting_runs(organization)
