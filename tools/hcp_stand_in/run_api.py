"""The API for remote runs: uploading a configuration, starting and steering a run, and reading its results."""

import json
import time

from tools.hcp_stand_in import documents, lifecycle
from tools.hcp_stand_in.documents import attributes_in, page, related_in, single
from tools.hcp_stand_in.model import NUMBERS, Access, Configuration, Organization, Phase, Refusal, Run, Workspace, found
from tools.hcp_stand_in.routing import Routes
from tools.loopback import Request, Response

routes = Routes()

START_OF_TEXT = b"\x02"
END_OF_TEXT = b"\x03"


@routes.on("POST", "api/v2/{workspace}/configuration-versions")
def create_configuration(organization: Organization, request: Request, workspace: Workspace) -> Response:
    organization.require(Access.PLAN)
    configuration = Configuration(f"cv-{next(NUMBERS)}", bool(attributes_in(request).get("speculative")))
    organization.configurations[configuration.id] = configuration
    return single(documents.of_configuration(organization, configuration), 201)


@routes.on("PUT", "files/configurations/{name}")
def upload_configuration(organization: Organization, request: Request, identifier: str) -> Response:
    found(organization.configurations.get(identifier)).archive = request.body
    return Response(200)


@routes.on("GET", "api/v2/configuration-versions/{name}")
def read_configuration(organization: Organization, request: Request, identifier: str) -> Response:
    return single(documents.of_configuration(organization, found(organization.configurations.get(identifier))))


@routes.on("POST", "api/v2/runs")
def create_run(organization: Organization, request: Request) -> Response:
    organization.require(Access.PLAN)
    workspace = organization.workspace_with_id(related_in(request, "workspace")[0]["id"])
    configuration = found(organization.configurations.get(related_in(request, "configuration-version")[0]["id"]))
    # The `remote` backend prints a log as it comes, so only a `cloud` block, which says that it is one, gets JSON.
    logs_json = organization.switches.structured_output and request.headers["X-Terraform-Integration"] == "cloud"
    run = lifecycle.enqueue(organization, workspace, configuration, attributes_in(request), logs_json)
    return single(documents.of_run(organization, run), 201)


@routes.on("GET", "api/v2/{workspace}/runs")
def list_runs(organization: Organization, request: Request, workspace: Workspace) -> Response:
    newest_first = [run for run in reversed(organization.runs.values()) if run.workspace is workspace]
    return page(request, [documents.of_run(organization, run) for run in newest_first])


@routes.on("GET", "api/v2/{organization}/runs/queue")
@routes.on("GET", "api/v2/runs/[^/]+/run-events")
def list_nothing(organization: Organization, request: Request) -> Response:
    """The engines only take a place in the queue and warnings from these."""
    return page(request, [])


@routes.on("GET", "api/v2/runs/{run}")
def read_run(organization: Organization, request: Request, run: Run) -> Response:
    related = {
        "plan": documents.of_plan(organization, run),
        "workspace": documents.of_workspace(organization, run.workspace),
    }
    included = [related[name] for name in request.query.get("include", "").split(",") if name in related]
    return Response.of({"data": documents.of_run(organization, run), "included": included})


@routes.on("POST", "api/v2/runs/{run}/actions/apply")
def confirm(organization: Organization, request: Request, run: Run) -> Response:
    organization.require(Access.WRITE)
    lifecycle.confirm(organization, run)
    return Response(202)


@routes.on("POST", "api/v2/runs/{run}/actions/discard")
def discard(organization: Organization, request: Request, run: Run) -> Response:
    organization.require(Access.WRITE)
    lifecycle.discard(organization, run)
    return Response(202)


@routes.on("POST", "api/v2/runs/{run}/actions/cancel")
def cancel(organization: Organization, request: Request, run: Run) -> Response:
    organization.require(Access.WRITE)
    lifecycle.cancel(organization, run)
    return Response(202)


@routes.on("GET", "api/v2/plans/{run}")
def read_plan(organization: Organization, request: Request, run: Run) -> Response:
    return single(documents.of_plan(organization, run))


@routes.on("GET", "api/v2/applies/{run}")
def read_apply(organization: Organization, request: Request, run: Run) -> Response:
    return single(documents.of_apply(organization, run))


@routes.on("GET", "api/v2/plans/{run}/json-output")
def read_plan_json(organization: Organization, request: Request, run: Run) -> Response:
    organization.require(Access.ADMIN)
    return Response(200, found(run.plan_json or None))


@routes.on("GET", "api/v2/plans/{run}/json-output-redacted")
def read_plan_for_display(organization: Organization, request: Request, run: Run) -> Response:
    """Sensitive values stay in: the engines only draw this plan, and hide what is marked."""
    if not run.plan_json:
        raise Refusal.not_found()
    plan = json.loads(run.plan_json)
    parts = ("output_changes", "resource_changes", "resource_drift", "relevant_attributes", "action_invocations")
    return Response.of(
        {
            "plan_format_version": plan["format_version"],
            "provider_format_version": run.provider_schemas["format_version"],
            "provider_schemas": run.provider_schemas.get("provider_schemas"),
            **{part: plan.get(part) for part in parts},
        }
    )


@routes.on("GET", "files/plan-logs/{run}")
def read_plan_log(organization: Organization, request: Request, run: Run) -> Response:
    return read_log(organization, request, run.plan)


@routes.on("GET", "files/apply-logs/{run}")
def read_apply_log(organization: Organization, request: Request, run: Run) -> Response:
    return read_log(organization, request, run.apply)


def read_log(organization: Organization, request: Request, phase: Phase) -> Response:
    """Waits a little for news, since an engine that gets none sleeps for half a second or more."""
    offset, limit = int(request.query["offset"]), int(request.query["limit"])
    if not phase.is_watched:
        phase.is_watched = True
        organization.turn.notify_all()
    deadline = time.monotonic() + 2
    while True:
        text = START_OF_TEXT + phase.log.read_bytes() + (END_OF_TEXT if phase.has_ended else b"")
        news = text[offset : offset + limit]
        if news.removeprefix(START_OF_TEXT) or phase.has_ended or time.monotonic() > deadline:
            return Response(200, news)
        organization.turn.wait(0.02)
