"""Predict where people look in a scene, and infer what they think from where they look."""

import functools
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from caromlab.agents.data.analysis import get_analysis
from caromlab.agents.gaze_model.filter import OFFSETS, softmax
from caromlab.agents.gaze_model.model import ExpectedGaze, TaskGaze
from caromlab.agents.gaze_model.samples import FrameSampler, check_gaze, first_in_frame, frame_at
from caromlab.envs.arrays import Floats
from caromlab.envs.errors import InputError, check_known
from caromlab.envs.plugins import import_target
from caromlab.envs.task import task_of

if TYPE_CHECKING:
    import polars as pl

_FEW_SAMPLES = 20


def gaze_map(clip: Any, time_s: float, question: str | None = None) -> Floats:
    """Predict where people will look at one moment of a collision clip.

    The prediction uses the question, the clip up to that moment, and the paths that physics
    predicts from there.

    Parameters
    ----------
    clip
        A scene of the collision task.
    time_s
        The time in seconds since the clip began. The second viewing runs from 10 to 20 s, and has
        the same maps as the first.
    question
        The question that people have in mind: `"outcome"`, `"counterfactual"` or `"causal"`. By
        default, the result is the mean of the three maps.

    Returns
    -------
    numpy.ndarray
        The probability of gaze in each cell of a grid over the scene. The first row is the top.

    Examples
    --------
    >>> clip = cl.get_task("collision").generate(1, seed=0)[0]
    >>> chance = cl.gaze_map(clip, 2.0, question="causal")
    >>> chance.shape, round(float(chance.sum()), 6)
    ((150, 200), 1.0)
    """
    model = _model_for(clip)
    if not (isinstance(time_s, Real) and 0 <= float(time_s) <= model.duration_s):
        raise InputError(f"time_s is a number from 0 to {model.duration_s:g}, not {time_s!r:.60}")
    known = model.shares.questions
    asked = np.isin(known, known if question is None else check_known("question", question, known))
    return model.map(_expected(clip).at(frame_at([time_s])), asked / asked.sum())


def interpret_gaze(clip: Any, time_s: ArrayLike, x: ArrayLike, y: ArrayLike) -> "pl.DataFrame":
    """Infer from gaze what a person is looking at, and which question they have in mind.

    The result for a sample never depends on later samples. The model reads 30 samples a second,
    so any sampling rate from 30 Hz up gives about the same result.

    Parameters
    ----------
    clip
        A scene of the collision task.
    time_s
        The time of each sample in seconds since the clip began, in rising order. The second
        viewing runs from 10 to 20 s. Samples before 0 s or after 20 s are ignored.
    x
        The horizontal position of each sample in scene units, or NaN if it is missing.
    y
        The vertical position of each sample in scene units, or NaN if it is missing.

    Returns
    -------
    polars.DataFrame
        One row for each sample, with its `time_s`. `p_outcome`, `p_counterfactual` and `p_causal`
        are the probabilities of the questions. `following` is the likeliest target of the look,
        and `p_following` is its probability. Both are null where gaze is missing. `offset_x` and
        `offset_y` estimate the tracker's calibration error.

    Examples
    --------
    >>> clip = cl.get_task("collision").generate(1, seed=0)[0]
    >>> time_s = np.arange(45) / 30
    >>> x, y = clip.b.x + clip.b.vx * time_s, clip.b.y + clip.b.vy * time_s
    >>> cl.interpret_gaze(clip, time_s, x, y)["following"][-1]
    'ball B'
    """
    import polars as pl

    model, gaze = _model_for(clip), check_gaze(time_s, x, y)
    _check_times(gaze[0, np.isfinite(gaze[0])], model.duration_s)
    shown = np.where(gaze[0] <= model.duration_s, gaze, np.nan)
    questions, following, offset = _after_each_frame(model, _expected(clip), shown)
    row = np.searchsorted(first_in_frame(shown), np.arange(gaze.shape[1]), "right")
    seen = pl.Series(np.isfinite(shown).all(axis=0) & (row > 0))
    names = pl.Series(_expected(clip).spots.targets.names)
    rows: pl.DataFrame = pl.select(
        time_s=gaze[0],
        **{
            f"p_{name}": p[row] for name, p in zip(model.shares.questions, questions.T, strict=True)
        },
        following=pl.when(seen).then(names.gather(following.argmax(axis=1)[row])),
        p_following=pl.when(seen).then(following.max(axis=1)[row]),
        offset_x=offset[row, 0],
        offset_y=offset[row, 1],
    )
    return rows


def _check_times(time_s: Floats, duration_s: float) -> None:
    """Refuse times in milliseconds or on a session's clock, which would all be ignored."""
    if (np.diff(time_s) < 0).any():
        raise InputError("time_s must not go back: give one trial's samples, in order")
    if len(time_s) > _FEW_SAMPLES and np.count_nonzero(time_s <= duration_s) < len(time_s) / 20:
        raise InputError(
            f"time_s is in seconds from the onset, 0 to {duration_s:g}, "
            f"but these times run from {time_s[0]:g} to {time_s[-1]:g}"
        )


def _after_each_frame(model: TaskGaze, expected: ExpectedGaze, gaze: Floats) -> list[Floats]:
    """The questions' and targets' probabilities, and the offset. Row 0 is before any sample."""
    unit = expected.spots.targets.units_per_deg
    before = [*(softmax(np.zeros((1, n))) for n in expected.shares.shape[1:]), np.zeros((1, 2))]
    if not (samples := FrameSampler(unit).take(gaze)):
        return before
    readings = model.read(samples, expected.at(samples.frame))
    offset = readings.tracker[:, :-1] @ OFFSETS * model.eye.offset_deg * unit
    after = model.questions(readings), readings.following, offset
    return [np.vstack(pair) for pair in zip(before, after, strict=True)]


def _model_for(scene: Any) -> TaskGaze:
    task = task_of(scene)
    if not (target := get_analysis(task.name).gaze):
        raise InputError(f"no gaze model is fitted to people on the {task.name} task")
    model: TaskGaze = import_target(target)
    return model


@functools.lru_cache(maxsize=32)
def _expected(scene: Any) -> ExpectedGaze:
    """Return the expected gaze in every frame. It is cached, as callers ask frame by frame."""
    model, observation = _model_for(scene), task_of(scene).episode(scene).observations[-1]
    return model.expect(model.targets(observation, np.arange(int(frame_at(model.duration_s)) + 1)))
