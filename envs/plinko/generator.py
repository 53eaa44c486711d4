"""The paper's generator: a triangle, a square and a pentagon in three of nine cells."""

import math
import random
from typing import Any, NamedTuple

import msgspec
import numpy as np

from caromlab.envs.arrays import Floats, Ints, Observation
from caromlab.envs.checks import convert, scene_numbers
from caromlab.envs.draws import Key, bits, check_seed, run_key, uniform
from caromlab.envs.engine.interpreter import same_in_python
from caromlab.envs.engine.jit import inline, kernel
from caromlab.envs.errors import InputError
from caromlab.envs.plinko.difficulty import posterior_entropy
from caromlab.envs.plinko.observation import (
    VISION,
    WIDTH,
    true_landing,
    write_obstacle,
    write_outcome,
)
from caromlab.envs.plinko.world import BANDS, HEADROOM_Y, HOLE_X, MAX_ENTROPY, Obstacle, World

CELL_Y = (475.0, 350.0, 225.0)
_SHAPES = (3, 4, 5)
_MAX_ATTEMPTS = 5000
_WORLDS = 1  # Keeps these draws apart from those of any agent's run.

_DEFAULT_SEED = 2022
_WORLDS_PER_BAND = 50


class PackedOptions(NamedTuple):
    """`Options`, as kernels take them."""

    jitter: int
    radius: float
    min_entropy: float
    max_entropy: float


class Options(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """What kind of world to generate. The defaults are the paper's, of any difficulty."""

    jitter: int = 10
    """How far an obstacle may be from its cell's centre, in x and in y."""
    radius: float = 50.0
    """From an obstacle's centre to its corners."""
    min_entropy: float = 0.0
    max_entropy: float = MAX_ENTROPY
    """The range of `difficulty`, in nats."""

    def __post_init__(self) -> None:
        if not 0 <= self.jitter <= 50:
            raise InputError(f"jitter must be from 0 to 50, not {self.jitter}")
        if not 10 <= self.radius <= 70:
            raise InputError(f"radius must be from 10 to 70, not {self.radius}")
        if not 0 <= self.min_entropy < min(self.max_entropy, MAX_ENTROPY):
            raise InputError(
                "need 0 <= min_entropy < max_entropy, and min_entropy < ln 3 = 1.0986, "
                f"not {self.min_entropy} and {self.max_entropy}"
            )

    @property
    def packed(self) -> PackedOptions:
        entropies = float(self.min_entropy), float(self.max_entropy)
        return PackedOptions(int(self.jitter), float(self.radius), *entropies)


def generate(n: int, seed: int = 0, first: int = 0, **options: Any) -> list[World]:
    """Make `n` worlds. Each depends only on the seed, its number from `first` on, and `Options`."""
    wanted = convert(options, Options, "Plinko generator", text=True)
    row, layout = np.zeros(WIDTH, np.float32), np.empty((len(_SHAPES), 3))
    seed, packed, worlds = check_seed(seed), wanted.packed, []
    for number in scene_numbers(n, first):
        hole, ball_x = _lay_out(seed, number, packed, row, layout)
        if hole < 0:
            raise no_world_error(wanted)
        places = zip(_SHAPES, layout.tolist(), strict=True)
        obstacles = tuple(
            Obstacle(sides, x, y, turn, packed.radius) for sides, (x, y, turn) in places
        )
        worlds.append(World(f"world-{seed}-{number + 1}", obstacles, hole + 1, ball_x))
    return worlds


def default_worlds() -> list[World]:
    """Two easy practice worlds, then 50 easy, 50 middling and 50 hard ones in a random order."""
    worlds = [
        world
        for band, (low, high) in enumerate(BANDS)
        for world in generate(
            _WORLDS_PER_BAND + 2 * (band == 0),
            _DEFAULT_SEED + band,
            min_entropy=low,
            max_entropy=high,
        )
    ]
    practice, trials = worlds[:2], worlds[2:]
    # Of Python's draws, only random() itself is promised to stay the same in every version.
    order = random.Random(_DEFAULT_SEED)
    trials.sort(key=lambda _: order.random())
    return [
        msgspec.structs.replace(world, name=f"{kind}-{number}")
        for kind, group in (("practice", practice), ("world", trials))
        for number, world in enumerate(group, start=1)
    ]


def no_world_error(options: Options) -> InputError:
    """Why the generator gave up."""
    return InputError(
        f"none of {_MAX_ATTEMPTS} worlds had an entropy from {options.min_entropy:g} to "
        f"{options.max_entropy:g} nats; widen the range"
    )


@kernel
def fill_worlds(
    seed: int,
    numbers: Ints,
    places: Ints,
    options: PackedOptions,
    condition: int,
    rows: Observation,
    holes: Ints,
) -> bool:
    """Write world `numbers[j]` and its hole's index at `places[j]`. False on giving up."""
    for j in range(len(numbers)):
        row = rows[places[j]]
        hole, _, final_x, collisions = _find(run_key(seed, _WORLDS, numbers[j]), options, row)
        if hole < 0:
            return False
        write_outcome(row, final_x, collisions, condition)
        holes[places[j]] = hole
    return True


@same_in_python
@kernel
def _lay_out(
    seed: int, number: int, options: PackedOptions, row: Observation, layout: Floats
) -> tuple[int, float]:
    """One world at full precision: each obstacle's x, y and rotation, its hole and the ball's x."""
    hole, key, final_x, _ = _find(run_key(seed, _WORLDS, number), options, row)
    for slot, cell in enumerate(_cells(key)):
        layout[slot, 0], layout[slot, 1], layout[slot, 2] = _place(key, slot, cell, options)
    return hole, final_x


@kernel
def _find(key: Key, options: PackedOptions, row: Observation) -> tuple[int, Key, float, int]:
    """The hole's index (-1 on giving up), the key of the layout, the final x and the collisions.

    The hole is drawn once, so that rejecting layouts favours no answer.
    """
    hole = int(3 * uniform(key, 0))
    any_difficulty = options.min_entropy <= 0 and options.max_entropy >= MAX_ENTROPY
    for attempt in range(1, _MAX_ATTEMPTS + 1):
        layout_key = bits(key, attempt)
        for slot, cell in enumerate(_cells(layout_key)):
            x, y, rotation_rad = _place(layout_key, slot, cell, options)
            write_obstacle(row, slot, _SHAPES[slot], x, y, rotation_rad, options.radius)
        final_x, collisions, landed = true_landing(row, hole)
        write_outcome(row, final_x, collisions, VISION)
        if landed and (
            any_difficulty or options.min_entropy <= posterior_entropy(row) <= options.max_entropy
        ):
            return hole, layout_key, final_x, collisions
    return -1, key, 0.0, 0


@inline
def _cells(key: Key) -> tuple[int, int, int]:
    """Three different cells of the nine."""
    a, b, c = int(9 * uniform(key, 0)), int(8 * uniform(key, 1)), int(7 * uniform(key, 2))
    b += b >= a
    c += c >= min(a, b)
    c += c >= max(a, b)
    return a, b, c


@inline
def _place(key: Key, slot: int, cell: int, options: PackedOptions) -> tuple[float, float, float]:
    draw, offsets = 3 + 3 * slot, 2 * options.jitter + 1
    x = HOLE_X[cell % 3] + int(offsets * uniform(key, draw)) - options.jitter
    y = CELL_Y[cell // 3] + int(offsets * uniform(key, draw + 1)) - options.jitter
    return x, min(y, HEADROOM_Y - options.radius), math.tau * uniform(key, draw + 2)
