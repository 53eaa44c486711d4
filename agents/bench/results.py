"""Turn what an agent answered on a suite into figures with intervals."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from caromlab.agents.bench.answers import Submission
from caromlab.agents.bench.measures import (
    DIVERGENCE,
    action_scores,
    blind_belief,
    blind_scores,
    divergence,
    divergence_floor,
)
from caromlab.agents.bench.suites import Loaded
from caromlab.agents.data.analysis import get_analysis
from caromlab.agents.data.dataset import Dataset
from caromlab.agents.scoring.ceilings import noise_ceilings
from caromlab.agents.scoring.scores import estimate
from caromlab.agents.stats.bootstrap import Estimate, mean_estimate
from caromlab.agents.stats.measures import Measure, all_or_none, scene_means
from caromlab.envs.arrays import Bools, Floats, Ints

Figures = dict[str, Estimate]


class AgentScores(NamedTuple):
    """One agent's results on one suite. Colour swaps are undone."""

    skill: Figures
    by_difficulty: dict[str, Figures]
    likeness: Figures
    """Empty for a suite without people."""
    share_of_ceiling: Figures
    entry: Submission

    @property
    def figures(self) -> Figures:
        return self.skill | self.likeness

    @property
    def belief(self) -> Floats:
        """The mean of the runs."""
        assert self.entry.answers, "this result kept no predictions"
        mean: Floats = self.entry.answers.belief.mean(axis=0)
        return mean

    @property
    def invalid_rate(self) -> float:
        """The share of its answers that were invalid, and so counted as the default."""
        return float(self.entry.answers.invalid.mean()) if self.entry.answers else 0.0


class Yardsticks(NamedTuple):
    """The noise ceilings and baselines with which every agent on a suite is compared."""

    ceilings: dict[str, float]
    blind: Figures
    """The best that a guess which ignores the scene can do."""
    levels: dict[str, Bools]
    """The scenes at each level of difficulty that has any."""


def yardsticks(loaded: Loaded) -> Yardsticks:
    data, ceilings = loaded.data, {}
    levels = get_analysis(data.task.name).difficulty(data.scenes)
    blind = means({data.task.response.score_name: blind_scores(data)}, loaded.groups)
    if loaded.suite.study:
        floor = divergence_floor(data)
        ceilings = ({DIVERGENCE: floor} if np.isfinite(floor) else {}) | noise_ceilings(data)
        blind[DIVERGENCE] = divergence(data, blind_belief(data), loaded.groups)
    return Yardsticks(ceilings, blind, {level: at for level, at in levels.items() if at.any()})


def score_entry(loaded: Loaded, entry: Submission, against: Yardsticks) -> AgentScores:
    """Task scores come from the actions and likeness from the beliefs, averaged over runs."""
    assert entry.answers
    data, answers, groups = loaded.data, entry.answers, loaded.groups
    response = data.task.response
    taken = np.array([*map(response.belief_from, answers.action.swapaxes(0, 1))])
    by_scene = dict(get_analysis(data.task.name).skill(taken, data))
    # The actions themselves are scored, since an outcome may be only the cell of a grid.
    by_scene[response.score_name] = action_scores(data, answers)
    by_scene |= _by_question(data, by_scene[response.score_name])
    spent = np.bincount(data.scene_of_row, answers.simulations.mean(axis=0)).astype(float)
    by_scene["simulations"] = all_or_none(np.where(spent >= 0, spent, np.nan))
    by_level = {level: means(by_scene, groups, at) for level, at in against.levels.items()}
    scores = AgentScores(means(by_scene, groups), by_level, {}, {}, entry)
    return _with_likeness(scores, loaded, against) if loaded.suite.study else scores


def _with_likeness(scores: AgentScores, loaded: Loaded, against: Yardsticks) -> AgentScores:
    assert scores.entry.answers
    data, ceilings = loaded.data, against.ceilings
    measures = get_analysis(loaded.suite.task).measures
    measured = estimate(data, scores.belief, scores.entry.answers.log_effort.mean(axis=0))
    likeness = {key: each for key, each in measured.items() if measures[key].is_likeness}
    shares = {
        key: share_of_ceiling(measures[key], each, ceilings[key])
        for key, each in likeness.items()
        if key in ceilings
    }
    figure, blind = divergence(data, scores.belief, loaded.groups), against.blind[DIVERGENCE]
    if (room := blind.value - ceilings.get(DIVERGENCE, np.inf)) > 0:
        shares = {DIVERGENCE: share_of_ceiling(Measure("gain"), blind - figure, room)} | shares
    return scores._replace(likeness={DIVERGENCE: figure} | likeness, share_of_ceiling=shares)


def peoples_skill(data: Dataset) -> dict[str, Floats]:
    """Each scene's task scores. A single response is scored as given, like an agent's action."""
    response = data.task.response
    by_scene = dict(get_analysis(data.task.name).skill(data.shares, data))
    if data.people and len(data.time_s) == len(data.scenes):
        scene = data.counted["scene_index"].to_numpy()
        given = data.counted.select(*response.column_types("response")).rows()
        actions = [response.decode(row if len(row) > 1 else row[0]) for row in given]
        scores = map(response.score, ([action] for action in actions), data.answers[scene])
        by_scene[response.score_name] = scene_means(np.fromiter(scores, float), scene)
    return by_scene | _by_question(data, by_scene[response.score_name])


def _by_question(data: Dataset, scores: Floats) -> dict[str, Floats]:
    """The score on each of a task's questions, with NaN on the scenes of the others."""
    asked = np.array(data.questions)
    return {
        f"{question}_{data.task.response.score_name}": np.where(asked == question, scores, np.nan)
        for question in dict.fromkeys(data.questions)
    }


def means(by_scene: Mapping[str, Floats], groups: Ints, scenes: Bools | bool = True) -> Figures:
    """Each figure's mean over these scenes."""
    return {
        key: mean_estimate(np.where(scenes, each, np.nan), groups) for key, each in by_scene.items()
    }


def share_of_ceiling(measure: Measure, figure: Estimate, ceiling: float) -> Estimate:
    """Express a figure as a share of the noise ceiling, from 0 to 1.

    An agent that beats the ceiling has only matched the noise in this sample, so it also gets 1.
    """
    values = np.append(figure.value, figure.resamples)
    if measure.higher_is_better:
        shares = np.clip(values / ceiling, 0, 1)
    else:
        shares = ceiling / np.maximum(values, ceiling)
    return Estimate(float(shares[0]), shares[1:])
