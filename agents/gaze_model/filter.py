"""Infer from gaze, sample by sample, the tracker's offset, the target and the person's thoughts.

A hypothesis about the person, such as the question in mind or the coming answer, is given as the
share of gaze that it expects on each target. docs/reference/gaze-model.md has the equations.
"""

import math
from typing import NamedTuple

import numpy as np
from msgspec.structs import astuple

from caromlab.agents.gaze_model.params import EyeParams
from caromlab.agents.gaze_model.samples import FrameSamples, is_smooth
from caromlab.agents.gaze_model.spots import OFFSET_PRIOR, OFFSET_STEPS, Spots, corners, t_density
from caromlab.agents.gaze_model.targets import RATE_HZ, Targets
from caromlab.envs.arrays import Bools, Floats

OFFSETS = np.stack(np.meshgrid(OFFSET_STEPS, OFFSET_STEPS, indexing="ij"), axis=-1).reshape(-1, 2)
"""The tracker's offsets that are considered, as rows of x and y in units of `offset_deg`."""
CARRY = 0.9
"""The share of what is known about the tracker that lasts from one trial to the next."""

# Even odds that gaze follows the scene. The last entry is for gaze that does not.
_LOG_PRIOR = np.append(np.log(np.outer(OFFSET_PRIOR, OFFSET_PRIOR)), 0.0)
_MOST_CARRIED = 10.0
_MARGIN_DEG = 2.0


class Readings(NamedTuple):
    """The filter's estimates. Each array has a row for each sample."""

    tracker: Floats
    """The probability of each of OFFSETS and, last, that the gaze is unrelated to the scene."""
    evidence: Floats
    """The log likelihood of the gaze so far, as (sample, offset, hypothesis)."""
    following: Floats
    """The probability that the eye is following each target, with `elsewhere` last."""
    densities: Floats
    """Each target's density at the gaze, as (sample, offset, target)."""
    looks: Floats
    """The sample's weight as evidence for a hypothesis, in independent observations."""

    def last(self) -> "Readings":
        return Readings(*(each[-1:] for each in self))

    def belief(self, log_prior: Floats, if_unrelated: Floats) -> Floats:
        """The probability of each hypothesis, as (sample, hypothesis)."""
        return belief(self.tracker, log_prior + self.evidence, if_unrelated)


class GazeFilter:
    """Reads the gaze of one trial.

    `evidence_s` seconds of gaze count as one independent observation, whose weight decays with the
    time constant `memory_s`. `before` is the filter of the person's previous trial, from which the
    estimate of the tracker's offset is carried over.
    """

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
        """Take in new samples, and return the estimates after each of them.

        `spots` has one frame for each sample. `shares` has the axes (hypothesis, target), and may
        have an axis for the samples in front.
        """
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
        """Turn the terms into their running sums, in which older terms decay."""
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
        pursuit = t_density(slip / (self._eye.slip_deg_s * targets.units_per_deg)).prod(axis=-1)
        fit = at_gaze * np.where(smooth[:, None], pursuit, 1.0) + 1e-300
        stays = smooth[:, None] * np.exp(-1 / (RATE_HZ * dwell_s))
        for row, stay, share in zip(fit, stays, shares, strict=True):
            kept = self._following * stay
            row *= kept + (1 - kept.sum()) * share
            row /= row.sum()
            self._following = row
        return fit

    def _carried(self) -> Floats:
        """Return the evidence about the tracker with which the next trial starts.

        It is capped, so that no offset is ruled out. The tracker may have been calibrated again.
        """
        faded = self._fits * (CARRY if self.time_s > -math.inf else 1)
        carried: Floats = np.maximum(faded - faded.max(), -_MOST_CARRIED)
        return carried


def belief(tracker: Floats, log_posterior: Floats, if_unrelated: Floats) -> Floats:
    """Return each hypothesis's probability, averaged over the hypotheses about the tracker."""
    related: Floats = (tracker[..., None, :-1] @ softmax(log_posterior))[..., 0, :]
    return related + tracker[..., -1:] * if_unrelated


def softmax(logs: Floats) -> Floats:
    """Normalise over the last axis. A live model cannot wait to import SciPy's version."""
    raised = np.exp(logs - logs.max(axis=-1, keepdims=True))
    shares: Floats = raised / raised.sum(axis=-1, keepdims=True)
    return shares


def _unrelated(targets: Targets, places: Floats) -> Floats:
    """The density of gaze that ignores the scene: anywhere, but mostly toward the centre."""
    low, high = corners(targets)
    blurs = np.array([np.full(2, targets.units_per_deg), (high - low) / 4])
    densities = t_density((places[:, None] - (low + high) / 2) / blurs) * (high - low) / blurs
    density: Floats = (1 + densities.prod(axis=-1).sum(axis=-1)) / 3
    return density


def _is_near(targets: Targets, places: Floats) -> Bools:
    """Gaze well outside the scene says nothing about a hypothesis."""
    (low, high), margin = corners(targets), _MARGIN_DEG * targets.units_per_deg
    near: Bools = ((places > low - margin) & (places < high + margin)).all(axis=-1)
    return near
