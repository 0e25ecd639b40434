"""The model as the API shows it, in JSON:API form."""

from __future__ import annotations

from tools.hcp_stand_in.model import Access, Configuration, Organization, Run, StateVersion, Workspace
from tools.loopback import Json, Request, Response

PAGE_SIZE = 20


def resource(kind: str, identifier: str, attributes: Json, related: dict[str, tuple[str, str]] | None = None) -> Json:
    links = {name: {"data": {"type": other[0], "id": other[1]}} for name, other in (related or {}).items()}
    return {"type": kind, "id": identifier, "attributes": attributes, "relationships": links}


def single(document: Json, status: int = 200) -> Response:
    return Response.of({"data": document}, status)


def page(request: Request, documents: list[Json]) -> Response:
    number = int(request.query.get("page[number]", 1))
    last = max(1, -(-len(documents) // PAGE_SIZE))
    pagination = {"current-page": number, "next-page": number + 1 if number < last else None, "total-pages": last}
    return Response.of({"data": documents[(number - 1) * PAGE_SIZE :][:PAGE_SIZE], "meta": {"pagination": pagination}})


def attributes_in(request: Request) -> Json:
    return dict(request.json()["data"].get("attributes", {}))


def related_in(request: Request, name: str) -> list[Json]:
    related = request.json()["data"].get("relationships", {}).get(name, {}).get("data") or []
    return related if isinstance(related, list) else [related]


def of_workspace(organization: Organization, workspace: Workspace) -> Json:
    switches = organization.switches
    attributes = {
        "name": workspace.name,
        "execution-mode": switches.execution_mode,
        "operations": switches.execution_mode != "local",
        "locked": workspace.is_locked,
        "terraform-version": workspace.engine_version,
        "tag-names": list(workspace.tags),
        "structured-run-output-enabled": switches.structured_output,
        "vcs-repo": {"identifier": "team/infrastructure"} if switches.vcs_connected else None,
        "permissions": {
            "can-queue-run": organization.allows(Access.PLAN),
            "can-queue-apply": organization.allows(Access.WRITE),
            "can-update": organization.allows(Access.ADMIN),
            # Its mere presence tells the engine that there is a safe delete.
            "can-force-delete": organization.allows(Access.ADMIN),
        },
    }
    related = {"organization": ("organizations", organization.name)}
    if workspace.locking_run:
        related["current-run"] = ("runs", f"run-{workspace.locking_run.number}")
    return resource("workspaces", workspace.id, attributes, related)


def of_state_version(organization: Organization, version: StateVersion) -> Json:
    url = f"{organization.url}/files/states/{version.id}"
    attributes = {
        "status": "finalized" if version.content else "pending",
        "hosted-state-download-url": url,
        "hosted-state-upload-url": url,
        "hosted-json-state-upload-url": f"{url}/json",
    }
    return resource("state-versions", version.id, attributes)


def of_output(version: StateVersion, name: str, reveal: bool) -> Json:
    output = version.parsed()["outputs"][name]
    is_sensitive = output.get("sensitive", False)
    value = output["value"] if reveal or not is_sensitive else None
    attributes = {"name": name, "sensitive": is_sensitive, "value": value, "detailed-type": output["type"]}
    # In hexadecimal, since the client refuses an ID with any but a few characters.
    return resource("state-version-outputs", f"{version.id}.{name.encode().hex()}", attributes)


def of_configuration(organization: Organization, configuration: Configuration) -> Json:
    attributes = {
        "status": "uploaded" if configuration.archive else "pending",
        "upload-url": f"{organization.url}/files/configurations/{configuration.id}",
    }
    return resource("configuration-versions", configuration.id, attributes)


def of_plan(organization: Organization, run: Run) -> Json:
    log = f"{organization.url}/files/plan-logs/run-{run.number}"
    attributes = {"status": run.plan.status, "has-changes": run.has_changes, "log-read-url": log}
    return resource("plans", f"plan-{run.number}", attributes)


def of_apply(organization: Organization, run: Run) -> Json:
    log = f"{organization.url}/files/apply-logs/run-{run.number}"
    return resource("applies", f"apply-{run.number}", {"status": run.apply.status, "log-read-url": log})


def of_run(organization: Organization, run: Run) -> Json:
    attributes = {
        "status": run.status,
        "has-changes": run.has_changes,
        "is-destroy": bool(run.options.get("is-destroy")),
        "refresh-only": bool(run.options.get("refresh-only")),
        "actions": {
            "is-cancelable": run.is_cancelable,
            "is-confirmable": run.is_confirmable,
            "is-discardable": run.is_confirmable,
        },
        "permissions": {"can-apply": organization.allows(Access.WRITE)},
    }
    related = {
        "plan": ("plans", f"plan-{run.number}"),
        "apply": ("applies", f"apply-{run.number}"),
        "workspace": ("workspaces", run.workspace.id),
    }
    return resource("runs", f"run-{run.number}", attributes, related)
