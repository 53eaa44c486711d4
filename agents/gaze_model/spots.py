"""The density of gaze around targets, as a mixture of blurred spots.

Along each axis, a spot is Student's t distribution with 5 degrees of freedom, cut off at the
scene's edges. Densities are relative to uniform looking, which has the density 1.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from msgspec.structs import astuple

from caromlab.agents.gaze_model.params import SpotShape
from caromlab.agents.gaze_model.targets import Targets
from caromlab.envs.arrays import Floats, Ints
from caromlab.envs.engine.jit import kernel

FREEDOM = 5
_PEAK: float = 8 / (3 * np.pi * FREEDOM**0.5)
_NEGLIGIBLE = 50.0  # This far from its centre, a spot has a 100,000th of its peak.
_UNIT_DEG, _FURTHEST = 10.0, 4.0


def t_density(z: Floats) -> Floats:
    """The density of Student's t. This closed form is much faster than SciPy's."""
    root: Floats = 1 / (1 + z * z / FREEDOM)
    return root * root * root * _PEAK


def t_cumulative(z: Floats) -> Floats:
    """The cumulative distribution function of Student's t, minus 0.5."""
    u = z / FREEDOM**0.5
    below: Floats = (u / (1 + u * u) * (1 + 2 / (3 + 3 * u * u)) + np.arctan(u)) / np.pi
    return below


OFFSET_STEPS = np.arange(-3.0, 4.0)
"""The tracker's errors that are considered along each axis, in units of `offset_deg`."""
OFFSET_PRIOR = t_density(OFFSET_STEPS) / t_density(OFFSET_STEPS).sum()


class Features(NamedTuple):
    """The regressors of a spot's log weight, log blur and centre.

    The fields of a `SpotShape` are their coefficients, in the same order. Each array has the axes
    (field, frame, spot), and the last two have a further axis for x and y.
    """

    weight: Floats
    blur: Floats
    shift: Floats


class Spots(NamedTuple):
    """One spot for each point of each target, in scene units."""

    targets: Targets
    owner: Ints
    """The index of each spot's target."""
    centre: Floats
    blur: Floats
    """The scale of each spot. Like `centre`, it has the axes (frame, spot, xy)."""
    weight: Floats
    """How much each spot attracts gaze, as (frame, spot). A plain target's spots sum to 1."""
    peak: Floats
    """What each spot adds to its target's density at its centre, as (frame, spot)."""
    velocity: Floats
    """The velocity of each target's object, as (frame, target, xy), with `elsewhere` last."""

    @property
    def membership(self) -> Floats:
        """A matrix of spots by targets, with 1 where the spot belongs to the target."""
        membership: Floats = np.eye(len(self.targets.each), dtype=self.weight.dtype)[self.owner]
        return membership

    @property
    def within(self) -> Floats:
        """Each spot's share of the looks at its target."""
        return self.weight / (self.weight @ self.membership)[:, self.owner]

    def at(self, frames: Ints) -> "Spots":
        """Return the spots of these frames, in this order. `targets` keeps all its frames."""
        return Spots(self.targets, self.owner, *(each[frames] for each in self[2:]))

    def shares(self, logits: Floats) -> Floats:
        """The targets' shares of gaze, with `elsewhere` last; as (frame, question, target)."""
        shares: Floats = np.exp(logits)
        shares[..., :-1] *= (self.weight @ self.membership)[:, None]
        shares /= shares.sum(axis=-1, keepdims=True)
        return shares

    def densities(self, gaze: Floats, offsets: Floats) -> Floats:
        """Return each target's density at the gaze, which has one x and y for each frame.

        The result has the axes (frame, offset, target). It pairs each of `offsets` in x with each
        in y.
        """
        found = np.empty((len(gaze), len(offsets) ** 2, len(self.targets.each) + 1))
        _add_spots(self.centre, self.blur, self.peak, self.owner, gaze, offsets, found)
        found[..., -1] = 1
        return found

    def profiles(self, places: Floats, axis: int, offset: float) -> Floats:
        """Return each spot's density along one axis, averaged over the tracker's offsets.

        `offset` is the scale of those offsets. `places` has the axes (frame, place), and the result
        has the axes (frame, place, spot).
        """
        (low, high), blur = corners(self.targets)[:, axis], self.blur[..., axis]
        centres = self.centre[..., axis] + offset * OFFSET_STEPS[:, None, None]
        inside = t_cumulative((high - centres) / blur) - t_cumulative((low - centres) / blur)
        height = (high - low) / (blur * np.tensordot(OFFSET_PRIOR, inside, 1))
        shifted = t_density((places[..., None] - centres[:, :, None]) / blur[:, None])
        profiles: Floats = np.tensordot(OFFSET_PRIOR, shifted, 1) * height[:, None]
        return profiles

    def map(self, shares: Floats, offset: float, cells: int) -> Floats:
        """Return the probability of each cell of a grid in the first frame. Row 0 has least y."""
        low, high = corners(self.targets)
        counts = np.rint(cells * (high - low) / (high - low).max()).astype(int)
        across, along = (
            self.profiles(np.linspace(low[i], high[i], 2 * counts[i] + 1)[None, 1::2], i, offset)[0]
            for i in range(2)
        )
        grid: Floats = (along * self.within[0] * shares[self.owner]) @ across.T + shares[-1]
        return grid / float(grid.sum())


def corners(targets: Targets) -> Floats:
    """The scene's least x and y, and its greatest, as two rows."""
    return np.array(targets.bounds).reshape(2, 2)


def make_spots(targets: Targets, shapes: Mapping[str, SpotShape]) -> Spots:
    """Place the spots of targets, given the shape of each kind."""
    fields = np.array([astuple(shapes[target.kind]) for target in targets.each])
    return shaped(*plain_spots(targets), fields)


def plain_spots(targets: Targets) -> tuple[Spots, Features]:
    """Return unshaped spots on the targets' points, and the features that will shape them."""
    counts = np.array([target.points.shape[1] for target in targets.each])
    owner = np.repeat(np.arange(len(counts)), counts)
    points = np.hstack([target.points for target in targets.each])
    velocity = np.stack([*(t.velocity for t in targets.each), np.zeros((len(points), 2))], axis=1)
    unit, (low, high) = _UNIT_DEG * targets.units_per_deg, corners(targets)
    ahead, both = np.hstack([t.ahead for t in targets.each]) / unit, np.ones(points.shape)
    inward = (low + high) / 2 - np.clip(points, low, high)
    up = inward[..., 1] / unit
    features = Features(
        np.stack([-ahead, -np.log(ahead + 0.1), up, -np.abs(up)]),
        np.stack([both, both * np.minimum(ahead, _FURTHEST)[..., None], both * (-1, 1)]),
        np.stack([velocity[:, owner], inward * (1, 0), inward * (0, 1)]),
    )
    blur, weight = both * targets.units_per_deg, both[..., 0] / counts[owner]
    return Spots(targets, owner, points, blur, weight, weight, velocity), features


def shaped(plain: Spots, features: Features, fields: Floats) -> Spots:
    """Apply shapes to plain spots. `fields` has each target's `SpotShape` as a row."""
    parts = np.split(fields[plain.owner].T, np.cumsum([len(each) for each in features[:-1]]))
    weight, blur, shift = (
        np.einsum("cfs...,cs->fs...", feature, part)
        for feature, part in zip(features, parts, strict=True)
    )
    low, high = corners(plain.targets).astype(shift.dtype)
    spots = plain._replace(
        centre=np.clip(plain.centre + shift, low, high),
        blur=plain.blur * np.exp(blur),
        weight=plain.weight * np.exp(weight),
    )
    to_low, to_high = edges(spots)
    mass = t_cumulative(to_high) - t_cumulative(to_low)
    inside = (mass * spots.blur / (high - low)).prod(axis=-1)
    return spots._replace(peak=spots.within * _PEAK**2 / inside)


def edges(spots: Spots) -> tuple[Floats, Floats]:
    """Return the scene's low and high edges as z-scores of each spot, as (frame, spot, xy)."""
    low, high = corners(spots.targets).astype(spots.blur.dtype)
    return (low - spots.centre) / spots.blur, (high - spots.centre) / spots.blur


@kernel
def _add_spots(
    centre: Floats,
    blur: Floats,
    peak: Floats,
    owner: Ints,
    gaze: Floats,
    offsets: Floats,
    found: Floats,
) -> None:
    """Fill `found` for `Spots.densities`, by adding up the spots of each target."""
    count = len(OFFSET_STEPS)
    across, along, sums = np.empty(count), np.empty(count), np.empty((found.shape[2], count, count))
    for frame in range(len(gaze)):
        sums[:] = 0
        for spot in range(len(owner)):
            x, y = gaze[frame, 0] - centre[frame, spot, 0], gaze[frame, 1] - centre[frame, spot, 1]
            wide, tall = FREEDOM * blur[frame, spot, 0] ** 2, FREEDOM * blur[frame, spot, 1] ** 2
            if x * x > _NEGLIGIBLE * wide or y * y > _NEGLIGIBLE * tall:
                continue
            for i in range(count):
                across[i] = peak[frame, spot] * (wide / (wide + (x - offsets[i]) ** 2)) ** 3
                along[i] = (tall / (tall + (y - offsets[i]) ** 2)) ** 3
            for i in range(count):
                for j in range(count):
                    sums[owner[spot], i, j] += across[i] * along[j]
        for target in range(len(sums)):
            for i in range(count):
                for j in range(count):
                    found[frame, i * count + j, target] = sums[target, i, j]
