import numpy as np
import pytest

from caromlab.streaming.errors import StreamingError
from caromlab.streaming.gaze.compare import compare_with_file
from caromlab.streaming.gaze.files import read_gaze
from caromlab.streaming.gaze.replay import FileFeed
from caromlab.streaming.gaze.samples import mean_position, row_position
from caromlab.streaming.gaze.source import PlayedSource
from caromlab.streaming.gaze.synthetic import PointerFeed, SyntheticEye, simulate_gaze
from caromlab.streaming.geometry import Screen
from caromlab.streaming.messages.gaze import EyeEvent, Gaze, Look
from tests.gaze_support import ManualClock, only, play, samples_of, write_asc

SCREEN = Screen()


def played(feed):
    clock = ManualClock()
    return PlayedSource(feed, clock, "test", SCREEN.size_px), clock


def test_a_replay_closes_gaps_loops_and_fits_the_screen(data):
    path = data / "gaze" / "eyelinker_mono1000.asc"
    file = read_gaze(path)
    heard = play(*played(FileFeed(path, SCREEN.size_px)), seconds=7.24)
    samples = samples_of(heard)[: 2 * 3619]
    np.testing.assert_allclose(samples["time_s"], 100 + np.arange(2 * 3619) / 1000, atol=1e-6)
    assert samples["tracker_time_s"].tolist() == 2 * file.samples["time_s"].tolist()
    scale = 1080 / 768
    np.testing.assert_allclose(
        samples["right_x_px"][:3619], 240 + scale * file.samples["right_x_px"]
    )
    fixations = [event for event in only(EyeEvent, heard) if event.kind == "fixation"]
    assert len(fixations) == 20
    for event in fixations:
        during = (samples["time_s"] >= event.start_s) & (samples["time_s"] <= event.end_s)
        assert samples["right_x_px"][during].mean() == pytest.approx(event.x_px, abs=1)


def test_a_replay_played_once_matches_its_file_and_a_missing_sample_shows(data):
    path = data / "gaze" / "eyelinker_mono2000.asc"
    source, clock = played(FileFeed(path, SCREEN.size_px, loop=False))
    samples = samples_of(play(source, clock, seconds=6, step_s=3))
    whole = compare_with_file(samples, path, SCREEN.size_px)
    assert (source.finished, whole.ok, whole.matched, len(samples)) == (True, True, 8976, 8976)
    short = compare_with_file(np.delete(samples, [5, 6, 900]), path, SCREEN.size_px)
    assert (short.ok, short.only_in_file) == (False, 3)
    samples["right_x_px"] += 50
    assert not compare_with_file(samples, path, SCREEN.size_px).ok
    other = compare_with_file(samples, data / "gaze" / "eyelinker_mono500.asc", SCREEN.size_px)
    assert (other.ok, other.matched) == (False, 0)


def test_a_file_without_events_replays_and_one_without_samples_is_refused(tmp_path):
    feed = FileFeed(write_asc(tmp_path / "a.asc", "1000 1.0 2.0 3.0"), (1000, 500))
    assert (feed.has_events, len(feed.until(0.0095, 0.0)[0])) == (False, 10)
    with pytest.raises(StreamingError, match="holds no gaze samples"):
        FileFeed(write_asc(tmp_path / "b.asc"), SCREEN.size_px)


def test_a_long_stall_loses_nothing_and_overfills_no_message():
    heard = play(*played(PointerFeed(SCREEN, 2000, "both")), seconds=20, step_s=20)
    assert len(samples_of(heard)) == 40_001
    assert max(len(message.samples) for message in heard) < 2**19


def test_the_mouse_is_where_it_was_last_put():
    source, clock = played(PointerFeed(SCREEN, 250, "left"))
    source.hear(Look(x_px=12, y_px=34))
    source.hear(Look(x_px=np.nan, y_px=0))
    newest = only(Gaze, play(source, clock, 0.1))[-1]
    assert (source.tracker.simulated, newest.x_px, newest.y_px) == (True, 12, 34)
    assert np.isnan(newest.array()["right_x_px"]).all()


def test_the_synthetic_eye_reaches_its_targets_as_fast_as_an_eye():
    x_px = np.tile([760, 1160], 30)
    samples = simulate_gaze(np.arange(60), x_px, np.full(60, 540), duration_s=60, seed=1)
    x_deg = (samples["right_x_px"] - 960) / SCREEN.px_per_deg
    error_deg = x_deg[500::1000] - (x_px - 960) / SCREEN.px_per_deg
    assert np.nanmax(np.abs(error_deg)) < 1
    assert 300 < np.nanmax(np.abs(np.diff(x_deg))) * 1000 < 600
    assert 0.01 < np.isnan(x_deg).mean() < 0.06


def test_the_synthetic_eye_pursues_a_slow_target():
    time_s = np.arange(0, 3, 1 / 60)
    samples = simulate_gaze(time_s, 960 + 200 * time_s, 540 + 0 * time_s, duration_s=3)
    assert np.nanmax(np.abs(samples["right_x_px"] - 960 - 200 * samples["time_s"])) < 30
    assert np.nanmax(np.abs(np.diff(samples["right_x_px"]))) < 3


def test_live_synthetic_gaze_does_not_depend_on_when_it_is_polled():
    offline = simulate_gaze([], [], [], duration_s=2, seed=3)
    live = samples_of(play(*played(SyntheticEye(SCREEN, 1000, "right", 3)), 2.1, step_s=0.007))
    np.testing.assert_array_equal(live["right_x_px"][:2001], offline["right_x_px"])


def test_the_mean_position_is_of_the_eyes_that_were_seen(data):
    samples = read_gaze(data / "gaze" / "pymovements_bino1000_duo.asc").samples
    means = np.column_stack(mean_position(samples))
    np.testing.assert_array_equal(means, [row_position(row) for row in samples.tolist()])
    assert means[0].tolist() == pytest.approx([962.4, 540.15])
    assert np.isnan(means[:, 0]).sum() < np.isnan(samples["left_x_px"]).sum()
