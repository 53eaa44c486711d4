"""A policy for `PlinkoSearch-v0` as a Plinko agent."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from caromlab.agents.adapters import CheckedAgent
from caromlab.agents.agent import Decision
from caromlab.envs.arrays import Observation
from caromlab.envs.draws import fingerprint
from caromlab.envs.plinko.search import HOLES, MAX_SIMULATIONS, SIMULATE
from caromlab.envs.plinko.search_game import Search


class Searcher:
    """Makes each decision by playing a whole search. Its effort is the collisions simulated."""

    def __init__(self, source: Any, act: Callable[[Any], Any], obs_type: str) -> None:
        self._policy, self._obs_type = CheckedAgent(source, act, SIMULATE + HOLES), obs_type
        self.close = getattr(source, "close", lambda: None)
        self._seed = 0
        self.simulations = 0.0

    def reset(self, seed: int) -> None:
        self._seed = seed

    def act(self, observation: Observation) -> Decision:
        search = Search(observation, self._seed, obs_type=self._obs_type)
        self._policy.reset(self._seed)
        action = self._policy.act(search.observation).action
        while action >= SIMULATE and search.simulations < MAX_SIMULATIONS:
            search.simulate(action - SIMULATE)
            action = self._policy.act(search.observation).action
        self.simulations = float(search.simulations)
        log_effort = math.log(max(search.collisions, 1))
        if action < SIMULATE:
            return Decision(action, np.eye(HOLES)[action], log_effort)
        # It spent every simulation and still gave no answer, so it guesses.
        guess = np.random.default_rng([self._seed, fingerprint(observation)]).integers(HOLES)
        return Decision(int(guess), np.full(HOLES, 1 / HOLES), log_effort)
