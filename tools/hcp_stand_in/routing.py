"""Tables from a method and a path to the function that answers."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass, field

from tools.hcp_stand_in.model import Organization, Refusal, found
from tools.loopback import Request, Response

# Takes the organisation, the request, and what each placeholder in its path stands for.
Handler = Callable[..., Response]

PLACEHOLDERS = {
    "{organization}": "organizations/(?P<organization>[^/]+)",
    # The API reaches a workspace by its ID or by its name.
    "{workspace}": "(?:workspaces/(?P<workspace_id>[^/]+)|organizations/[^/]+/workspaces/(?P<workspace_name>[^/]+))",
    "{run}": "(?:run|plan|apply)-(?P<run>[0-9]+)",
    "{name}": "(?P<name>[^/]+)",
}


@dataclass
class Routes:
    entries: list[tuple[str, re.Pattern[str], Handler]] = field(default_factory=list)

    def __add__(self, other: Routes) -> Routes:
        return Routes(self.entries + other.entries)

    def on(self, method: str, path: str) -> Callable[[Handler], Handler]:
        pattern = re.compile(re.sub(r"\{\w+\}", lambda placeholder: PLACEHOLDERS[placeholder[0]], path))

        def register(handler: Handler) -> Handler:
            self.entries.append((method, pattern, handler))
            return handler

        return register

    def answer(self, organization: Organization, request: Request, path: str) -> Response:
        for method, pattern, handler in self.entries:
            if method == request.method and (match := pattern.fullmatch(path)):
                return handler(organization, request, *subjects(organization, match.groupdict()))
        raise Refusal.not_found()


def subjects(organization: Organization, parts: dict[str, str]) -> list[object]:
    if parts.get("organization", organization.name) != organization.name:
        raise Refusal.not_found()
    if name := parts.get("workspace_name"):
        return [found(organization.workspaces.get(name))]
    if identifier := parts.get("workspace_id"):
        return [organization.workspace_with_id(identifier)]
    if number := parts.get("run"):
        return [found(organization.runs.get(int(number)))]
    return [parts["name"]] if "name" in parts else []
