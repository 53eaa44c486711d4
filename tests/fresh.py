"""Run a function in a process that has imported nothing of caromlab.

Where the system can fork, the large libraries are imported once for all such processes.
"""

import gc
import multiprocessing
import os
import pkgutil
import sys
import tempfile
from pathlib import Path

_LIBRARIES = [
    *("cyclopts", "gymnasium", "jinja2", "matplotlib.figure", "msgspec", "numba", "polars"),
    *("scipy.optimize", "scipy.special", "scipy.stats", "zmq"),
]

if sys.platform == "linux":
    _CONTEXT = multiprocessing.get_context("forkserver")
    _CONTEXT.set_forkserver_preload(_LIBRARIES)
else:
    _CONTEXT = multiprocessing.get_context("spawn")


def run_fresh(target, *arguments, folder="."):
    """Call `module:function` in a folder, check that it succeeds, and give all that it printed."""
    with tempfile.TemporaryDirectory() as scratch:
        log = Path(scratch, "log")
        log.touch()
        place = folder, dict(os.environ), log
        process = _CONTEXT.Process(target=_call, args=(target, arguments, *place))
        process.start()
        try:
            process.join()
        finally:
            process.kill()
        printed = log.read_text(errors="replace")
    assert process.exitcode == 0, printed[-4000:]
    return printed


def _call(target, arguments, folder, environment, log):
    gc.freeze()
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    multiprocessing.set_start_method(None, force=True)
    with log.open("ab") as file:
        os.dup2(file.fileno(), 1)
        os.dup2(file.fileno(), 2)
    pkgutil.resolve_name(target)(*arguments)
