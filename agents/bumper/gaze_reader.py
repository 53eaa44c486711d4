"""`gaze-reader` on the bumper table: the next key, from where the eye goes ahead of the ball."""

from typing import ClassVar

import numpy as np

from caromlab.agents.agent import Decision
from caromlab.agents.bumper.simulator import Simulator
from caromlab.agents.bumper.trace import TRACED_PATHS, DrawnPath, PathTrace
from caromlab.agents.gaze_model.targets import Target, Targets, along_paths, landmark, on_object
from caromlab.agents.gaze_reader import inference
from caromlab.agents.gaze_reader.reader import GazeReader
from caromlab.envs.arrays import Floats, Observation
from caromlab.envs.bumper.layout import LEFT
from caromlab.envs.bumper.observation import read_layout
from caromlab.envs.bumper.table import GREEN, POLL_S, RED
from caromlab.envs.errors import InputError

CANDIDATES = {RED: "red", GREEN: "green"}
_AHEAD_DEG = (3.0, 20.0)
"""The part of each path that is a target. Nearer, paths are alike; further, few people look."""


class BumperParams(inference.Params, frozen=True):
    """The eye mostly follows the ball, and what it saw ahead is soon out of date."""

    on_paths: inference.OnPaths = 0.3
    memory_s: inference.Memory = 0.6


class BumperGazeReader(GazeReader):
    """Predicts a key from looks at a colour's target, and along the paths to it."""

    Params = BumperParams
    task = "bumper"
    default_scene_model = "online"
    candidates: ClassVar = CANDIDATES
    spots_every_s = 0.9 * POLL_S

    def __init__(self, params: inference.Params) -> None:
        super().__init__(params)
        if not isinstance(self._scene_model, Simulator):
            raise InputError(
                f"gaze-reader: the scene_model {params.scene_model!r} has no simulated paths to "
                "read gaze against; choose online, particle, bumper-best or a fit file of one"
            )

    def targets(self, observation: Observation, decision: Decision) -> Targets | None:
        if decision.trace is None:
            return None
        return table_targets(observation, decision.trace, self.params.units_per_deg)


def table_targets(observation: Observation, trace: PathTrace, units_per_deg: float) -> Targets:
    """Make the targets: the ball as the agent imagines it, and each colour with its paths."""
    table, paths = read_layout(observation), trace.paths(TRACED_PATHS)
    each, span = [_ball(paths)], (_AHEAD_DEG[0] * units_per_deg, _AHEAD_DEG[1] * units_per_deg)
    for index, (action, name) in enumerate(CANDIDATES.items()):
        target = landmark(f"{name} target", _grid(table.shapes[index, LEFT:]), answer=index)
        own = [path.points for path in paths if path.outcome == action]
        each += [
            target,
            along_paths(f"paths to {name}", "ahead", own, index, span) if own else target,
        ]
    return Targets((0.0, 0.0, table.width, table.height), units_per_deg, table.radius, each)


def _ball(paths: list[DrawnPath]) -> Target:
    """Make the ball's target from a few paths' median position, halfway to the next poll."""
    ends = [
        [
            np.interp(path.time_s[0] + np.array([0, POLL_S]), path.time_s, axis)
            for axis in path.points.T
        ]
        for path in paths[:5]
    ]
    now, soon = np.median(ends, axis=0).T[:, None]
    return on_object("ball", (now + soon) / 2, (soon - now) / POLL_S)


def _grid(box: Floats) -> Floats:
    """Nine points on a target."""
    left, top, right, bottom = box
    shares = np.array([1, 3, 5]) / 6
    grid = np.meshgrid(left + shares * (right - left), top + shares * (bottom - top))
    return np.stack(grid, axis=-1).reshape(-1, 2)
