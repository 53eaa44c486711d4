"""Settings of a process that shorten its start. This module imports nothing that is slow."""

import gc
import os

_OBJECTS_AT_START, _OBJECTS_WHEN_LIVE = 50_000, 700
"""How many new objects set off Python's garbage collector. Imports make many, and no garbage."""


def start_quickly() -> None:
    """Spare a process some idle work while it imports."""
    # Or OpenBLAS's idle threads spin for 0.1 s, here and in each child process.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "20")
    gc.set_threshold(max(gc.get_threshold()[0], _OBJECTS_AT_START))


def pause_briefly() -> None:
    """Collect garbage often from now on, so that no collection holds up a frame or a sample."""
    gc.set_threshold(_OBJECTS_WHEN_LIVE)
