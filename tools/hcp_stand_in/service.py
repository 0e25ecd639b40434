"""Takes each request to its organisation and its handler."""

import os
import signal
from contextlib import suppress
from pathlib import Path

from tools.hcp_stand_in import control, run_api, state_api, workspace_api
from tools.hcp_stand_in.model import Organization, Refusal, found
from tools.loopback import Request, Response

ROUTES = workspace_api.routes + state_api.routes + run_api.routes + control.routes

# The engines choose features by these, and read the snapshot interval only from a response of this type.
API_HEADERS = {
    "Content-Type": "application/vnd.api+json",
    "TFP-API-Version": "2.6",
    "TFP-AppName": "HCP Terraform",
    # Older engines do not know that name and assume Terraform Enterprise, whose plans they draw only if it is recent.
    "X-TFE-Version": "v202401-1",
}


class Service:
    def __init__(self, folder: Path, token: str) -> None:
        self.folder = folder
        self.token = token
        self.organizations: dict[str, Organization] = {}

    def answer(self, request: Request) -> Response:
        try:
            response = self.dispatch(request)
        except Refusal as refusal:
            response = Response.of({"errors": [{"status": str(refusal.status), "title": str(refusal)}]}, refusal.status)
        response.headers.update(API_HEADERS)
        return response

    def dispatch(self, request: Request) -> Response:
        name, _, path = request.path.lstrip("/").partition("/")
        if request.method == "POST" and path == "control":
            url = f"http://{request.headers['Host']}/{name}"
            self.organizations[name] = Organization(name, url, self.folder / name, **request.json())
            return Response.of({})
        if path == "api/v2/ping":
            return Response(204)
        if path.startswith("api/") and request.headers["Authorization"] != f"Bearer {self.token}":
            raise Refusal(401, "unauthorized")
        organization = found(self.organizations.get(name))
        with organization.turn:
            return ROUTES.answer(organization, request, path)

    def kill_engines(self) -> None:
        for organization in self.organizations.values():
            # Never given back, so that no worker starts another command.
            organization.turn.acquire()
            for engine in filter(None, (run.process for run in organization.runs.values())):
                with suppress(ProcessLookupError):
                    os.killpg(engine.pid, signal.SIGKILL)
                engine.wait()
