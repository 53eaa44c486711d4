"""Measure whether flips wait for the screen's refresh, which decides how frames are paced."""

import math
import statistics
from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

_TESTS, _FLIPS = 3, 40
_DRAIN_FRAMES = 6.3
"""A pause that empties any queue, and ends early in a frame, which leaves time to draw."""
_BELOW = 0.998
"""A timer that is the least bit faster than the screen would slowly fill the queue."""


class Refresh(NamedTuple):
    due_hz: float
    """The rate at which to draw."""
    synced: bool = False
    """Whether a flip returns at the refresh that shows its frame."""
    free_hz: float = 0.0
    """How fast flips follow each other when only vsync holds them back."""
    queued_frames: int = 0
    """How many frames the graphics driver takes before a flip has to wait."""


def measure_refresh(
    flip: Callable[[], None],
    expected_hz: float,
    clock: Callable[[], float],
    sleep: Callable[[float], None],
) -> Refresh:
    """Flip as fast as possible, to measure the refresh rate.

    A driver that queues frames also gives the right rate, so the queue is then emptied and measured
    too.
    """

    def burst(count: int) -> list[float]:
        times = []
        for _ in range(count):
            flip()
            times.append(clock())
        return times

    for _ in range(_TESTS):  # The first flips of a new window are erratic.
        free_hz = _rate_hz(burst(_FLIPS))
        if abs(free_hz / expected_hz - 1) < 0.03:
            break
    else:
        return Refresh(expected_hz, False, free_hz)
    sleep(_DRAIN_FRAMES / free_hz)
    start = clock()
    # Each flip beyond the number of refreshes that have passed must be waiting in a queue.
    ahead = max(n - (t - start) * free_hz for n, t in enumerate(burst(_FLIPS // 2), 1))
    if ahead < 1:
        return Refresh(expected_hz, True, free_hz)
    sleep(_DRAIN_FRAMES / free_hz)
    return Refresh(round(_BELOW * free_hz, 2), False, free_hz, math.floor(ahead))


def _rate_hz(times: list[float]) -> float:
    """Estimate the refresh rate from long spans of flips, allowing for missed refreshes."""
    period_s = statistics.median(later - earlier for earlier, later in pairwise(times))
    later_times = times[len(times) // 2 :]
    spans_s = [later - earlier for earlier, later in zip(times, later_times, strict=False)]
    return statistics.median(round(span_s / period_s) / span_s for span_s in spans_s)
