"""Read the published formats: Kevin Smith's trial files, and JTAP's simulation data."""

import math
from typing import Any

import msgspec

from caromlab.envs.bumper.table import ACTIONS, XY, Ball, Box, Polygon, RecordedPath, Table
from caromlab.envs.bumper.trajectory import true_trajectory
from caromlab.envs.errors import InputError
from caromlab.envs.task import Document

_RED_CODE, _GREEN_CODE = 201, 202


class _SmithTrial(msgspec.Struct, rename="pascal"):
    """Lists end with a colour and, if the ball bounces off the thing, an elasticity."""

    dims: XY
    closed_ends: set[float]
    ball: tuple[XY, XY, float, Any, float]
    goals: list[tuple[XY, XY, float, Any]]
    walls: list[tuple[XY, XY, Any, float]]
    abnorm_walls: list[tuple[Polygon, Any, float]] = []
    occluders: list[tuple[XY, XY, Any]] = []
    paddle: Any = None


class _JtapBox(msgspec.Struct):
    """From the lower left corner, with y up."""

    x: float
    y: float
    width: float
    height: float


class _JtapBall(msgspec.Struct):
    size: float


class _JtapFrame(msgspec.Struct):
    """The lower left corner of the square around the ball."""

    x: float
    y: float


class _JtapTrial(msgspec.Struct):
    scene_dims: XY
    barriers: list[_JtapBox]
    occluders: list[_JtapBox]
    red_sensor: _JtapBox
    green_sensor: _JtapBox
    target: _JtapBall
    fps: float
    step_data: dict[str, _JtapFrame]
    rg_outcome: str | None = None


def recognises(document: Document) -> bool:
    """Whether a document is in either format, even if it lacks some of its keys."""
    return not {"Dims", "Goals", "scene_dims", "red_sensor"}.isdisjoint(document)


def import_table(document: Document, name: str) -> Table:
    """Read a document in either format."""
    if "Dims" in document or "Goals" in document:
        return _from_smith(msgspec.convert(document, _SmithTrial), name)
    return _from_jtap(msgspec.convert(document, _JtapTrial), name)


def _from_smith(trial: _SmithTrial, name: str) -> Table:
    if trial.closed_ends != {1, 2, 3, 4}:
        raise InputError("'ClosedEnds' must close all four sides")
    if trial.paddle is not None:
        raise InputError("a table with a 'Paddle' is another task")
    if any(solid[-1] != 1 for solid in (trial.ball, *trial.walls, *trial.abnorm_walls)):
        raise InputError("the ball and every wall must have an elasticity of 1")
    codes = sorted(code for _, _, code, _ in trial.goals)
    if codes != [_RED_CODE, _GREEN_CODE]:
        raise InputError(
            f"'Goals' must hold one red target ({_RED_CODE}) and one green ({_GREEN_CODE}), "
            f"not the codes {codes}"
        )
    targets = {code: Box(*corner, *opposite) for corner, opposite, code, _ in trial.goals}
    centre, velocity, radius, _, _ = trial.ball
    return Table(
        name,
        *trial.dims,
        Ball(*centre, *velocity, radius),
        red=targets[_RED_CODE],
        green=targets[_GREEN_CODE],
        walls=tuple(Box(*corner, *opposite) for corner, opposite, _, _ in trial.walls),
        polygons=tuple(corners for corners, _, _ in trial.abnorm_walls),
        occluders=tuple(Box(*corner, *opposite) for corner, opposite, _ in trial.occluders),
    )


def _from_jtap(trial: _JtapTrial, name: str) -> Table:
    width, height = trial.scene_dims
    radius = trial.target.size / 2

    def flipped(box: _JtapBox) -> Box:
        return Box(box.x, height - box.y - box.height, box.x + box.width, height - box.y)

    try:
        frames = [trial.step_data[str(frame)] for frame in range(max(len(trial.step_data), 2))]
    except KeyError as error:
        raise InputError(f"'step_data' lacks frame {error}") from None
    points = tuple((frame.x + radius, height - frame.y - radius) for frame in frames)
    if not all(math.isfinite(x + y) for x, y in points):
        raise InputError("'step_data' or 'target' has a number that is NaN or infinite")
    # The units of the stored velocities differ between files, so the positions give them.
    (x, y), (next_x, next_y) = points[:2]
    table = Table(
        name,
        width,
        height,
        Ball(x, y, (next_x - x) * trial.fps, (next_y - y) * trial.fps, radius),
        red=flipped(trial.red_sensor),
        green=flipped(trial.green_sensor),
        walls=tuple(map(flipped, trial.barriers)),
        occluders=tuple(map(flipped, trial.occluders)),
        recording=RecordedPath(trial.fps, points),
    )
    reached = ACTIONS[true_trajectory(table).outcome]
    if trial.rg_outcome is not None and trial.rg_outcome.strip().lower() != reached:
        raise InputError(f"'rg_outcome' is {trial.rg_outcome!r}, but the ball ends at {reached}")
    return table
