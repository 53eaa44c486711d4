"""Fit how the eye moves on and between targets, and simulate those movements."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from caromlab.agents.gaze_model.params import EyeParams, Movement
from caromlab.agents.gaze_model.samples import FrameSamples, is_smooth
from caromlab.agents.gaze_model.spots import FREEDOM, Spots, corners
from caromlab.agents.gaze_model.targets import RATE_HZ, Targets
from caromlab.envs.arrays import Floats

_MEDIAN_SIZE = 0.727  # The median absolute value of Student's t with 5 degrees of freedom.
_DWELL_SHAPE = 3.0
_STEPS_A_FRAME = 2


class TrackedViewing(NamedTuple):
    """One viewing's samples, with the probability that each was following each target."""

    samples: FrameSamples
    following: Floats
    velocity: Floats
    """The velocity of each target's object, as (sample, target, xy)."""


def fit_movements(
    eye: EyeParams, targets: Targets, viewings: Sequence[TrackedViewing]
) -> EyeParams:
    """Estimate the dwell time and the pursuit gain on each kind of target."""
    ours = np.vstack([viewing.samples.velocity for viewing in viewings])
    following = np.vstack([viewing.following for viewing in viewings])
    theirs = np.vstack([viewing.velocity for viewing in viewings])
    smooth = is_smooth(ours, targets.units_per_deg)
    jumps = np.roll(np.isfinite(ours[:, 0]) & ~smooth, -1) & smooth
    # The frames beside a saccade hold part of it.
    steady = smooth & np.roll(smooth, 1) & np.roll(smooth, -1)
    of_kind = np.array(targets.kinds)[:, None] == (kinds := list(dict.fromkeys(targets.kinds)))
    dwell_s = following.sum(axis=0) @ of_kind / (jumps @ following @ of_kind) / RATE_HZ
    ours, theirs, weight = ours[steady, None], theirs[steady], following[steady]
    along, squared = (
        (weight * (v * theirs).sum(axis=-1)).sum(axis=0) @ of_kind for v in (ours, theirs)
    )
    gain = along / np.maximum(squared, 1e-9)
    slip = (ours - (of_kind @ gain)[:, None] * theirs)[np.arange(len(ours)), weight.argmax(axis=1)]
    found = np.column_stack([dwell_s, gain]).round(3).tolist()
    return replace(
        eye,
        movements={kind: Movement(*row) for kind, row in zip(kinds, found, strict=True)},
        slip_deg_s=round(float(np.median(np.abs(slip))) / _MEDIAN_SIZE / targets.units_per_deg, 3),
    )


def simulate_looks(
    eye: EyeParams,
    expect: Callable[[int], tuple[Spots, Floats]],
    duration_s: float,
    rng: np.random.Generator,
) -> list[tuple[float, float, float]]:
    """The time, x and y of the places that a simulated person looks at, for an eye to follow.

    `expect` gives one frame's spots and the targets' shares. Each look goes to a spot, moves with
    its object at the kind's gain, and lasts for about the kind's dwell time.
    """
    looks, step_s, until_s = [], 1 / (RATE_HZ * _STEPS_A_FRAME), 0.0
    for step in range(int(duration_s / step_s)):
        spots, shares = expect(step // _STEPS_A_FRAME)
        if step * step_s >= until_s:
            movements = [eye.movement(kind) for kind in spots.targets.kinds]
            # A target with long dwells needs fewer looks to get its share of the time.
            target = _draw(shares / [movement.dwell_s for movement in movements], rng)
            place, movement = _place_on(spots, target, rng), movements[target]
            until_s += rng.gamma(_DWELL_SHAPE, movement.dwell_s / _DWELL_SHAPE)
        place = place + movement.gain * spots.velocity[0, target] * step_s
        x, y = np.clip(place, *corners(spots.targets)).tolist()
        looks.append((step * step_s, x, y))
    return looks


def _place_on(spots: Spots, target: int, rng: np.random.Generator) -> Floats:
    if target == len(spots.targets.each):
        low, high = corners(spots.targets)
        return rng.uniform(low, high, 2)
    spot = _draw(spots.weight[0] * (spots.owner == target), rng)
    place: Floats = spots.centre[0, spot] + spots.blur[0, spot] * rng.standard_t(FREEDOM, 2)
    return place


def _draw(weights: Floats, rng: np.random.Generator) -> int:
    return int(rng.choice(len(weights), p=weights / weights.sum()))
