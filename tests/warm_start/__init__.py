"""Start the tests' Python processes without importing the large libraries each time.

On Linux, `sys.executable` names a small stand-in while the tests run. It hands its command line,
files and environment to a server that has imported the libraries, but nothing of caromlab. A fork
of the server does the work, and the stand-in lives and dies with it.

Python itself starts in a test that uses the fixture `cold_start`. So it does for an option, a
variable or a namespace that a fork could not follow, and for a `-c` script that looks at
`sys.modules`.
"""

import contextlib
import multiprocessing
import os
import shlex
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import psutil

PYTHON = sys.executable
_HERE = Path(__file__).parent


@contextlib.contextmanager
def serving():
    """Run the server, and give the path of its stand-in."""
    with (
        tempfile.TemporaryDirectory() as folder,
        socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as listener,
    ):
        listener.bind(f"{folder}/server")
        listener.listen()
        program = _write_stand_in(Path(folder, "python"), listener.getsockname())
        with _start_server(listener.fileno(), program):
            listener.close()  # Should the server die, a stand-in fails and does not wait for it.
            yield program


def _write_stand_in(path, address):
    from tests.warm_start import stand_in

    words = PYTHON, "-IS", stand_in.__file__, PYTHON, address, stand_in.settings()
    path.write_text(f'#!/bin/sh\nexec {shlex.join(words)} "$@"\n')
    path.chmod(0o700)
    return str(path)


def _start_server(listener, program):
    command = [PYTHON, "-P", _HERE / "server.py", str(listener), program]
    plain = os.environ | {"PYTHONPATH": "", "PYTHONUNBUFFERED": ""}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    return subprocess.Popen(command, env=plain, pass_fds=[listener], **pipes)


@contextlib.contextmanager
def python_is(program):
    """Have new processes started with this program."""
    before = sys.executable
    multiprocessing.set_executable(program)
    sys.executable = program
    try:
        yield
    finally:
        multiprocessing.set_executable(before)
        sys.executable = before


def at_work(pid):
    """The process that does the work of a started one, which may be a stand-in."""
    process = psutil.Process(pid)
    if sys.platform != "linux":
        return process
    word, _, fork = process.name().partition(" ")
    return psutil.Process(int(fork)) if word == "for" else process
