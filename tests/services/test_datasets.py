import json

import numpy as np
import pytest

from caromlab.envs.bumper.task import TASK
from caromlab.envs.errors import InputError
from caromlab.envs.plinko.documents import make_world
from caromlab.envs.scene_files import save_scenes
from caromlab.envs.task import get_task
from caromlab.services.datasets import remarks, resolve_data
from caromlab.streaming.messages.task import KeyEdge, Session
from tests.recordings import PARTICIPANT, TABLE, record, session, trial

CORRECT_FROM_400_MS = [0, 0, 0] + [1] * 8


def person(participant, simulated=False, **fields):
    yield Session(t=0, participant=participant, task="bumper", simulated=simulated)
    yield from trial(1, 1.0, **fields)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("recordings")
    record(folder / "a.sqlite", session())
    record(folder / "b.sqlite", person("b", swapped=True))
    record(folder / "demo.sqlite", person("simulated", simulated=True))
    return folder


def test_recordings_are_pooled_with_swaps_undone_and_nothing_dropped_silently(folder):
    data = resolve_data(folder)
    assert (data.people, data.scenes) == ((PARTICIPANT, "b"), (TABLE,))
    assert data.actions.tolist() == [CORRECT_FROM_400_MS] * 2
    assert (set(data.gaze.person), np.nanmean(data.gaze.x)) == ({0}, 100)
    assert remarks(data) == [
        "Trials left out of a.sqlite: 1 redone, 1 aborted, 1 unfinished.",
        "Simulated participants left out: demo.sqlite.",
        "Simulated, replayed or mouse gaze was used: a.sqlite.",
        f"Only first viewings count. Repeats left out: {PARTICIPANT} on {TABLE.name}.",
    ]


def test_simulated_people_alone_are_analysed_and_said_to_be_so(folder):
    data = resolve_data(folder / "demo.sqlite")
    assert data.people == ("demo",)
    assert "are simulated" in data.notes[0]


def test_a_first_viewing_is_the_earliest_whatever_the_files_are_called(tmp_path):
    record(tmp_path / "day9.sqlite", person("b"))
    record(tmp_path / "day10.sqlite", (m for m in person("b") if not isinstance(m, KeyEdge)))
    assert resolve_data(tmp_path).actions.tolist() == [CORRECT_FROM_400_MS]


def test_only_those_named_are_excluded_and_a_typo_is_refused(folder):
    data = resolve_data(folder, exclude=[PARTICIPANT])
    assert (data.people, data.notes[-1]) == (("b",), f"Excluded as asked: {PARTICIPANT}.")
    with pytest.raises(InputError, match="has no participant 'B'"):
        resolve_data(folder, exclude=["B"])


def test_an_export_loads_like_its_recording(tmp_path, cli):
    file = record(tmp_path / "a.sqlite", person(PARTICIPANT, swapped=True, name="one"))
    assert cli("export", file, "--out", tmp_path / "tables").code == 0
    save_scenes(TASK, resolve_data(file).scenes, tmp_path / "shown")
    data = resolve_data(tmp_path / "tables" / "key_series.csv", tmp_path / "shown")
    assert (data.people, data.actions.tolist()) == ((PARTICIPANT,), [CORRECT_FROM_400_MS])


def test_recorded_conditions_are_analysed_by_name(tmp_path):
    record(tmp_path / "a.sqlite", person("a", condition="visible"))
    record(tmp_path / "b.sqlite", person("b", condition="occluded"))
    with pytest.raises(InputError, match="conditions 'visible', 'occluded'; choose one"):
        resolve_data(tmp_path)
    data = resolve_data(tmp_path, conditions=["occluded"])
    assert (data.people, data.conditions) == (("b",), ("occluded",))
    assert "1 of another condition ('visible')" in data.notes[0]


@pytest.mark.parametrize(
    ("condition", "options", "cause"),
    [
        ("Sound_Occluded", ["--condition", "Sound_Occluded"], "scored without sound"),
        ("blur", [], "its condition is 'blur'"),
    ],
)
def test_another_condition_is_kept_but_not_scored_as_the_default(
    tmp_path, cli, condition, options, cause
):
    save_scenes(get_task("plinko"), [make_world("w", (), 1)], tmp_path / "worlds")
    (tmp_path / "a.csv").write_text(f"participant,scene,response,condition\na,w,1,{condition}\n")
    data = [tmp_path / "a.csv", *options, "--scenes", tmp_path / "worlds"]
    assert json.loads(cli("data", "check", *data, "--json").out)["condition"] == condition
    for command in (["fit", "uniform"], ["reproduce"]):
        code, _, err = cli(*command, *data, "--out", tmp_path / "out.json")
        assert (code, cause in err) == (1, True)


def test_check_summarises_the_data(folder, cli):
    result = json.loads(cli("data", "check", folder, "--json").out)
    assert (result["people"], result["trials"], len(result["remarks"])) == (2, 2, 4)
    assert result["mean_score"] == pytest.approx(20 + 100 * 8 / 11)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["plinko2021"], "plinko2021: no such file, folder or study (plinko2022,"),
        (["a.csv"], "a.csv: name the scenes that it refers to, with --scenes"),
        (["a.csv", "jtap2025"], "give one study or one CSV"),
        (["jtap2025", "--scenes", "."], "has its own scenes"),
        (["."], "holds no .sqlite recordings"),
    ],
)
def test_data_that_cannot_be_resolved_get_one_line(tmp_path, monkeypatch, cli, arguments, cause):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.csv").touch()
    code, _, err = cli("data", "check", *arguments)
    assert (code, err.count("\n")) == (1, 1)
    assert cause in err
