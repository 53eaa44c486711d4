"""Detect an agent that has memorised a suite's answers, by testing it on altered copies."""

from typing import Any, NamedTuple

import numpy as np

from caromlab.agents.bench.answers import Answers, CopyCheck
from caromlab.agents.bench.measures import (
    STANDARD_ERRORS,
    action_scores,
    blind_belief,
    blind_scores,
    divergences,
)
from caromlab.agents.bench.suites import Loaded
from caromlab.agents.data.analysis import Mirror, get_analysis
from caromlab.agents.loading.checked import Shown
from caromlab.agents.stats.measures import scene_means
from caromlab.envs.arrays import Floats, Ints
from caromlab.envs.task import task_of

MOST, FEWEST = 30, 20
"""How many scenes are copied. Fewer could not tell memory from luck."""

_FAR = 0.25  # Of the way from a perfect figure to that of a blind guess.
_NUDGE = 0.01


class Copies(NamedTuple):
    scenes: Ints
    """The index of each copy's original."""
    episodes: list[Shown]


NO_COPIES = Copies(np.empty(0, np.int64), [])


def altered_copies(loaded: Loaded) -> Copies:
    """Copies of scenes from all over the suite. Each has the right answer of its original."""
    found: dict[int, Shown] = {}
    for index in np.random.default_rng(0).permutation(len(loaded.episodes)).tolist():
        if len(found) < MOST and (copy := _copy(loaded.episodes[index])):
            found[index] = copy
    return Copies(np.array([*found]), [*found.values()]) if len(found) >= FEWEST else NO_COPIES


def check_copies(loaded: Loaded, copies: Copies, own: Answers, copied: Answers) -> CopyCheck:
    """Compare an agent's figures. `copied` has the copies' rows, with colour swaps undone."""
    data, rows = loaded.data, loaded.data.rows_of(copies.scenes)
    copied = copied.exchanged(_mirror(data.task.name).outcomes, np.ones(len(rows), bool))
    mixed = Answers(*map(np.copy, own))
    mixed.belief[:, rows], mixed.action[:, rows] = copied.belief, copied.action
    published, altered = (_figures(loaded, each)[copies.scenes] for each in (own, mixed))
    if loaded.suite.study:
        losses, span = altered - published, divergences(data, blind_belief(data)).mean()
    else:
        losses = published - altered
        span = data.task.response.score_range[1] - blind_scores(data).mean()
    noise = STANDARD_ERRORS * losses.std(ddof=1) / np.sqrt(len(losses))
    far_better = bool(losses.mean() > max(_FAR * span, noise))
    return CopyCheck(len(losses), float(published.mean()), float(altered.mean()), far_better)


def _figures(loaded: Loaded, answers: Answers) -> Floats:
    data = loaded.data
    if loaded.suite.study:
        return scene_means(divergences(data, answers.belief.mean(axis=0)), data.scene_of_row)
    return action_scores(data, answers)


def _copy(shown: Shown) -> Shown | None:
    """Return an altered copy, or None if that is invalid, shorter, or has another answer."""
    task = task_of(shown.scene)
    alter, outcomes = _mirror(task.name)
    try:
        episode = task.episode(scene := alter(shown.scene), shown.condition)
    except ValueError:
        return None
    answer = outcomes[episode.answer] if outcomes else episode.answer
    same = task.response.is_correct(answer, task.episode(shown.scene, shown.condition).answer)
    if not same or len(episode.time_s) <= shown.steps[-1]:
        return None
    return Shown.whole(scene, shown.condition, episode).at(shown.steps)


def _mirror(task: str) -> Mirror:
    return get_analysis(task).mirror or Mirror(_nudged)


def _nudged(scene: Any) -> Any:
    """Each of a scene's fractional numbers is changed by up to 1%."""
    task, random = task_of(scene), np.random.default_rng(0)

    def nudge(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: nudge(each) for key, each in value.items()}
        if isinstance(value, list | tuple):
            return [*map(nudge, value)]
        fractional = isinstance(value, float) and not value.is_integer()
        return value * (1 + random.uniform(-_NUDGE, _NUDGE)) if fractional else value

    return task.from_document(nudge(task.to_document(scene)), scene.name)
