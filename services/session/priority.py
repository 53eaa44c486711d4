"""Keeps a warmed-up process from losing time, or from costing the participant any."""

import contextlib
import gc
import os

_NICE_STEP = 5


def settle(urgent: bool) -> None:
    """When cores are short, frames go before models, as far as the system lets us say so."""
    gc.freeze()  # A full collection over all that numba has loaded takes several frames.
    if hasattr(os, "nice"):
        with contextlib.suppress(PermissionError):
            os.nice(-_NICE_STEP if urgent else _NICE_STEP)
