import contextlib
import json
import shutil
import sqlite3

import numpy as np
import pytest

from caromlab.services.records.verify import verify_recording
from caromlab.streaming.gaze.files import read_gaze
from caromlab.streaming.gaze.samples import gaze_message
from caromlab.streaming.messages.gaze import EyeEvent, Tracker
from scripts.fault_bits import flip_bits
from tests.recordings import record, session, trial


def changed(known, tmp_path, statement):
    path = shutil.copy(known, tmp_path / "changed.sqlite")
    with contextlib.closing(sqlite3.connect(path)) as db, db:
        assert db.execute(statement).rowcount
    return path


def test_a_whole_recording_verifies_with_its_counts(known, cli):
    code, out, _ = cli("verify", known, "--json")
    result = json.loads(out)
    expected = {
        "trials": 3,
        "other_trials": 3,
        "gaze_samples": 12_000,
        "predictions": 18,
        "lost": 0,
    }
    assert (code, result["ok"], result["warnings"]) == (0, True, [])
    assert {key: result[key] for key in expected} == expected
    assert cli("verify", known).out.endswith("Nothing is lost or damaged.\n")


def test_blinks_are_counted_apart_from_samples_that_never_arrived(tmp_path, cli):
    path = record(tmp_path / "holed.sqlite", session(hole=(3.7, 3.75)))
    code, out, _ = cli("verify", path, "--json")
    counts = {"expected": 1050, "received": 1000, "missing": 50, "no_eye": 100, "blinks": 1}
    assert json.loads(out)["gaze_by_trial"][1] == {"trial": 2} | counts
    assert (code, json.loads(out)["lost"], json.loads(out)["missing_samples"]) == (3, 0, 50)


@pytest.mark.parametrize(
    ("hole", "missing"), [((2.9, 3.1), 100), ((2.9, 4.2), 1050), ((4.2, 4.8), 0)]
)
def test_only_the_part_of_a_hole_inside_a_trial_is_missing(tmp_path, hole, missing):
    loss = EyeEvent(
        t=hole[1], kind="lost", eye="both", start_s=hole[0], end_s=hole[1], lost_samples=1
    )
    path = record(tmp_path / "holed.sqlite", [*session(hole), loss])
    assert verify_recording(path).missing_samples == missing


def test_stamps_that_jitter_are_not_taken_for_loss(tmp_path):
    times = np.sort(np.arange(300) / 100 + np.random.default_rng(0).uniform(0, 0.009, 300))
    tracker = Tracker(
        t=0, kind="lsl", simulated=False, rate_hz=100, eye="left", screen_px=(800, 600)
    )
    rows = [(t, t, *[1.0] * 6) for t in times]
    path = record(tmp_path / "lsl.sqlite", [tracker, *trial(1, 1.0), gaze_message(rows, 3.0)])
    assert verify_recording(path).ok


@pytest.mark.parametrize("seq", [2, 12])
def test_a_missing_message_fails_even_if_it_was_the_last(known, tmp_path, cli, seq):
    path = changed(
        known, tmp_path, f"DELETE FROM messages WHERE topic = 'key_edge' AND seq = {seq}"
    )
    code, out, _ = cli("verify", path)
    assert code == 1
    assert "1 of 12 key_edge messages from test#" in out


@pytest.mark.parametrize("topic", ["flip", "gaze", "scene"])
def test_a_damaged_message_fails(known, tmp_path, cli, topic):
    statement = f"UPDATE messages SET payload = x'c1' WHERE topic = '{topic}' AND seq = 2"
    code, out, err = cli("verify", changed(known, tmp_path, statement))
    assert code == 1
    assert f"a {topic} message is damaged" in out + err


def test_no_flipped_bit_changes_data_unnoticed(tmp_path):
    outcomes = flip_bits(record(tmp_path / "small.sqlite", trial(1, 1.0)), 250, seed=1)
    assert outcomes.keys() == {"found", "changed nothing"}


@pytest.mark.parametrize(
    "statement",
    [
        "UPDATE runs SET start_s = 2",
        "DELETE FROM messages WHERE topic = 'key_edge' AND seq = 3",
        "UPDATE messages SET problem = '' WHERE topic = 'trial' AND seq = 2",
        "DELETE FROM totals WHERE topic = 'key_edge'",
    ],
)
def test_a_changed_recording_is_not_exported(known, tmp_path, cli, statement):
    code, _, err = cli("export", changed(known, tmp_path, statement), "--out", tmp_path / "out")
    assert (code, err.count("\n")) == (1, 1)
    assert "damaged" in err


@pytest.mark.parametrize("keep", [0, 50, 100_000])
def test_a_file_cut_short_fails_in_one_line(known, tmp_path, cli, keep):
    (path := tmp_path / "cut.sqlite").write_bytes(known.read_bytes()[:keep])
    code, _, err = cli("verify", path)
    assert (code, err.count("\n")) == (1, 1)
    assert "cut.sqlite" in err


@pytest.mark.parametrize(("dropped", "code"), [(0, 0), (7, 3)])
def test_it_finds_samples_that_only_the_trackers_file_has(data, tmp_path, cli, dropped, code):
    file = read_gaze(asc := data / "gaze/eyelinker_mono1000.asc")
    rows = np.delete(file.samples, np.arange(100, 100 + dropped)).tolist()
    tracker = Tracker(
        kind="eyelink", simulated=False, rate_hz=1000, eye="right", screen_px=file.screen_px
    )
    path = record(tmp_path / "live.sqlite", [tracker, gaze_message(rows, 0.0)])
    result = cli("verify", path, "--against", asc, "--json")
    comparison = json.loads(result.out)["comparison"]
    assert (result.code, comparison["matched"], comparison["only_in_file"]) == (
        code,
        3619 - dropped,
        dropped,
    )
