"""Inlets, against real pylsl outlets."""

import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor, wait

import numpy as np
import psutil
import pytest

from caromlab.streaming.errors import StreamingError
from caromlab.streaming.gaze.channels import Description, GazeInlet, PixelMap
from caromlab.streaming.gaze.samples import gaze_message
from caromlab.streaming.lsl import inlets
from caromlab.streaming.lsl.key_inlet import KeyInlet
from caromlab.streaming.lsl.outlets import Outlets
from caromlab.streaming.messages.gaze import EyeEvent, Gaze, Tracker
from caromlab.streaming.messages.task import KeyEdge
from caromlab.streaming.trackers.lsl.source import LslSource
from tests.gaze_support import only, samples_of
from tests.lsl_support import confined_pylsl
from tests.support import collect

NAN = float("nan")


@pytest.fixture
def pylsl():
    return confined_pylsl()


def session_clock():
    return time.perf_counter() - 1234.5


def outlet(pylsl, name, channels, rate_hz=0, kind="double64"):
    return pylsl.StreamOutlet(pylsl.StreamInfo(name, "Test", channels, rate_hz, kind, ""))


def polled(poll, count):
    def receive(_):
        time.sleep(0.005)
        return poll()

    return collect(receive, count)


def test_the_eyelink_app_s_stream_is_mapped_timed_and_found_again_after_a_restart(pylsl):
    sender = outlet(pylsl, "EyeLink", 10, 500)
    source = LslSource(pylsl, GazeInlet(preset="eyelink-app"), (800, 600), session_clock)
    rest = [35, 35, 1, 2]
    sent_s = pylsl.local_clock() - 1
    sender.push_sample([0, 0, 400, 300, 0, 900, *rest], sent_s)
    sender.push_sample([0, 0, -32768, -32768, 0, 0, *rest], sent_s + 0.002)
    rows = polled(lambda: samples_of(source.poll()).tolist(), 2)
    first, second = rows
    np.testing.assert_array_equal([first[2:], second[2:]], [[NAN] * 3 + [400, 300, 900], [NAN] * 6])
    offset_s = min(session_clock() - pylsl.local_clock() for _ in range(9))
    assert first[0] == pytest.approx(sent_s + offset_s, abs=0.001)

    del sender
    sender = outlet(pylsl, "EyeLink", 10, 500)
    while not sender.wait_for_consumers(0.01):
        source.poll()
    sender.push_sample([1, 2, 3, 4, 5, 6, *rest])
    heard = []
    polled(lambda: heard.extend(source.poll()) or only(Gaze, heard), 1)
    assert samples_of(heard).tolist()[0][2:] == (1, 2, 5, 3, 4, 6)
    assert only(EyeEvent, heard)[0].lost_samples > 400
    assert source.tracker.connected
    assert not source.tracker.simulated


def gazepoint(pylsl, source_id, rate_hz, labels):
    info = pylsl.StreamInfo("GP3", "gaze", len(labels), rate_hz, "double64", source_id)
    info.set_channel_labels(labels)
    info.set_channel_units(["percent"] * len(labels))
    return pylsl.StreamOutlet(info)


def test_the_namesake_that_sends_is_followed_with_its_channels_eyes_and_rate(pylsl, monkeypatch):
    monkeypatch.setattr(inlets, "_IDLE_S", 0.3)
    labels = ["BPOGX", "BPOGY", "BPOGV", "LPD", "RPD"]
    first = gazepoint(pylsl, "a", 150, labels)
    second = gazepoint(pylsl, "b", 0, ["LPOGV", "LPOGX", "LPOGY"])
    with ThreadPoolExecutor() as pool:
        opening = pool.submit(LslSource, pylsl, GazeInlet("GP3"), (800, 600), session_clock)
        while not wait([opening], 0.02).done:
            first.push_sample([0, 0, 0, 0, 0])
    source, heard = opening.result(), []

    def hear_until(condition):
        polled(lambda: heard.extend(source.poll()) or [True] * bool(condition()), 1)

    start_s = pylsl.local_clock()
    for step in range(150):
        first.push_sample([0.25, 0.5, 1, 40, 30], start_s + step / 60)
    hear_until(lambda: (samples_of(heard)["left_pupil"] == 40).sum() == 150)
    assert np.isnan(samples_of(heard)["left_x_px"][:-150]).all()
    assert samples_of(heard).tolist()[-1][2:] == (200, 300, 40, 200, 300, 30)
    assert (source.tracker.rate_hz, source.tracker.eye) == (60, "both")
    assert source.tracker.t <= samples_of(heard)["time_s"][-149]

    hear_until(lambda: second.push_sample([1, 0.5, 0.25]) or source.tracker.eye == "left")
    assert samples_of(heard).tolist()[-1][2:4] == (400, 150)
    heard.clear()
    second.push_sample([1, 0.75, 0.25], pylsl.local_clock() + 20)
    hear_until(lambda: 600 in samples_of(heard)["left_x_px"])
    assert (source.tracker.rate_hz, only(EyeEvent, heard)) == (0, [])


def test_text_keys_give_edges_and_a_lost_sender_releases_them(pylsl):
    sender = outlet(pylsl, "Sam's keys", 1, kind="string")
    inlet = KeyInlet(pylsl, "Sam's keys", session_clock)
    for text in ["Z pressed", "Z pressed", "z released", "SPACE", "LEFT SHIFT down"]:
        sender.push_sample([text])
    edges = polled(lambda: inlet.poll({"z": "red"}), 5)
    del sender
    edges += polled(lambda: inlet.poll({}), 1)
    assert [(e.key, e.action, e.down, e.forced) for e in edges] == [
        ("z", "red", True, False),
        ("z", "red", False, False),
        ("space", "", True, False),
        ("space", "", False, False),
        ("left shift", "", True, False),
        ("left shift", "", False, True),
    ]


def test_a_key_is_released_though_its_sender_is_replaced_at_once(pylsl):
    sender = outlet(pylsl, "quick", 1, kind="string")
    inlet = KeyInlet(pylsl, "quick", session_clock)
    sender.push_sample(["z pressed"])
    polled(lambda: inlet.poll({}), 1)
    successor = outlet(pylsl, "quick", 1, kind="string")
    polled(lambda: inlet._inlet._matches()[1:], 1)
    del sender
    inlet._inlet._retry_due_s = 0  # So that one call finds both the loss and the successor.
    (edge,) = collect(lambda wait_s: inlet.poll({}, wait_s), 1, 10)
    assert (edge.key, edge.down, edge.forced) == ("z", False, True)
    assert successor.wait_for_consumers(60)


def test_keys_are_released_if_their_sender_vanishes_without_closing(pylsl, monkeypatch, cold_start):
    monkeypatch.setattr(inlets, "FORGET_S", 2.0)
    script = """if True:
        import pylsl
        outlet = pylsl.StreamOutlet(pylsl.StreamInfo("frozen", "Test", 1, 0, "string", ""))
        outlet.wait_for_consumers(60)
        outlet.push_sample(["z pressed"])
        input()
    """
    with subprocess.Popen([sys.executable, "-c", script], stdin=subprocess.PIPE) as sender:
        try:
            inlet = KeyInlet(pylsl, "frozen", session_clock)
            polled(lambda: inlet.poll({}), 1)
            psutil.Process(sender.pid).suspend()  # As silent as a machine whose cable is pulled.
            (edge,) = polled(lambda: inlet.poll({}), 1)
            assert (edge.key, edge.down, edge.forced, inlet.connected) == ("z", False, True, False)
            psutil.Process(sender.pid).resume()
            polled(lambda: inlet.poll({}) or [True] * inlet.connected, 1)
        finally:
            sender.kill()


def test_a_button_box_has_a_channel_for_each_key(pylsl):
    sender = outlet(pylsl, "box", 3, kind="int32")
    inlet = KeyInlet(pylsl, "box", session_clock)
    sender.push_chunk([[0, 1, 0], [0, 1, 0], [0, 0, 1]])
    edges = polled(lambda: inlet.poll({}), 3)
    assert [(e.key, e.down) for e in edges] == [("2", True), ("2", False), ("3", True)]
    sender.push_sample([1, 0, 0], time.time())
    with pytest.raises(StreamingError, match="must stamp samples with LSL's local_clock"):
        polled(lambda: inlet.poll({}), 1)


def test_a_stream_that_is_not_there_is_an_error(pylsl, monkeypatch):
    monkeypatch.setattr(inlets, "FIND_S", 0)
    with pytest.raises(StreamingError, match="no LSL streams have the name 'nobody'"):
        KeyInlet(pylsl, "nobody", session_clock)


def test_our_own_gaze_outlet_describes_itself_and_a_consumer_finds_it_after_a_restart(pylsl):
    tracker = Tracker(kind="replay", simulated=True, rate_hz=500, eye="both", screen_px=(8, 6))
    outlets = Outlets(pylsl, "rig", session_clock)
    outlets.open_gaze(tracker)
    source = LslSource(pylsl, GazeInlet("rig-gaze"), (8, 6), session_clock)
    row = (session_clock(), 77, 1, 2, 3, 4, 5, 6)
    outlets.push([gaze_message([row], 0)])
    assert samples_of(polled(source.poll, 1)).tolist() == [pytest.approx(row, abs=0.001)]
    assert source.tracker.simulated
    del source

    consumer = pylsl.StreamInlet(pylsl.resolve_byprop("name", "rig-keys", 1, 60)[0])
    consumer.open_stream(60)
    del outlets
    outlets = Outlets(pylsl, "rig", session_clock)
    assert outlets.streams["keys"].wait_for_consumers(60)
    outlets.push([KeyEdge(t=session_clock(), key="m", action="green", down=False)])
    assert consumer.pull_sample(60)[0] == ["m released"]


def described(*channels):
    keys = ("label", "eye", "type", "unit")
    return Description("s", len(channels), [dict(zip(keys, c, strict=True)) for c in channels])


NORMALIZED = described(
    ("confidence", "both", "Confidence", "normalized"),
    ("x", "both", "ScreenX", "normalized"),
    ("y", "both", "ScreenY", "normalized"),
)


@pytest.mark.parametrize(
    ("origin", "place"),
    [("top-left", [200, 60]), ("bottom-left", [200, 540]), ("centre", [600, 240])],
)
def test_channels_come_from_the_meta_data_and_end_in_screen_pixels(origin, place):
    mapping = PixelMap(GazeInlet(units="normalized", origin=origin), NORMALIZED, (800, 600))
    table = mapping.table(np.array([[1, 0.25, 0.1]]), np.zeros(1), np.zeros(1))
    assert table[0, 2:4].tolist() == table[0, 5:7].tolist() == place


@pytest.mark.parametrize(
    ("inlet", "stream", "cause"),
    [
        (GazeInlet(), NORMALIZED, "in normalized, not pixels"),
        (GazeInlet(left=("x", "why")), NORMALIZED, "no channel 'why'; it has confidence, x, y"),
        (GazeInlet(left=(0, 2)), Description("s", 2, []), "no channel 2; it has 0 to 1"),
        (GazeInlet(), Description("s", 2, []), "does not say which channels"),
    ],
)
def test_channels_are_never_guessed(inlet, stream, cause):
    with pytest.raises(StreamingError, match=cause):
        PixelMap(inlet, stream, (800, 600))
