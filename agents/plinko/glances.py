"""The drops that `plinko-best` simulates for one look at a hole, and their evidence."""

import math
from typing import Annotated, NamedTuple

import numpy as np
from msgspec import Meta, Struct

from caromlab.agents.agent import Free
from caromlab.envs.arrays import Floats, Observation, Singles
from caromlab.envs.draws import fingerprint, run_key
from caromlab.envs.engine.interpreter import same_in_python
from caromlab.envs.engine.jit import kernel
from caromlab.envs.engine.lanes import F32, exp32
from caromlab.envs.plinko.noise import DropNoise, PackedNoise
from caromlab.envs.plinko.observation import MAX_HEARD, ball_x, heard, is_visible, read_box
from caromlab.envs.plinko.physics import drop_key, land
from caromlab.envs.plinko.world import HOLE_X

_NOWHERE = -1e4  # The final x of a ball that got stuck: it explains no landing.
_LEAST_MATCH = 1.7e-5  # No look is ever wholly sure that a hole is impossible.


class PlinkoBestParams(Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    """The parameters of `plinko-best`. The first three are the noise of `PhysicsParams`.

    The defaults come from a fit to all of plinko2022, except for the three sound parameters, which
    come from `scripts/check_sound.py`.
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
        """Return the noise of the first look at a hole, and that of later looks."""
        physics = self.drop_sd, self.collision_mean, self.collision_sd
        unsure = DropNoise(*physics, rotation_sd=self.rotation_sd)
        return unsure, DropNoise(*physics) if self.looking_resolves else unsure


class Glances(NamedTuple):
    """The simulated drops of several worlds. Worlds are the last axis, so loops vectorise."""

    final_x: Singles
    """Where each drop landed, as (first or later look, hole, drop, world)."""
    bumps: Singles
    """Collisions before the ground, in the same shape."""
    count_shares: Floats
    """The share of the first look's drops with each number of collisions, as (with or without
    walls, hole, number, world)."""
    ball_x: Singles
    """Where each world's ball lies, or NaN if it is hidden."""
    heard: Singles
    """The number of collisions heard in each world, or 0 without sound."""


def imagine_glances(params: PlinkoBestParams, row: Observation, seed: int) -> Glances:
    """Simulate the drops of the first and later looks at each hole of one world."""
    final_x, bumps = np.empty((2, 2, 3, params.fan, 1), F32)
    ball, sounds = np.array([[ball_x(row) if is_visible(row) else np.nan], [heard(row)]], F32)
    glances = Glances(final_x, bumps, np.zeros((2, 3, MAX_HEARD + 1, 1)), ball, sounds)
    for look, noise in enumerate(params.noises()):
        _simulate_looks(row, seed, fingerprint(row), noise.packed, look, glances)
    return glances


@kernel
def _simulate_looks(
    row: Observation, seed: int, scene: int, noise: PackedNoise, look: int, out: Glances
) -> None:
    box, fan = read_box(row), out.final_x.shape[2]
    for hole in range(3):
        first = drop_key(run_key(seed, scene, 0), hole, 0)
        for run in range(fan):
            x, collisions, landed, walls = land(box, hole, first + np.uint64(run), noise)
            bumps = collisions - landed
            out.final_x[look, hole, run, 0] = x if landed else _NOWHERE
            out.bumps[look, hole, run, 0] = bumps
            if look == 0:
                out.count_shares[0, hole, min(1 + bumps, MAX_HEARD), 0] += 1 / fan
                out.count_shares[1, hole, min(1 + bumps - walls, MAX_HEARD), 0] += 1 / fan


def join_glances(each: list[Glances]) -> Glances:
    """Join the drops of several worlds."""
    return Glances._make(np.concatenate(it, axis=-1) for it in zip(*each, strict=True))


def prior_log_odds(params: PlinkoBestParams, glances: Glances) -> Floats:
    """Return the log odds from the ball's place and the sound, as (hole, world)."""
    log_odds = np.zeros((3, len(glances.ball_x)))
    _add_sight(glances.ball_x, float(params.nearness), float(params.middle), log_odds)
    if glances.heard.any():
        misfit = (np.arange(MAX_HEARD + 1)[:, None] - glances.heard) / params.count_bandwidth
        likeness = np.exp(-0.5 * misfit**2) * (glances.heard > 0)
        with_walls, without = (glances.count_shares * likeness).sum(axis=2)
        log_odds += params.sound_weight * (without + params.walls_noticed * (with_walls - without))
    return log_odds


@same_in_python
@kernel
def _add_sight(ball_x: Singles, nearness: float, middle: float, log_odds: Floats) -> None:
    for hole in range(3):
        for world in range(len(ball_x)):
            if not math.isnan(ball_x[world]):
                distance = abs(HOLE_X[hole] - float(ball_x[world]))
                log_odds[hole, world] = middle * (hole == 1) - nearness * distance / 100


def evidence(params: PlinkoBestParams, glances: Glances) -> Singles:
    """Return each look's evidence, as (first or later look, hole, world); 0 for a hidden ball."""
    found = np.empty((2, 3, len(glances.ball_x)), F32)
    per_square = -0.5 / params.tolerance**2
    _weigh_looks(glances, per_square, float(params.simplicity), float(params.neutral), found)
    return found


@same_in_python
@kernel
def _weigh_looks(
    glances: Glances, per_square: float, simplicity: float, neutral: float, out: Singles
) -> None:
    final_x, bumps, _, ball_x, _ = glances
    _, _, fan, worlds = final_x.shape
    for look in range(2):
        for hole in range(3):
            for world in range(worlds):
                out[look, hole, world] = 0
            for drop in range(fan):
                for world in range(worlds):
                    miss = final_x[look, hole, drop, world] - ball_x[world]
                    penalty = F32(simplicity) * bumps[look, hole, drop, world]
                    out[look, hole, world] += exp32(F32(per_square) * miss * miss - penalty)
            for world in range(worlds):
                match = math.log(float(out[look, hole, world]) / fan + _LEAST_MATCH)
                out[look, hole, world] = 0.0 if math.isnan(ball_x[world]) else match - neutral
