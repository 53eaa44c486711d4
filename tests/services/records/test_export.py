import csv
import json
import re
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from caromlab.envs.scene_files import decode_scene
from caromlab.services.datasets import resolve_data
from caromlab.services.records.export import export_recording
from caromlab.services.records.tables import TABLES
from caromlab.streaming.messages.task import Session
from tests.recordings import PARTICIPANT, TABLE, gaze, record, trial


@pytest.fixture(scope="module")
def folder(known, tmp_path_factory):
    folder = tmp_path_factory.mktemp("tables")
    export_recording(known, folder / "csv")
    export_recording(known, folder / "parquet", "parquet")
    return folder


@pytest.fixture(scope="module")
def tables(folder):
    return {name: pl.read_parquet(folder / f"parquet/{name}.parquet") for name in TABLES}


def test_trials_say_which_count_and_undo_the_swap(tables):
    trials = tables["trials"]
    assert trials["counted"].to_list() == [False, True, True, False, False, False]
    assert trials["response"].to_list() == ["red"] * 4 + [None] * 2
    swapped = trials.row(2, named=True)
    assert (swapped["swapped"], swapped["answer"], swapped["correct"]) == (True, "red", True)
    assert trials.filter(trial=2).select("gaze_received", "gaze_no_eye").row(0) == (1050, 100)
    assert (swapped["gaze_source"], swapped["gaze_simulated"]) == ("synthetic", True)


def test_keys_and_predictions_of_a_swapped_trial_equal_those_of_a_plain_one(tables):
    columns = {
        "keys": ["trial_time_s", "action", "down"],
        "key_series": ["trial_time_s", "response"],
        "predictions": ["trial_time_s", "model", "action", "p_none", "p_red", "p_green"],
    }
    for name, kept in columns.items():
        plain, swapped = (tables[name].filter(trial=n).select(kept).rows() for n in (2, 3))
        assert plain == swapped != []
    assert tables["keys"].filter(trial=3)["shown_action"].to_list() == ["green"]
    assert tables["predictions"].filter(trial=3)["p_red"].to_list() == [0.1, 0.1, 0.8]
    assert tables["key_series"].filter(trial=3)["response"].to_list() == ["none"] * 3 + ["red"] * 8


def test_gaze_has_every_sample_and_scene_units_within_trials(tables):
    gaze = tables["gaze"]
    assert len(gaze) == 12_000
    within = gaze.filter(trial=3).select("x_px", "y_px", "x", "y", "left_x_px", "counted")
    assert (len(within), within.unique().rows()) == (1050, [(300, 450, 100, 200, 290, True)])
    # atan((300 - 960) / 1920 * 53.1 / 54)
    assert gaze["x_deg"][0] == pytest.approx(-18.676, abs=1e-3)
    assert gaze.filter(pl.col("trial").is_null())["x"].is_null().all()
    assert gaze["x_px"].null_count() == 100


def test_a_fixation_from_before_the_onset_belongs_to_the_trial_it_runs_into(tables):
    fixation = tables["fixations"].select("trial", "trial_time_s", "duration_s", "x", "y").row(0)
    assert fixation == pytest.approx((3, -0.1, 0.3, 100, 200))


def test_csv_holds_the_same_rows_and_no_formula(folder, tables):
    for name, frame in tables.items():
        with (folder / f"csv/{name}.csv").open(encoding="utf-8", newline="") as file:
            header, *rows = csv.reader(file)
        assert (header, len(rows)) == (frame.columns, len(frame))
        assert {row[0] for row in rows} <= {f"'{PARTICIPANT}"}
    assert tables["trials"]["participant"][0] == PARTICIPANT


def test_a_scene_whose_name_is_no_file_name_comes_along_in_the_settings(folder):
    scenes = json.loads((folder / "csv/session.json").read_bytes())["other_scenes"]
    assert {decode_scene(document, TABLE.name)[1] for document in scenes.values()} == {TABLE}
    assert list((folder / "csv/scenes").iterdir()) == []


def test_the_tables_load_as_the_same_data_set_as_the_recording(tmp_path):
    shown = [*trial(1, 1.0, name="one"), *trial(2, 3.0, swapped=True, name="two"), *gaze(0, 5)]
    path = record(tmp_path / "r.sqlite", [Session(participant="p", task="bumper"), *shown])
    export_recording(path, tmp_path)
    direct = resolve_data(path)
    tabled = resolve_data(tmp_path / "key_series.csv", tmp_path / "scenes", tmp_path / "gaze.csv")
    assert (tabled.scenes, tabled.actions.tolist()) == (direct.scenes, direct.actions.tolist())
    assert np.array(tabled.gaze) == pytest.approx(np.array(direct.gaze), abs=1e-5)


def test_every_column_is_documented(tables):
    page = (Path(__file__).parents[3] / "docs/reference/exported-tables.md").read_text(
        encoding="utf-8"
    )
    documented = set(re.findall(r"`(\w+)`", page))
    assert {*TABLES, *(c for frame in tables.values() for c in frame.columns)} <= documented


def test_nothing_is_overwritten(known, tmp_path, cli):
    (tmp_path / "gaze.csv").write_text("mine")
    code, _, err = cli("export", known, "--out", tmp_path)
    assert (code, "gaze.csv: already exists" in err) == (1, True)
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("gaze.csv", "mine")]


def test_an_empty_recording_gives_empty_tables(tmp_path, cli):
    code, out, _ = cli(
        "export", record(tmp_path / "r.sqlite", []), "--out", tmp_path / "t", "--json"
    )
    assert (code, json.loads(out)) == (0, dict.fromkeys(TABLES, 0))


def test_predictions_follow_a_trial_that_was_renumbered(tmp_path):
    path = record(tmp_path / "r.sqlite", [*trial(1, 1.0), *trial(1, 3.0, swapped=True)])
    export_recording(path, tmp_path)
    predictions = pl.read_csv(tmp_path / "predictions.csv")
    assert predictions["trial"].to_list() == [1, 1, 1, 2, 2, 2]
    assert predictions["p_red"].to_list() == [0.1, 0.1, 0.8] * 2
