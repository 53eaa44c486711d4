"""The base class of caromlab's Gymnasium environments."""

from typing import Any, ClassVar

import gymnasium
import numpy as np
from gymnasium.error import ResetNeeded
from numpy.typing import NDArray

from caromlab.envs.arrays import Image
from caromlab.envs.gym.game import Game, check_reset_options
from caromlab.envs.gym.viewer import Viewer, check_render_mode

Info = dict[str, Any]
_ONLY_SLOT = np.zeros(1, np.int64)


class SceneEnv(gymnasium.Env[NDArray[Any], Any]):
    """The base class of caromlab's environments. One episode shows one scene.

    ## Arguments

    - `scenes`: `None` (the default) generates new scenes without end. A number n uses the first n
      of the split. `"default"` uses the experiment's stimuli. Files and scenes are used as given.
    - `split`: `"train"` (the default), `"test"` or `"ood"`, which is out of distribution.
    - `difficulty`: `"easy"`, `"medium"` or `"hard"`. The default is all levels.
    - `layout`: a dictionary of options for the task's generator.
    - `obs_type`: `"state"` (the default), `"pixels"` for an RGB picture of 84 x 84 pixels, or
      `"vision"` for the frames that a participant sees.
    - `size`, `history`, `interval_s`: the side of a vision frame in pixels (by default 224), the
      number of frames, and the seconds between them. Each task has defaults for the last two.
    - `render_mode`: `None`, `"rgb_array"` or `"human"`.

    ## Start

    Each `reset` draws a scene at random, with replacement. To choose one, pass
    `options={"scene": s}`, where s is its number from 0, or its name in a fixed set.

    ## End

    An episode is never truncated. `info` is empty until the episode ends. It then holds the correct
    action as `answer`, and the scene's number as `scene`.
    """

    game_type: ClassVar[type[Game]]

    def __init__(self, render_mode: str | None = None, **settings: Any) -> None:
        self.render_mode = check_render_mode(render_mode, self.metadata)
        self.game = self._new_game(settings)
        self.observation_space = self.game.observation_space
        self.action_space = self.game.action_space
        self._viewer = Viewer()
        self._action, self._reward = self.game.slots["answer"].copy(), np.zeros(1)
        self._check = self.game.response.check
        self._seeded_from: np.random.Generator | None = None

    @property
    def scene(self) -> Any:
        """The current scene, as it is shown. It holds the answer, so it is not for agents."""
        if self._seeded_from is None:
            raise ResetNeeded("there is no scene before the first reset")
        return self.game.scene(0)

    def reset(
        self, *, seed: int | None = None, options: Info | None = None
    ) -> tuple[NDArray[Any], Info]:
        super().reset(seed=seed)
        # One draw from each new generator keys all later episodes, as it does in a vector slot.
        if self._seeded_from is not self.np_random:
            self._seeded_from = self.np_random
            self.game.seed(0, self.np_random)
        self.game.start(_ONLY_SLOT, check_reset_options(options, "scene").get("scene"))
        return self._observe(), {}

    def step(self, action: Any) -> tuple[NDArray[Any], float, bool, bool, Info]:
        game = self.game
        if game.ended[0]:
            raise ResetNeeded("no episode is running: call reset before step")
        self._action[0] = self._check(action)
        game.play(self._action, self._reward)
        ended = bool(game.ended[0])
        info = {name: slot_value(game.slots[name]) for name in game.results} if ended else {}
        return self._observe(), self._reward.item(), ended, False, info

    def render(self) -> Image | None:
        if self.render_mode is None:
            return None
        frame = self._viewer.frame(self.game, 0)
        if self.render_mode == "rgb_array":
            return frame
        self._viewer.display(frame, type(self.game).__name__, self.metadata["render_fps"])
        return None

    def close(self) -> None:
        self._viewer.close()

    def _new_game(self, settings: dict[str, Any]) -> Game:
        return self.game_type(1, settings)

    def _observe(self) -> NDArray[Any]:
        if self.render_mode == "human":
            self.render()
        observation: NDArray[Any] = self.game.observe()[0]
        return observation


def slot_value(field: NDArray[Any]) -> Any:
    """Return a field of the only slot, as a plain number or as an array."""
    return field.item() if field.ndim == 1 else field[0].copy()
