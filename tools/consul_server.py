"""Run a consul agent in dev mode, which admits only one token: `python -m tools.consul_server TOKEN`."""

import contextlib
import http.client
import json
import subprocess
import sys
import tempfile
from pathlib import Path

from tools.loopback import ADDRESS, TOOLS, Json, announce_and_wait, free_ports, wait_until_ready

CLOSED = -1


def settings(token: str) -> Json:
    api, server, gossip = free_ports(3)
    return {
        "node_name": "test",
        "bind_addr": ADDRESS,
        "client_addr": ADDRESS,
        "ports": {"http": api, "server": server, "serf_lan": gossip, "serf_wan": CLOSED, "dns": CLOSED, "grpc": CLOSED},
        "disable_update_check": True,
        "connect": {"enabled": False},
        "acl": {"enabled": True, "default_policy": "deny", "tokens": {"master": token, "agent": token}},
        "log_level": "warn",
    }


def can_lock(port: int, token: str) -> bool:
    """A lock needs a session, which the agent grants only some time after it starts to listen."""
    with contextlib.closing(http.client.HTTPConnection(ADDRESS, port, timeout=10)) as connection:
        try:
            connection.request("PUT", "/v1/session/create", headers={"X-Consul-Token": token})
            return connection.getresponse().status == 200
        except OSError:
            return False


def serve(folder: Path, token: str) -> None:
    chosen = settings(token)
    port = chosen["ports"]["http"]
    (folder / "consul.json").write_text(json.dumps(chosen))
    command = [str(TOOLS / "consul/bin/consul"), "agent", "-dev", "-config-file=consul.json"]
    log = folder / "log"
    # The agent makes a folder there whenever it starts.
    env = {"TMPDIR": str(folder)}
    with (
        log.open("wb") as output,
        subprocess.Popen(command, cwd=folder, env=env, stdout=output, stderr=output) as agent,
    ):
        try:
            wait_until_ready(agent, lambda: can_lock(port, token), log)
            announce_and_wait(f"http://{ADDRESS}:{port}")
        finally:
            # It keeps everything in memory, so there is nothing to shut down cleanly.
            agent.kill()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="atf-consul-") as scratch:
        serve(Path(scratch), sys.argv[1])
