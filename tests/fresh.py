"""Run a function in a process that has imported nothing of caromlab."""

import pickle
import subprocess
import sys

_CALL = """
import pickle, pkgutil, sys
pkgutil.resolve_name(sys.argv[1])(*pickle.load(sys.stdin.buffer))
"""


def run_fresh(target, *arguments, folder="."):
    """Call `module:function` in a folder, check that it succeeds, and give all that it printed."""
    command = [sys.executable, "-P", "-c", _CALL, target]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    done = subprocess.run(command, input=pickle.dumps(arguments), cwd=folder, **pipes)
    printed = done.stdout.decode(errors="replace")
    assert done.returncode == 0, printed[-4000:]
    return printed
