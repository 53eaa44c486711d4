import csv
import json
import shutil
from pathlib import Path

import polars as pl
import pytest
from msgspec.structs import replace
from polars.testing import assert_frame_equal

from caromlab.envs.bumper.task import TASK
from caromlab.envs.plinko.task import TASK as PLINKO
from caromlab.envs.scene_files import encode_scene, load_scenes
from caromlab.services.datasets import load_data
from caromlab.services.records.columns import MOST_COLUMNS, UniqueNames, joined, user_columns
from caromlab.services.records.export import export_recording
from caromlab.services.records.loading import load_recording
from caromlab.streaming.messages.hook import HookStep
from caromlab.streaming.messages.questions import Answer
from caromlab.streaming.messages.task import KeyEdge, Session, Trial
from tests.recordings import record, scene
from tests.services.records.small_study import PEOPLE, PLAIN, SECRET, shown

FORMATS = Path(__file__).parents[2] / "formats"


@pytest.fixture(scope="module")
def first(study):
    return load_recording(study / f"{SECRET}0.sqlite")


def test_labels_answers_and_hook_values_are_columns_of_trials(first):
    expected = {
        "block": ["plain", "window", "plain"],
        "aid": ["plain", "window", "plain"],
        "group": ["a"] * 3,
        "confidence": [1.15, 2.15, 3.05],
        "effort": [None, 2.0, None],
        "age": [23.0] * 3,
        "gap": [None, 1.5, None],
        "counted": [True, True, False],
        "response": ["red", "green", "green"],
        "label_response": ["mine"] * 3,
        "hook_score": [None, SECRET, None],
        "*": [1] * 3,
    }
    assert {name: first.trials[name].to_list() for name in expected} == expected


def test_answers_frames_notes_and_own_topics_have_tables(first):
    answers = first.answers.select("trial", "block", "question", "text", "number").rows()
    assert (None, None, "sex", "rather not say", None) in answers
    assert (2, "window", "confidence", None, 2.15) in answers
    assert first.hooks.select("trial", "frame_time_s", "gap").rows() == [(2, 0, 1), (2, 0.5, 1.5)]
    assert json.loads(first.notes["data"][0])[SECRET] == [1, "/w=="]
    own = first.messages.row(0, named=True)
    assert (own["trial"], own["bpm"], own[f"pulse/{SECRET}_trial"]) == (1, 61, "x")
    assert json.loads(own["at"]) == {"1": SECRET}


def test_the_hidden_ball_has_its_true_place_and_gaze_is_in_order(first):
    ball = first.ball.filter(trial=1).select("x", "y", "vx", "hidden").rows()
    assert ball == [(100, 300, 300, False), pytest.approx((160, 300, 300, True))]
    assert (len(first.gaze), first.gaze["time_s"].is_sorted()) == (600, True)


def test_recordings_of_any_version_and_task_make_one_export(study, tmp_path):
    world = PLINKO.generate(1, seed=0)[0]
    late = [  # The key comes just after the time limit.
        scene(1, 0.8, name=world.name, scene=encode_scene(PLINKO, world), labels={"aid": 2}),
        Trial(t=1, trial=1, event="onset"),
        Trial(t=2, trial=1, event="end", flags=["timed_out"]),
        KeyEdge(t=2.05, action="1", down=True),
    ]
    old = shutil.copy(FORMATS / "recording-v1.sqlite", tmp_path)
    files = [old, study, record(tmp_path / "plinko.sqlite", late)]
    rows = export_recording(files, tmp_path / "out", "parquet")
    trials = pl.read_parquet(tmp_path / "out/trials.parquet")
    assert_frame_equal(trials, load_recording(files).trials)
    assert (rows["trials"], rows["messages"], trials["recording"].n_unique()) == (14, 4, 6)
    assert set(trials["participant"]) > set(PEOPLE)
    last = trials.select("task", "aid", "response", "rt_s", "counted").row(-1)
    assert last == ("plinko", "2", None, None, False)


def test_typed_text_is_no_formula_and_a_damaged_file_names_itself(study, tmp_path, cli):
    assert cli("export", study, "--out", tmp_path / "a")[0] == 0
    for file in (tmp_path / "a").glob("*.csv"):
        with file.open(encoding="utf-8", newline="") as text:
            assert not any(cell.startswith("=") for row in csv.reader(text) for cell in row)
    damaged = tmp_path / "damaged.sqlite"
    content = (study / f"{SECRET}1.sqlite").read_bytes()
    damaged.write_bytes(content.replace(b"rather not", b"rather now"))
    code, _, err = cli("export", study / f"{SECRET}0.sqlite", damaged, "--out", tmp_path / "b")
    assert (code, err.count("damaged.sqlite"), (tmp_path / "b").exists()) == (1, 1, False)


def test_a_data_set_has_the_labels_and_pools_neither_hooks_nor_catch_trials(study):
    trials = load_data(study).trials.head(3)
    assert trials.select("block", "condition", "reason", "confidence", "label_response").rows() == [
        ("plain", "", None, 1.15, "mine"),
        ("window", "hook:spot+hook_size:0", None, 2.15, "mine"),
        ("plain", "", "catch", 3.05, "mine"),
    ]


def test_exported_tables_read_back_with_the_same_conditions_and_their_gaze(study, tmp_path):
    export_recording(file := study / f"{SECRET}0.sqlite", tmp_path)
    data = load_data(tmp_path / "key_series.csv", tmp_path / "scenes")
    assert data.conditions == load_data(file).conditions == ("", "hook:spot+hook_size:0")
    gaze = pl.DataFrame(
        {"participant": data.people[0], "scene": "straight", "trial": [1, 2], "x": [100, 200]}
    ).with_columns(y=300, time_s=0.1, condition=pl.lit("sound"))
    table = pl.read_csv(tmp_path / "key_series.csv").with_columns(condition=pl.lit("sound"))
    assert load_data(table, tmp_path / "scenes", gaze).counted["gaze_x"].to_list() == [[100], [200]]


def test_a_question_keeps_its_column_though_an_earlier_hook_logged_its_name(tmp_path):
    logged = HookStep(t=2.5, trial=1, name="sure", time_s=0.5, values={"confidence": 0.9})
    unasked = [m for m in shown(1, "hooked", "red", 0.25) if not isinstance(m, Answer)]
    for person, messages in ("a", [*unasked, logged]), ("b", shown(1, "asked", "red", 0.25)):
        session = Session(t=0, participant=person, task="bumper")
        record(tmp_path / f"{person}.sqlite", [session, *messages])
    for trials in load_recording(tmp_path).trials, load_data(tmp_path).trials:
        assert trials.select("confidence", "hook_confidence").rows() == [(None, 0.9), (1.25, None)]


def test_a_question_that_comes_again_between_trials_stands_in_the_trial_before(tmp_path):
    messages = [Session(t=0, participant="p", task="bumper")]
    for number in 1, 2, 3:
        messages += shown(number, "", "red", 0.15)
    for name, t, value in ("tired", 3.6, 10.0), ("tired", 7.6, 30.0), ("fun", 7.7, 5.0):
        messages.append(Answer(t=t, name=name, value=value, response="rating"))
    trials = load_recording(record(tmp_path / "r.sqlite", messages)).trials
    assert trials.select("tired", "fun").rows() == [(10, 5), (None, 5), (30, 5)]


def test_a_scene_is_the_same_whatever_last_digits_a_system_generated(tmp_path):
    messages = [Session(t=0, participant="p", task="bumper")]
    for number, vy in enumerate((0.0, 1e-12, -1e-12, 1e-3), 1):
        table = replace(PLAIN, ball=replace(PLAIN.ball, vy=vy))
        messages += shown(number, "", "red", 0.15, table=table)
    file = record(tmp_path / "r.sqlite", messages)
    assert load_recording(file).trials["scene"].to_list() == [*["straight"] * 3, "straight~2"]
    assert len(load_data(file).scenes) == 2


def test_stopped_trials_and_varied_scenes_read_back_as_they_were_shown(tmp_path):
    messages = [
        Session(t=0, participant="p", task="bumper"),
        *shown(1, "fast", "red", 0.15, 0.525, table=TASK.vary(PLAIN, speed=2)),
        *shown(2, "cut", "red", 0.15, 0.45, ["ended_by_hook"]),
        *shown(3, "plain", "red", 0.15, flags=["hook_dropped"]),
    ]
    export_recording(file := record(tmp_path / "r.sqlite", messages), tmp_path)
    trials = pl.read_csv(tmp_path / "trials.csv")
    assert trials["scene"].to_list() == ["straight", "straight~2", "straight~2"]
    assert trials["counted"].to_list() == [True, True, False]
    assert trials["score"][1] == 20 + 100 * 3 / 4  # The polls up to 0.4 s were shown.
    assert [s.ball.vx for s in load_scenes(tmp_path / "scenes")[1]] == [600, 300]
    for data in (load_data(file), load_data(tmp_path / "key_series.csv", tmp_path / "scenes")):
        assert (len(data.scenes), data.counts.sum()) == (2, 6 + 4)


def test_columns_keep_values_of_any_kind_and_in_any_number():
    names = UniqueNames()
    rows = [{("t", "a"): True, ("t", "A"): 2**64 - 1}, {("t", "a"): 2}]
    table = joined(pl.DataFrame(user_columns([row], names)) for row in rows)
    assert table.to_dict(as_series=False) == {"a": ["true", "2"], "t_A": [str(2**64 - 1), None]}
    wide = user_columns([{("t", str(n)): n for n in range(MOST_COLUMNS + 1)}], UniqueNames())
    assert json.loads(wide[-1][0]) == {f"t_{MOST_COLUMNS}": MOST_COLUMNS}


def test_one_person_in_two_files_reads_back_as_two_sets_of_trials(study, tmp_path):
    export_recording([study / f"{SECRET}{n}.sqlite" for n in (0, 3)], tmp_path)
    data = load_data(tmp_path / "key_series.csv", tmp_path / "scenes")
    assert (len(data.people), data.counted["block"].to_list()) == (1, ["plain", "window"] * 2)
