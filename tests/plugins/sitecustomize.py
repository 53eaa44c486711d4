"""Python imports this as each process of a test starts."""

import atexit
import gc
import sys

gc.set_threshold(20_000)  # Collections take a tenth of the time that importing does.

# Taking every library apart costs a short process a fifth of its time. The workers of a session
# are left alone, since how they end is under test.
if "--multiprocessing-fork" not in sys.orig_argv:
    atexit.register(gc.freeze)
