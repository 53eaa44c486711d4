import json
from pathlib import Path
from typing import Annotated

import numpy as np
import polars as pl
import pytest

import caromlab as cl
from caromlab.agents.bumper.measures import person_scores
from caromlab.agents.data.levels import split_data
from caromlab.agents.fitting.per_level import level_paths
from caromlab.envs.matched import generate_scenes
from caromlab.services.cli.compare import compare
from caromlab.services.cli.fit import fit
from caromlab.services.cli.long_work import FitOptions
from caromlab.services.long_runs import Runner, run_comparison, run_fit

TABLES = generate_scenes("bumper", 4, vary={"speed": [2, 4]}, labels={"answer": "mine"})


def lazy(observation, p: Annotated[float, cl.Free(0.05, 0.95)] = 0.3):
    return [(1 - p) / 2, p, (1 - p) / 2]


def keys(stopped_s=None):
    """Everyone holds red from 0.25 s. `stopped_s` says when each person's trials were stopped."""
    return pl.DataFrame(
        {"participant": who, "scene": table.name, "time_s": 0.25, "key": "red", "stopped_s": stop}
        for who, stop in (stopped_s or {"a": None, "b": None}).items()
        for table in TABLES
    )


@pytest.fixture(scope="module")
def choices():
    """The share of hole 2 is 3/4 with sound, 1/2 without, and 1/4 where no block is given."""
    worlds = cl.get_task("plinko").generate(2)
    blocks = {("x", "sound"): "2221", ("y", "vision"): "2213", (None, ""): "2113"}
    rows = [
        {"participant": who, "scene": w.name, "response": hole, "block": block, "condition": how}
        for (block, how), holes in blocks.items()
        for who, hole in zip("abcd", holes, strict=True)
        for w in worlds
    ]
    return cl.load_data(rows, worlds)


def test_each_level_is_fitted_to_its_own_trials_in_its_own_condition(choices):
    fits = cl.fit(lazy, choices, by="block", starts=1, jobs=1)
    assert list(fits) == ["x", "y", None]
    found = fits.to_frame().select("block", pl.col("value").round(2)).rows()
    assert found == [("x", 0.75), ("y", 0.5), (None, 0.25)]


def test_spellings_of_a_condition_are_one_level(choices):
    parts = split_data(choices, "condition")
    assert {key: len(part.trials) for key, part in parts.items()} == {
        ("sound",): 8,
        ("vision",): 16,
    }


def test_an_unknown_label_is_refused_with_those_that_exist(choices):
    with pytest.raises(cl.InputError, match=r"no trial has the label 'blok'; there are .*block"):
        cl.compare("random", choices, by="blok")


def test_the_labels_of_scenes_are_columns_of_the_trials():
    data = cl.load_data(keys(), TABLES)
    assert data.trials["speed"].to_list() == [2, 4] * 8
    assert list(split_data(data, ["answer", "speed"])) == [("mine", 2), ("mine", 4)]


def test_the_commands_give_a_result_and_a_file_for_each_level(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    cl.save_scenes(cl.get_task("bumper"), TABLES, "tables")
    keys().write_csv("keys.csv")
    options = FitOptions(scenes=[Path("tables")], by=("speed",), starts=1, jobs=1, json=True)
    for stem in ("clock-fit", "clock-fit-2"):
        fit("clock", ["keys.csv"], options=options)
        levels = json.loads(capsys.readouterr().out)["levels"]
        assert [it["out"] for it in levels] == [f"{stem}-speed-2.json", f"{stem}-speed-4.json"]
        assert json.loads(Path(levels[1]["out"]).read_text())["data"] == "keys.csv (speed=4)"
    compare("keys.csv", folds=2, options=options)
    for level in json.loads(capsys.readouterr().out)["levels"]:
        names = [
            table.name for table in TABLES if table.labels["speed"] == level["labels"]["speed"]
        ]
        assert list(level["fold_of_scene"]) == names


def test_recovery_is_checked_for_each_level_and_leaves_no_file(choices, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    agent, runner = f"{__name__}:lazy", Runner(jobs=1)
    options = {"by": ["condition"], "recover": 1, "starts": 1}
    fits, _ = run_fit(agent, choices, [], runner, **options)
    (models, _), written = run_comparison(
        [agent, "random"], choices, [], runner, folds=2, baselines=False, **options
    )
    for document in (fits, models):
        assert [it["labels"]["condition"] for it in document["levels"]] == ["sound", "vision"]
    assert written == list(tmp_path.iterdir()) == []


def test_levels_that_look_alike_get_files_of_their_own():
    paths = level_paths(Path("fit.json"), ["g"], [("a/b",), ("a b",), ("A b",), ("../..",)])
    assert len({str(path).lower() for path in paths}) == 4
    assert {path.parent for path in paths} == {Path()}


def test_a_trial_that_ended_early_counts_only_for_the_polls_that_were_shown():
    data = cl.load_data(keys({"a": 0.3, "b": 0.45, "c": 0.05}), TABLES)
    assert data.people == ("a", "b")
    assert data.counts[data.rows_of([0])].tolist() == [[2, 0, 0], [2, 0, 0], [0, 2, 0], [0, 1, 0]]
    assert {len(episode.observations) for episode in data.episodes()} == {4}
    sign = np.where(data.answers == 1, 1, -1)
    assert np.allclose(person_scores(data), 20 + 100 * np.outer([1 / 3, 2 / 4], sign))
    alone = cl.fit("clock", data.select_people(["a"]), starts=1, jobs=1)
    among = cl.fit("clock", data, people=["a"], folds=2, starts=1, jobs=1)
    assert among.params == alone.params
    assert np.isfinite(among.file.cross_validated["deviation"])
