import numpy as np
import pytest

from caromlab.streaming.errors import StreamingError
from caromlab.streaming.gaze import labels as labelling
from caromlab.streaming.gaze.detector import Detector
from caromlab.streaming.gaze.labels import label_gaze
from caromlab.streaming.gaze.samples import unseen_table
from scripts.check_pursuit import confusion, kappa, ours, read_coded


def acted(rate_hz, noise_deg, speed_deg_s=8):
    """Still, a saccade at 0.6 s, pursuit from 1.2 to 2.2 s, and still, with uneven stamps."""
    random, count = np.random.default_rng(rate_hz), 3 * rate_hz
    time_s = (np.arange(count) + random.uniform(-0.3, 0.3, count)) / rate_hz
    along = np.interp(time_s, [0.6, 0.64, 1.2, 2.2], [0, 8, 8, 8 + speed_deg_s])
    return time_s, *(np.outer([0.6, -0.8], along) + random.normal(0, noise_deg, (2, count)))


def troubled(seed):
    """With bunched stamps, a blink, dropouts and a pause, each at a chance place."""
    random = np.random.default_rng(seed)
    time_s, x, y = acted([30, 120, 250][seed % 3], 0.05)
    time_s[1::4] = time_s[:-1:4]
    blink_s, pause_s = random.uniform(0, 3, 2)
    x[(abs(time_s - blink_s) < 0.15) | (random.random(len(x)) < 0.03)] = np.nan
    return time_s + random.uniform(0.05, 0.4) * (time_s > pause_s), x, y


def test_it_agrees_with_gaze_that_was_labelled_by_hand(data):
    recordings = [read_coded(path) for path in (data / "lund2013").glob("*_MN.mat")]
    assert kappa(confusion(recordings, ours)) > 0.75


@pytest.mark.parametrize(
    ("rate_hz", "noise_deg", "speed_deg_s"),
    [(30, 0.1, 8), (60, 0.2, 8), (250, 0, 30), (500, 0.02, 4), (1000, 0.3, 8), (2000, 0.01, 15)],
)
def test_it_tells_the_movements_apart_at_any_rate_and_noise(rate_hz, noise_deg, speed_deg_s):
    time_s, x, y = acted(rate_hz, noise_deg, speed_deg_s)
    x[5::23] = np.nan
    labels = label_gaze(time_s, x, y)
    assert ((labels == "blink") == np.isnan(x)).all()

    def between(start_s, end_s):
        return set(labels[(time_s > start_s) & (time_s < end_s)]) - {"blink"}

    assert between(0.15, 0.55) == between(0.72, 1.0) == between(2.45, 3) == {"fixation"}
    assert "saccade" in between(0.6, 0.68)
    assert between(1.4, 2.1) == {"pursuit"}


def test_no_fixation_travels_far_even_after_many_saccades():
    time_s = np.arange(0, 4, 0.004)
    x = 15 * (np.minimum(time_s, 1.9) // 0.25 % 2) + 1.5 * np.maximum(time_s - 1.9, 0)
    fixating = (label_gaze(time_s, x, 0 * x) == "fixation") & (time_s > 1.9)
    assert np.ptp(x[fixating]) < 1.1


@pytest.mark.parametrize("seed", range(6))
def test_a_label_is_final_a_fifth_of_a_second_later(seed):
    time_s, x, y = troubled(seed)
    whole = label_gaze(time_s, x, y)
    assert len(set(whole)) == 4
    for cut_s in np.arange(0.2, 3.4, 0.11):
        known, due = time_s <= cut_s, np.sum(time_s <= cut_s - 0.2)
        assert (label_gaze(time_s[known], x[known], y[known])[:due] == whole[:due]).all()


@pytest.mark.parametrize("seed", range(6))
def test_live_events_are_these_labels_and_come_in_time(seed):
    time_s, x, y = troubled(seed)
    table = unseen_table(time_s)
    table[:, 2], table[:, 3] = 32 * x, 32 * y
    detector, events = Detector(32), []
    for row, before_s in zip(table.tolist(), [0, *time_s], strict=False):
        events += (new := detector.feed([row]))
        following_s = [time_s[time_s > event.end_s].min(initial=np.inf) for event in new]
        assert all(before_s <= next_s + 0.2 for next_s in following_s)
    live, alone = np.full(len(x), "blink", "U8"), np.diff(time_s, prepend=-1, append=9) > 0
    for event in sorted(events + detector.finish(), key=lambda event: event.kind == "blink"):
        live[(time_s >= event.start_s) & (time_s <= event.end_s)] = event.kind
    assert (live == label_gaze(time_s, x, y))[alone[1:] & alone[:-1]].all()


def test_compiled_code_takes_over_after_many_short_trials_and_gives_the_same_labels(monkeypatch):
    gazes = [*map(troubled, range(6)), acted(1000, 0.2)]
    monkeypatch.setattr(labelling, "_samples_so_far", 0)
    monkeypatch.setattr(labelling, "_COMPILE_FROM", 1 + sum(len(gaze[0]) for gaze in gazes))
    plain = [label_gaze(*gaze).tolist() for gaze in gazes]
    monkeypatch.delattr(labelling, "_follow")
    assert [label_gaze(*gaze).tolist() for gaze in gazes] == plain


def test_the_shortest_inputs_have_labels():
    assert label_gaze([], [], []).tolist() == []
    assert label_gaze([0], [1], [1]).tolist() == ["fixation"]
    assert label_gaze([0, 0.01], [None, np.inf], [0, 0]).tolist() == ["blink", "blink"]


@pytest.mark.parametrize(
    ("time_s", "x_deg", "cause"),
    [
        ([0, 1], [0], "one length"),
        ([0, np.nan], [0, 0], "no time for sample 1"),
        ([0, 0.1, 0], [0, 0, 0], "goes back at sample 2"),
        (range(0, 40, 2), [0] * 20, "in seconds"),
        ([0], ["."], "x_deg must hold numbers"),
    ],
)
def test_unusable_arrays_are_refused(time_s, x_deg, cause):
    with pytest.raises(StreamingError, match=cause):
        label_gaze(time_s, x_deg, x_deg)
