"""The API for workspaces, with their projects, tags and locks."""

import re

from tools.hcp_stand_in import documents, lifecycle
from tools.hcp_stand_in.documents import attributes_in, page, related_in, resource, single
from tools.hcp_stand_in.model import Access, Organization, Refusal, Workspace
from tools.hcp_stand_in.routing import Routes
from tools.loopback import Json, Request, Response

routes = Routes()


@routes.on("GET", "api/v2/{organization}/entitlement-set")
def read_entitlements(organization: Organization, request: Request) -> Response:
    return single(resource("entitlement-sets", organization.name, {"operations": True, "state-storage": True}))


@routes.on("GET", "api/v2/{organization}/projects")
def list_projects(organization: Organization, request: Request) -> Response:
    return page(request, [resource("projects", name, {"name": name}) for name in organization.projects])


@routes.on("POST", "api/v2/{organization}/projects")
def create_project(organization: Organization, request: Request) -> Response:
    organization.require(Access.ADMIN)
    name = attributes_in(request)["name"]
    organization.projects.append(name)
    return single(resource("projects", name, {"name": name}), 201)


def is_wanted(workspace: Workspace, query: dict[str, str]) -> bool:
    keys = set(filter(None, query.get("search[tags]", "").split(",")))
    pairs = [
        (key, query.get(name.removesuffix("[key]") + "[value]", ""))
        for name, key in query.items()
        if name.startswith("filter[tagged]") and name.endswith("[key]")
    ]
    return (
        query.get("search[name]", "") in workspace.name
        and query.get("filter[project][id]", workspace.project) == workspace.project
        and keys <= workspace.tags.keys()
        and all(workspace.tags.get(key) == value for key, value in pairs if value)
    )


@routes.on("GET", "api/v2/{organization}/workspaces")
def list_workspaces(organization: Organization, request: Request) -> Response:
    wanted = [each for each in organization.workspaces.values() if is_wanted(each, request.query)]
    return page(request, [documents.of_workspace(organization, each) for each in wanted])


def tags_of(items: list[Json]) -> dict[str, str]:
    """A plain tag has a `name`; a binding has a `key` and a `value`."""
    tags = [item["attributes"] for item in items]
    return {tag.get("key") or tag["name"]: tag.get("value", "") for tag in tags}


@routes.on("POST", "api/v2/{organization}/workspaces")
def create_workspace(organization: Organization, request: Request) -> Response:
    organization.require(Access.ADMIN)
    name = attributes_in(request)["name"]
    if name in organization.workspaces:
        raise Refusal(422, "Name has already been taken")
    if not re.fullmatch(r"[A-Za-z0-9_-]{1,90}", name):
        raise Refusal(422, "Name is invalid")
    tags = tags_of(related_in(request, "tags") + related_in(request, "tag-bindings"))
    project = next((each["id"] for each in related_in(request, "project")), "")
    workspace = organization.workspaces[name] = Workspace(name, tags, project)
    return single(documents.of_workspace(organization, workspace), 201)


@routes.on("GET", "api/v2/{workspace}")
def read_workspace(organization: Organization, request: Request, workspace: Workspace) -> Response:
    return single(documents.of_workspace(organization, workspace))


@routes.on("PATCH", "api/v2/{workspace}")
def update_workspace(organization: Organization, request: Request, workspace: Workspace) -> Response:
    organization.require(Access.ADMIN)
    workspace.engine_version = attributes_in(request).get("terraform-version", workspace.engine_version)
    return read_workspace(organization, request, workspace)


@routes.on("DELETE", "api/v2/{workspace}")
def delete_workspace(organization: Organization, request: Request, workspace: Workspace) -> Response:
    organization.require(Access.ADMIN)
    del organization.workspaces[workspace.name]
    return Response(204)


@routes.on("POST", "api/v2/{workspace}/actions/safe-delete")
def delete_workspace_if_unused(organization: Organization, request: Request, workspace: Workspace) -> Response:
    organization.require(Access.ADMIN)
    # The client tells these two apart by the word "locked".
    if workspace.is_locked:
        raise Refusal(409, "Workspace is currently locked")
    if workspace.addresses():
        raise Refusal(409, "Workspace is still managing resources")
    return delete_workspace(organization, request, workspace)


@routes.on("GET", "api/v2/{workspace}/tag-bindings")
def list_tags(organization: Organization, request: Request, workspace: Workspace) -> Response:
    tags = workspace.tags.items()
    return page(request, [resource("tag-bindings", key, {"key": key, "value": value}) for key, value in tags])


@routes.on("PATCH", "api/v2/{workspace}/tag-bindings")
@routes.on("POST", "api/v2/{workspace}/relationships/tags")
def add_tags(organization: Organization, request: Request, workspace: Workspace) -> Response:
    organization.require(Access.ADMIN)
    workspace.tags.update(tags_of(request.json()["data"]))
    return list_tags(organization, request, workspace)


@routes.on("GET", "api/v2/{workspace}/(?:all-)?vars")
def list_variables(organization: Organization, request: Request, workspace: Workspace) -> Response:
    return page(request, [])


@routes.on("POST", "api/v2/{workspace}/actions/lock")
def lock(organization: Organization, request: Request, workspace: Workspace) -> Response:
    organization.require(Access.WRITE)
    if workspace.is_locked:
        raise Refusal(409, "The workspace is already locked")
    workspace.is_locked_by_user = True
    return read_workspace(organization, request, workspace)


@routes.on("POST", "api/v2/{workspace}/actions/unlock")
def unlock(organization: Organization, request: Request, workspace: Workspace) -> Response:
    organization.require(Access.WRITE)
    if workspace.locking_run:
        raise Refusal(409, f"The workspace is locked by Run run-{workspace.locking_run.number}")
    return release(organization, request, workspace)


@routes.on("POST", "api/v2/{workspace}/actions/force-unlock")
def force_unlock(organization: Organization, request: Request, workspace: Workspace) -> Response:
    organization.require(Access.ADMIN)
    return release(organization, request, workspace)


def release(organization: Organization, request: Request, workspace: Workspace) -> Response:
    if not workspace.is_locked:
        raise Refusal(409, "The workspace is already unlocked")
    workspace.is_locked_by_user, workspace.locking_run = False, None
    lifecycle.start_waiting_runs(organization)
    return read_workspace(organization, request, workspace)
