"""Keeps a warmed-up process from losing time, or from costing the participant any."""

import contextlib
import gc
import os

_NICENESS = 5


def settle(urgent: bool) -> None:
    """When cores are short, frames go before models, as far as the system lets us say so."""
    gc.freeze()  # A full collection over all that numba has loaded takes several frames.
    if hasattr(os, "setpriority"):
        with contextlib.suppress(PermissionError):
            os.setpriority(os.PRIO_PROCESS, 0, -_NICENESS if urgent else _NICENESS)
