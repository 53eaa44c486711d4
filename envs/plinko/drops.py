"""Drops as Python values: the true one, and noisy ones. Holes are 1-3 here."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from caromlab.envs.arrays import Floats, Ints, Observation
from caromlab.envs.checks import check_engine, check_type, check_whole
from caromlab.envs.draws import check_seed, fingerprint
from caromlab.envs.plinko.batches import (
    DROP,
    DROP_NUMBER,
    FRAME,
    KIND,
    KINDS,
    POINT,
    STEP,
    keys_of_run,
    land_all,
    marks_of,
)
from caromlab.envs.plinko.noise import NO_NOISE, DropNoise
from caromlab.envs.plinko.observation import checked, obstacle_row
from caromlab.envs.plinko.world import STEP_S, World, check_hole

MAX_DROPS = 10**8
PAPER_NOISE = DropNoise()


class Collision(NamedTuple):
    """The start of a contact. One with the body last hit is not counted again."""

    time_s: float
    kind: str
    """"obstacle", "wall" or "ground"."""
    x: float
    y: float
    """The point of contact; for the ground, the ball's centre."""


class Drop(NamedTuple):
    """One fall of the ball."""

    hole: int
    time_s: Floats
    path: Floats
    """The ball's centre in each frame of 1/60 s, from its release to its rest."""
    collisions: tuple[Collision, ...]

    @property
    def final_x(self) -> float:
        return float(self.path[-1, 0])

    @property
    def looks(self) -> Floats:
        """Where someone who imagines this drop looks: at the hole, then at each collision."""
        return np.array([self.path[1], *((hit.x, hit.y) for hit in self.collisions)])


class Drops(NamedTuple):
    """How each of many drops ended."""

    final_x: Floats
    collisions: Ints
    """The ground counts, so a free fall has one."""


def true_drop(world: World, hole: int | None = None, engine: str = "compiled") -> Drop:
    """Drop the ball without noise. By default, it falls from the world's own hole."""
    check_type(world, World, "one World")
    check_engine(engine)
    holes = np.array([check_hole(world.hole if hole is None else hole)])
    if engine == "pymunk":
        from caromlab.envs.plinko.reference import Reference

        marks = Reference(world.obstacles, NO_NOISE).marks(holes[0])
    else:
        marks = marks_of(obstacle_row(world.obstacles), holes, np.zeros(1, np.uint64), NO_NOISE)
    return next(_drops(marks, holes))


def simulate_drops(
    world: World,
    hole: int,
    n: int,
    seed: int = 0,
    noise: DropNoise = PAPER_NOISE,
    engine: str = "compiled",
    threads: int | None = None,
) -> Drops:
    """Drop `n` noisy balls from a hole. The result is the same on any number of threads."""
    check_type(world, World, "one World")
    check_type(noise, DropNoise, "Plinko's DropNoise")
    check_engine(engine)
    index, n, seed = check_hole(hole), check_whole("n", n, 0, MAX_DROPS), check_seed(seed)
    if engine == "pymunk":
        from caromlab.envs.plinko.reference import Reference

        return Drops(*Reference(world.obstacles, noise, seed).land_all(index, n))
    row = obstacle_row(world.obstacles)
    return Drops(*land_all(row, index, n, seed, fingerprint(row), noise, threads))


def imagine(
    row: Observation, holes: Ints, keys: NDArray[np.uint64], noise: DropNoise
) -> list[Drop]:
    """The drops that have these keys, from holes given by index."""
    return list(_drops(marks_of(row, holes, keys, noise), holes))


def sample_drops(
    observation: Observation, n: int, seed: int = 0, noise: DropNoise = PAPER_NOISE
) -> list[Drop]:
    """`n` noisy drops from each hole, among the obstacles of an observation."""
    row, n = checked(observation), check_whole("n", n, 0, MAX_DROPS)
    holes, indices = np.repeat(np.arange(3), n), np.tile(np.arange(n), 3)
    keys = keys_of_run(check_seed(seed), fingerprint(row), np.zeros_like(holes), holes, indices)
    return imagine(row, holes, keys, noise)


def _drops(marks: Floats, holes: Ints) -> Iterator[Drop]:
    frames, hits = marks[marks[:, KIND] == FRAME], marks[marks[:, KIND] > DROP]
    numbers = np.arange(len(holes) + 1)
    frame_spans = pairwise(np.searchsorted(frames[:, DROP_NUMBER], numbers))
    hit_spans = pairwise(np.searchsorted(hits[:, DROP_NUMBER], numbers))
    collisions = [
        Collision(mark[STEP] * STEP_S, KINDS[int(mark[KIND])], *mark[POINT])
        for mark in hits.tolist()
    ]
    for hole, frame_span, hit_span in zip(holes, frame_spans, hit_spans, strict=True):
        own = frames[slice(*frame_span)]
        yield Drop(
            int(hole) + 1, own[:, STEP] * STEP_S, own[:, POINT], tuple(collisions[slice(*hit_span)])
        )
