"""Label whole arrays of gaze, with the detector that live sessions use."""

import dataclasses
import functools
import inspect
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from caromlab.streaming.errors import StreamingError
from caromlab.streaming.gaze import movements
from caromlab.streaming.gaze.movements import BLINK, SACCADE, EyeState, TracePoint, Weights
from caromlab.streaming.gaze.samples import Floats
from caromlab.streaming.messages.gaze import Movement

LABELS: tuple[Movement, ...] = ("fixation", "saccade", "pursuit", "blink")
"""The name of each of the movement codes in `movements`."""
FARTHEST_DEG = 1e4
"""A position beyond this is taken to be a tracker's code for an eye that it did not see."""

_COMPILE_FROM = 100_000
"""With fewer samples than this, plain Python finishes before numba would have started."""
_samples_so_far = 0
"""The samples of all calls so far. Many short trials take as long as one long recording."""
_CLOCK_STEP_S = 0.01
_SLOWEST_STEP_S = 0.4


def label_gaze(time_s: ArrayLike, x_deg: ArrayLike, y_deg: ArrayLike) -> NDArray[np.str_]:
    """Label each gaze sample as fixation, saccade, smooth pursuit or blink.

    This runs the detector of live sessions over your own arrays. A label never depends on a
    sample that comes more than 0.2 s later.

    Parameters
    ----------
    time_s
        The time of each sample in seconds, in rising order. The steps may be uneven.
    x_deg
        The horizontal gaze position in degrees of visual angle, or NaN if the eye was not seen.
    y_deg
        The vertical gaze position, in the same form.

    Returns
    -------
    numpy.ndarray
        "fixation", "saccade", "pursuit" or "blink" for each sample. Every sample in which the eye
        was not seen is "blink".

    Raises
    ------
    StreamingError
        If the arrays differ in length, or the times go back or are not in seconds.

    Examples
    --------
    >>> time_s = np.arange(0, 2, 0.002)
    >>> x_deg = 8 * np.maximum(0, time_s - 1)  # Still for a second, then 8 degrees a second.
    >>> cl.label_gaze(time_s, x_deg, 0 * x_deg)[[250, 750]].tolist()
    ['fixation', 'pursuit']
    """
    time_s, x_deg, y_deg = _columns(time_s=time_s, x_deg=x_deg, y_deg=y_deg)
    _check_times(time_s)
    place = places(x_deg, y_deg)
    return np.array(LABELS)[np.where(np.isnan(place), BLINK, find_movements(time_s, place))]


def places(x_deg: Floats, y_deg: Floats) -> NDArray[np.complex128]:
    seen = np.abs(x_deg) + np.abs(y_deg) < FARTHEST_DEG
    return np.where(seen, x_deg, np.nan) + 1j * np.where(seen, y_deg, np.nan)


def find_movements(
    time_s: Floats, place: NDArray[np.complex128], weights: Weights | None = None
) -> NDArray[np.int8]:
    """Return each sample's movement code. Detection starts when the eye is first seen."""
    global _samples_so_far
    _samples_so_far += len(place)
    found, seen = np.full(len(place), SACCADE, np.int8), ~np.isnan(place)
    if seen.any():
        first = int(seen.argmax())
        follow = _follow if _samples_so_far < _COMPILE_FROM else _follow_compiled
        found[first:] = follow(time_s[first:], place[first:], weights or Weights())
    return found


def _follow(time_s: Floats, place: NDArray[np.complex128], weights: Weights) -> Any:
    trace = dict(enumerate(map(TracePoint, time_s.tolist(), place.tolist())))
    movements.follow_all(EyeState(), trace, weights)
    return [sample.movement for sample in trace.values()]


def _follow_compiled(time_s: Floats, place: NDArray[np.complex128], weights: Weights) -> Any:
    eye = np.array([dataclasses.astuple(EyeState())], _record_type(EyeState))[0]
    trace = np.zeros(len(place), _record_type(TracePoint))
    trace["time_s"], trace["place"] = time_s, place
    _compiled()(eye, trace, weights)
    return trace["movement"]


def _record_type(kind: Any) -> np.dtype[np.void]:
    return np.dtype([(field.name, field.type) for field in dataclasses.fields(kind)], align=True)


@functools.cache
def _compiled() -> Any:
    import numba.extending

    for _, function in inspect.getmembers(movements, inspect.isfunction):
        if function.__module__ == movements.__name__:
            numba.extending.register_jitable(function)
    return numba.njit(cache=True)(movements.follow_all)


def _columns(**given: ArrayLike) -> list[Floats]:
    columns = []
    for name, values in given.items():
        try:
            columns.append(np.asarray(values, np.float64))
        except (TypeError, ValueError) as error:
            raise StreamingError(f"{name} must hold numbers: {error}") from None
    if columns[0].ndim != 1 or len({column.shape for column in columns}) > 1:
        shapes = ", ".join(f"{n} {c.shape}" for n, c in zip(given, columns, strict=True))
        raise StreamingError(f"gaze needs flat arrays of one length, but the shapes are {shapes}")
    return columns


def _check_times(time_s: Floats) -> None:
    if not (finite := np.isfinite(time_s)).all():
        raise StreamingError(f"time_s has no time for sample {finite.argmin()}")
    if (back := np.maximum.accumulate(time_s) - time_s > _CLOCK_STEP_S).any():
        raise StreamingError(f"time_s goes back at sample {back.argmax()}; label each trial apart")
    if len(time_s) > 10 and (step_s := np.median(np.diff(time_s))) > _SLOWEST_STEP_S:
        raise StreamingError(f"time_s must be in seconds, but its usual step is {step_s:g}")
