"""Keeps the tests' LSL traffic on this machine, and apart from that of any other test run."""

import atexit
import functools
import os
import secrets
import tempfile
from pathlib import Path

from caromlab.streaming.lsl.library import LOOPBACK_CONFIG, is_confined, load_pylsl


@functools.cache
def write_lsl_config():
    """The path of a checked loopback configuration with a session id of its own."""
    folder = tempfile.TemporaryDirectory()
    atexit.register(folder.cleanup)
    path = Path(folder.name, "lsl.cfg")
    path.write_text(f"{LOOPBACK_CONFIG.read_text()}SessionID = tests-{secrets.token_hex(4)}\n")
    assert is_confined(path)
    return str(path)


def confined_pylsl():
    """pylsl, under the tests' own configuration, which child processes inherit."""
    os.environ["LSLAPICFG"] = write_lsl_config()
    return load_pylsl(network=False)
