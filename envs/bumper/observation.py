"""What an agent sees: one flat vector from which the table can be rebuilt.

| Index | Holds |
|---|---|
| 0 | elapsed time / 120 s |
| 1 | 1 if any of the ball shows, else 0 |
| 2-5 | the ball's x, y, vx, vy; 0 while it is hidden |
| 6-9 | width, height, the ball's radius, log10(the longer side in scene units) / 8 |
| 10-17 | left, top, right, bottom of the red target, then of the green one |
| 18... | slots of (kind, left, top, right, bottom) for walls, edges and occluders; 0 if empty |

Lengths are shares of the table's longer side, and velocities such shares a second.
"""

import functools
import math
from typing import NamedTuple

import numpy as np

from caromlab.envs.arrays import Floats, Observation
from caromlab.envs.bumper.geometry import Quad, least, most
from caromlab.envs.bumper.layout import (
    EMPTY,
    KIND,
    LEFT,
    SHAPE_COLUMNS,
    TARGET,
    TARGETS,
    Layout,
    layout_of,
)
from caromlab.envs.bumper.table import (
    MAX_DURATION_S,
    MAX_SIZE_RADII,
    MAX_SPEED_SIZES_PER_S,
    POLL_S,
    Table,
)
from caromlab.envs.engine.interpreter import same_in_python
from caromlab.envs.engine.jit import inline, kernel
from caromlab.envs.errors import InputError

HIGH = MAX_SPEED_SIZES_PER_S
LOW = -HIGH
DEFAULT_SLOTS = 12
"""Enough for all published tables, so that one trained policy can be shown any of them."""
MOTION = 6
"""How many numbers at the front change during an episode."""
BALL = 1
"""From here to MOTION they describe the ball, and are 0 while it is hidden."""

# Places after the motion.
AT_WIDTH, AT_HEIGHT, AT_RADIUS, AT_SCALE, AT_RED, AT_GREEN, AT_SLOTS = 0, 1, 2, 3, 4, 8, 12
_DECADES = 8.0
_ROUNDING_S = 2e-5  # More than the error of a time in float32.
_OUT_OF_BOUNDS = "a bumper table's observation holds NaN or a number outside its bounds"


class TableState(NamedTuple):
    """An observation in scene units."""

    time_s: float
    ball: Quad | None
    """(x, y, vx, vy), or None while it is hidden."""
    layout: Layout


def observation_size(slots: int = DEFAULT_SLOTS) -> int:
    return MOTION + AT_SLOTS + SHAPE_COLUMNS * slots


def slots_needed(table: Table) -> int:
    return max(table.shape_count, DEFAULT_SLOTS)


def observe(
    table: Table, time_s: float, x: float, y: float, vx: float, vy: float, slots: int | None = None
) -> Observation:
    """The observation of a ball in any state. A NaN in the state means that it is hidden."""
    observation = blank_observation(table, slots).copy()
    ball = (float(x), float(y), float(vx), float(vy))
    write_motion(observation[None], 0, float(table.size), float(time_s), ball)
    if not math.isfinite(sum(ball)):
        observation[BALL:MOTION] = 0
    return observation


@functools.lru_cache(maxsize=8)
def blank_observation(table: Table, slots: int | None = None) -> Observation:
    """An observation with its layout filled in. It is shared: copy it before writing."""
    slots = slots_needed(table) if slots is None else slots
    if table.shape_count > slots:
        raise InputError(
            f"the table {table.name!r} needs {table.shape_count} slots, and there are {slots}"
        )
    observation = np.zeros(observation_size(slots), dtype=np.float32)
    write_layout(observation[MOTION:], layout_of(table))
    return observation


def read_observation(observation: Observation) -> TableState:
    """Rebuild what an observation shows."""
    layout = read_layout(observation)
    size = max(layout.width, layout.height)
    elapsed, visible, x, y, vx, vy = motion = np.asarray(observation[:MOTION]).tolist()
    if elapsed < 0 or not all(LOW <= number <= HIGH for number in motion):
        raise InputError(_OUT_OF_BOUNDS)
    ball = (x * size, y * size, vx * size, vy * size) if visible else None
    # Rounding undoes the error of float32, so that a poll's time is that poll's exactly.
    return TableState(round(elapsed * MAX_DURATION_S, 4), ball, layout)


def is_episode(observations: Observation) -> bool:
    """Whether these are valid observations of one table, with one for each poll from the start."""
    read_observation(observations[0])
    times_s = observations[:, 0].astype(np.float64) * MAX_DURATION_S
    late_s = times_s - POLL_S * np.arange(len(observations))
    one_table = (observations[:, MOTION:] == observations[0, MOTION:]).all()
    in_bounds = (np.abs(observations[:, :MOTION]) <= HIGH).all()
    return bool(one_table and in_bounds and (np.abs(late_s) < _ROUNDING_S).all())


def read_balls(observations: Observation, layout: Layout) -> Floats:
    """The ball of each of an episode's observations, as `read_observation` gives it, or zeros."""
    return observations[:, BALL + 1 : MOTION].astype(np.float64) * max(layout.width, layout.height)


def read_layout(observation: Observation) -> Layout:
    """Rebuild the table's layout. Equal layouts share one array, which must not be written to."""
    observation = np.asarray(observation, dtype=np.float32)
    spare = observation.size - MOTION - AT_SLOTS
    if observation.ndim != 1 or spare < 0 or spare % SHAPE_COLUMNS:
        raise InputError(
            f"an array of shape {observation.shape} is not a state observation of a bumper table"
        )
    return _decode_layout(observation[MOTION:].tobytes())


@functools.lru_cache(maxsize=64)
def _decode_layout(content: bytes) -> Layout:
    numbers = np.frombuffer(content, dtype=np.float32).astype(np.float64)
    if not _is_table(numbers):
        raise InputError(_OUT_OF_BOUNDS)
    size = float(f"{10 ** (numbers[AT_SCALE] * _DECADES):.5g}")
    slots = numbers[AT_SLOTS:].reshape(-1, SHAPE_COLUMNS)
    targets = np.insert(numbers[AT_RED:AT_SLOTS].reshape(TARGETS, -1), KIND, TARGET, axis=1)
    shapes = np.vstack([targets, slots[slots[:, KIND] != EMPTY]])
    shapes[:, LEFT:] *= size
    width, height, radius = (numbers[[AT_WIDTH, AT_HEIGHT, AT_RADIUS]] * size).tolist()
    return Layout(width, height, radius, shapes)


def _is_table(numbers: Floats) -> bool:
    """Whether a valid table could have this layout, to within rounding. Kernels rely on it."""
    shorter, longer = sorted(numbers[[AT_WIDTH, AT_HEIGHT]])
    return bool(
        (np.abs(numbers) <= HIGH).all()
        and math.isclose(longer, 1, rel_tol=0.01)
        and abs(numbers[AT_SCALE]) <= 1
        and 0.99 / MAX_SIZE_RADII <= numbers[AT_RADIUS] <= 0.51 * shorter
    )


@same_in_python
@inline
def write_motion(out: Observation, row: int, size: float, time_s: float, ball: Quad) -> None:
    """Fill the numbers that change, for a ball in view. A slice of `out` would cost far more."""
    at = np.uint64(row)
    out[at, 0], out[at, BALL] = least(most(time_s / MAX_DURATION_S, 0.0), HIGH), 1
    for index in range(4):
        out[at, BALL + 1 + index] = least(most(ball[index] / size, LOW), HIGH)


@same_in_python
@kernel
def write_layout(out: Observation, layout: Layout) -> None:
    """Fill the numbers that follow the motion."""
    size, shapes = max(layout.width, layout.height), layout.shapes
    out[AT_WIDTH], out[AT_HEIGHT] = layout.width / size, layout.height / size
    out[AT_RADIUS], out[AT_SCALE] = layout.radius / size, math.log10(size) / _DECADES
    place = AT_RED
    for row in range(len(shapes)):
        if row >= TARGETS:
            out[place] = shapes[row, KIND]
            place += 1
        for column in range(LEFT, SHAPE_COLUMNS):
            out[place] = shapes[row, column] / size
            place += 1
    for spare in range(place, len(out)):
        out[spare] = EMPTY
