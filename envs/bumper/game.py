"""The rules of the bumper table: hold a key for the target that the ball will reach."""

from typing import Annotated, Any, ClassVar

import msgspec
import numpy as np

from caromlab.envs.arrays import Bools, Floats, Ints, Observation
from caromlab.envs.bumper import drawing
from caromlab.envs.bumper.episodes import Episodes, table_episodes
from caromlab.envs.bumper.generator import Refiller
from caromlab.envs.bumper.observation import AT_GREEN, AT_RED, AT_SLOTS, HIGH, LOW, MOTION
from caromlab.envs.bumper.recipe import Recipe
from caromlab.envs.bumper.table import GREEN, MAX_SHAPES, POLL_S, RED, Table
from caromlab.envs.bumper.task import TASK
from caromlab.envs.bumper.trajectory import true_trajectory
from caromlab.envs.checks import convert
from caromlab.envs.draws import uniform
from caromlab.envs.engine.jit import inline, kernel
from caromlab.envs.graphics.picture import XY, Picture
from caromlab.envs.gym.game import OWN_DRAW, Game, GameSettings, Slots
from caromlab.envs.responses.keys import trial_score

_score = inline(trial_score)


class BumperSettings(GameSettings, frozen=True):
    swap_colours: bool = True
    slots: Annotated[int, msgspec.Meta(ge=0, le=MAX_SHAPES)] | None = None


class BumperTable(Game):
    task = TASK
    settings_type = BumperSettings
    frame_px = (800, 512)
    slot_fields: ClassVar[list[Any]] = [
        ("episode", np.int32),  # Its place in the stored episodes.
        ("step", np.int32),
        ("steps", np.int32),
        ("correct", np.int32),
        ("wrong", np.int32),
        ("swapped", np.bool_),
    ]
    results = (*Game.results, "swapped")

    def scene(self, place: int) -> Table:
        table: Table = super().scene(place)
        return table.swap_colours() if self.slots["swapped"][place] else table

    def show(self, place: int) -> tuple[Picture, XY | None]:
        table = self.scene(place)
        ball = true_trajectory(table).at(self.steps_taken(place) * POLL_S)
        return drawing.picture(table), None if ball.hidden else (ball.x, ball.y)

    def steps_taken(self, place: int) -> int:
        return int(self.slots["step"][place])

    def play(self, actions: Ints, rewards: Floats) -> None:
        _play(self.slots, self.ended, self.rows, self._episodes.motion, actions, rewards)

    def _prepare(self) -> tuple[Observation, Observation]:
        self._options = convert(self.split.options, Recipe, "layout")
        self._refill = Refiller(self._options, self.split.seed)
        if self.scenes:
            self._episodes = table_episodes(self.scenes, self.settings.slots)
        else:
            self._episodes = self._refill.empty(len(self.slots), self.settings.slots)
        width = MOTION + self._episodes.layouts.shape[1]
        return np.full(width, LOW, np.float32), np.full(width, HIGH, np.float32)

    def _load(self, places: Ints) -> None:
        stored = numbers = self.slots["scene"][places]
        if not self.scenes:
            self._refill(self._episodes, places, numbers)
            stored = places
        _load(self.slots, self.rows, places, stored, self._episodes, self.settings.swap_colours)


@kernel
def _load(
    slots: Slots, rows: Observation, places: Ints, stored: Ints, episodes: Episodes, swap: bool
) -> None:
    for index, place in enumerate(places):
        slot, episode = slots[place], stored[index]
        slot.episode, slot.steps = episode, episodes.steps[episode]
        slot.step, slot.correct, slot.wrong = 0, 0, 0
        slot.swapped = swap and uniform(slot.key, OWN_DRAW) < 0.5
        answer = episodes.answers[episode]
        slot.answer = RED + GREEN - answer if slot.swapped else answer
        for column in range(MOTION):
            rows[place, column] = episodes.motion[episode, 0, column]
        for column in range(episodes.layouts.shape[1]):
            rows[place, MOTION + column] = episodes.layouts[episode, column]
        for red in range(MOTION + AT_RED, MOTION + AT_GREEN) if slot.swapped else range(0):
            green = red + AT_SLOTS - AT_GREEN
            rows[place, red], rows[place, green] = rows[place, green], rows[place, red]


@kernel
def _play(
    slots: Slots,
    ended: Bools,
    rows: Observation,
    motion: Observation,
    actions: Ints,
    rewards: Floats,
) -> None:
    for place in range(len(slots)):
        rewards[place] = 0.0
        if ended[place]:
            continue
        slot = slots[place]
        slot.correct += actions[place] == slot.answer
        slot.wrong += actions[place] == RED + GREEN - slot.answer
        slot.step += 1
        if slot.step == slot.steps:
            rewards[place], ended[place] = _score(slot.correct, slot.wrong, slot.steps), True
    for place in range(len(slots)):  # In a short loop, more reads from memory wait at once.
        episode, step = np.uint64(slots[place].episode), np.uint64(slots[place].step)
        for column in range(MOTION):
            rows[place, column] = motion[episode, step, column]
