import itertools
import json
from types import SimpleNamespace

import numpy as np
import pytest

from caromlab.services.runtime.tracking.gaze import GazeProcess
from caromlab.streaming.gaze.detector import Detector
from caromlab.streaming.gaze.files import read_gaze
from caromlab.streaming.gaze.pursuit import with_pursuit
from caromlab.streaming.gaze.samples import as_samples, eye_tracks, unseen_table
from caromlab.streaming.gaze.settings import SourceContext
from caromlab.streaming.geometry import Screen
from caromlab.streaming.messages.gaze import EyeEvent
from caromlab.streaming.trackers.replay import ReplaySettings
from tests.gaze_support import ManualClock, only, write_asc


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


def test_a_file_s_gliding_fixation_is_pursuit_in_the_command_and_in_a_replay(tmp_path, cli):
    lines = (f"{ms}\t{ms / 5:.1f}\t400.0\t900.0" for ms in range(1000, 2000, 4))
    path = write_asc(tmp_path / "a.asc", *lines, "EFIX R 1000 1996 1000 300.0 400.0 900", rate=250)
    listed = json.loads(cli("gaze", "events", path, "--px-per-deg", 35, "--json").out)
    assert (listed[0]["kind"], listed[-1]["kind"]) == ("tracker_fixation", "pursuit")
    assert listed[-1]["end_s"] - listed[-1]["start_s"] > 0.9

    clock, sent = ManualClock(), []
    settings = ReplaySettings(kind="replay", file=str(path), loop=False)
    source = settings.open(SourceContext(Screen(), clock, tmp_path))
    process = GazeProcess(source, SimpleNamespace(send=sent.append, poll=list), Screen(), bool)
    clock.now_s += 2
    process.close()
    events = [(event.kind, event.detected_by) for event in only(EyeEvent, sent)]
    assert events == [("fixation", "tracker"), ("pursuit", "caromlab")]
