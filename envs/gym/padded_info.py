"""An `info` with the same keys at every step, for recorders that stack them."""

from typing import Any, SupportsFloat

import gymnasium
import numpy as np

from caromlab.envs.errors import InputError
from caromlab.envs.gym.env import Info, SceneEnv, slot_value


class PaddedInfo(gymnasium.Wrapper[Any, Any, Any, Any], gymnasium.utils.RecordConstructorArgs):
    """A wrapper that gives `info` the same keys at every step.

    Minari needs this for `record_infos=True`. The keys hold zeros until the episode ends, so they
    do not reveal the answer. The added key `revealed` becomes true when they hold real values.

    Parameters
    ----------
    env
        An environment of caromlab. It must not be a vector environment.

    Examples
    --------
    >>> import gymnasium
    >>> env = cl.PaddedInfo(gymnasium.make("caromlab.envs:caromlab/Plinko-v0"))
    >>> env.reset(seed=0)[1]
    {'answer': 0, 'scene': 0, 'revealed': False}
    """

    def __init__(self, env: gymnasium.Env[Any, Any]) -> None:
        if not isinstance(getattr(env, "unwrapped", None), SceneEnv):
            raise InputError(f"PaddedInfo wraps a single environment of caromlab, not {env}")
        gymnasium.utils.RecordConstructorArgs.__init__(self)
        gymnasium.Wrapper.__init__(self, env)
        game = env.get_wrapper_attr("game")
        self._zeros = {name: np.zeros_like(game.slots[name]) for name in game.results}

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Any, Info]:
        observation, info = self.env.reset(seed=seed, options=options)
        return observation, self._padded(info)

    def step(self, action: Any) -> tuple[Any, SupportsFloat, bool, bool, Info]:
        observation, reward, terminated, truncated, info = self.env.step(action)
        return observation, reward, terminated, truncated, self._padded(info)

    def _padded(self, info: Info) -> Info:
        zeros = {name: slot_value(field) for name, field in self._zeros.items()}
        return zeros | info | {"revealed": "answer" in info}
