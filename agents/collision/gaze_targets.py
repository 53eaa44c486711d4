"""What there is to look at in a clip: the balls, the gate, and the paths that physics predicts."""

import math

import numpy as np

from caromlab.agents.gaze_model.targets import (
    PATH_KINDS,
    POINTS_ON_PATH,
    WHOLE,
    Kind,
    Target,
    Targets,
    between,
    heading,
    landmark,
    on_object,
    spread_along,
)
from caromlab.envs.arrays import Floats, Ints, Observation
from caromlab.envs.collision.clip import FPS, FRAMES, HEIGHT, INSIDE, RADIUS, WALL, WIDTH, A, B
from caromlab.envs.collision.observation import SeenClip, read
from caromlab.envs.collision.paths import first_motion
from caromlab.envs.collision.physics import Rolling, roll_both
from caromlab.envs.engine.jit import kernel

BOUNDS = (0.0, 0.0, WIDTH, HEIGHT)
UNITS_PER_DEG = 27.5
"""The study of 2017 showed 1024 pixels in 38.4 cm, at a distance of 59 cm."""
GATE = [(WALL, y) for y in (265, 320, 375, 430, 485)]
KNOTS: list[list[float]] = [
    [0.1, 0.35, 0.6, 1, 2, 4],
    [-3, -2, -1, -0.5, 0, 0.5, 1, 2],
    [-2, -1, 0, 1, 3],
]
"""The knots of three times: since the onset, the collision, and B's arrival at the wall."""

_AT_WALL = INSIDE + 5
_USUAL_SPEED = 150.0


def clip_targets(observation: Observation, frames: Ints) -> Targets:
    """Return the targets in these frames, without looking ahead. Viewings are alike."""
    seen, frames = read(observation), frames % FRAMES
    moved = np.maximum(frames, 1)
    at, step = seen.frames[frames], seen.frames[moved] - seen.frames[moved - 1]
    paths = SeenClip(seen.question, seen.frames[:3]).paths
    speed = math.hypot(*first_motion(seen.frames)[B][2:])
    rows = np.empty((2, len(frames), POINTS_ON_PATH + 1, 3))
    _predict(at, step, paths.alone[:, B].copy(), speed, frames, paths.collision_frame, rows)
    a, b = (on_object(f"ball {'AB'[i]}", at[:, i], step[:, i] * FPS) for i in (A, B))
    each = [
        a,
        b,
        both := between("both balls", b, a),
        landmark("gate", GATE, len(frames)),
        landmark("centre", [(WIDTH / 2, HEIGHT / 2)], len(frames)),
        heading("ahead of both balls", both),
        _path("ahead of B", "ahead", rows[0, :, :-1], b),
        _path("where B will end", "end", rows[0, :, -1:], b),
        _path("B without A", "counterfactual", rows[1, :, :-1], b),
        _path("where B would end without A", "end", rows[1, :, -1:], b),
    ]
    since = [frames / FPS, (frames - paths.collision_frame) / FPS, _since_wall_s(seen)[frames]]
    return Targets(BOUNDS, UNITS_PER_DEG, RADIUS, each, np.column_stack(since))


def seen_targets(observation: Observation, frames: Ints) -> Targets:
    """Return only the targets that need no simulation, and hide the collision's time."""
    targets = clip_targets(observation, frames)
    cues = targets.cues.copy()
    cues[cues[:, 1] < 0, 1] = KNOTS[1][0]
    return targets._replace(
        each=[it for it in targets.each if it.kind not in PATH_KINDS], cues=cues
    )


def _path(name: str, kind: Kind, rows: Floats, ball: Target) -> Target:
    return Target(name, kind, rows[..., :2], rows[..., 2], ball.velocity)


def _since_wall_s(seen: SeenClip) -> Floats:
    """Return each frame's time since B reached the wall. Before that, it is an estimate."""
    gap = np.maximum(np.minimum.accumulate(seen.frames[:, B, 0]) - _AT_WALL, 0)
    since_s: Floats = np.cumsum(gap == 0) / FPS - gap / _USUAL_SPEED
    return since_s


@kernel
def _predict(
    at: Floats,
    step: Floats,
    b_alone: Floats,
    speed: float,
    frames: Ints,
    collision: int,
    rows: Floats,
) -> None:
    """Fill `rows` for B's path ahead, and for its path without A from the collision on."""
    ahead, arrival = np.empty((FRAMES, 2, 2)), len(to_the_edge(b_alone))
    for i in range(len(frames)):
        a = Rolling(at[i, A, 0], at[i, A, 1], step[i, A, 0], step[i, A, 1])
        b = Rolling(at[i, B, 0], at[i, B, 1], step[i, B, 0], step[i, B, 1])
        roll_both(a, b, ahead)
        spread_along(to_the_edge(ahead[:, B]), WHOLE, rows[0, i])
        rest = b_alone[min(frames[i], arrival - 1) : arrival]
        spread_along(rest, (speed * max(collision - frames[i], 0), np.inf), rows[1, i])


@kernel
def to_the_edge(path: Floats) -> Floats:
    """A path as far as the left wall, or until it leaves the picture on the right."""
    for frame in range(len(path) - 1):
        x, next_x = path[frame, 0], path[frame + 1, 0]
        if x < _AT_WALL or WIDTH < x < next_x:
            return path[: frame + 1]
    return path
