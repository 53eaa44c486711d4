"""The sequential sampler as a player of `PlinkoSearch-v0`."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from caromlab.agents.agent import Closable, Decision
from caromlab.agents.loading.checked import CheckedAgent
from caromlab.agents.plinko.params import Seeded
from caromlab.agents.plinko.sequential import SamplerRun, SequentialParams
from caromlab.envs.arrays import Observation
from caromlab.envs.draws import scene_generator
from caromlab.envs.errors import InputError
from caromlab.envs.plinko import search
from caromlab.envs.plinko.noise import DropNoise
from caromlab.envs.plinko.observation import WIDTH
from caromlab.envs.plinko.search import HOLES, MAX_SIMULATIONS, SIMULATE
from caromlab.envs.plinko.search_game import ACTIONS, Search


class SearchSampler(Seeded[SequentialParams]):
    """One run of `sequential`. It chooses the drops, and the environment simulates them."""

    Params = SequentialParams
    env_id = "caromlab/PlinkoSearch-v0"

    def __init__(self, params: SequentialParams | None = None) -> None:
        super().__init__(params)
        if self.params.noise() != DropNoise():
            raise InputError("in a search the noise is the environment's: give it as its `noise`")

    def act(self, observation: Observation) -> Decision:
        if (last := search.last_simulation(observation)) is None:
            self._run, self._used = SamplerRun(self.params, observation[:WIDTH]), 0
        else:
            self._run.update(*last)
            self._used += 1
        hole = self._run.next_hole() if self._used < search.MAX_SIMULATIONS else None
        action = self._run.answer if hole is None else search.SIMULATE + hole
        return Decision(action, np.eye(search.SIMULATE + search.HOLES)[action])


class Searcher:
    """Makes each decision by playing a whole search. Its effort is the collisions simulated."""

    def __init__(self, source: Any, act: Callable[[Any], Any], obs_type: str) -> None:
        self._policy, self._obs_type = CheckedAgent(source, act, ACTIONS), obs_type
        if isinstance(source, Closable):
            self.close = source.close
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
        guess = scene_generator(self._seed, observation).integers(HOLES)
        return Decision(int(guess), np.full(HOLES, 1 / HOLES), log_effort)
