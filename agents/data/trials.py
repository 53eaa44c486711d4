"""Build a data set from single trials, whichever file they came from."""

import math
from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from caromlab.agents.data.dataset import UNSEEN, Dataset, GazeSamples, count_actions, listing
from caromlab.envs.arrays import Floats, Ints
from caromlab.envs.errors import InputError

MAX_CELLS = 200_000_000
"""People times rows. The 2013 study, with 66 people on 400 tables, had about 1.5 million."""


class TrialData(NamedTuple):
    """One person on one scene."""

    person: str
    scene: int
    actions: Ints
    """One for each of the scene's rows."""
    rt_ms: float = math.nan
    gaze: Floats | None = None
    """As (samples, 3): time_s, x and y."""


def check_size(empty: Dataset, people: int) -> None:
    """Refuse more people than a data set of these rows may have."""
    if people * (steps := len(empty.time_s)) > MAX_CELLS:
        raise InputError(
            f"{empty.name}: {people} people on {steps} steps are too many; "
            f"their product may be {MAX_CELLS:,}"
        )


def fill(empty: Dataset, trials: Iterable[TrialData]) -> Dataset:
    """Put trials into `without_responses(...)`. Only a first viewing of a scene counts."""
    firsts: dict[tuple[str, int], TrialData] = {}
    repeats = []
    for trial in trials:
        if firsts.setdefault((trial.person, trial.scene), trial) is not trial:
            repeats.append(f"{trial.person} on {empty.scenes[trial.scene].name}")
    people = {person: i for i, person in enumerate(dict.fromkeys(p for p, _ in firsts))}
    shape = (len(people), len(empty.time_s))
    check_size(empty, len(people))
    actions = np.full(shape, UNSEEN, dtype=np.int8)
    timed = any(trial.rt_ms > 0 for trial in firsts.values())
    rt_ms = np.full(shape, np.nan) if timed else None
    for trial in firsts.values():
        cells = people[trial.person], slice(*empty.starts[trial.scene : trial.scene + 2])
        actions[cells] = trial.actions
        if rt_ms is not None and trial.rt_ms > 0:
            rt_ms[cells] = trial.rt_ms
    data = replace(
        empty,
        counts=count_actions(actions, len(empty.task.response.outcomes)),
        people=tuple(people),
        actions=actions,
        rt_ms=rt_ms,
        gaze=_pool_gaze(firsts.values(), people),
    )
    if timed and (untimed := sum(not trial.rt_ms > 0 for trial in firsts.values())):
        data = data.noting(f"Responses that count, but have no response time: {untimed}.")
    if repeats:
        data = data.noting(f"Only first viewings count. Repeats left out: {listing(repeats)}.")
    return data.without_unseen_scenes()


def _pool_gaze(trials: Iterable[TrialData], people: dict[str, int]) -> GazeSamples | None:
    tracked = [(t, t.gaze) for t in trials if t.gaze is not None and len(t.gaze)]
    if not tracked:
        return None
    lengths = [len(samples) for _, samples in tracked]
    return GazeSamples(
        np.repeat([people[trial.person] for trial, _ in tracked], lengths),
        np.repeat([trial.scene for trial, _ in tracked], lengths),
        *(np.concatenate([samples[:, i] for _, samples in tracked]) for i in range(3)),
    )
