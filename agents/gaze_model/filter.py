"""Read gaze as it comes: the tracker's offset, the target followed, and what the person thinks.

A hypothesis, such as a question or an answer, is a set of shares for the targets.
docs/reference/gaze-model.md has the equations.
"""

import math
from typing import NamedTuple

import numpy as np
from msgspec.structs import astuple

from caromlab.agents.gaze_model.params import EyeParams
from caromlab.agents.gaze_model.samples import FrameSamples, is_smooth
from caromlab.agents.gaze_model.spots import OFFSET_PRIOR, OFFSET_STEPS, Spots, bell, corners
from caromlab.agents.gaze_model.targets import RATE_HZ, Targets
from caromlab.envs.arrays import Bools, Floats

OFFSETS = np.stack(np.meshgrid(OFFSET_STEPS, OFFSET_STEPS, indexing="ij"), axis=-1).reshape(-1, 2)
"""In units of `offset_deg`."""
CARRY = 0.9
"""The share of what is known about the tracker that lasts from one trial to the next."""

# Even odds that gaze follows the scene. The last entry is for gaze that does not.
_LOG_PRIOR = np.append(np.log(np.outer(OFFSET_PRIOR, OFFSET_PRIOR)), 0.0)
_MOST_CARRIED = 10.0
_MARGIN_DEG = 2.0


class Readings(NamedTuple):
    """What is known after each sample."""

    tracker: Floats
    """The probability of each of OFFSETS and, last, that the gaze is unrelated to the scene."""
    evidence: Floats
    """Log likelihoods, as (sample, offset, hypothesis)."""
    following: Floats
    """The probability of each target, with `elsewhere` last."""
    densities: Floats
    """As (sample, offset, target)."""
    looks: Floats
    """How many looks the sample counts as, for a hypothesis."""

    def last(self) -> "Readings":
        return Readings(*(each[-1:] for each in self))

    def belief(self, log_prior: Floats, if_unrelated: Floats) -> Floats:
        """The probability of each hypothesis, as (sample, hypothesis)."""
        return belief(self.tracker, log_prior + self.evidence, if_unrelated)


class GazeFilter:
    """One trial. `evidence_s` of gaze count as one look, whose say fades within `memory_s`."""

    def __init__(
        self,
        eye: EyeParams,
        evidence_s: float,
        memory_s: float = math.inf,
        before: "GazeFilter | None" = None,
    ) -> None:
        self._eye, self._evidence_s, self._memory_s = eye, evidence_s, memory_s
        self._fits = before._carried() if before else np.zeros(len(_LOG_PRIOR))
        self._evidence, self._following = np.zeros(1), np.zeros(1)
        self.time_s = -math.inf
        """Of the last sample."""

    def update(self, samples: FrameSamples, spots: Spots, shares: Floats) -> Readings:
        """`spots` has a frame for each sample. So may `shares`, which is (hypothesis, target)."""
        shares = np.broadcast_to(shares, (len(samples.frame), *shares.shape[-2:]))
        targets, dwells = spots.targets, samples.weight_s / self._eye.movement("object").dwell_s
        offsets = OFFSET_STEPS * self._eye.offset_deg * targets.units_per_deg
        densities = spots.densities(samples.place, offsets)
        likelihood = densities @ shares.transpose(0, 2, 1)
        fits = np.column_stack([likelihood.mean(axis=-1), _unrelated(targets, samples.place)])
        running = np.cumsum(np.vstack([self._fits, dwells[:, None] * np.log(fits)]), axis=0)[1:]
        self._fits, tracker = running[-1], softmax(_LOG_PRIOR + running)
        counts = samples.chosen & _is_near(targets, samples.place)
        looks = counts * samples.weight_s / self._evidence_s
        evidence = self._add_up(samples.time_s, looks[:, None, None] * np.log(likelihood))
        at_gaze = (softmax(_LOG_PRIOR[:-1] + running[:, :-1])[:, None] @ densities)[:, 0]
        following = self._follow(samples, spots, at_gaze, shares.mean(axis=1))
        return Readings(tracker, evidence, following, densities, looks)

    def _add_up(self, times_s: Floats, terms: Floats) -> Floats:
        for time_s, term in zip(times_s.tolist(), terms, strict=True):
            if self.time_s > -math.inf:
                term += self._evidence * math.exp((self.time_s - time_s) / self._memory_s)
            self._evidence, self.time_s = term, time_s
        return terms

    def _follow(
        self, samples: FrameSamples, spots: Spots, at_gaze: Floats, shares: Floats
    ) -> Floats:
        """A hidden Markov model: the eye keeps to a target until its dwell ends or it jumps."""
        targets = spots.targets
        dwell_s, gain = np.array([astuple(self._eye.movement(kind)) for kind in targets.kinds]).T
        smooth = is_smooth(samples.velocity, targets.units_per_deg)
        slip = samples.velocity[:, None] - gain[:, None] * spots.velocity
        pursuit = bell(slip / (self._eye.slip_deg_s * targets.units_per_deg)).prod(axis=-1)
        fit = at_gaze * np.where(smooth[:, None], pursuit, 1.0) + 1e-300
        stays = smooth[:, None] * np.exp(-1 / (RATE_HZ * dwell_s))
        for row, stay, share in zip(fit, stays, shares, strict=True):
            kept = self._following * stay
            row *= kept + (1 - kept.sum()) * share
            row /= row.sum()
            self._following = row
        return fit

    def _carried(self) -> Floats:
        """Earlier trials rule nothing out, since a recalibration can change everything."""
        faded = self._fits * (CARRY if self.time_s > -math.inf else 1)
        carried: Floats = np.maximum(faded - faded.max(), -_MOST_CARRIED)
        return carried


def belief(tracker: Floats, log_posterior: Floats, if_unrelated: Floats) -> Floats:
    """The hypotheses' probabilities under each offset, averaged by the tracker's."""
    related: Floats = (tracker[..., None, :-1] @ softmax(log_posterior))[..., 0, :]
    return related + tracker[..., -1:] * if_unrelated


def softmax(logs: Floats) -> Floats:
    """Over the last axis."""
    raised = np.exp(logs - logs.max(axis=-1, keepdims=True))
    shares: Floats = raised / raised.sum(axis=-1, keepdims=True)
    return shares


def _unrelated(targets: Targets, places: Floats) -> Floats:
    """The density of gaze that ignores the scene: anywhere, but mostly toward the centre."""
    low, high = corners(targets)
    blurs = np.array([np.full(2, targets.units_per_deg), (high - low) / 4])
    bells = bell((places[:, None] - (low + high) / 2) / blurs) * (high - low) / blurs
    density: Floats = (1 + bells.prod(axis=-1).sum(axis=-1)) / 3
    return density


def _is_near(targets: Targets, places: Floats) -> Bools:
    """Gaze well outside the scene says nothing about a hypothesis."""
    (low, high), margin = corners(targets), _MARGIN_DEG * targets.units_per_deg
    near: Bools = ((places > low - margin) & (places < high + margin)).all(axis=-1)
    return near
