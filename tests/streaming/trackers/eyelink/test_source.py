"""The driver, on the fake link."""

import io
import re

import numpy as np
import pytest
from PIL import Image

from caromlab.streaming.errors import StreamingError
from caromlab.streaming.gaze.compare import compare_with_file
from caromlab.streaming.gaze.files import read_gaze
from caromlab.streaming.gaze.replay import FileFeed
from caromlab.streaming.gaze.synthetic import PointerFeed
from caromlab.streaming.geometry import Placement, Screen
from caromlab.streaming.messages.gaze import (
    Camera,
    ClockFit,
    EyeEvent,
    InterestAreas,
    SetupRequest,
    SetupView,
)
from caromlab.streaming.messages.system import Note
from caromlab.streaming.messages.task import BallSample, Scene, Session, Trial
from caromlab.streaming.trackers.eyelink.clock import TrackerClock
from caromlab.streaming.trackers.eyelink.link import new_edf_name
from caromlab.streaming.trackers.eyelink.source import EyeLinkSource
from caromlab.streaming.trackers.eyelink.verdict import judge_calibration, judge_drift
from caromlab.streaming.trackers.fake_eyelink.faults import Faults
from caromlab.streaming.trackers.fake_eyelink.host import FakeHost
from caromlab.streaming.trackers.fake_eyelink.link import FakeLink, FakePylink
from caromlab.streaming.trackers.fake_eyelink.settings import FakeEyeLinkSettings
from caromlab.streaming.trackers.fake_eyelink.source import FakeEyeLinkSource
from tests.gaze_support import ManualClock, ScriptedWindow, only, play, samples_of

SCREEN = Screen(1024, 768)
C, V = ["c", "space", "return"], ["v", "space", "return"]
CALIBRATE, DRIFT = SetupRequest(action="calibrate"), SetupRequest(action="drift_check")


@pytest.fixture
def start(tmp_path):
    hosts = []

    def started(feed=None, source=FakeEyeLinkSource, **faults):
        clock, settings = (
            ManualClock(),
            FakeEyeLinkSettings(kind="fake-eyelink", faults=Faults(**faults)),
        )
        feed = feed or PointerFeed(SCREEN, 1000, "right")

        def sleep(seconds):
            clock.now_s += seconds
            assert clock.now_s < 200, "the setup waits for a key that never comes"

        hosts.append(FakeHost(feed, settings.faults, SCREEN, tmp_path, clock, sleep))
        return source(hosts[-1], settings), clock

    yield started
    for host in hosts:
        host.close_file()


def answering(clock, *steps):
    """A window whose operator presses each step's keys once the screen shows its words."""
    window, steps = ScriptedWindow(clock), list(steps)

    def keys():
        views = only(SetupView, window.shown)
        return steps.pop(0)[1] if steps and views and steps[0][0] in views[-1].text else []

    window.keys = keys
    return window


def lost(heard):
    return [event for event in only(EyeEvent, heard) if event.kind == "lost"]


@pytest.mark.parametrize(
    "name",
    ["eyelinker_mono500", "eyelinker_mono2000", "eyelinker_bino1000", "pymovements_mono1000_input"],
)
def test_every_sample_and_event_of_a_real_file_comes_through(name, data, start):
    path = data / "gaze" / f"{name}.asc"
    file = read_gaze(path)
    source, clock = start(FileFeed(path, file.screen_px, loop=False))
    heard = play(source, clock, 5) + source.close()
    samples = samples_of(heard)
    for column in samples.dtype.names[2:]:
        np.testing.assert_array_equal(samples[column], file.samples[column])
    np.testing.assert_allclose(np.diff(samples["tracker_time_s"]), 1 / file.rate_hz, atol=1e-6)
    ours, theirs = (
        sorted((e.kind, e.eye, str(e.x_px), str(e.end_y_px)) for e in events)
        for events in (only(EyeEvent, heard), file.events)
    )
    assert ours == theirs
    assert (source.tracker.eye, source.tracker.rate_hz) == (file.eye, file.rate_hz)


def test_blinks_are_missing_gaze_and_overflow_is_counted_apart(start):
    source, clock = start(
        PointerFeed(SCREEN, 2000, "both"), blink_at_s=(0.2,), overflow_at_s=(0.6,)
    )
    heard = play(source, clock, 1)
    assert np.isnan(samples_of(heard)["left_x_px"]).sum() == 300
    assert [event.lost_samples for event in lost(heard)] == [200]
    assert lost(heard)[0].start_s == pytest.approx(100.6, abs=0.001)
    assert [note.kind for note in only(Note, heard)] == ["tracker_overflow"]


def test_a_stall_longer_than_the_queue_is_marked_and_is_not_a_lost_link(start):
    source, clock = start()
    heard = play(source, clock, 1) + play(source, clock, 6, step_s=6) + play(source, clock, 1)
    assert len(samples_of(heard)) + lost(heard)[0].lost_samples == pytest.approx(7999, abs=1)
    assert source.tracker.connected


@pytest.mark.parametrize("drift_ppm", [50, -50])
def test_the_clock_stays_within_half_a_millisecond_of_a_drifting_tracker(drift_ppm, start):
    source, clock = start(PointerFeed(SCREEN, 250, "right"), drift_ppm=drift_ppm)
    heard = play(source, clock, 60, step_s=0.05)
    samples = samples_of(heard)
    error_s = samples["time_s"] - source.host.true_time_s(samples["tracker_time_s"])
    assert np.abs(error_s).max() < 0.0005
    assert (np.diff(samples["time_s"]) > 0).all()
    fit = only(ClockFit, heard)[-1]
    assert fit.drift_ppm == pytest.approx(drift_ppm, abs=5)
    assert 0 < fit.residual_s < 0.001


def test_the_clock_starts_afresh_when_the_tracker_s_count_wraps():
    clock = ManualClock()
    fitted = TrackerClock(clock, lambda: (clock() + 2**32 / 1000 - 105) % (2**32 / 1000))
    play(fitted, clock, 7)
    assert fitted.to_session(2.0) == pytest.approx(107, abs=1e-5)


def test_after_a_pulled_cable_it_reconnects_to_a_new_file_and_marks_the_gap(start, monkeypatch):
    names = iter(["FIRST.EDF", *["SECOND.EDF"] * 9])
    monkeypatch.setattr(
        "caromlab.streaming.trackers.eyelink.link.new_edf_name", lambda: next(names)
    )
    source, clock = start(unplug_at_s=(3.0,), unplugged_s=2.5)
    assert source.set_up(CALIBRATE, ScriptedWindow(clock, [*C, *V, "escape"])).ok
    heard = play(source, clock, 2.5)
    assert (source.tracker.connected, source.tracker.needs_calibration) == (False, False)
    assert not source.set_up(DRIFT, ScriptedWindow(clock)).ok
    heard += play(source, clock, 4)
    tracker = source.tracker
    assert (tracker.connected, tracker.needs_calibration, tracker.edf) == (True, True, "SECOND.EDF")
    assert [note.level for note in only(Note, heard)] == ["alarm", "warning"]
    assert 2500 < lost(heard)[0].lost_samples < 3800
    assert list(source.host.last_commands).count("sample_rate = 1000") == 2


@pytest.mark.parametrize(("method", "value"), [("getNextData", 0), ("isRecording", 3)])
def test_a_silent_or_stopped_tracker_counts_as_lost(method, value, start, monkeypatch):
    source, clock = start()
    monkeypatch.setattr(FakeLink, method, lambda _: value)
    assert only(Note, play(source, clock, 2.5))[0].level == "alarm"


def test_no_tracker_at_the_start_is_an_error(start):
    with pytest.raises(StreamingError, match="no EyeLink answers"):
        start(unplug_at_s=(0.0,))


def raise_for_the_rate(_, text):
    if "sample_rate" in text:
        raise RuntimeError("Unknown command")
    return 0


@pytest.mark.parametrize("send", [lambda _, text: -("sample_rate" in text), raise_for_the_rate])
def test_a_refused_setting_and_another_rate_are_reported(send, start, monkeypatch):
    monkeypatch.setattr(FakeLink, "sendCommand", send)
    monkeypatch.setattr(FakeLink, "getSampleRate", lambda _: 500)
    source, _ = start()
    assert {note.kind for note in only(Note, source.poll())} == {"tracker_mode", "tracker_settings"}
    assert source.tracker.rate_hz == 500


@pytest.mark.parametrize(
    ("keys", "error_deg", "ok"),
    [(C + V, 0.3, True), (C + V, 0.6, False), (C, 0.3, False), (C + V + C, 0.3, False)],
)
def test_only_a_good_validation_of_the_last_calibration_passes(keys, error_deg, ok, start):
    source, clock = start(PointerFeed(SCREEN, 1000, "both"), validation_error_deg=error_deg)
    heard = play(source, clock, 0.1)
    window = answering(clock, ("", [*keys, "escape"]), ("Average", ["escape"]))
    assert source.set_up(CALIBRATE, window).ok == ok != source.tracker.needs_calibration
    assert (512, 384) in [view.target_px for view in window.shown]
    heard += play(source, clock, 0.1)
    assert not lost(heard)
    assert samples_of(heard)["time_s"][-1] > clock() - 0.01


@pytest.mark.parametrize(("large", "scale"), [(True, 2), (False, 1)])
def test_the_camera_view_has_cross_hairs_on_the_pupil_and_is_never_recorded(large, scale, start):
    source, clock = start(large_camera=large)
    window = ScriptedWindow(clock, ["return"], *[[]] * 9, None)  # Each of its polls takes 20 ms.
    assert source.set_up(CALIBRATE, window).text == "it was cancelled"
    frames = only(Camera, window.shown)
    assert 2 <= len(frames) <= 15 * (clock() - 100) + 1
    image = Image.open(io.BytesIO(frames[0].jpeg))
    assert image.size == (192 * scale, 160 * scale)
    pupil, hair = (image.getpixel((x * scale, 72 * scale)) for x in (88, 96))
    assert max(pupil) < 60 < 200 < min(hair)
    assert frames[0].for_recording().jpeg == b""
    assert not only(SetupView, window.shown)[-1].camera


def test_each_screen_names_its_own_keys(start):
    source, clock = start()
    run = [("Space: start", ["space"]), ("Return: accept     Esc: start again", ["return"])]
    window = answering(
        clock,
        ("Return: camera view", ["return"]),
        ("Return: close", ["up", "c"]),
        run[0],
        ("Esc: start again", ["escape"]),
        *run,
        ("Calibrated", ["v"]),
        *run,
        ("Esc: leave", ["escape"]),
    )
    result = source.set_up(CALIBRATE, window)
    assert (result.ok, result.errors_from) == (True, "tracker")
    views = only(SetupView, window.shown)
    assert not any(view.text for view in views if view.target_px not in (None, (512, 384)))
    assert not any("Esc: leave" in view.text for view in views if view.target_px or view.camera)


@pytest.mark.parametrize(
    ("typed", "ok", "errors_deg"),
    [
        ([*"0.3", "return", "[0]", ",", *"9x", "backspace", "6", "enter"], True, "(0.3, 0.6)"),
        ([*".4", "return", *"1.2", "return"], False, "(0.4, 1.2)"),
        (["return", *"..4", "return", *".2", "return", "escape"], False, "(nan, nan)"),
        (None, False, "(nan, nan)"),
    ],
)
def test_errors_that_the_host_never_sends_are_typed_in_and_gated(typed, ok, errors_deg, start):
    source, clock = start(sends_errors=False)
    window = answering(clock, ("", [*C, *V, "escape"]), ("Average", typed))
    result = source.set_up(CALIBRATE, window)
    assert (result.ok, source.tracker.needs_calibration) == (ok, not ok)
    assert str((result.mean_error_deg, result.max_error_deg)) == errors_deg
    assert (result.errors_from == "operator") == ("nan" not in errors_deg)
    assert result.tracker_texts == ["calibration_result: 0"]


def test_no_errors_can_be_typed_in_without_a_run_of_targets(start):
    source, clock = start(sends_errors=False)
    assert not source.set_up(CALIBRATE, ScriptedWindow(clock, ["escape"])).ok


def test_the_host_s_mouse_is_marked_as_simulated_gaze_for_as_long_as_it_is_on(start):
    hosts = []

    def real_driver(host, settings):
        hosts.append(host)
        return EyeLinkSource(FakePylink(host), settings, SCREEN, host.clock)

    source, clock = start(source=real_driver, mouse_simulation=True)
    assert source.tracker.simulated
    assert "mouse" in only(Note, source.poll())[0].text
    for on in (False, True):
        hosts[0].faults = Faults(mouse_simulation=on)
        source.set_up(CALIBRATE, ScriptedWindow(clock, ["escape"]))
        assert source.tracker.simulated == on


@pytest.mark.parametrize(
    ("key", "offset_deg", "ok"),
    [("space", 0.4, True), ("space", 2.0, False), ("escape", 0.4, False)],
)
def test_a_drift_check_is_gated(key, offset_deg, ok, start):
    source, clock = start(validation_error_deg=offset_deg)
    assert source.set_up(DRIFT, ScriptedWindow(clock, [key])).ok == ok
    assert source.tracker.connected


@pytest.mark.parametrize(("eyes", "by"), [(["LEFT"], "caromlab"), (["LEFT", "RIGHT"], "tracker")])
def test_a_drift_check_waits_for_each_eye_s_offset(eyes, by, start):
    source, clock = start(PointerFeed(SCREEN, 1000, "both"), sends_errors=False)
    host, late = source.host, [f"DRIFTCORRECT LR {e} at 1,1  OFFSET 0.2 deg." for e in eyes]
    sleep, window = host.sleep, ScriptedWindow(clock, ["space"])
    host.sleep = lambda s: (sleep(s), late and not window.script and host.say(late.pop()))
    assert source.set_up(DRIFT, window).errors_from == by


@pytest.mark.parametrize(("offset_deg", "ok"), [(1.0, True), (2.0, False), (np.nan, False)])
def test_a_drift_that_the_host_never_sends_is_measured_from_the_gaze(offset_deg, ok, start):
    shut_at_s = tuple(np.arange(0, 2, 0.1).tolist()) if np.isnan(offset_deg) else (0.6,)
    source, clock = start(sends_errors=False, blink_at_s=shut_at_s)
    right_cm = SCREEN.distance_cm * np.tan(np.radians(offset_deg))
    source.host.feed.look(512 + right_cm * 1024 / SCREEN.width_cm, 384)
    window = ScriptedWindow(clock, ["space"])
    result = source.set_up(DRIFT, window)
    assert (result.ok, result.errors_from) == (ok, "caromlab")
    assert result.max_error_deg == pytest.approx(offset_deg, abs=0.01, nan_ok=True)
    assert window.shown[-1].target_px == (512, 384)
    assert not lost(play(source, clock, 0.1))


@pytest.mark.parametrize(("error_deg", "word"), [(0.3, "Passed"), (0.6, "Not passed")])
def test_the_menu_shows_the_validation_before_the_operator_leaves_it(error_deg, word, start):
    source, clock = start(validation_error_deg=error_deg)
    window = ScriptedWindow(clock, C + V, *[[]] * 99, ["escape"])
    source.set_up(CALIBRATE, window)
    texts = [view.text for view in window.shown if view.text]
    assert "calibrate, then validate" in texts[0]
    assert texts[-1].startswith(f"{word}: validation error {error_deg:.2f} deg")


def test_a_cancelled_calibration_leaves_the_tracker_in_need_of_one(start):
    source, clock = start()
    assert source.set_up(CALIBRATE, ScriptedWindow(clock, [*C, *V, "escape"])).ok
    assert not source.set_up(CALIBRATE, ScriptedWindow(clock, ["c"], *[[]] * 50, None)).ok
    assert source.tracker.needs_calibration


def test_a_cable_pulled_during_calibration_ends_it(start):
    source, clock = start(unplug_at_s=(0.3,))
    assert not source.set_up(CALIBRATE, ScriptedWindow(clock, ["c"])).ok
    assert not source.tracker.connected


def test_the_verdicts_read_the_messages_of_real_trackers(data):
    gate = FakeEyeLinkSettings(kind="fake-eyelink")
    mono, both = (
        [message.text for message in read_gaze(data / "gaze" / f"eyelinker_{name}.asc").messages]
        for name in ("mono1000", "bino1000")
    )
    result = judge_calibration(mono, "right", gate)
    assert (result.ok, result.mean_error_deg, result.max_error_deg) == (True, 0.38, 0.69)
    assert not judge_calibration(mono, "both", gate).ok
    assert not judge_calibration([*mono, "calibration_result: 0"], "right", gate).ok
    assert "failed" in judge_calibration(["calibration_result: -1"], "right", gate).text
    assert judge_calibration(both, "both", gate).max_error_deg > 0
    assert judge_drift(mono[: mono.index("TRIALID 0")], "right", gate).max_error_deg == 0.39


def test_data_viewer_messages_bound_the_trial_and_keep_users_text_as_text(start, tmp_path):
    source, clock = start()
    play(source, clock, 1)
    for message in [
        Trial(t=50.0, trial=9, event="end"),
        Session(t=50.0, participant="7 %s\nTRIALID 'é", task="bumper"),
        Scene(t=100.9, trial=1, name="x" * 500, scene={}, placement=Placement(10, 20, 2, 2)),
        Trial(t=100.9, trial=1, event="onset"),
        BallSample(t=100.9, trial=1, time_s=0, x=5, y=5),
        BallSample(t=100.95, trial=1, time_s=0.05),
        Trial(t=101.0, trial=1, event="end", response="red", rt_s=0.1),
        Scene(t=101.0, trial=2, name="b", scene={}),
        Trial(t=101.0, trial=2, event="abort", flags=["redo"]),
    ]:
        source.hear(message)
    samples = samples_of(play(source, clock, 0.1) + source.close())
    path = (tmp_path / source.tracker.edf).rename(tmp_path / "host.asc")
    messages = read_gaze(path).messages
    texts = [text for _, text in messages if not text.startswith(("CAROMLAB", "DISPLAY"))]
    assert re.fullmatch(r"!V IMGLOAD CENTER backdrops/\w+\.png 512 384", texts.pop(1))
    assert texts[:6] == [
        "TRIALID 1",
        "TRIAL_ONSET 1",
        "!V TARGET_POS BALL (20, 30) 1 1",
        "!V TARGET_POS BALL (20, 30) 0 1",
        "TRIAL_END 1",
        "!V TRIAL_VAR participant 7~20~~25~s~a~TRIALID~20~~27~~e9~",
    ]
    assert [t for t in texts if t.startswith("TRIAL_RESULT")] == [
        "TRIAL_RESULT 0",
        "TRIAL_RESULT 1",
    ]
    assert max(map(len, texts)) <= 120
    onset_s = next(time_s for time_s, text in messages if text == "TRIAL_ONSET 1")
    assert source.host.true_time_s(onset_s) == pytest.approx(100.9, abs=0.0016)
    assert compare_with_file(samples, path, SCREEN.size_px).ok


def test_interest_areas_follow_the_id_of_their_own_trial(start, tmp_path):
    source, clock = start()
    source.hear(Scene(t=101.0, trial=2, name="b", scene={}))
    source.hear(InterestAreas(t=101.0, trial=1, boxes_px={"stale": (0, 0, 1, 1)}))
    boxes_px = {"red": (1, 2, 30, 40), "a b": (5, 6, 7, 8)}
    source.hear(InterestAreas(t=101.0, trial=2, boxes_px=boxes_px))
    play(source, clock, 0.1)
    source.close()
    messages = read_gaze((tmp_path / source.tracker.edf).rename(tmp_path / "host.asc")).messages
    assert [text for _, text in messages if not text.startswith(("CAROMLAB", "DISPLAY"))] == [
        "TRIALID 2",
        "!V IAREA RECTANGLE 1 1 2 30 40 red",
        "!V IAREA RECTANGLE 2 5 6 7 8 a~20~b",
    ]


def test_edf_names_are_safe_and_differ_from_second_to_second(monkeypatch):
    names = set()
    for second in [0, 1, 1.8e9, 1.8e9 + 1, 4e9]:
        monkeypatch.setattr("time.time", lambda second=second: second)
        names.add(new_edf_name())
    assert len(names) == 5
    assert all(len(name) == 12 and name[:8].isalnum() and name.isupper() for name in names)
