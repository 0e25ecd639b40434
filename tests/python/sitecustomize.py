"""Python runs this at its start. The tests' plays are too short to need the collector."""

import atexit
import gc

gc.disable()
# Python collects once more as it exits, even with the collector off, but it passes over what is frozen.
atexit.register(gc.freeze)
