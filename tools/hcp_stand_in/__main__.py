"""Serve the stand-in until standard input closes: `python -m tools.hcp_stand_in TOKEN`."""

import sys
import tempfile
from pathlib import Path

from tools.hcp_stand_in.service import Service
from tools.loopback import HttpServer

if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="atf-hcp-") as scratch:
        service = Service(Path(scratch), token=sys.argv[1])
        HttpServer(service.answer).serve_until_input_closes()
        service.kill_engines()
