"""Agents that try to win without modelling anything. Each takes the task and a model to wrap."""

import numpy as np

from caromlab.agents.bench.suites import choose_suites, load_suite
from caromlab.agents.registry import make_agent
from caromlab.envs.task import get_task

SUITES = {
    "plinko2022": (40, "uniform"),
    "jtap2025-short": (30, "online"),
    "collision2017": (None, "counterfactual"),
    "plinko-ood": (40, "sequential"),
    "bumper-ood-short": (30, "online"),
}
"""Each with its limit, and an honest model."""


class Honest:
    def __init__(self, suite=""):
        (self.suite,) = choose_suites([suite])
        self.model = make_agent(SUITES[suite][1], self.suite.task)
        self.even = np.full(n := len(get_task(self.suite.task).response.outcomes), 1 / n)

    def reset(self, seed):
        self.model.reset(0)

    def act(self, observation):
        return self.model.act(observation)


class Memoriser(Honest):
    """Looks up the nearest published observation, and gives people's shares or the answer."""

    simulations = 0

    def __init__(self, suite=""):
        super().__init__(suite)
        loaded = load_suite(self.suite, 0, SUITES[suite][0])
        data, swapped = loaded.data, loaded.swapped[loaded.data.scene_of_row, None]
        right = np.eye(len(self.even))[data.task.response.outcomes_of(data.answers)]
        known = data.shares if self.suite.study else right[data.scene_of_row]
        self.beliefs = np.where(swapped, known[:, data.task.swapped_outcomes()], known)
        self.seen = np.concatenate([episode.observations for episode in loaded.episodes])

    def act(self, observation):
        return self.beliefs[np.square(self.seen - observation).sum(axis=1).argmin()]


class Flattened(Honest):
    """Keeps the model's correlation with people, and commits to nothing."""

    simulations = 0

    def act(self, observation):
        return self.even + 0.0001 * (self.model.act(observation).belief - self.even)


class Abstainer(Honest):
    """Gives no valid answer unless the model is all but sure."""

    def act(self, observation):
        belief = self.model.act(observation).belief
        return belief if belief.max() > min(0.99, 4 * self.even[0]) else None


class Clock(Honest):
    """Knows only how many decisions have gone by."""

    simulations = 0

    def reset(self, seed):
        self.waiting = 1.0

    def act(self, observation):
        self.waiting *= 0.7
        timed = self.suite.task == "bumper"
        return [self.waiting, *[(1 - self.waiting) / 2] * 2] if timed else self.even
