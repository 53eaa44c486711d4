"""The bumper table as a task. Importing this loads no physics."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any, ClassVar

import numpy as np

from caromlab.envs import bumper
from caromlab.envs.arrays import Bools, Floats
from caromlab.envs.bumper.table import ACTIONS, POLL_S, Table
from caromlab.envs.graphics.picture import GREEN, RED, Picture
from caromlab.envs.pixels import PixelCamera
from caromlab.envs.responses.keys import HeldKeys
from caromlab.envs.sampling import frame_times_s
from caromlab.envs.scene_files import Paths, load_scenes
from caromlab.envs.task import ColourSwap, Document, Episode, Task, Variation

_PATH_FPS = 60


class BumperTask(Task[Table]):
    """Which target will the ball reach?"""

    name = "bumper"
    title = "Bumper table"
    env_id = "caromlab/BumperTable-v0"
    scene_type = Table
    response: ClassVar[HeldKeys] = HeldKeys(ACTIONS[1:], [RED, GREEN])
    history = (4, POLL_S)
    swap = ColourSwap(Table.swap_colours, ("red", "green"))
    variations: ClassVar = {
        "speed": Variation(float, lambda table, speed: _playable(table.at_speed(speed))),
        "occluders": Variation(bool, Table.with_occluders, {"occluders": 1}),
    }
    difficulties: ClassVar = {
        "easy": {"max_bounces": 2},
        "medium": {"min_bounces": 3, "max_bounces": 5},
        "hard": {"min_bounces": 6},
    }
    ood: ClassVar = {"min_walls": 6, "max_walls": 8}

    def generate(self, n: int, seed: int = 0, first: int = 0, **options: Any) -> list[Table]:
        return bumper.generate(n, seed, first, **options)

    def default_scenes(self) -> list[Table]:
        return bumper.stimuli.default_tables()

    def episode(self, scene: Table, condition: str = "") -> Episode:
        trajectory = bumper.true_trajectory(scene)
        observations = bumper.episodes.table_episodes([scene]).observations(0)
        return Episode(observations, trajectory.poll_times_s, trajectory.outcome)

    def draw(self, scene: Table, *, path: bool = False) -> Picture:
        return bumper.drawing.picture(scene, path=path)

    def from_document(self, body: Document, name: str) -> Table:
        return _playable(super().from_document(body, name))

    def recognises(self, document: Document) -> bool:
        return bumper.importers.recognises(document)

    def import_scene(self, document: Document, name: str) -> Table:
        return _playable(bumper.importers.import_table(document, name))

    def true_path(self, scene: Table, engine: str) -> Mapping[str, Any]:
        """A recording's own frames. Otherwise 60 rows a second, and one at each bounce."""
        trajectory = bumper.true_trajectory(scene, engine)
        if scene.recording is None:
            frames_s = frame_times_s(trajectory.duration_s, _PATH_FPS)
            times_s = np.union1d(frames_s, trajectory.bounce_times_s)
        else:
            times_s = frame_times_s(trajectory.duration_s, scene.recording.fps)
        ball = trajectory.at(times_s)
        outcome = [ACTIONS[trajectory.outcome]] * len(times_s)
        return {"time_s": times_s, "x": ball.x, "y": ball.y, "outcome": outcome}

    def ball_states(self, scene: Table, times_s: Floats) -> Floats:
        return np.column_stack(bumper.true_trajectory(scene).at(times_s)[:4])

    def ball_hidden(self, scene: Table, times_s: Floats) -> Bools:
        hidden: Bools = bumper.true_trajectory(scene).at(times_s).hidden
        return hidden

    def last_frame_s(self, scene: Table) -> float:
        return bumper.true_trajectory(scene).duration_s

    def camera(self, count: int, width: int) -> PixelCamera:
        return bumper.pixels.BumperCamera(count, width)

    def traits(self, scene: Table) -> Sequence[Hashable]:
        """The same throw, even mirrored or turned; or the same layout, whatever its occluders."""
        ball = scene.ball
        axes = (ball.x, ball.vx, scene.width), (ball.y, ball.vy, scene.height)
        throw = frozenset(
            (round((at if v > 0 else length - at) / scene.size, 5), round(abs(v) / ball.speed, 5))
            for at, v, length in axes
        )
        return [throw, frozenset([*scene.walls, *scene.polygons, scene.red, scene.green])]


TASK = BumperTask()


def load_tables(path: Paths) -> list[Table]:
    """Read a file or a folder of tables: in our format, Smith's or JTAP's."""
    return load_scenes(path, TASK)[1]


def _playable(table: Table) -> Table:
    """Refuse at once a table whose ball never arrives, not in the middle of a session."""
    bumper.true_trajectory(table)
    return table
