"""The rules of Plinko: see where the ball landed, and choose a hole."""

import numpy as np

from caromlab.envs.arrays import Bools, Floats, Ints, Observation
from caromlab.envs.checks import convert
from caromlab.envs.engine.jit import kernel
from caromlab.envs.graphics.picture import XY, Picture
from caromlab.envs.gym.game import Game, GameSettings, Slots
from caromlab.envs.plinko import drawing
from caromlab.envs.plinko.generator import Options, fill_worlds, no_world_error
from caromlab.envs.plinko.observation import HIGH, LOW, condition_index, is_visible, observe
from caromlab.envs.plinko.task import TASK


class PlinkoSettings(GameSettings, frozen=True):
    condition: str = "vision"


class Plinko(Game):
    task = TASK
    settings_type = PlinkoSettings
    ends_unchanged = True

    def show(self, place: int) -> tuple[Picture, XY | None]:
        ended = bool(self.ended[place])
        cover = "none" if ended or is_visible(self.rows[place]) else "ball"
        picture = drawing.picture(self.scene(place), cover=cover, path=ended)
        return picture, picture.ball_at

    def play(self, actions: Ints, rewards: Floats) -> None:
        _play(self.slots, self.ended, actions, rewards)

    def _prepare(self) -> tuple[Observation, Observation]:
        self._options = convert(self.split.options, Options, "layout")
        condition = self.settings.condition
        self._series = (self._options.packed, condition_index(condition))
        self._fixed_rows = np.array([observe(world, condition) for world in self.scenes])
        self._fixed_answers = np.array([world.hole - 1 for world in self.scenes])
        self._holes = np.zeros(len(self.slots), np.int64)
        return LOW, HIGH

    def _load(self, places: Ints) -> None:
        numbers = self.slots["scene"][places]
        if self.scenes:
            self.rows[places, : len(LOW)] = self._fixed_rows.take(numbers, axis=0)
            self._holes[places] = self._fixed_answers[numbers]
        elif not fill_worlds(
            self.split.seed, numbers, places, *self._series, self.rows, self._holes
        ):
            raise no_world_error(self._options)
        self.slots["answer"] = self._holes


@kernel
def _play(slots: Slots, ended: Bools, actions: Ints, rewards: Floats) -> None:
    for place in range(len(slots)):
        rewards[place] = actions[place] == slots[place].answer and not ended[place]
        ended[place] = True
