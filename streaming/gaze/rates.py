"""Estimate the true sampling rate of an LSL stream. Its nominal rate may be wrong, or 0."""

import numpy as np

from caromlab.streaming.gaze.samples import Floats

WINDOW = 32
"""How many even steps in a row show a rate."""

_TOLERANCE = 0.25
_PAUSE_S, _PAUSE_STEPS = 0.1, 5


def rate_between_pauses(time_s: Floats) -> float:
    """The mean rate while samples came. A median would be fooled by stamps that come in bunches."""
    steps_s = np.diff(time_s)
    if len(steps_s):
        steps_s = steps_s[steps_s <= max(_PAUSE_S, _PAUSE_STEPS * np.median(steps_s))]
    return float(f"{1 / steps_s.mean():.6g}") if steps_s.any() else 1.0


def rate_changes(time_s: Floats, nominal_hz: float, rate_hz: float) -> list[tuple[int, float]]:
    """The first sample and the rate of each stretch that runs evenly at a new rate.

    `rate_hz` is the rate before these samples. No rate counts as over the nominal one, since
    a sender that catches up stamps its samples in a fast, even burst.
    """
    steps_s = np.diff(time_s)
    windows_s = steps_s[: len(steps_s) // WINDOW * WINDOW].reshape(-1, WINDOW)
    means_s = windows_s.mean(axis=1)
    even = np.abs(windows_s - means_s[:, None]).max(axis=1) < _TOLERANCE * means_s
    changes: list[tuple[int, float]] = []
    for window, step_s in zip(np.flatnonzero(even).tolist(), means_s[even].tolist(), strict=True):
        found_hz = (
            nominal_hz if step_s * nominal_hz < 1 + _TOLERANCE else float(f"{1 / step_s:.3g}")
        )
        if abs(found_hz - rate_hz) > _TOLERANCE / 2 * rate_hz:
            start, first = window * WINDOW, changes[-1][0] + 1 if changes else 0
            while start > first and abs(steps_s[start - 1] - step_s) < _TOLERANCE * step_s:
                start -= 1
            changes.append((start, rate_hz := found_hz))
    return changes
