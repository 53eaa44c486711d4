"""Make up studies from a pool of simulated people, and apply a t test over people to each.

The people of a pool serve in many studies, but never twice in one. That gives an unbiased estimate
of the power, whose error comes mostly from the size of the pool.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri, stdtr

from caromlab.agents.stats.people import Interval
from caromlab.envs.arrays import Bools, Floats, Ints
from caromlab.services.power.sessions import Pool

_STUDIES = 4000
_Z = float(ndtri(0.975))


class PersonScores(NamedTuple):
    """Each person's value in the t test."""

    value: Floats
    """The person's own contrast over the within-person labels, or NaN if they lack a level."""
    side: Ints
    """The person's cell among the between-person labels. The test compares these sides."""
    signs: Floats
    """The weight of each side in the contrast."""

    @property
    def sides(self) -> Bools:
        """Whether each person counts on each side, of shape (sides, people)."""
        own: Bools = np.isfinite(self.value) & (self.side == np.arange(len(self.signs))[:, None])
        return own

    @property
    def sd(self) -> float:
        """The standard deviation between people, within a side."""
        return math.sqrt(np.mean([self.value[side].var() for side in self.sides]))

    @property
    def difference(self) -> Interval:
        """The contrast in the whole pool, with its 95% Monte Carlo interval."""
        groups = [self.value[side] for side in self.sides]
        mean = float(self.signs @ [group.mean() for group in groups])
        half = _Z * math.sqrt(sum(group.var() / len(group) for group in groups))
        return Interval(mean, np.empty(0), (mean - half, mean + half))


class ResultShares(NamedTuple):
    """The share of studies with each result, for each size."""

    above: Floats
    """The difference is significantly above 0."""
    below: Floats
    positive: Floats
    """The difference is above 0, significantly or not. A tie counts half."""


def between_people(pool: Pool, labels: int) -> tuple[int, ...]:
    """Return the indices of the between-person labels, of which most people have only one level."""
    has = _cell_totals(pool, pool.cell >= 0, labels) > 0
    each = (np.moveaxis(has, 1 + n, 1).reshape(len(has), 2, -1).max(axis=2) for n in range(labels))
    seen = [np.bincount(np.sum(levels, axis=1), minlength=3) for levels in each]
    return tuple(n for n, (_, one, both) in enumerate(seen) if both < one)


def person_scores(pool: Pool, share: float, labels: int, between: Sequence[int]) -> PersonScores:
    """Score each person in a study whose length is `share` times that of the real one."""
    kept = pool.within(share)
    order = 0, *(1 + n for n in sorted(range(labels), key=lambda n: n not in between))
    count, total = (
        _cell_totals(pool, each, labels).transpose(order).reshape(len(kept), 2 ** len(between), -1)
        for each in (kept, np.where(kept, pool.value, 0))
    )
    side = count.sum(axis=2).argmax(axis=1)
    means = (total / np.where(count, count, math.nan))[np.arange(len(side)), side]
    return PersonScores(means @ _signs(labels - len(between)), side, _signs(len(between)))


def draw_studies(pool: Pool, places: int, most: int, random: np.random.Generator) -> Ints | None:
    """The people of each study in their order of enrolment, as (studies, most).

    They fill the `places` of the design in turn, so whoever is dismissed is replaced. It is None
    if too few people have finished.
    """
    needed, drawn = math.ceil(most / places), []
    for place in range(places):
        peers = np.flatnonzero(pool.number % places == place)
        if not (whole := len(peers) // needed):
            return None
        rounds = [random.permutation(peers)[: whole * needed] for _ in range(0, _STUDIES, whole)]
        drawn.append(np.reshape(rounds, (-1, needed))[:_STUDIES])
    return np.dstack(drawn).reshape(_STUDIES, -1)[:, :most]


def verdicts(
    scores: PersonScores, studies: Ints, sizes: Sequence[int], alpha: float
) -> ResultShares:
    """For each of the `sizes`, test that many people from the start of each study."""
    difference, p = t_test(scores, studies, sizes)
    significant, sign = p < alpha, np.sign(np.nan_to_num(difference))
    found = significant & (sign > 0), significant & (sign < 0), (sign + 1) / 2
    return ResultShares(*(each.mean(axis=0) for each in found))


def t_test(scores: PersonScores, studies: Ints, sizes: Sequence[int]) -> tuple[Floats, Floats]:
    """Return the contrast and its two-sided p value, by Welch's t test.

    With only one side, this is the paired t test. A side with fewer than two people gives NaN.
    """
    means, variances, counts = [], [], []
    with np.errstate(all="ignore"):
        for side in scores.sides:
            own = np.where(side, scores.value, 0)
            sums = (it[studies].cumsum(axis=-1) for it in (side, own, own**2))
            n, total, squares = (it[..., np.subtract(sizes, 1)] for it in sums)
            means.append(total / n)
            variances.append(np.maximum(squares / n - means[-1] ** 2, 1e-24) / (n - 1))
            counts.append(n)
        difference, variance = np.tensordot(scores.signs, means, 1), np.sum(variances, axis=0)
        degrees = variance**2 / np.sum(np.square(variances) / np.subtract(counts, 1), axis=0)
        return difference, 2 * stdtr(degrees, -np.abs(difference) / np.sqrt(variance))


def monte_carlo(shares: Floats, sizes: Sequence[int], people: int) -> list[Interval]:
    """The share for each size, with its 95% interval.

    On the normal scale, power moves with the expected t value. The variance of that has three
    parts: from the mean of the pool's `people`, from their SD, and from the number of studies.
    """
    p = np.clip(shares, 0.5 / _STUDIES, 1 - 0.5 / _STUDIES)
    z = ndtri(p)
    of_draws = p * (1 - p) / _STUDIES * 2 * math.pi * np.exp(z**2)
    half = _Z * np.sqrt(np.divide(sizes, people) + (z + _Z) ** 2 / people + of_draws)
    low, high = np.minimum(ndtr(z - half), shares), np.maximum(ndtr(z + half), shares)
    rows = np.column_stack([shares, low, high]).tolist()
    return [Interval(value, np.empty(0), (first, last)) for value, first, last in rows]


def _cell_totals(pool: Pool, values: Floats | Bools, labels: int) -> Floats:
    """Each person's sum in each cell, with an axis for each label."""
    totals = [(values * (pool.cell == cell)).sum(axis=1) for cell in range(2**labels)]
    return np.column_stack(totals).reshape(-1, *[2] * labels)


def _signs(labels: int) -> Floats:
    return np.array([(-1.0) ** (labels - cell.bit_count()) for cell in range(2**labels)])
