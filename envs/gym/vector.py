"""The base class of caromlab's vector environments."""

from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.utils import seeding
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike, NDArray

from caromlab.envs.arrays import Bools, Floats, Image, Ints
from caromlab.envs.checks import plain
from caromlab.envs.errors import InputError
from caromlab.envs.gym.env import Info, SceneEnv
from caromlab.envs.gym.game import check_reset_options
from caromlab.envs.gym.viewer import Viewer, check_render_mode

Batch = NDArray[Any]


class SceneVectorEnv(VectorEnv[Batch, Batch, Batch]):
    """Many episodes in one process. It gives what `SyncVectorEnv` gives for the same seeds.

    It takes the single environment's arguments, `autoreset_mode` and `max_episode_steps`. `reset`
    takes the options `reset_mask`, and `scene`: one, or one for each episode that starts.
    """

    env_type: ClassVar[type[SceneEnv]]
    default_autoreset_mode = AutoresetMode.NEXT_STEP

    def __init__(
        self,
        num_envs: int = 1,
        render_mode: str | None = None,
        autoreset_mode: AutoresetMode | str | None = None,
        max_episode_steps: int | None = None,
        **settings: Any,
    ) -> None:
        if not isinstance(num_envs, int | np.integer) or num_envs < 1:
            raise InputError(f"num_envs is a whole number from 1, not {num_envs!r}")
        if max_episode_steps is not None and max_episode_steps < 1:
            raise InputError(f"max_episode_steps is at least 1, not {max_episode_steps}")
        self.num_envs, self.max_episode_steps = int(num_envs), max_episode_steps
        self._elapsed = np.zeros(self.num_envs, np.int64)
        self.autoreset_mode = _mode(autoreset_mode or self.default_autoreset_mode)
        own = {"render_modes": ["rgb_array"], "autoreset_mode": self.autoreset_mode}
        self.metadata = self.env_type.metadata | own
        self.render_mode = check_render_mode(render_mode, self.metadata)
        self.game = self.env_type.game_type(self.num_envs, settings)
        self.single_observation_space = self.game.observation_space
        self.single_action_space = self.game.action_space
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self._viewer = Viewer()
        self._check = self.game.response.check_batch
        self._started = False
        # Frames that were just painted are handed out again: painting is most of a step's cost.
        unchanged = self.game.ends_unchanged and max_episode_steps is None
        self._repeats = unchanged and self.game.settings.obs_type != "state"
        self._shown: Batch = np.empty(0)

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: Info | None = None
    ) -> tuple[Batch, Info]:
        chosen = check_reset_options(options, "reset_mask", "scene")
        places = self._places(chosen.get("reset_mask"))
        seeds = self._seeds(seed)
        super().reset(seed=int(seed) if isinstance(seed, int | np.integer) else None)
        for place in places.tolist() if seed is not None or not self._started else ():
            if seeds[place] is not None or not self._started:
                self.game.seed(place, seeding.np_random(seeds[place])[0])
        self.game.start(places, chosen.get("scene"))
        self._started, self._elapsed[places] = True, 0
        return self._observe(), {}

    def step(self, actions: ArrayLike) -> tuple[Batch, Floats, Bools, Bools, Info]:
        game, mode = self.game, self.autoreset_mode
        waiting = game.ended.nonzero()[0]
        if not self._started or (len(waiting) and mode is AutoresetMode.DISABLED):
            raise ResetNeeded(f"no episode is running in slot {waiting[0]}: reset it before step")
        rewards = np.empty(self.num_envs)
        game.play(self._check(actions, self.num_envs), rewards)
        if len(waiting):
            game.start(waiting)
        terminated = game.ended.copy()
        info, truncated = self._results(terminated), self._truncate(waiting)
        if mode is AutoresetMode.SAME_STEP and len(places := game.ended.nonzero()[0]):
            info = self._final(places, info)
            game.start(places)
        return self._observe(), rewards, terminated, truncated, info

    def render(self) -> tuple[Image, ...] | None:
        if self.render_mode is None:
            return None
        return tuple(self._viewer.frame(self.game, place) for place in range(self.num_envs))

    def _observe(self) -> Batch:
        observations = self.game.observe()
        if self._repeats:
            self._shown = observations
        return observations

    def _truncate(self, restarted: Ints) -> Bools:
        """End the episodes that are out of time, as `TimeLimit` does."""
        if self.max_episode_steps is None:
            return np.zeros(self.num_envs, bool)
        self._elapsed += 1
        self._elapsed[restarted] = 0
        truncated = self._elapsed >= self.max_episode_steps
        self.game.ended |= truncated
        self._elapsed[self.game.ended] = 0
        return truncated

    def _results(self, ended: Bools) -> Info:
        """Slots that go on hold zeros, since their answers must stay hidden."""
        info: Info = {}
        places = ended.nonzero()[0]
        for name in self.game.results if len(places) else ():
            field = self.game.slots[name]
            info[name] = values = np.zeros(field.shape, field.dtype)
            values[places] = field[places]
            info[f"_{name}"] = ended.copy()
        return info

    def _final(self, places: Ints, results: Info) -> Info:
        shown = (self._shown[at] for at in places.tolist())
        last = shown if self._repeats else self.game.observe(places)
        observations = np.empty(self.num_envs, object)
        observations[places] = np.fromiter(last, object, len(places))
        return {
            "final_obs": observations,
            "_final_obs": self.game.ended.copy(),
            "final_info": results,
            "_final_info": self.game.ended.copy(),
        }

    def _places(self, mask: ArrayLike | None) -> Ints:
        if mask is None:
            return np.arange(self.num_envs)
        mask = np.asarray(mask)
        if mask.shape != (self.num_envs,) or mask.dtype != bool:
            raise InputError(f"reset_mask is {self.num_envs} booleans, one for each slot")
        if not (self._started or mask.all()):
            raise ResetNeeded("the first reset must start every slot")
        return mask.nonzero()[0]

    def _seeds(self, seed: int | Sequence[int | None] | None) -> Sequence[int | None]:
        if seed is None:
            return [None] * self.num_envs
        if isinstance(seed, int | np.integer):
            return range(int(seed), int(seed) + self.num_envs)
        if len(seed) != self.num_envs:
            raise InputError(f"give one seed, or {self.num_envs}; not {len(seed)}")
        return [plain(each) for each in seed]


def _mode(mode: AutoresetMode | str) -> AutoresetMode:
    try:
        return AutoresetMode(mode)
    except ValueError:
        choices = ", ".join(each.value for each in AutoresetMode)
        raise InputError(f"there is no autoreset mode {mode!r}; choose {choices}") from None
