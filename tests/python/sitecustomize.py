"""Python runs this at its start. The tests' plays are too short to need the collector, which takes a sixth of each."""

import atexit
import gc

gc.disable()
# Python collects once more as it exits, even with the collector off, but it passes over what is frozen.
atexit.register(gc.freeze)
