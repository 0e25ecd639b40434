"""Print the tables of docs/performance.md: `run.py [core] [wide] [features] [costs]`, by default all of them.

ROUNDS (3) scales the number of samples. PROJECT limits `core` to one of the folders in bench/projects.
"""

import os
import sys
import tempfile
from pathlib import Path

from costs import costs
from features import features
from versus import core, wide
from workbench import ROOT, TOOLS, serving

SECTIONS = {"core": core, "wide": wide, "features": features, "costs": costs}

if __name__ == "__main__":
    if not set(sys.argv[1:]) <= set(SECTIONS):
        sys.exit(__doc__)
    with serving(TOOLS / "moto/bin/python", ROOT / "tools/moto_server.py") as moto_url:
        os.environ["TF_VAR_moto_url"] = moto_url
        for name in sys.argv[1:] or SECTIONS:
            with tempfile.TemporaryDirectory(prefix="bench-") as scratch:
                SECTIONS[name](Path(scratch))
