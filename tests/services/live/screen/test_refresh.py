"""Flips against a model of a screen whose driver queues frames."""

import math

import numpy as np
import pytest

from caromlab.services.live.screen.display import Frame, timing_fault
from caromlab.services.live.screen.presenter import Presenter
from caromlab.services.live.screen.refresh import measure_refresh
from caromlab.services.live.setup import SessionSetup
from caromlab.streaming.messages.task import Flip
from tests.services.live.experiment.rehearsal import Rehearsal


class QueueingScreen(Rehearsal):
    """Shows one frame at each refresh. A flip returns once no more than `depth` are waiting."""

    def __init__(self, depth, true_hz, reported_hz):
        super().__init__("plinko")
        self.depth, self.true_hz, self.shown = depth, true_hz, [0] * 4
        self._random = np.random.default_rng(depth)
        found = measure_refresh(self.flip, reported_hz, self.now, self.sleep)
        self.refresh_hz, self.synced, self.free_hz, self.queued_frames = found

    def flip(self, view=None):
        self.t += self._random.uniform(0.002, 0.0035)
        self.shown.append(max(self.shown[-1] + 1, math.ceil(self.t * self.true_hz)))
        self.t = max(self.t, self.shown[-1 - self.depth] / self.true_hz)
        self.t += self._random.uniform(0, 0.0002)

    def present(self, count):
        """How many frames early each flip is logged, and how many refreshes bring no new frame."""
        setup = SessionSetup("p1", "", {})
        presenter = Presenter(self.rig, self, self, setup, lambda: True, self.sleep)
        for _ in range(count):
            presenter.show(Frame())
        shown = np.array(self.shown[-count:])
        logged = np.array([flip.t for flip in self.of(Flip)]) * self.true_hz
        return shown - logged, shown[-1] - shown[0] + 1 - count


RATES = pytest.mark.parametrize("rates", [(59.94, 60), (59.94, 59), (119.88, 120)])


@RATES
def test_with_no_queue_a_flip_is_logged_at_its_refresh_and_no_frame_is_lost(rates):
    screen = QueueingScreen(0, *rates)
    early, repeats = screen.present(1000)
    assert (timing_fault(screen), repeats) == ("", 0)
    assert abs(early).max() < 0.03


@RATES
@pytest.mark.parametrize("depth", [1, 2, 3])
def test_a_queue_is_found_and_kept_from_filling(depth, rates):
    screen = QueueingScreen(depth, *rates)
    assert f"queues frames, up to {depth};" in timing_fault(screen)
    early, repeats = screen.present(3000)
    assert early.mean() < 0.7
    assert early.max() < 1.2
    assert repeats <= 8


def test_flips_that_follow_another_rate_are_not_synced():
    screen = QueueingScreen(0, 75, 60)
    assert screen.free_hz == pytest.approx(75, rel=0.001)
    assert timing_fault(screen) == "flips do not wait for the screen; a timer paces them at 60 Hz"
