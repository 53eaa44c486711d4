"""What keeps gaze fresh: when the source is polled, and which process goes first."""

import subprocess
import sys

import numpy as np
import pytest

from caromlab.services.runtime.tracking.gaze import PollTimes


def polls_s(samples_s, until_s):
    """When a source with these samples is polled, on a clock that never runs late."""
    times, now_s, taken, polls = PollTimes(0.0), 0.0, 0, []
    while now_s < until_s:
        polls.append(now_s := now_s + times.wait_s(now_s))
        arrived = np.searchsorted(samples_s, now_s, "right")
        times.note(arrived > taken)
        taken = arrived
    return np.array(polls)


@pytest.mark.parametrize("rate_hz", [500, 999, 1000, 1001])
@pytest.mark.parametrize("phase_s", [0.0001, 0.0005, 0.0009])
def test_the_polls_fall_in_just_behind_the_samples(rate_hz, phase_s):
    samples_s = phase_s + np.arange(0, 0.3, 1 / rate_hz)
    polls = polls_s(samples_s, 0.31)
    waits_s = polls[np.searchsorted(polls, samples_s)] - samples_s
    assert waits_s.max() <= 0.001
    assert waits_s[25:].max() < 0.00021


def test_a_silent_source_is_polled_once_a_millisecond():
    assert np.diff(polls_s([0.0], 0.1))[-50:] == pytest.approx(0.001)


_LOWERED = """
import os, sys, threading
from caromlab.services.runtime.priority import set_priority
thread = threading.Thread(target=threading.Event().wait, daemon=True)
thread.start()
set_priority(urgent=False)
if sys.platform == "linux":
    assert os.sched_getscheduler(thread.native_id) == os.SCHED_BATCH
    assert os.getpriority(os.PRIO_PROCESS, thread.native_id) >= 5
"""


def test_a_priority_also_reaches_threads_that_are_already_running():
    done = subprocess.run([sys.executable, "-c", _LOWERED], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
