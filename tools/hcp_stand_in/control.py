"""What tests do that an engine cannot: flip switches, act as somebody else, and look inside."""

import dataclasses

from tools.hcp_stand_in import lifecycle
from tools.hcp_stand_in.model import Organization, Run, Workspace, found
from tools.hcp_stand_in.routing import Routes
from tools.loopback import Request, Response

routes = Routes()


@routes.on("GET", "control")
def inspect(organization: Organization, request: Request) -> Response:
    workspaces = {
        name: {"locked": workspace.is_locked, "addresses": workspace.addresses()}
        for name, workspace in sorted(organization.workspaces.items())
    }
    runs = [{"id": f"run-{run.number}", "status": run.status} for run in organization.runs.values()]
    return Response.of({"workspaces": workspaces, "runs": runs})


@routes.on("PATCH", "control")
def flip_switches(organization: Organization, request: Request) -> Response:
    organization.switches = dataclasses.replace(organization.switches, **request.json())
    lifecycle.start_waiting_runs(organization)
    return Response.of({})


@routes.on("PUT", "control/workspaces/{name}")
def add_workspace(organization: Organization, request: Request, name: str) -> Response:
    organization.workspaces[name] = Workspace(name, dict.fromkeys(request.json()["tags"], ""))
    return Response.of({})


@routes.on("PUT", "control/workspaces/{name}/lock")
def set_lock(organization: Organization, request: Request, name: str) -> Response:
    found(organization.workspaces.get(name)).is_locked_by_user = request.json()["locked"]
    lifecycle.start_waiting_runs(organization)
    return Response.of({})


@routes.on("POST", "control/runs/{run}/cancel")
def cancel(organization: Organization, request: Request, run: Run) -> Response:
    lifecycle.cancel(organization, run)
    return Response.of({})
