"""The API for a workspace's state versions and their outputs."""

import base64
import hashlib

from tools.hcp_stand_in import documents, lifecycle
from tools.hcp_stand_in.documents import attributes_in, single
from tools.hcp_stand_in.model import Access, Organization, Refusal, StateVersion, Workspace, found
from tools.hcp_stand_in.routing import Routes
from tools.loopback import Json, Request, Response

routes = Routes()


def checksum(content: bytes) -> str:
    return hashlib.md5(content, usedforsecurity=False).hexdigest()


def require_successor(current: StateVersion, offered: Json) -> None:
    state = current.parsed()
    if offered.get("lineage", state["lineage"]) != state["lineage"]:
        raise Refusal(409, "The lineage differs from that of the current state")
    if offered["serial"] <= state["serial"] and offered["md5"] != checksum(current.content):
        raise Refusal(409, "The serial is not greater than that of the current state")


def store(organization: Organization, version: StateVersion, content: bytes) -> None:
    if checksum(content) != version.checksum:
        raise Refusal(422, "The state does not match its MD5 hash")
    version.content = content
    lifecycle.make_current(organization, version)


@routes.on("POST", "api/v2/{workspace}/state-versions")
def create_version(organization: Organization, request: Request, workspace: Workspace) -> Response:
    organization.require(Access.WRITE)
    offered = attributes_in(request)
    if not workspace.is_locked_by_user:
        raise Refusal(409, "The workspace must be locked by whoever creates a state version")
    if workspace.state and not offered.get("force"):
        require_successor(workspace.state, offered)
    version = organization.new_state_version(workspace)
    version.checksum = offered["md5"]
    # Older engines send the state along. Newer ones upload it afterwards.
    if "state" in offered:
        store(organization, version, base64.b64decode(offered["state"]))
    return single(documents.of_state_version(organization, version), 201)


@routes.on("PUT", "files/states/{name}")
def upload(organization: Organization, request: Request, identifier: str) -> Response:
    store(organization, found(organization.state_versions.get(identifier)), request.body)
    return Response(200)


@routes.on("PUT", "files/states/{name}/json")
def ignore_json_form(organization: Organization, request: Request, identifier: str) -> Response:
    """No engine reads it back."""
    return Response(200)


@routes.on("GET", "files/states/{name}")
def download(organization: Organization, request: Request, identifier: str) -> Response:
    return Response(200, found(organization.state_versions.get(identifier)).content)


@routes.on("GET", "api/v2/state-versions/{name}")
def read_version(organization: Organization, request: Request, identifier: str) -> Response:
    organization.require(Access.READ)
    return single(documents.of_state_version(organization, found(organization.state_versions.get(identifier))))


@routes.on("GET", "api/v2/{workspace}/current-state-version")
def read_current_version(organization: Organization, request: Request, workspace: Workspace) -> Response:
    return read_version(organization, request, found(workspace.state).id)


@routes.on("GET", "api/v2/{workspace}/current-state-version-outputs")
def list_outputs(organization: Organization, request: Request, workspace: Workspace) -> Response:
    """A sensitive value is left out, and has to be asked for by itself."""
    version = found(workspace.state)
    return Response.of(
        {"data": [documents.of_output(version, name, reveal=False) for name in version.parsed()["outputs"]]}
    )


@routes.on("GET", "api/v2/state-version-outputs/{name}")
def read_output(organization: Organization, request: Request, identifier: str) -> Response:
    version_id, _, encoded_name = identifier.partition(".")
    version = found(organization.state_versions.get(version_id))
    return single(documents.of_output(version, bytes.fromhex(encoded_name).decode(), reveal=True))
