import math

import numpy as np
import pytest

from caromlab.envs.collision.task import TASK as COLLISION
from caromlab.envs.scene_files import encode_scene
from caromlab.services.records.gaze import Track
from caromlab.services.records.loading import load_recording
from caromlab.services.records.pursuit import Balls, following, in_pursuit
from caromlab.services.records.pursuit_section import pursuit_section
from caromlab.services.records.summary import summarise
from caromlab.streaming.gaze.samples import UNSEEN, gaze_message
from caromlab.streaming.geometry import Placement, Screen
from caromlab.streaming.messages.gaze import EyeEvent, Tracker
from caromlab.streaming.messages.task import BallSample, Scene, Session, Trial
from tests.recordings import PLACEMENT, record, trial

SCREEN = Screen()
FLIPS_S = np.arange(0, 6, 1 / 60)


def bouncing(time_s):
    """In degrees: 10 a second, with a bounce every 1.5 s."""
    return (0.8 + 0.6j) * (10 * np.abs(time_s % 3 - 1.5) - 7.5)


def in_pixels(place_deg):
    x_px, y_px = SCREEN.from_degrees(place_deg.real, place_deg.imag)
    return x_px + 1j * y_px


def measure(gaze, *paths, rate_hz=250):
    """The first ball is hidden from 3.4 s to 4.4 s. The eye blinks at 2 s."""
    time_s = np.arange(0, 6, 1 / rate_hz)
    noise_deg = np.random.default_rng(0).normal(0, 0.01, 2 * len(time_s)).view(complex)
    gaze_px = np.where(abs(time_s - 2) < 0.08, math.nan, in_pixels(gaze(time_s) + noise_deg))
    track = Track(time_s, gaze_px.real, gaze_px.imag)
    hidden = np.zeros((len(paths), len(FLIPS_S)), bool)
    hidden[0] = (FLIPS_S >= 3.4) & (FLIPS_S < 4.4)
    balls = Balls(FLIPS_S, np.array([in_pixels(path(FLIPS_S)) for path in paths]), hidden)
    return following(track, in_pursuit(track, SCREEN), balls, SCREEN)


@pytest.mark.parametrize(("lag_s", "rate_hz"), [(0.093, 500), (0, 250), (-0.15, 60)])
def test_an_eye_on_the_ball_s_path_has_its_lag_and_full_gain(lag_s, rate_hz):
    for part in measure(lambda time_s: bouncing(time_s - lag_s), bouncing, rate_hz=rate_hz):
        assert part.pursuit_lag_s == pytest.approx(lag_s, abs=0.003)
        assert part.pursuit_gain == pytest.approx(1, abs=0.02)
        assert part.ball_distance_deg == pytest.approx(10 * abs(lag_s), abs=0.05)
        assert part.pursuit_share > 0.85


def test_catch_up_saccades_are_no_part_of_the_gain_which_drops_behind_the_occluder():
    def gaze(time_s):
        caught_s = (time_s - 0.2) // 0.4 * 0.4 + 0.2
        gain = np.where((caught_s > 3.3) & (caught_s < 4.3), 0.5, 0.8)
        return bouncing(caught_s) + gain * (bouncing(time_s) - bouncing(caught_s))

    visible, hidden = measure(gaze, bouncing)
    assert (visible.pursuit_gain, hidden.pursuit_gain) == pytest.approx((0.8, 0.5), abs=0.02)
    assert (visible.pursuit_lag_s, hidden.pursuit_lag_s) == pytest.approx((0.04, 0.1), abs=0.02)


def test_of_two_balls_the_nearer_one_counts():
    def slow(time_s):
        return 4 * time_s - 12 - 10j

    def absent(time_s):
        return time_s * complex(math.nan)

    visible, hidden = measure(lambda time_s: slow(time_s - 0.1), bouncing, absent, slow)
    assert visible[1:] == pytest.approx((1, 0.1, 0.4), abs=0.02)
    assert np.isnan(hidden).all()


def test_an_eye_that_stays_still_has_a_distance_but_no_gain_and_no_lag():
    visible, _ = measure(lambda time_s: 0j * time_s, bouncing)
    assert visible.pursuit_share == 0
    assert np.isnan([visible.pursuit_gain, visible.pursuit_lag_s]).all()
    assert visible.ball_distance_deg == pytest.approx(3.9, abs=0.3)
    assert np.isnan(measure(lambda time_s: time_s * complex(math.nan), bouncing)).all()


def followed_trial():
    """The eye follows 0.05 s behind, also once the ball is hidden. The tracker sees a fixation."""
    yield Session(t=0, participant="1", task="bumper", screen=SCREEN)
    yield Tracker(t=0, kind="a", simulated=True, rate_hz=250, eye="left", screen_px=SCREEN.size_px)
    yield from trial(1, 1.0)
    for time_s in FLIPS_S[1:63].tolist():
        place = {"x": 100 + 300 * time_s, "y": 300.0} if time_s < 0.75 else {}
        yield BallSample(t=1 + time_s, trial=1, time_s=time_s, **place)
    rows = [
        (t, t, *PLACEMENT.to_screen(100 + 300 * min(max(t - 1.05, 0), 1.05), 300), 900, *UNSEEN)
        for t in np.arange(0, 3, 0.004).tolist()
    ]
    yield gaze_message(rows, 3.0)
    yield EyeEvent(t=3, kind="fixation", eye="left", start_s=0, end_s=2.996, x_px=600, y_px=650)


def test_the_tables_and_the_report_have_pursuit_that_the_tracker_called_a_fixation(tmp_path):
    path = record(tmp_path / "followed.sqlite", followed_trial())
    tables = load_recording(path)
    assert tables.eye_events["kind"].to_list() == ["tracker_fixation", "pursuit"]
    assert tables.fixations["x_px"].to_list() == pytest.approx([300, 930], abs=1)
    measured = tables.trials.row(0, named=True)
    for start in ("", "hidden_"):
        assert measured[f"{start}pursuit_gain"] == pytest.approx(1, abs=0.03)
        assert measured[f"{start}pursuit_lag_s"] == pytest.approx(0.05, abs=0.003)
        assert measured[f"{start}ball_distance_deg"] == pytest.approx(0.85, abs=0.08)
    _, table, _ = pursuit_section([summarise(path)])
    assert [(row[2], round(row[6])) for row in table.rows] == [("visible", 50), ("hidden", 50)]


def test_a_task_s_second_ball_can_be_followed(tmp_path):
    clip, placement, times_s = COLLISION.default_scenes()[0], Placement(460, 165, 1, 1), FLIPS_S
    first = COLLISION.ball_states(clip, times_s)[:, :2].tolist()
    x_px, y_px = placement.to_screen(*COLLISION.ball_states(clip, times_s)[:, 4:6].T)
    messages = [
        Session(t=0, participant="1", task="collision", screen=SCREEN),
        Scene(t=0, trial=1, name="a", scene=encode_scene(COLLISION, clip), placement=placement),
        Trial(t=0, trial=1, event="onset"),
        *(
            BallSample(t=t, trial=1, time_s=t, x=x, y=y)
            for t, (x, y) in zip(times_s.tolist(), first, strict=True)
        ),
        gaze_message(
            np.c_[times_s + 0.06, times_s, x_px, y_px, np.full((360, 4), np.nan)].tolist(), 6
        ),
        Trial(t=6, trial=1, event="end"),
    ]
    measured = load_recording(record(tmp_path / "two.sqlite", messages)).trials
    assert measured.select("pursuit_gain", "pursuit_lag_s").row(0) == pytest.approx(
        (1, 0.06), abs=0.01
    )
