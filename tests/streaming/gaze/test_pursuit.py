import itertools

import numpy as np
import pytest

from caromlab.streaming.gaze.detector import Detector
from caromlab.streaming.gaze.files import read_gaze
from caromlab.streaming.gaze.pursuit import with_pursuit
from caromlab.streaming.gaze.samples import as_samples, eye_tracks, unseen_table
from caromlab.streaming.messages.gaze import EyeEvent


@pytest.fixture(scope="module")
def table():
    """Both eyes jump at 0.5 s. The left glides from 1 to 2.5 s, with a small saccade at 2 s."""
    time_s = np.arange(0, 3.5, 0.002)
    table = unseen_table(time_s)
    table[:, 3] = table[:, 6] = 300
    table[:, 2] = np.interp(time_s, [0.5, 0.53, 1, 2, 2.02, 2.5], [0, 200, 200, 400, 440, 536])
    table[:, 5] = np.minimum(table[:, 2], 200)
    return table


def test_pursuit_is_cut_out_of_a_tracker_s_fixation_which_is_kept(table):
    spans = ("fixation", 0, 0.502), ("saccade", 0.504, 0.524), ("fixation", 0.526, 3.498)
    stored = [
        EyeEvent(kind=kind, eye=eye, start_s=start_s, end_s=end_s)
        for eye in ("left", "right")
        for kind, start_s, end_s in spans
    ]
    sent = Detector(32, ["pursuit"]).feed(table.tolist())
    assert [event.kind for event in sent] == ["pursuit", "pursuit"]
    events = with_pursuit(stored + sent, eye_tracks(as_samples(table)), 32)
    assert repr(events) == repr(with_pursuit(stored, eye_tracks(as_samples(table)), 32))
    assert [event for event in events if event.eye == "right"] == stored[3:]

    first, saccade, kept, *parts = (event for event in events if event.eye == "left")
    assert [first, saccade] == stored[:2]
    assert (kept.kind, kept.start_s, kept.end_s) == ("tracker_fixation", 0.526, 3.498)
    assert [part.kind for part in parts] == [
        "fixation",
        "pursuit",
        "saccade",
        "pursuit",
        "fixation",
    ]
    assert all(a.end_s < b.start_s for a, b in itertools.pairwise([saccade, *parts]))
    assert (parts[1].start_s, parts[3].end_s) == pytest.approx((1, 2.5), abs=0.2)
    assert (parts[0].x_px, parts[1].end_x_px, parts[4].x_px) == pytest.approx(
        (200, 400, 536), abs=4
    )


def test_events_from_before_there_was_pursuit_become_today_s(table):
    found = []
    for detector in (Detector(32), Detector(32, ["fixation", "saccade", "blink"])):
        found.append(detector.feed(table.tolist()) + detector.finish())
    today, *again = (
        sorted((e.eye, e.start_s, e.end_s, e.kind, round(e.x_px, 3)) for e in events)
        for events in [
            found[0],
            *(with_pursuit(f, eye_tracks(as_samples(table)), 32) for f in found),
        ]
    )
    assert again == [today, today]


def test_a_real_file_of_fixations_keeps_its_events(data):
    gaze = read_gaze(data / "gaze" / "eyelinker_bino1000.asc")
    assert sorted(map(repr, gaze.events_with_pursuit(35))) == sorted(map(repr, gaze.events))
