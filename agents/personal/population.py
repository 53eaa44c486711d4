"""The distribution of traits among people: the prior of `personal`, and simulated people."""

import functools
import json
import math
import pkgutil
from dataclasses import dataclass
from importlib.resources.abc import Traversable
from typing import Any

import numpy as np

from caromlab.agents.data.analysis import get_analysis
from caromlab.agents.personal.model import TIME_S, PersonModel
from caromlab.agents.personal.posterior import Posterior
from caromlab.agents.predict import run_untraced
from caromlab.agents.registry import AgentSpec, build_agent, find_agent
from caromlab.agents.stats.pooling import population_of
from caromlab.envs.arrays import Floats, Ints, Observation
from caromlab.envs.task import Episode

BREADTH = 1.5
"""The prior's variance over the population's, since another lab's people differ from these."""

_CORRELATION_KEPT = 0.9  # A few dozen people cannot pin down so many correlations.


@dataclass(frozen=True, eq=False)
class Population:
    """A mixture of Gaussians over traits, with one for each person of a study.

    A single Gaussian would lack the few people who do a task in quite another way.
    """

    model: PersonModel
    centres: Floats
    """The mean of each person's posterior."""
    spread: Floats
    """The mean of their covariances."""

    @classmethod
    def read(cls, model: PersonModel, file: Traversable) -> "Population":
        """One that ships with a task, as `scripts/fit_populations.py` wrote it."""
        saved = json.loads(file.read_bytes())
        return cls(model, np.array(saved["centres"]), np.array(saved["spread"]))

    def gaussian(self, breadth: float = 1.0) -> Posterior:
        """The Gaussian that has the population's mean, and this multiple of its variance."""
        mean, covariance = population_of(self.centres, self.spread[None])
        kept = np.where(np.eye(len(mean)), 1, _CORRELATION_KEPT)
        return Posterior(self.model, mean, breadth * kept * covariance)

    @functools.cached_property
    def prior(self) -> Posterior:
        """The belief about a person of whom nothing is known yet."""
        return self.gaussian(BREADTH)

    def draw(self, random: np.random.Generator, people: int = 1) -> Floats:
        """The traits of new people, with a row for each."""
        apart = random.standard_normal((people, len(self.spread)))
        centres: Floats = random.choice(self.centres, people)
        return centres + apart @ np.asarray(np.linalg.cholesky(self.spread), np.float64).T

    def cues(self, episode: Episode, seed: int = 0) -> Floats:
        """The cues of an episode, from the scene model with its shipped parameters."""
        return scene_cues(self.model, _shipped(self.model).params, episode.observations, seed)

    def respond(
        self, traits: Floats, cues: Floats, random: np.random.Generator
    ) -> tuple[Ints, Floats]:
        """Each person's outcomes on one scene, as (people, decisions), and response times in s."""
        places = _wandering_places(random, len(traits), len(cues), self.model.steady_decisions)
        outcomes = outcomes_at(self.model.probabilities(traits, cues), places)
        if (times_s := self.response_times(traits, cues, random)) is not None:
            return outcomes, times_s[:, 0]
        pressed = outcomes > 0
        first_s = cues[pressed.argmax(axis=1), TIME_S]
        return outcomes, np.where(pressed.any(axis=1), first_s, math.nan)

    def response_times(
        self, traits: Floats, cues: Floats, random: np.random.Generator
    ) -> Floats | None:
        """In s, as (people, decisions). It is None for a model without `log_rt`."""
        times = self.model.log_rt(traits, cues)
        return np.exp(random.logistic(*times)) if times else None


@functools.cache
def find_population(task: str) -> Population | None:
    """The fitted population of a task, if the task has the agent `personal`."""
    target = get_analysis(task).agents.get("personal")
    return getattr(pkgutil.resolve_name(target), "population", None) if target else None


def scene_cues(model: PersonModel, params: Any, observations: Observation, seed: int) -> Floats:
    """An episode's cues, given the scene model's parameters. Recent ones are kept."""
    rows = np.asarray(observations, np.float32)
    return _kept_cues(model, params, rows.tobytes(), len(rows), seed)


def outcomes_at(probabilities: Floats, places: Floats) -> Ints:
    """Turn uniform numbers into outcomes, by the inverse of the cumulative probabilities.

    Outcome 0 comes second in that order. A simulated person therefore passes through "no key" on
    the way from one held key to the other.
    """
    order = np.r_[1, 0, 2 : probabilities.shape[-1]]
    ends = probabilities[..., order[:-1]].cumsum(axis=-1)
    outcomes: Ints = order[(places[..., None] >= ends).sum(axis=-1)]
    return outcomes


@functools.cache
def _shipped(model: PersonModel) -> AgentSpec:
    return find_agent(model.agent, model.task)


@functools.lru_cache(maxsize=2048)
def _kept_cues(model: PersonModel, params: Any, content: bytes, rows: int, seed: int) -> Floats:
    observations = np.frombuffer(content, np.float32).reshape(rows, -1).copy()
    agent = build_agent(_shipped(model)._replace(params=params))
    decisions = run_untraced(agent, observations, seed)
    belief, log_effort = (np.array([each[column] for each in decisions]) for column in (1, 2))
    cues = model.cues(observations, belief, log_effort)
    cues.flags.writeable = False
    return cues


def _wandering_places(
    random: np.random.Generator, people: int, decisions: int, steady: float
) -> Floats:
    """Draw uniform numbers that change smoothly, so that keys are held in runs.

    Gaussian noise is smoothed over `steady` decisions, and mapped through the normal distribution
    function.
    """
    from scipy.special import ndtr  # A live model does not need SciPy.

    knots = np.arange(-3, decisions / steady + 3, 0.5)
    weights = np.exp(-np.square(knots[:, None] - np.arange(decisions) / steady))
    weights /= np.linalg.norm(weights, axis=0)
    places: Floats = ndtr(random.standard_normal((people, len(knots))) @ weights)
    return places
