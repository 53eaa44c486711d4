"""Simulate the responses of many people to one trial, from a model's belief about it."""

import hashlib
import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from caromlab.agents.personal.population import find_population
from caromlab.agents.predict import predict
from caromlab.agents.registry import AgentLike
from caromlab.envs.arrays import Floats, Ints
from caromlab.envs.responses.base import ResponseType
from caromlab.envs.task import Episode, Task
from caromlab.services.rig.study.steps import PlacedTrial

_ROUNDING_S = 1e-6
_REFERENCE_SCENES = 16


class Stimulus(NamedTuple):
    """The parts of a trial that affect a simulated person's response."""

    scene: Any
    condition: str
    time_limit_s: float

    @classmethod
    def of(cls, trial: PlacedTrial) -> "Stimulus":
        return cls(trial.scene, trial.condition, trial.time_limit_s or math.inf)


class SceneBelief(NamedTuple):
    """One model's output for one episode."""

    belief: Floats
    cues: Floats | None
    """The features that people's traits act on, or None if the task has no population."""


class SimulatedResponses(NamedTuple):
    """Each person's response to one presentation of a stimulus. NaN stands for no response."""

    outcomes: Ints
    """The decisions up to the time limit, of shape (people, decisions)."""
    accuracy: Floats
    score: Floats
    rt_s: Floats


Beliefs = dict[tuple[bytes, str], dict[str, SceneBelief]]
"""Each model's output, by an episode's `content_key` and its condition."""


def content_key(episode: Episode) -> bytes:
    """Return a key that is equal for episodes that look the same to a model."""
    return hashlib.sha256(episode.observations.tobytes()).digest()


@dataclass
class PopulationModels:
    """The models that simulated people follow. Each model is run only once on each episode."""

    task: Task[Any]
    agents: Mapping[str, AgentLike]
    seed: int
    known: Beliefs = field(default_factory=dict)
    _effort_shifts: dict[str, float] = field(default_factory=dict)

    def beliefs(self, scene: Any, condition: str, episode: Episode) -> dict[str, SceneBelief]:
        if (key := (content_key(episode), condition)) not in self.known:
            self.known[key] = {
                name: self._run(name, scene, condition, episode) for name in self.agents
            }
        return self.known[key]

    def draw(self, random: np.random.Generator, people: int) -> Floats:
        """Draw the traits of new people. If the task has no population, people have no traits."""
        population = find_population(self.task.name)
        return population.draw(random, people) if population else np.empty((people, 0))

    def respond(
        self,
        traits: Floats,
        model: SceneBelief,
        episode: Episode,
        limit_s: float,
        random: np.random.Generator,
    ) -> SimulatedResponses:
        """Simulate the responses of people with these traits, within a time limit."""
        kind, population = self.task.response, find_population(self.task.name)
        if population and model.cues is not None:
            outcomes, rt_s = population.respond(traits, model.cues, random)
        else:
            outcomes = np.array([kind.draw(model.belief, random) for _ in traits])
            rt_s = np.full(len(traits), math.nan)
        late = rt_s > limit_s + _ROUNDING_S
        if kind.changes_over_time:
            outcomes = outcomes[:, episode.time_s <= limit_s + _ROUNDING_S]
        else:
            outcomes = outcomes[:, -1:]
        missed = late & (not kind.changes_over_time)  # To hold no key is a response.
        accuracy, score = np.where(missed, math.nan, _scored(kind, outcomes, episode.answer))
        return SimulatedResponses(outcomes, accuracy, score, np.where(late, math.nan, rt_s))

    def _run(self, name: str, scene: Any, condition: str, episode: Episode) -> SceneBelief:
        found = predict(
            self.agents[name],
            self.task,
            [scene],
            self.seed,
            episodes=[episode],
            conditions=[condition],
        )
        population = find_population(self.task.name)
        output = episode.observations, found.belief, found.log_effort + self._effort_shift(name)
        return SceneBelief(found.belief, population.model.cues(*output) if population else None)

    def _effort_shift(self, name: str) -> float:
        """Return the offset from a model's log effort to that of the population's own model."""
        population = find_population(self.task.name)
        if not population or population.model.usual_log_effort is None:
            return 0.0
        if name not in self._effort_shifts:
            scenes = self.task.generate(_REFERENCE_SCENES, 0)
            usual, own = (
                predict(agent, self.task, scenes, self.seed).log_effort.mean()
                for agent in (population.model.agent, self.agents[name])
            )
            self._effort_shifts[name] = float(usual - own)
        return self._effort_shifts[name]


def _scored(kind: ResponseType, outcomes: Ints, answer: Any) -> Floats:
    """Whether each person's last response is correct, and the mean score of their decisions."""
    if not outcomes.size:
        return np.full((2, len(outcomes)), math.nan)
    correct, score = np.empty((2, len(kind.outcomes)))
    for outcome in np.flatnonzero(np.bincount(outcomes.ravel())).tolist():
        action = kind.action_of(outcome)
        correct[outcome] = kind.is_correct(action, answer)
        score[outcome] = kind.score([action], answer)
    return np.array([correct[outcomes[:, -1]], score[outcomes].mean(axis=1)])
