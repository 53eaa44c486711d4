"""The fan of paths that one look at a hole brings to mind, and the evidence that it gives."""

from typing import Annotated, NamedTuple

import numpy as np
from msgspec import Meta, Struct

from caromlab.agents.agent import Free
from caromlab.envs.arrays import Floats, Observation, Singles
from caromlab.envs.draws import fingerprint
from caromlab.envs.plinko.batches import (
    DROP_NUMBER,
    GROUND,
    KIND,
    OBSTACLE,
    POINT,
    WALL,
    keys_of_run,
    marks_of,
)
from caromlab.envs.plinko.noise import DropNoise
from caromlab.envs.plinko.observation import MAX_HEARD, ball_x, heard, is_visible
from caromlab.envs.plinko.world import HOLE_X

_NOWHERE = -1e4  # The final x of a ball that got stuck: it explains no landing.
_LEAST_MATCH = 1.7e-5  # No look is ever wholly sure that a hole is impossible.
_COUNTS = np.arange(MAX_HEARD + 1)


class PlinkoBestParams(Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    """The parameters of `plinko-best`. The first three are the noise of `PhysicsParams`.

    The defaults come from `caromlab fit plinko-best plinko2022`, except for the three sound
    parameters, which come from `scripts/check_sound.py`.
    """

    drop_sd: Annotated[float, Free(0.0, 0.4)] = 0.188
    collision_mean: Annotated[float, Free(0.2, 1.0)] = 0.55
    collision_sd: Annotated[float, Free(0.0, 0.8)] = 0.412
    rotation_sd: Annotated[float, Free(0.0, 0.6)] = 0.25
    """The SD of the obstacles' imagined rotation at the first look, in radians."""
    looking_resolves: bool = True
    """Whether later looks at a hole see the obstacles' rotation exactly."""

    tolerance: Annotated[float, Meta(ge=0.1, le=1000), Free(3, 40, log=True)] = 7.47
    """The SD of the kernel that compares a landing with the ball's place, in physics units."""
    simplicity: Annotated[float, Meta(ge=0, le=10), Free(0, 4)] = 2.26
    """The evidence that a path loses for each collision on its way, in nats."""
    neutral: Annotated[float, Meta(ge=-20, le=0), Free(-7, -1)] = -4.13
    """The log of the match at which a look counts neither for a hole nor against it."""
    gain: Annotated[float, Meta(ge=0, le=2), Free(0.1, 1, log=True)] = 0.486
    """The share of a look's evidence that the model takes in."""
    saturation: Annotated[float, Meta(gt=0, le=1e6), Free(0.5, 20, log=True)] = 1.1
    """The number of looks after which a hole has given half of its possible evidence."""
    nearness: Annotated[float, Meta(ge=0, le=10), Free(0, 2)] = 0.891
    """The log prior odds that a hole loses for each 100 units between it and the ball."""
    middle: Annotated[float, Meta(ge=-10, le=10), Free(-0.5, 1)] = 0.304
    """The log prior odds in favour of the middle hole."""
    confidence: Annotated[float, Meta(ge=0, le=2), Free(0.6, 1)] = 0.847
    """The belief in one hole at which the model is as likely to answer as to look again."""
    soft_choice: bool = True
    """Whether the answer is drawn from the belief. If false, it is the likeliest hole."""

    sound_weight: Annotated[float, Meta(ge=0, le=40)] = 15.6
    """The log odds that a hole gains if all of its drops have the number of collisions heard."""
    walls_noticed: Annotated[float, Meta(ge=0, le=1)] = 0.405
    """The probability that the model counts a simulated collision with a wall."""
    count_bandwidth: Annotated[float, Meta(ge=0.1, le=10)] = 1.22
    """The SD of the kernel that compares a drop's number of collisions with the number heard."""

    fan: Annotated[int, Meta(ge=1, le=10_000)] = 300
    """The number of drops that are simulated for a look. More only reduce sampling error."""

    def __post_init__(self) -> None:
        self.noises()

    def noises(self) -> tuple[DropNoise, DropNoise]:
        """Of the first look down a hole's route, and of later looks."""
        physics = self.drop_sd, self.collision_mean, self.collision_sd
        unsure = DropNoise(*physics, rotation_sd=self.rotation_sd)
        return unsure, DropNoise(*physics) if self.looking_resolves else unsure


class Glances(NamedTuple):
    """Drops are along (2, 3, worlds, fan): the first look and later ones, then the holes."""

    final_x: Singles
    bumps: Singles
    """Collisions before the ground."""
    count_shares: Floats
    """The first look's drops by their collisions, with walls and without; (2, 3, worlds, 11)."""
    ball_x: Floats
    """NaN if it is hidden; (worlds,)."""
    heard: Floats
    """NaN without sound; (worlds,)."""


def imagine_glances(params: PlinkoBestParams, row: Observation, seed: int) -> Glances:
    """The fans of one world."""
    holes, runs = np.repeat(np.arange(3), params.fan), np.tile(np.arange(params.fan), 3)
    keys = keys_of_run(seed, fingerprint(row), runs, holes, np.zeros_like(holes))
    ends = [
        _ends(marks_of(row, holes, keys, noise, frames=False), len(holes))
        for noise in params.noises()
    ]
    final_x, hits, walls = np.stack(ends, axis=1).reshape(3, 2, 3, 1, params.fan)
    counts = np.minimum(1 + np.stack([hits[0] + walls[0], hits[0]]), MAX_HEARD)
    return Glances(
        final_x.astype(np.float32),
        (hits + walls).astype(np.float32),
        (counts[..., None, :] == _COUNTS[:, None]).mean(axis=-1),
        np.array([ball_x(row) if is_visible(row) else np.nan]),
        np.array([heard(row) or np.nan]),
    )


def _ends(marks: Floats, drops: int) -> Floats:
    """Each drop's final x, and its collisions with obstacles and with walls."""
    numbers, kinds = marks[:, DROP_NUMBER].astype(np.int64), marks[:, KIND]
    final_x = np.full(drops, _NOWHERE)
    final_x[numbers[kinds == GROUND]] = marks[kinds == GROUND, POINT.start]
    hits, walls = (np.bincount(numbers, kinds == kind, drops) for kind in (OBSTACLE, WALL))
    return np.array([final_x, hits, walls])


def join_glances(each: list[Glances]) -> Glances:
    """Several worlds' fans as one."""
    return Glances._make(
        np.concatenate(it, 2 if it[0].ndim > 1 else 0) for it in zip(*each, strict=True)
    )


def first_impression(params: PlinkoBestParams, glances: Glances) -> Floats:
    """The log odds before any look, from where the ball lies and what was heard; (3, worlds)."""
    distance = np.abs(np.array(HOLE_X)[:, None] - glances.ball_x)
    by_sight = params.middle * np.array([[0], [1], [0]]) - params.nearness * distance / 100
    likeness = np.exp(-0.5 * ((_COUNTS - glances.heard[:, None]) / params.count_bandwidth) ** 2)
    with_walls, without = (glances.count_shares * likeness).sum(axis=-1)
    by_sound = params.sound_weight * (without + params.walls_noticed * (with_walls - without))
    return np.asarray(np.nan_to_num(by_sight) + np.nan_to_num(by_sound))


def evidence(params: PlinkoBestParams, glances: Glances) -> Floats:
    """What each fan says for its hole; nothing if the ball is hidden; (2, 3, worlds)."""
    # In place: a fit calls this thousands of times, and fresh arrays would double its cost.
    match = glances.final_x - glances.ball_x[:, None].astype(np.float32)
    match *= match
    match *= -0.5 / params.tolerance**2
    match -= params.simplicity * glances.bumps
    np.exp(np.maximum(match, -50, out=match), out=match)
    return np.asarray(np.nan_to_num(np.log(match.mean(axis=-1) + _LEAST_MATCH) - params.neutral))
