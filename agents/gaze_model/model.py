"""The gaze model of one task. It predicts maps of gaze, and infers the question in mind."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from caromlab.agents.gaze_model.filter import GazeFilter, Readings
from caromlab.agents.gaze_model.params import EyeParams, Shares
from caromlab.agents.gaze_model.samples import FrameSamples
from caromlab.agents.gaze_model.spots import Spots, make_spots
from caromlab.agents.gaze_model.targets import Targets
from caromlab.envs.arrays import Floats, Ints, Observation

MAP_CELLS = 200
"""The number of cells along a map's longer side."""


class ExpectedGaze(NamedTuple):
    """Where people are expected to look, in some frames."""

    spots: Spots
    shares: Floats
    """Each target's share of gaze, as (frame, question, target)."""

    def at(self, frames: Ints) -> "ExpectedGaze":
        return ExpectedGaze(self.spots.at(frames), self.shares[frames])


class TaskGaze(NamedTuple):
    """A task's targets with the parameters fitted to its people. `TaskAnalysis.gaze` names one."""

    targets: Callable[[Observation, Ints], Targets]
    """A function that gives the targets in some frames. It must not look ahead of a frame."""
    duration_s: float
    """How long people watch a scene."""
    eye: EyeParams
    shares: Shares

    def expect(self, targets: Targets) -> ExpectedGaze:
        """Return where people are expected to look, in each frame of these targets."""
        spots = make_spots(targets, self.eye.shapes)
        return ExpectedGaze(spots, spots.shares(self.shares.logits(targets.cues, targets.names)))

    def map(self, expected: ExpectedGaze, questions: Floats, cells: int = MAP_CELLS) -> Floats:
        """The map of the first frame, given the probability of each question."""
        offset = self.eye.offset_deg * expected.spots.targets.units_per_deg
        return expected.spots.map(questions @ expected.shares[0], offset, cells)

    def density(self, expected: ExpectedGaze, questions: Ints, places: Floats) -> Floats:
        """Return the maps' density, relative to a uniform one, at places (frame, viewer, xy)."""
        spots, shares = expected.spots, expected.shares[:, questions]
        offset = self.eye.offset_deg * spots.targets.units_per_deg
        across, along = (spots.profiles(places[..., axis], axis, offset) for axis in range(2))
        weights = spots.within[:, None] * shares[..., spots.owner]
        density: Floats = (weights * across * along).sum(axis=-1) + shares[..., -1]
        return density

    def new_filter(self) -> GazeFilter:
        return GazeFilter(self.eye, self.shares.evidence_s)

    def read(self, samples: FrameSamples, expected: ExpectedGaze) -> Readings:
        """Filter a whole viewing at once. `expected` has one frame for each sample."""
        return self.new_filter().update(samples, *expected)

    def questions(self, readings: Readings) -> Floats:
        """The probability of each question after each sample, from an even start."""
        even = np.full(len(self.shares.questions), 1 / len(self.shares.questions))
        return readings.belief(np.log(even), even)
