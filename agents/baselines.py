"""The baseline that serves every task."""

import msgspec
import numpy as np

from caromlab.agents.agent import Decision
from caromlab.envs.arrays import Observation
from caromlab.envs.draws import fingerprint

_ACTIONS = 3


class Random:
    """Takes each action with equal probability."""

    class Params(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
        pass

    simulations = 0.0

    def __init__(self, params: Params) -> None:
        self._seed = 0

    def reset(self, seed: int) -> None:
        self._seed = seed

    def act(self, observation: Observation) -> Decision:
        random = np.random.default_rng([self._seed, fingerprint(observation)])
        return Decision(int(random.integers(_ACTIONS)), np.full(_ACTIONS, 1 / _ACTIONS))
