import numpy as np
import pytest

from caromlab.streaming.gaze.detector import Detector
from caromlab.streaming.gaze.files import read_gaze
from caromlab.streaming.gaze.samples import as_table
from caromlab.streaming.gaze.synthetic import simulate_gaze
from caromlab.streaming.geometry import Screen
from scripts.check_detector import agreement

DEGREE_PX = Screen().px_per_deg


def detect(rows):
    detector = Detector(DEGREE_PX)
    return detector.feed(rows) + detector.finish()


def steps(rate_hz, noise_deg):
    """Ten seconds in which the left eye jumps 8 degrees each second."""
    table = np.full((10 * rate_hz, 8), np.nan)
    table[:, 0] = np.arange(len(table)) / rate_hz
    table[:, 2:4] = np.random.default_rng(0).normal(500, noise_deg * DEGREE_PX, (len(table), 2))
    table[:, 2] += 8 * DEGREE_PX * (table[:, 0] // 1 % 2)
    return table


@pytest.mark.parametrize("name", ["mono2000", "bino1000", "monoRemote500"])
def test_it_agrees_with_the_eyelink_s_own_events(name, data):
    result = agreement(read_gaze(data / "gaze" / f"eyelinker_{name}.asc"))
    assert min(result.found, result.confirmed) > 0.9
    assert result.kappa > 0.85


@pytest.mark.parametrize(
    ("rate_hz", "noise_deg"), [(60, 0.3), (120, 0.2), (250, 0.1), (2000, 0.01)]
)
def test_it_finds_the_saccades_of_slow_and_noisy_trackers(rate_hz, noise_deg):
    events = detect(steps(rate_hz, noise_deg).tolist())
    onsets_s = [e.start_s for e in events if e.kind == "saccade" and e.start_s > 0.2]
    assert onsets_s == pytest.approx(range(1, 10), abs=0.02)
    last = events[-1]
    assert (last.kind, last.eye, last.detected_by) == ("fixation", "left", "caromlab")
    assert (last.x_px, last.y_px) == pytest.approx((500 + 8 * DEGREE_PX, 500), abs=4)


def test_a_blink_lies_inside_a_saccade_and_a_gap_ends_the_fixation():
    table = steps(1000, 0.01)[:900]
    table[200:300, 2:] = np.nan
    table[600:, 0] += 5
    events = detect(table.tolist())
    assert [e.kind for e in events] == ["fixation", "blink", "saccade", "fixation", "fixation"]
    assert (events[1].start_s, events[1].end_s) == (0.2, 0.299)
    assert events[2].start_s < 0.2 < 0.299 < events[2].end_s < events[3].end_s < 0.6


def test_events_do_not_depend_on_how_samples_are_batched():
    rows = as_table(simulate_gaze([0.5, 1], [200, 900], [300, 800], duration_s=2)).tolist()
    detector = Detector(DEGREE_PX)
    singly = [event for row in rows for event in detector.feed([row])] + detector.finish()
    assert len(singly) >= 5
    assert repr(singly) == repr(detect(rows))
