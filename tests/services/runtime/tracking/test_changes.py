"""A replayed file whose rate and eye change, from the gaze process to the counts."""

from types import SimpleNamespace

import msgspec
import numpy as np

from caromlab.services.records.gaze import Track, count_gaze
from caromlab.services.records.session import SessionRecord
from caromlab.services.runtime.tracking.gaze import GazeProcess
from caromlab.streaming.gaze.files import gaze_info
from caromlab.streaming.gaze.samples import mean_position
from caromlab.streaming.gaze.settings import SourceContext
from caromlab.streaming.geometry import Screen
from caromlab.streaming.messages.gaze import EyeEvent, Tracker
from caromlab.streaming.trackers.replay import ReplaySettings
from tests.gaze_support import ManualClock, only, samples_of, write_asc


def test_a_change_of_rate_and_eye_is_no_loss_and_no_blink(tmp_path):
    path = write_asc(
        tmp_path / "a.asc",
        *(f"{ms}\t10.0\t20.0\t900.0" for ms in range(1000, 1400, 4)),
        "START\t5000\tLEFT\tSAMPLES",
        "SAMPLES\tGAZE\tLEFT\tRATE\t1000.00",
        *(f"{ms}\t10.0\t20.0\t900.0" for ms in range(5000, 5200)),
        rate=250,
    )
    info = gaze_info(path)
    assert (info.eye, info.rate_hz, info.other_rates_hz) == ("both", 1000, [250])

    clock, sent = ManualClock(), []
    context = SourceContext(Screen(), clock, tmp_path)
    source = ReplaySettings(kind="replay", file=str(path)).open(context)
    bus = SimpleNamespace(send=sent.append, poll=list)
    process = GazeProcess(source, bus, Screen(), lambda: True)
    for _ in range(3):
        process.step()
        clock.now_s += 0.7
    process.close()
    first, *changes = only(Tracker, sent)
    trackers = [msgspec.structs.replace(first, t=100.0), *changes]
    assert [(round(t.t - 100, 6), t.rate_hz, t.eye) for t in trackers[:3]] == [
        (0, 250, "right"),
        (0.4, 1000, "left"),
        (0.6, 250, "right"),
    ]
    assert {event.kind for event in only(EyeEvent, sent)} == {"fixation"}

    trial = SimpleNamespace(number=1, events={"end"}, onset_t=100.5005, end_t=101.9005)
    session = SessionRecord("p", "", False, None, trackers, [trial])
    samples = samples_of(sent)
    for lost, missing in (([], 0), (range(420, 450), 30)):
        kept = np.delete(samples, lost)
        (counts,) = count_gaze(session, Track(kept["time_s"], *mean_position(kept)), [])
        assert (counts.expected, counts.missing) == (725, missing)
