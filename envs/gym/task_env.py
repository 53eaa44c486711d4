"""An environment for any task, made from its episodes and its response type."""

from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from caromlab.envs.arrays import Floats, Ints, Observation
from caromlab.envs.errors import InputError
from caromlab.envs.graphics.picture import XY, Picture
from caromlab.envs.gym.env import SceneEnv
from caromlab.envs.gym.game import Game, GameSettings
from caromlab.envs.task import Episode, Task


class EpisodeSettings(GameSettings, frozen=True):
    condition: str = ""


class EpisodeGame(Game):
    """Shows the rows of `task.episode(scene)` in turn, and pays the trial's score at the end."""

    settings_type = EpisodeSettings

    def __init__(self, task: Task[Any], bound: float, arguments: dict[str, Any]) -> None:
        self.task, self._bound = task, bound
        self._playing: dict[int, tuple[Episode, list[Any]]] = {}
        super().__init__(1, arguments)

    def show(self, place: int) -> tuple[Picture, XY | None]:
        scene, task = self.scene(place), self.task
        ended = self.ended[place]
        picture = task.draw(scene, path=True) if ended else task.stimulus(scene, self._condition)
        return picture, picture.ball_at

    def steps_taken(self, place: int) -> int:
        return len(self._playing[place][1])

    def play(self, actions: NDArray[Any], rewards: Floats) -> None:
        rewards[:] = 0
        for place in np.flatnonzero(~self.ended).tolist():
            episode, taken = self._playing[place]
            taken.append(actions[place].copy())
            if len(taken) < len(episode.time_s):
                self.rows[place] = episode.observations[len(taken)]
            else:
                rewards[place], self.ended[place] = self.response.score(taken, episode.answer), True

    def _prepare(self) -> tuple[Observation, Observation]:
        self._condition = self.settings.condition
        if self._condition not in ("", *self.task.conditions):
            raise InputError(f"the task {self.task.name} has no condition {self._condition!r}")
        width = self.task.episode(self.scene(0), self._condition).observations.shape[1]
        high = np.full(width, self._bound, np.float32)
        return -high, high

    def _load(self, places: Ints) -> None:
        for place in places.tolist():
            episode = self.task.episode(self.scene(place), self._condition)
            self._playing[place] = episode, []
            self.rows[place], self.slots["answer"][place] = episode.observations[0], episode.answer


class TaskEnv(SceneEnv):
    """A ready-made Gymnasium environment for a task of your own.

    Subclass it, set `task`, and register the subclass in the entry-point group `caromlab.envs`.
    Each step is one decision of the task's episode. The last step's reward is the trial's score,
    and all earlier rewards are 0.

    Parameters
    ----------
    render_mode
        `None`, `"rgb_array"` or `"human"`.
    **settings
        The arguments that all environments share, such as `scenes` and `split`, and `condition`.

    Examples
    --------
    >>> class Holes(cl.TaskEnv):
    ...     task = cl.get_task("plinko")
    >>> env = Holes(scenes=5)
    >>> observation, _ = env.reset(seed=0)
    >>> env.step(1)[2]
    True
    """

    metadata = {"render_modes": ["human", "rgb_array"], "render_fps": 10}  # noqa: RUF012
    task: ClassVar[Task[Any]]
    """The task that the environment plays."""
    observation_bound: ClassVar[float] = 1.0
    """The largest absolute value that a number in an observation can have."""

    def _new_game(self, settings: dict[str, Any]) -> Game:
        return EpisodeGame(self.task, self.observation_bound, settings)
