"""Fit the gaze model to people, by penalised maximum likelihood with exact gradients."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from msgspec.structs import fields, replace
from scipy.optimize import minimize

from caromlab.agents.gaze_model.params import EyeParams, Shares, SpotShape
from caromlab.agents.gaze_model.spots import (
    FREEDOM,
    Features,
    Spots,
    edges,
    plain_spots,
    shaped,
    t_cumulative,
    t_density,
)
from caromlab.agents.gaze_model.targets import Targets
from caromlab.envs.arrays import Floats, Ints
from caromlab.envs.engine.jit import kernel

# The optimiser's variables are in these units, in which each has about the same pull on the fit.
_SHAPE_UNITS = np.array([0.2, 0.2, 0.3, 0.3, 0.07, 0.07, 0.07, 0.02, 0.01, 0.02])
_QUESTION_UNIT, _OFFSET_UNIT_DEG = 0.4, 0.25
_COMMON_PENALTY, _SHAPE_PENALTY, _OFFSET_PENALTY = 1.0, 1.5, 0.1  # Ridge penalties.


class GazeAtFrames(NamedTuple):
    """People's gaze samples, in the order of their frames. Missing samples are left out."""

    frame: Ints
    """An index into the frames of the `Targets`, which may come from several scenes."""
    person: Ints
    question: Ints
    place: Floats
    """The position of each sample, as (sample, xy)."""


class GazeFit(NamedTuple):
    eye: EyeParams
    shares: Shares
    offsets: Floats
    """Each person's tracker offset, as (person, xy), in scene units."""


def fit_gaze(targets: Targets, gaze: GazeAtFrames, blank: Shares, penalties: Floats) -> GazeFit:
    """Fit the targets' shapes, their shares of gaze and each person's tracker offset.

    `blank` gives the questions and the knots. `penalties` has a number for each question. A higher
    number keeps that question's shares closer to the shares that all questions have in common.
    """
    problem = _Problem(targets, gaze, blank, penalties)
    start = np.zeros_like(problem.penalties)
    best = minimize(
        problem.loss, start, jac=True, method="L-BFGS-B", options={"maxiter": 80, "maxcor": 30}
    ).x
    effects, shapes, offsets = problem.unpack(best)
    # Student's distribution with this scale has the offsets' variance.
    scale = np.sqrt(offsets.var(axis=0, ddof=1).mean() * (FREEDOM - 2) / FREEDOM)
    return GazeFit(
        EyeParams(
            {
                kind: SpotShape(*row)
                for kind, row in zip(problem.kinds, shapes.round(3).tolist(), strict=True)
            },
            round(float(scale) / targets.units_per_deg, 3),
        ),
        replace(
            blank,
            effects=dict(
                zip(targets.names, effects.transpose(2, 0, 1).round(2).tolist(), strict=True)
            ),
        ),
        offsets,
    )


class _Problem:
    """The loss and its gradient, as a function of one flat vector of variables.

    The vector holds the knots' common effects, each question's changes to those effects, the
    shapes, and the offsets.
    """

    def __init__(
        self, targets: Targets, gaze: GazeAtFrames, blank: Shares, penalties: Floats
    ) -> None:
        plain, features = plain_spots(targets)
        self.plain = Spots(*plain[:2], *_as_float32(plain[2:]))
        self.features, self.gaze = Features(*_as_float32(features)), gaze
        self.basis = blank.basis(targets.cues)
        self.kinds = list(dict.fromkeys(target.kind for target in targets.each))
        self.of_kind = np.array([[t.kind == kind for kind in self.kinds] for t in targets.each])
        self.offset_unit = _OFFSET_UNIT_DEG * targets.units_per_deg
        effects = (self.basis.shape[1], len(targets.names))
        shapes, people = (len(self.kinds), len(fields(SpotShape))), gaze.person.max() + 1
        self.sizes = [effects, (len(blank.questions), *effects), shapes, (people, 2)]
        each = _COMMON_PENALTY, penalties[:, None, None], _SHAPE_PENALTY, _OFFSET_PENALTY
        self.penalties = np.concatenate([*map(np.full, self.sizes, each)], axis=None)

    def unpack(self, variables: Floats) -> tuple[Floats, Floats, Floats]:
        parts = np.split(variables, np.cumsum([np.prod(size) for size in self.sizes[:-1]]))
        common, own, shapes, offsets = map(np.reshape, parts, self.sizes)
        centred = offsets - offsets.mean(axis=0)
        return common + _QUESTION_UNIT * own, _SHAPE_UNITS * shapes, self.offset_unit * centred

    def loss(self, variables: Floats) -> tuple[float, Floats]:
        effects, shapes, offsets = self.unpack(variables)
        spots = shaped(self.plain, self.features, *_as_float32([self.of_kind @ shapes]))
        shares = spots.shares((self.basis @ effects).transpose(1, 0, 2))
        total, by_logit, by_spot, by_offset = _gradients(spots, shares, self.gaze, offsets)
        by_effect = self.basis.T @ by_logit.transpose(1, 0, 2)
        by_field = [
            (feature * slope).sum(axis=1).reshape(len(feature), len(spots.owner), -1).sum(axis=-1)
            for feature, slope in zip(self.features, by_spot, strict=True)
        ]
        slopes = [
            by_effect.sum(axis=0),
            _QUESTION_UNIT * by_effect,
            _SHAPE_UNITS * (np.vstack(by_field) @ spots.membership @ self.of_kind).T,
            self.offset_unit * (by_offset - by_offset.mean(axis=0)),
        ]
        pull = self.penalties * variables
        return pull @ variables / 2 - total, pull - np.concatenate(slopes, axis=None)


def _gradients(
    spots: Spots, shares: Floats, gaze: GazeAtFrames, offsets: Floats
) -> tuple[float, Floats, Features, Floats]:
    """Return the log likelihood, and its gradients by logit, by spot and by offset.

    A spot's gradients are those of its log weight, its log blur and its centre.
    """
    low, high = edges(spots)
    inside, within, owner = t_cumulative(high) - t_cumulative(low), spots.within, spots.owner
    heights = np.dstack([shares[..., owner] * spots.peak[:, None], shares[..., -1]])
    taken, moments = np.zeros(heights.shape), np.zeros((*within.shape, 4))
    by_offset = np.zeros_like(offsets)
    total = _share_out(gaze, offsets, spots.centre, spots.blur, heights, taken, moments, by_offset)
    expected = shares * taken.sum(axis=-1, keepdims=True)
    by_logit = np.dstack([taken[..., :-1] @ spots.membership, taken[..., -1]]) - expected
    own, at_low, at_high = (
        taken[..., :-1].sum(axis=1),
        t_density(low) / inside,
        t_density(high) / inside,
    )
    free = (low < 0) & (high > 0)
    by_spot = Features(
        own - within * expected.sum(axis=1)[:, owner],
        moments[..., 2:] - own[..., None] * (1 + low * at_low - high * at_high),
        free * (moments[..., :2] - own[..., None] / spots.blur * (at_low - at_high)),
    )
    return total, by_logit, by_spot, by_offset


@kernel
def _share_out(
    gaze: GazeAtFrames,
    offsets: Floats,
    centre: Floats,
    blur: Floats,
    heights: Floats,
    taken: Floats,
    moments: Floats,
    by_offset: Floats,
) -> float:
    """Divide each sample among the spots by its posterior, and return the log likelihood.

    `taken` collects the spots' portions. `moments` collects the gradients by x, by y and by the two
    log blurs, and `by_offset` those by each person's offset.
    """
    total, count = 0.0, blur.shape[1]
    density, slopes = np.empty(count), np.empty((count, 4))
    for i in range(len(gaze.frame)):
        frame, person, question = gaze.frame[i], gaze.person[i], gaze.question[i]
        x, y = gaze.place[i, 0] - offsets[person, 0], gaze.place[i, 1] - offsets[person, 1]
        for spot in range(count):
            dx, dy = x - centre[frame, spot, 0], y - centre[frame, spot, 1]
            wide, tall = FREEDOM * blur[frame, spot, 0] ** 2, FREEDOM * blur[frame, spot, 1] ** 2
            a, b = 1 / (wide + dx * dx), 1 / (tall + dy * dy)
            density[spot] = heights[frame, question, spot] * (wide * tall * a * b) ** 3
            slopes[spot, 0], slopes[spot, 1] = dx * a, dy * b
            slopes[spot, 2], slopes[spot, 3] = dx * dx * a, dy * dy * b
        whole = density.sum() + heights[frame, question, count]
        total += np.log(whole)
        taken[frame, question, count] += heights[frame, question, count] / whole
        for spot in range(count):
            share = density[spot] / whole
            taken[frame, question, spot] += share
            for k in range(4):
                moments[frame, spot, k] += (FREEDOM + 1) * share * slopes[spot, k]
            for k in range(2):
                by_offset[person, k] += (FREEDOM + 1) * share * slopes[spot, k]
    return total


def _as_float32(arrays: Sequence[Floats]) -> list[Floats]:
    return [np.ascontiguousarray(each, np.float32) for each in arrays]
