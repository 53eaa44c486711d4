"""Simulate many drops in one compiled call, and return their ends or points on their way."""

import numpy as np
from numpy.typing import NDArray

from caromlab.envs.arrays import Floats, Ints, Observation
from caromlab.envs.draws import run_key
from caromlab.envs.engine.interpreter import same_in_python
from caromlab.envs.engine.jit import inline, kernel
from caromlab.envs.engine.threads import in_parts
from caromlab.envs.plinko.coasting import wall_gap
from caromlab.envs.plinko.noise import DropNoise, PackedNoise
from caromlab.envs.plinko.observation import read_box
from caromlab.envs.plinko.physics import (
    WALL_BIT,
    advance,
    drop_key,
    imagined_box,
    is_falling,
    land,
    release,
)
from caromlab.envs.plinko.polygons import Box, gap_to
from caromlab.envs.plinko.world import (
    BALL_RADIUS,
    HOLE_X,
    MAX_STEPS,
    REST_Y,
    START_Y,
    STEPS_PER_FRAME,
)

Keys = NDArray[np.uint64]

KINDS = ("frame", "drop", "obstacle", "wall", "ground")
FRAME, DROP, OBSTACLE, WALL, GROUND = range(len(KINDS))
# The columns of a table of marks.
DROP_NUMBER, KIND, STEP, POINT = 0, 1, 2, slice(3, 5)

_MOST_MARKS = MAX_STEPS + MAX_STEPS // STEPS_PER_FRAME + 4
_DROPS_PER_JOB = 8192


def land_all(
    row: Observation,
    hole: int,
    n: int,
    seed: int,
    scene: int,
    noise: DropNoise,
    threads: int | None,
) -> tuple[Floats, Ints]:
    """The final x and the collisions of run 0's first `n` drops from a hole's index."""
    final_x, collisions, packed = np.empty(n), np.empty(n, np.int64), noise.packed

    def job(part: slice) -> None:
        _land_part(row, hole, seed, scene, part.start, packed, final_x[part], collisions[part])

    in_parts(job, n, _DROPS_PER_JOB, threads)
    return final_x, collisions


@kernel
def _land_part(
    row: Observation,
    hole: int,
    seed: int,
    scene: int,
    first: int,
    noise: PackedNoise,
    final_x: Floats,
    collisions: Ints,
) -> None:
    box, run = read_box(row), run_key(seed, scene, 0)
    for at in range(len(final_x)):
        final_x[at], collisions[at], _, _ = land(box, hole, drop_key(run, hole, first + at), noise)


@same_in_python
@kernel
def keys_of_run(seed: int, scene: int, runs: Ints, holes: Ints, indices: Ints) -> Keys:
    """The key of each drop, given its run, its hole's index and its place among that hole's."""
    keys = np.empty(len(runs), np.uint64)
    for at in range(len(runs)):
        keys[at] = drop_key(run_key(seed, scene, 0), holes[at], indices[at]) + np.uint64(runs[at])
    return keys


def marks_of(
    row: Observation, holes: Ints, keys: Keys, noise: DropNoise, frames: bool = True
) -> Floats:
    """A row for each drop's start and each collision, and for each frame if asked, in order."""
    room, done = np.empty((4 * _MOST_MARKS, POINT.stop)), 0
    tables: list[Floats] = []
    while done < len(holes) or not tables:
        done, used = _mark_all(row, holes, keys, noise.packed, frames, done, room)
        tables.append(room[:used].copy())
    return np.concatenate(tables)


@kernel
def _mark_all(
    row: Observation,
    holes: Ints,
    keys: Keys,
    noise: PackedNoise,
    frames: bool,
    number: int,
    marks: Floats,
) -> tuple[int, int]:
    """Go on from drop `number` while there is room. Returns the next drop, and the rows used."""
    used = 0
    while number < len(holes) and used + _MOST_MARKS <= len(marks):
        key = keys[number]
        box = imagined_box(read_box(row), key, noise)
        ball, frame_end = release(holes[number], key, noise), STEPS_PER_FRAME
        if frames:
            used = _mark(marks, used, number, FRAME, 0, HOLE_X[holes[number]], START_Y)
        while is_falling(ball.state):
            before, ball = ball, advance(ball, box, key, noise, frame_end)
            if ball.collisions > before.collisions:
                kind, x, y = _contact(box, ball.last_hit, before.state.x, before.state.y)
                used = _mark(marks, used, number, kind, before.state.step, x, y)
            x, y, _, step = ball.state
            if step == STEPS_PER_FRAME:
                used = _mark(marks, used, number, DROP, step, x, y)
            if frames and (step == frame_end or y <= REST_Y):
                used = _mark(marks, used, number, FRAME, frame_end, x, max(y, REST_Y))
            if y <= REST_Y:
                used = _mark(marks, used, number, GROUND, step, x, REST_Y)
            if step == frame_end:
                frame_end = frame_end + STEPS_PER_FRAME if frames else MAX_STEPS
        number += 1
    return number, used


@inline
def _contact(box: Box, body: int, x: float, y: float) -> tuple[int, float, float]:
    gap = wall_gap(x) if body == WALL_BIT else gap_to(box[body >> 1], x, y)
    kind = WALL if body == WALL_BIT else OBSTACLE
    return kind, x - BALL_RADIUS * gap.nx, y - BALL_RADIUS * gap.ny


@inline
def _mark(marks: Floats, used: int, number: int, kind: int, step: int, x: float, y: float) -> int:
    for column, value in enumerate((float(number), float(kind), float(step), x, y)):
        marks[used, column] = value
    return used + 1
