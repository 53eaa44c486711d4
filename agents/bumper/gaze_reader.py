"""`gaze-reader` on the bumper table: the next key, from where the eye goes ahead of the ball."""

from typing import ClassVar

import numpy as np

from caromlab.agents.agent import Decision
from caromlab.agents.bumper.simulator import Simulator
from caromlab.agents.gaze_reader import inference
from caromlab.agents.gaze_reader.maps import GazeTargets, evenly_along
from caromlab.agents.gaze_reader.reader import GazeReader
from caromlab.envs.arrays import Floats, Observation
from caromlab.envs.bumper.layout import LEFT
from caromlab.envs.bumper.observation import read_layout
from caromlab.envs.bumper.table import GREEN, RED
from caromlab.envs.errors import InputError

_PATHS = 32
# Distances along a path, in ball radii: the eye that follows the ball, and the one that leads it.
_FOLLOWING = np.arange(0.0, 4.0)
_AHEAD = np.arange(8.0, 36.0, 2.0)
_ON_TARGET = 0.35  # The share of looks for an answer that go to its target.


class BumperParams(inference.Params, frozen=True):
    """The eye mostly follows the ball, and what it saw ahead is soon out of date."""

    on_paths: inference.OnPaths = 0.3
    memory_s: inference.Memory = 0.6


class BumperGazeReader(GazeReader):
    """Someone who leans to red looks along the paths that end in red, and at the red target."""

    Params = BumperParams
    task = "bumper"
    default_scene_model = "online"
    candidates: ClassVar = {RED: "red", GREEN: "green"}

    def __init__(self, params: inference.Params) -> None:
        super().__init__(params)
        if not isinstance(self._scene_model, Simulator):
            raise InputError(
                f"gaze-reader: the scene_model {params.scene_model!r} has no simulated paths to "
                "read gaze against; choose online, particle, bumper-best or a fit file of one"
            )

    def layout(self, observation: Observation, decision: Decision, seed: int) -> GazeTargets | None:
        if decision.trace is None:
            return None
        table, paths = read_layout(observation), decision.trace.paths(_PATHS)
        ahead = [evenly_along(path.points, table.radius * _AHEAD) for path in paths]
        candidates = []
        for action, target in zip(self.candidates, table.shapes[:, LEFT:], strict=False):
            own = [
                points for points, path in zip(ahead, paths, strict=True) if path.outcome == action
            ]
            candidates.append(_with_target(np.vstack([np.empty((0, 2)), *own]), target))
        ball = np.vstack(
            [evenly_along(path.points, table.radius * _FOLLOWING) for path in paths[:8]]
        )
        return GazeTargets((0.0, 0.0, table.width, table.height), table.radius, candidates, ball)


def _with_target(points: Floats, box: Floats) -> Floats:
    """Add a grid of nine points on the target, as often as gives it its share."""
    left, top, right, bottom = box
    shares = np.array([1, 3, 5]) / 6
    grid = np.meshgrid(left + shares * (right - left), top + shares * (bottom - top))
    target = np.stack(grid, axis=-1).reshape(-1, 2)
    times = max(1, round(len(points) * _ON_TARGET / (1 - _ON_TARGET) / len(target)))
    return np.vstack([points, np.tile(target, (times, 1))])
