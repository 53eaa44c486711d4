"""Helpers that several scripts share."""

import contextlib
import os
import subprocess
import sys
from collections.abc import Iterator
from typing import Any


@contextlib.contextmanager
def virtual_screen() -> Iterator[None]:
    """Start an X server (Xvfb) of 1920 x 1080 pixels, for windows but for no browser."""
    command = ["Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-screen", "0", "1920x1080x24"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            os.environ.update(DISPLAY=f":{int(server.stdout.readline())}", SDL_VIDEODRIVER="x11")
            os.environ["BROWSER"] = "true"  # A program that does nothing.
            yield
        finally:
            server.terminate()


@contextlib.contextmanager
def running_demo(*options: object) -> Iterator[str]:
    """Run `caromlab demo` without a window, and give the link to its monitor."""
    command = [sys.executable, "-m", "caromlab.services", "demo", "--headless", *map(str, options)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as demo:
        try:
            yield next(line.split()[1] for line in demo.stdout or () if "http://" in line)
        finally:
            demo.terminate()
            demo.communicate()


def slots(node: Any) -> Iterator[tuple[Any, str | int]]:
    """Yield the container and the key of every value in a JSON document, for a fuzzer to change."""
    for key in node if isinstance(node, dict) else range(len(node)):
        yield node, key
        if isinstance(node[key], dict | list):
            yield from slots(node[key])
