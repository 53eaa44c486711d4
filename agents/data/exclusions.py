"""Point out people who may not have done the task. Leaving them out is the researcher's call."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.special import bdtrc, stdtr

from caromlab.agents.data.dataset import UNSEEN, Actions, Dataset
from caromlab.agents.scoring.measures import scene_means
from caromlab.envs.bumper.score import trial_score
from caromlab.envs.bumper.table import GREEN, NONE, RED

MIN_TRIALS = 10
"""With fewer, even a careful person cannot be told from chance."""
SIGNIFICANCE = 0.05
SAME_HOLE_SHARE = 0.9
UNCHANGING_KEY_SHARE = 0.4
"""Below a half, to catch someone who gives up midway, as one person did in the 2013 study."""


class Flag(NamedTuple):
    person: str
    reason: str


def flag_people(data: Dataset) -> list[Flag]:
    """Each reason to doubt a person. Data that hold only counts give none."""
    if data.actions is None:
        return []
    return [
        Flag(person, reason)
        for person, actions in zip(data.people, data.actions, strict=True)
        if np.count_nonzero(actions[data.starts[:-1]] != UNSEEN) >= MIN_TRIALS
        for reason in _DOUBTS[data.task.name](data, actions)
    ]


def _doubts_about_choices(data: Dataset, holes: Actions) -> Iterator[str]:
    counts = np.bincount(holes[holes != UNSEEN])
    trials = int(counts.sum())
    if counts.max() >= SAME_HOLE_SHARE * trials:
        yield f"answered hole {counts.argmax() + 1} in {counts.max()} of {trials} trials"
    correct = int((holes == data.answers).sum())
    p = bdtrc(correct - 1, trials, 1 / len(data.task.actions))
    if p > SIGNIFICANCE:
        yield f"{correct} correct in {trials} trials is not clearly above chance (p = {p:.2f})"


def _doubts_about_keys(data: Dataset, keys: Actions) -> Iterator[str]:
    starts = data.starts[:-1]
    first = keys[starts]
    trials = np.count_nonzero(first != UNSEEN)
    unchanging = np.minimum.reduceat(keys, starts) == np.maximum.reduceat(keys, starts)
    # Colours swap between trials, so one held key shows as red in some and green in others.
    for habit, among in (("held one key throughout", (RED, GREEN)), ("pressed no key in", (NONE,))):
        count = np.count_nonzero(unchanging & np.isin(first, among))
        if count >= UNCHANGING_KEY_SHARE * trials:
            yield f"{habit} {count} of {trials} trials"
    lead_of_red = scene_means(1.0 * (keys == RED) - (keys == GREEN), data.scene_of_row)
    lead = np.where(data.answers == RED, lead_of_red, -lead_of_red)[first != UNSEEN]
    if lead.std() > 0:
        p = stdtr(trials - 1, -lead.mean() / lead.std(ddof=1) * np.sqrt(trials))
        if p > SIGNIFICANCE:
            mean = trial_score(float(lead.mean()), 0.0, 1.0)
            yield f"a mean score of {mean:.0f} is not clearly above chance (p = {p:.2f})"


_DOUBTS = {"plinko": _doubts_about_choices, "bumper": _doubts_about_keys}
