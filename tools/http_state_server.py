"""Keep states for the `http` backend as GitLab does: `python -m tools.http_state_server PASSWORD`.

A state is at /state/NAME. A POST to /state/NAME/lock locks it and a DELETE unlocks it. Any user name goes with the
password. Tests look at a state with a GET of /control/NAME, and set how it answers with a PUT.
"""

from __future__ import annotations

import base64
import json
import re
import sys
import threading
from collections import defaultdict
from dataclasses import dataclass
from enum import Enum

from tools.loopback import HttpServer, Json, Request, Response


class Answering(Enum):
    NORMALLY = "Normally"
    REFUSING_WRITES = "RefusingWrites"
    NEVER = "Never"
    NEVER_TO_WRITES = "NeverToWrites"


@dataclass
class State:
    content: bytes = b""
    lock: Json | None = None
    answering: Answering = Answering.NORMALLY
    unanswered: int = 0

    def ignores(self, is_write: bool) -> bool:
        return self.answering is Answering.NEVER or (is_write and self.answering is Answering.NEVER_TO_WRITES)

    def read(self) -> Response:
        return Response(200, self.content) if self.content else Response(404)

    def write(self, content: bytes, lock_id: str | None) -> Response:
        # Not a status from 500 up, which the engine would spend seconds retrying.
        if self.answering is Answering.REFUSING_WRITES:
            return Response(403)
        if self.lock and self.lock["ID"] != lock_id:
            return Response.of(self.lock, 409)
        self.content = content
        return Response(200)

    def take_lock(self, wanted: Json) -> Response:
        if self.lock:
            return Response.of(self.lock, 409)
        self.lock = wanted
        return Response(200)

    def release_lock(self, lock_id: str | None) -> Response:
        # Terraform's `force-unlock` sends no ID.
        if self.lock and lock_id and self.lock["ID"] != lock_id:
            return Response.of(self.lock, 409)
        self.lock = None
        return Response(200)


class StateStore:
    def __init__(self, password: str) -> None:
        self.password = password
        self.states: defaultdict[str, State] = defaultdict(State)
        self.turn = threading.Condition()

    def answer(self, request: Request) -> Response:
        route = re.fullmatch(r"/(state|control)/([^/]+)(/lock)?/?", request.path)
        if not route:
            return Response(404)
        with self.turn:
            state = self.states[route[2]]
            if route[1] == "control":
                return self.control(state, request)
            if not self.is_authorised(request):
                return Response(401)
            return self.serve(state, request, is_about_lock=bool(route[3]))

    def is_authorised(self, request: Request) -> bool:
        login = base64.b64decode(request.headers.get("Authorization", "").removeprefix("Basic ")).decode()
        return login.partition(":")[2] == self.password

    def serve(self, state: State, request: Request, is_about_lock: bool) -> Response:
        is_write = request.method != "GET" and not is_about_lock
        if state.ignores(is_write):
            state.unanswered += 1
            self.turn.wait_for(lambda: not state.ignores(is_write))
            state.unanswered -= 1
            # Its sender may be long dead, so the request must not take effect now.
            return Response(503)
        if request.method == "GET" and not is_about_lock:
            return state.read()
        if request.method == "POST" and is_about_lock:
            return state.take_lock(request.json())
        if request.method == "DELETE" and is_about_lock:
            return state.release_lock(request.json().get("ID"))
        if request.method in ("POST", "DELETE"):
            return state.write(request.body, request.query.get("ID"))
        return Response(405)

    def control(self, state: State, request: Request) -> Response:
        if request.method == "PUT":
            state.answering = Answering(request.json()["answering"])
            self.turn.notify_all()
        content = json.loads(state.content or b"null")
        return Response.of({"state": content, "lock": state.lock, "unanswered": state.unanswered})


if __name__ == "__main__":
    HttpServer(StateStore(sys.argv[1]).answer).serve_until_input_closes()
