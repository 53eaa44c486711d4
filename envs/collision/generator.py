"""Clips like the study's: what happens to B, crossed with what would have happened without A."""

import itertools
import math
from typing import Any, Literal

import msgspec
import numpy as np

from caromlab.envs.arrays import Floats, Ints
from caromlab.envs.checks import convert, scene_numbers
from caromlab.envs.collision.clip import (
    FPS,
    FRAMES,
    HEIGHT,
    INSIDE,
    KINDS,
    RADIUS,
    WIDTH,
    B,
    BallStart,
    Clip,
)
from caromlab.envs.collision.paths import CLOSE, kind_of
from caromlab.envs.collision.physics import Rolling, roll_alone, roll_both
from caromlab.envs.draws import Key, bits, check_seed, run_key, uniform
from caromlab.envs.engine.jit import inline, kernel
from caromlab.envs.errors import InputError

Kind = Literal["miss", "close", "hit"]

_CLIPS = 1  # Keeps these draws apart from those of any agent's run.
_DEFAULT_SEED = 2017
_ENTRY_X, _LAST_ENTRY_X = WIDTH + RADIUS, 1400.0
# These ranges hold those of the published clips.
_STEEPEST = 0.7
_COLLISION_X = (280.0, 700.0)
_SPEED_OF_A = (0.95, 1.3)
_LEAST_CLOSING = 0.2  # Of B's speed. A lighter touch is hard to see.
_TRIES_OF_A = 200


class ClipOptions(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """What kind of clip to generate. Each pair of kinds that is left open is equally likely."""

    actual: Kind | None = None
    """What happens to B: a clear miss, a close call or a clear hit."""
    counterfactual: Kind | None = None
    """What would have happened to B without A."""
    close_calls: Literal[0, 1, 2] | None = None
    """How many of those two are close calls."""
    speed: float = 150.0
    """How fast B moves to the left at first, in scene units a second."""

    def __post_init__(self) -> None:
        if not 130 <= self.speed <= 300:
            raise InputError(f"speed must be from 130 to 300, not {self.speed}")
        if not len(self.cells):
            raise InputError(f"no clip of these kinds has {self.close_calls} close calls")

    @property
    def cells(self) -> Ints:
        """Each pair of an actual and a counterfactual kind that is allowed."""
        return np.array(
            [
                (actual, imagined)
                for actual, imagined in itertools.product(range(len(KINDS)), repeat=2)
                if self.actual in (None, KINDS[actual])
                and self.counterfactual in (None, KINDS[imagined])
                and self.close_calls in (None, (actual, imagined).count(CLOSE))
            ],
            np.int64,
        )


def generate(n: int, seed: int = 0, first: int = 0, **options: Any) -> list[Clip]:
    """Make `n` clips. Each depends only on the seed, its number from `first` on, and options."""
    wanted = convert(options, ClipOptions, "collision generator", text=True)
    seed, cells, clips = check_seed(seed), wanted.cells, []
    together, alone = np.empty((FRAMES, 2, 2)), np.empty((FRAMES, 2))
    for number in scene_numbers(n, first):
        balls = find_clip(seed, number, cells, float(wanted.speed), together, alone)
        a, b = (BallStart(x, y, vx * FPS, vy * FPS) for x, y, vx, vy in balls)
        clips.append(Clip(f"clip-{seed}-{number + 1}", a, b))
    return clips


def default_clips() -> list[Clip]:
    """The study's design: two practice clips, then two clips of each of the nine pairs of kinds."""
    practice = [("hit", "miss"), ("miss", "hit")]
    tests = [cell for cell in itertools.product(KINDS, repeat=2) for _ in range(2)]
    names = ["practice-1", "practice-2", *(f"clip-{n + 1}" for n in range(len(tests)))]
    return [
        msgspec.structs.replace(clip, name=name)
        for number, (name, kinds) in enumerate(zip(names, practice + tests, strict=True))
        for clip in generate(1, _DEFAULT_SEED, number, actual=kinds[0], counterfactual=kinds[1])
    ]


@kernel
def find_clip(
    seed: int, number: int, cells: Ints, speed: float, together: Floats, alone: Floats
) -> tuple[Rolling, Rolling]:
    """A and B in the first frame. It also fills in the paths of both, and that of B alone.

    The kinds are drawn once, so that rejecting clips favours none. At any speed that the options
    allow, a few dozen tries find a clip.
    """
    key, attempt = run_key(seed, _CLIPS, number), 0
    cell = cells[int(len(cells) * uniform(key, 0))]
    while True:
        attempt += 1
        draws = bits(key, attempt)
        y, slope = _between(draws, 0, INSIDE, HEIGHT - INSIDE), _slope(draws, 1)
        b = Rolling(_ENTRY_X, y, -speed / FPS, slope * speed / FPS)
        roll_alone(b, alone)
        for try_of_a in range(_TRIES_OF_A if kind_of(alone) == cell[1] else 0):
            a, is_possible = _aim(bits(draws, 2 + try_of_a), b, alone)
            if is_possible and roll_both(a, b, together) == 1 and _shows(together, cell[0]):
                return a, b


@inline
def _aim(key: Key, b: Rolling, path_of_b: Floats) -> tuple[Rolling, bool]:
    """Choose where and how A strikes B, and run A back in a straight line to the first frame."""
    frame = int((_ENTRY_X - _between(key, 0, *_COLLISION_X)) / -b.vx)
    angle, vx = _between(key, 1, 0.0, math.tau), b.vx * _between(key, 2, *_SPEED_OF_A)
    nx, ny, vy = math.cos(angle), math.sin(angle), vx * _slope(key, 3)
    # Half a frame early, so that rounding cannot move the collision to another frame.
    b_x, b_y = path_of_b[frame, 0], path_of_b[frame, 1]
    b_vy = b_y - path_of_b[frame - 1, 1]
    x = b_x - b.vx / 2 - 2 * RADIUS * nx - vx * (frame - 0.5)
    y = b_y - b_vy / 2 - 2 * RADIUS * ny - vy * (frame - 0.5)
    return Rolling(x, y, vx, vy), (
        _ENTRY_X <= x <= _LAST_ENTRY_X
        and INSIDE <= y <= HEIGHT - INSIDE
        and INSIDE <= b_y - 2 * RADIUS * ny <= HEIGHT - INSIDE
        and math.hypot(x - b.x, y - b.y) > 3 * RADIUS
        and (vx - b.vx) * nx + (vy - b_vy) * ny > _LEAST_CLOSING * -b.vx
    )


@inline
def _shows(together: Floats, kind: int) -> bool:
    """Whether B gets to the left wall well before the end, and its outcome is of this kind."""
    path = together[:, B]
    return bool(path[: FRAMES - 2 * FPS, 0].min() < INSIDE + RADIUS / 3) and kind_of(path) == kind


@inline
def _slope(key: Key, counter: int) -> float:
    return _between(key, counter, -_STEEPEST, _STEEPEST)


@inline
def _between(key: Key, counter: int, low: float, high: float) -> float:
    return low + (high - low) * uniform(key, counter)
