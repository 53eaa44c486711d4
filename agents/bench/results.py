"""Turn what an agent did on a suite into figures with intervals."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from caromlab.agents.bench.sandbox import Played
from caromlab.agents.bench.suites import Loaded
from caromlab.agents.data.analysis import get_analysis
from caromlab.agents.data.dataset import Dataset
from caromlab.agents.predict import join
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
    belief: Floats

    @property
    def figures(self) -> Figures:
        return self.skill | self.likeness


class Failure(NamedTuple):
    agent: str
    suite: str
    kind: str
    message: str
    scene: str | None
    traceback: str


@dataclass(frozen=True)
class Standing:
    """All agents' results on one suite, best first."""

    loaded: Loaded
    entries: dict[str, AgentScores]
    reference: str
    """The agent that the others are compared with."""
    ceilings: dict[str, float]
    people: Figures
    """People's own task scores, if the suite has people."""
    people_by_difficulty: dict[str, Figures]
    levels: dict[str, Bools]
    """The scenes at each level of difficulty that has any."""

    def differences(self, agent: str) -> Figures:
        """An agent's figures less the reference's, paired by scene."""
        other = self.entries[self.reference].figures
        return {key: value - other[key] for key, value in self.entries[agent].figures.items()}

    def least_alike(self, agent: str, count: int) -> dict[int, float]:
        """The scenes where the agent is furthest from people, with the total variation there."""
        data = self.loaded.data
        distance = np.abs(self.entries[agent].belief - data.shares).sum(axis=1) / 2
        gaps = scene_means(distance, data.scene_of_row)
        return {int(i): float(gaps[i]) for i in np.argsort(-gaps, kind="stable")[:count]}


def score_entry(
    loaded: Loaded,
    played: list[list[Played]],
    levels: Mapping[str, Bools],
    ceilings: Mapping[str, float],
) -> AgentScores:
    """Task scores come from the actions and likeness from the beliefs, averaged over runs."""
    data, measures = loaded.data, get_analysis(loaded.suite.task).measures
    response = data.task.response
    runs = [join([each.predictions for each in run]) for run in zip(*played, strict=True)]
    by_row = np.stack([run.action for run in runs], axis=1)
    taken = np.array([response.belief_from(actions) for actions in by_row])
    belief = loaded.unswap(np.mean([run.belief for run in runs], axis=0))
    by_scene = dict(get_analysis(data.task.name).skill(loaded.unswap(taken), data))
    # The actions themselves are scored, since an outcome may be only the cell of a grid.
    by_scene[response.score_name] = np.array(
        [
            np.mean([response.score(list(run.predictions.action), episode.answer) for run in each])
            for each, episode in zip(played, loaded.episodes, strict=True)
        ]
    )
    by_scene |= _by_question(data, by_scene[response.score_name])
    simulations = [[run.simulations for run in each] for each in played]
    by_scene["simulations"] = all_or_none(np.mean(simulations, axis=1))
    likeness = {}
    if loaded.suite.study:
        measured = estimate(data, belief, np.mean([run.log_effort for run in runs], axis=0))
        likeness = {key: measured[key] for key in measured if measures[key].is_likeness}
    return AgentScores(
        means(by_scene, loaded.groups),
        {level: means(by_scene, loaded.groups, scenes) for level, scenes in levels.items()},
        likeness,
        {
            key: share_of_ceiling(measures[key], likeness[key], ceilings[key])
            for key in likeness
            if key in ceilings
        },
        belief,
    )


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
    """From 0 to 1, which is as close to people as their own noise allows.

    An agent that comes closer still has matched the noise of this sample, which earns no more.
    """
    values = np.append(figure.value, figure.resamples)
    if measure.higher_is_better:
        shares = np.clip(values / ceiling, 0, 1)
    else:
        shares = ceiling / np.maximum(values, ceiling)
    return Estimate(float(shares[0]), shares[1:])
