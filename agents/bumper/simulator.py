"""The base of the agents that simulate paths at each poll, and turn them into a held key."""

import abc
from typing import Any, ClassVar, Generic, NamedTuple, TypeVar

import numpy as np

from caromlab.agents.agent import Decision, Output
from caromlab.agents.bumper.bundle import Bundle
from caromlab.agents.bumper.tally import Sightings
from caromlab.agents.fitting.plan import Plan
from caromlab.envs.arrays import Floats, Ints, Observation
from caromlab.envs.bumper.observation import (
    BALL,
    TableState,
    is_episode,
    read_balls,
    read_layout,
    read_observation,
)
from caromlab.envs.bumper.paths import layout_fingerprint
from caromlab.envs.bumper.table import GREEN, NONE, POLL_S, RED
from caromlab.envs.draws import Key, check_seed, run_key, uniform
from caromlab.envs.task import Episode

P = TypeVar("P")

_HYSTERESIS = 0.3  # Three times the sampling error of 500 paths, where that is largest.


class Evidence(NamedTuple):
    """A row for each poll of some episodes. It is all zeros until the ball has been seen."""

    rows: Floats
    starts: Ints
    """Each episode's first row, and then the number of rows."""


class Simulator(abc.ABC, Generic[P]):
    """An agent in two stages: costly evidence from simulated paths, then a cheap policy.

    Observations may come at any rate. The policy always reads one row of evidence for each 0.1 s,
    and the belief is of the key that is held 0.1 s after the observation.
    """

    fitting: ClassVar[Plan]

    def __init__(self, params: P) -> None:
        self.params = params
        self.simulations = 0.0
        """How many paths the last observation cost."""
        self.reset(0)

    @abc.abstractmethod
    def imagine(self, view: TableState, key: Key) -> Bundle | None:
        """Bring `self.bundle` up to date with a view. None until the ball has been seen."""

    @abc.abstractmethod
    def weigh(self, view: TableState, bundle: Bundle) -> Floats:
        """A row of evidence."""

    @staticmethod
    @abc.abstractmethod
    def evidence_size(params: P) -> int: ...

    @staticmethod
    @abc.abstractmethod
    def policy(params: P, evidence: Evidence) -> Floats:
        """P(none), P(red), P(green) for each row, from that row and those before it."""

    def reset(self, seed: int) -> None:
        self.seed = check_seed(seed)
        self.bundle: Bundle | None = None
        self.last_seen: TableState | None = None
        self.is_new_poll = False
        """Filters step only then, so that the rate of observations changes nothing."""
        self._scene = 0
        self._shapes = b""
        self._time_s = 0.0
        self._polls = np.zeros((0, self.evidence_size(self.params)))
        self._action = NONE

    def act(self, observation: Observation) -> Decision:
        view, newest = self._consider(observation)
        poll, beyond = _poll_of(view.time_s)
        if poll >= len(self._polls):
            # Polls that were skipped keep what was known before them.
            known = self._polls[-1] if len(self._polls) else np.zeros_like(newest)
            self._polls = np.vstack([self._polls, *[known] * (poll - len(self._polls)), newest])
        rows = np.vstack([self._polls, newest])
        now, after = self.policy(self.params, Evidence(rows, np.array([0, len(rows)])))[-2:]
        belief = now + beyond * (after - now)
        self._action = held_key(belief, draw_person(self.seed, self._scene), self._action)
        trace = None if self.bundle is None else self.bundle.trace(view.time_s)
        return Decision(self._action, belief, trace=trace)

    def act_through(self, observations: Observation) -> tuple[list[Decision], Floats]:
        if not is_episode(observations):
            acted = [(self.act(observation), self.simulations) for observation in observations]
            return [decision for decision, _ in acted], np.array([spent for _, spent in acted])
        rows, simulations = self._consider_all(observations)
        person, decisions = draw_person(self.seed, self._scene), []
        for belief in self.policy(self.params, gather([rows])):
            self._action = held_key(belief, person, self._action)
            decisions.append(Decision(self._action, belief))
        return decisions, simulations

    @classmethod
    def simulate(cls, params: P, episode: Episode, seed: int) -> Floats:
        """The evidence of a whole episode."""
        agent = cls(params)
        agent.reset(seed)
        return agent._consider_all(episode.observations)[0]

    @classmethod
    def decide(cls, params: P, evidence: Evidence) -> Output:
        return Output(cls.policy(params, evidence))

    @classmethod
    def plan(cls, **details: Any) -> Plan:
        """How to fit this agent, so that one simulation serves every policy."""
        return Plan(simulate=cls.simulate, gather=gather, decide=cls.decide, **details)

    def _consider_all(self, observations: Observation) -> tuple[Floats, Floats]:
        """The evidence at each poll of an episode, and how many paths each one cost."""
        rows = np.empty((len(observations), self.evidence_size(self.params)))
        simulations = np.empty(len(rows))
        for poll, observation in enumerate(observations):
            rows[poll], simulations[poll] = self._consider(observation)[1], self.simulations
        return rows, simulations

    def _consider(self, observation: Observation) -> tuple[TableState, Floats]:
        view = read_observation(observation)
        shapes = view.layout.shapes.tobytes()
        if view.time_s < self._time_s or shapes != self._shapes:  # A new episode, announced or not.
            self.reset(self.seed)
            self._shapes, self._scene = shapes, layout_fingerprint(view.layout)
        if view.ball is not None:
            self.last_seen = view
        poll = _poll_of(view.time_s)[0]
        self.is_new_poll = poll > _poll_of(self._time_s)[0]
        self._time_s, self.simulations = view.time_s, 0.0
        self.bundle = self.imagine(view, self._key(1 + poll))
        if self.bundle is None:
            return view, np.zeros(self._polls.shape[1])
        return view, self.weigh(view, self.bundle)

    def _key(self, run: int) -> Key:
        return Key(run_key(self.seed, self._scene, run))


class FreshSimulator(Simulator[P]):
    """An agent that simulates afresh while the ball is in view, so it can take polls together."""

    @abc.abstractmethod
    def weigh_all(self, seen: Sightings) -> Floats:
        """What `imagine` and `weigh` give at each of these polls, which follow the first look."""

    def _consider_all(self, observations: Observation) -> tuple[Floats, Floats]:
        # The first look at the ball, and the last before it hides, leave something to remember.
        in_view = observations[:, BALL] != 0
        alone = in_view & np.append(in_view[1:], True)
        alone[in_view.argmax()] = False
        rows = np.empty((len(observations), self.evidence_size(self.params)))
        simulations = np.empty(len(rows))
        rows[~alone], simulations[~alone] = super()._consider_all(observations[~alone])
        if alone.any() and self.bundle is not None:
            layout = read_layout(observations[0])
            keys = [self._key(1 + poll) for poll in np.flatnonzero(alone).tolist()]
            seen = Sightings(layout, read_balls(observations[alone], layout), keys)
            rows[alone], simulations[alone] = self.weigh_all(seen), len(self.bundle.ends)
        return rows, simulations


def gather(episodes: list[Floats]) -> Evidence:
    return Evidence(np.concatenate(episodes), np.cumsum([0, *map(len, episodes)]))


def _poll_of(time_s: float) -> tuple[int, float]:
    """The latest poll at a time, and how far the time is towards the next one."""
    poll, beyond = divmod(round(time_s / POLL_S, 6), 1)
    return int(poll), beyond


def draw_person(seed: int, scene: int) -> float:
    """Draw a simulated person's number from 0 to 1 for `held_key`, anew for each table."""
    return float(uniform(Key(run_key(seed, scene, 0)), 0))


def held_key(belief: Floats, person: float, held: int) -> int:
    """Return the key of a simulated person, whose number `person` is fixed for the trial.

    People near 0 are the first to press red, and those near 1 the first to press green. A key that
    is down stays down a little longer, so that sampling noise does not make it flicker.
    """
    for action, place in ((RED, person), (GREEN, 1 - person)):
        p = belief[action]
        if place < p + _HYSTERESIS * p * (1 - p) * (0.5 if action == held else -0.5):
            return action
    return NONE
