"""The sequential sampler as a player of `PlinkoSearch-v0`."""

import numpy as np

from caromlab.agents.agent import Decision
from caromlab.agents.plinko.seeded import Seeded
from caromlab.agents.plinko.sequential import Run, SequentialParams
from caromlab.envs.arrays import Observation
from caromlab.envs.errors import InputError
from caromlab.envs.plinko import search
from caromlab.envs.plinko.noise import Noise
from caromlab.envs.plinko.observation import WIDTH


class SearchSampler(Seeded[SequentialParams]):
    """One run of `sequential`. It chooses the drops, and the environment simulates them."""

    Params = SequentialParams
    env_id = "caromlab/PlinkoSearch-v0"

    def __init__(self, params: SequentialParams | None = None) -> None:
        super().__init__(params)
        if self.params.noise() != Noise():
            raise InputError("in a search the noise is the environment's: give it as its `noise`")

    def act(self, observation: Observation) -> Decision:
        if (last := search.last_simulation(observation)) is None:
            self._run, self._used = Run(self.params, observation[:WIDTH]), 0
        else:
            self._run.update(*last)
            self._used += 1
        hole = self._run.next_hole() if self._used < search.MAX_SIMULATIONS else None
        action = self._run.answer if hole is None else search.SIMULATE + hole
        return Decision(action, np.eye(search.SIMULATE + search.HOLES)[action])
