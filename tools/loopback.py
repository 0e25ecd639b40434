"""What the test servers share: each takes a free loopback port, prints its URL, and stops when standard input closes.

They run as modules from the root of the repository, as in `python -m tools.http_state_server`.
"""

from __future__ import annotations

import contextlib
import json
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

TOOLS = Path(__file__).resolve().parent.parent / ".tools"
ADDRESS = "127.0.0.1"

Json = dict[str, Any]


def free_ports(count: int) -> list[int]:
    """All are held at once, so that no two are the same."""
    with contextlib.ExitStack() as held:
        return [held.enter_context(socket.create_server((ADDRESS, 0))).getsockname()[1] for _ in range(count)]


def wait_until_ready(server: subprocess.Popen[bytes], is_ready: Callable[[], bool], log: Path) -> None:
    deadline = time.monotonic() + 60
    while not is_ready():
        if server.poll() is not None or time.monotonic() > deadline:
            sys.exit(f"the server did not start:\n{log.read_text()}")
        time.sleep(0.05)


def announce_and_wait(url: str) -> None:
    print(url, flush=True)
    sys.stdin.read()


@dataclass
class Request:
    method: str
    path: str
    query: dict[str, str]
    headers: Message
    body: bytes

    def json(self) -> Json:
        return dict(json.loads(self.body or b"{}"))


@dataclass
class Response:
    status: int
    body: bytes = b""
    headers: dict[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, document: object, status: int = 200) -> Response:
        return cls(status, json.dumps(document).encode(), {"Content-Type": "application/json"})


class Handler(BaseHTTPRequestHandler):
    server: HttpServer
    protocol_version = "HTTP/1.1"
    # Headers and body are written apart, and the body would otherwise wait 40 ms for an acknowledgement.
    disable_nagle_algorithm = True

    def handle(self) -> None:
        # Tests kill engines in the middle of a request.
        with contextlib.suppress(ConnectionError):
            super().handle()

    def log_message(self, format: str, *args: object) -> None:
        pass

    def read_body(self) -> bytes:
        if self.headers["Transfer-Encoding"] != "chunked":
            return self.rfile.read(int(self.headers.get("Content-Length", 0)))
        body = b""
        while size := int(self.rfile.readline(), 16):
            body += self.rfile.read(size)
            self.rfile.readline()
        self.rfile.readline()
        return body

    def respond(self) -> None:
        url = urlsplit(self.path)
        query = dict(parse_qsl(url.query, keep_blank_values=True))
        response = self.server.answer(Request(self.command, unquote(url.path), query, self.headers, self.read_body()))
        self.send_response(response.status)
        for name, value in {**response.headers, "Content-Length": str(len(response.body))}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(response.body)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = respond


class HttpServer(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, answer: Callable[[Request], Response]) -> None:
        super().__init__((ADDRESS, 0), Handler)
        self.answer = answer

    def serve_until_input_closes(self) -> None:
        threading.Thread(target=self.serve_forever, daemon=True).start()
        announce_and_wait(f"http://{ADDRESS}:{self.server_port}")
