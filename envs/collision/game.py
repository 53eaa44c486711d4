"""The rules of the collision task: see a whole clip, and rate one statement about it."""

import numpy as np

from caromlab.envs.arrays import Floats, Ints, Observation
from caromlab.envs.checks import convert
from caromlab.envs.collision import drawing
from caromlab.envs.collision.clip import DEFAULT_QUESTION, FRAMES, B
from caromlab.envs.collision.generator import ClipOptions, find_clip
from caromlab.envs.collision.observation import HIGH, LOW, question_index, write_row
from caromlab.envs.collision.paths import true_rating
from caromlab.envs.collision.task import TASK
from caromlab.envs.engine.jit import kernel
from caromlab.envs.graphics.picture import XY, Picture
from caromlab.envs.gym.game import Game, GameSettings


class CollisionSettings(GameSettings, frozen=True):
    question: str = DEFAULT_QUESTION


class CollisionGame(Game):
    task = TASK
    settings_type = CollisionSettings
    frame_px = (640, 480)
    ends_unchanged = True

    def show(self, place: int) -> tuple[Picture, XY | None]:
        picture = drawing.picture(self.scene(place), path=bool(self.ended[place]))
        return picture, picture.ball_at

    def play(self, actions: Floats, rewards: Floats) -> None:
        rewards[:] = TASK.response.closeness(actions, self.slots["answer"]) * ~self.ended
        self.ended[:] = True

    def _prepare(self) -> tuple[Observation, Observation]:
        options, question = (
            convert(self.split.options, ClipOptions, "layout"),
            self.settings.question,
        )
        self._series = options.cells, float(options.speed), question_index(question)
        episodes = [TASK.episode(clip, question) for clip in self.scenes]
        self._fixed_rows = np.array([episode.observations[0] for episode in episodes])
        self._fixed_answers = np.array([episode.answer for episode in episodes])
        return LOW, HIGH

    def _load(self, places: Ints) -> None:
        numbers = self.slots["scene"][places]
        if self.scenes:
            self.rows[places], answers = self._fixed_rows[numbers], self._fixed_answers[numbers]
        else:
            answers = _fill(self.split.seed, numbers, places, *self._series, self.rows)
        self.slots["answer"][places] = answers


@kernel
def _fill(
    seed: int,
    numbers: Ints,
    places: Ints,
    cells: Ints,
    speed: float,
    question: int,
    rows: Observation,
) -> Floats:
    """Write the observation of clip `numbers[j]` at `places[j]`, and return the answers."""
    together, alone = np.empty((FRAMES, 2, 2)), np.empty((FRAMES, 2))
    answers = np.empty((len(numbers), 1))
    for j in range(len(numbers)):
        find_clip(seed, numbers[j], cells, speed, together, alone)
        write_row(rows[places[j]], question, together)
        answers[j, 0] = true_rating(together[:, B], alone, question)
    return answers
