import json
import pickle
import re
import shutil

import msgspec
import numpy as np
import pytest

import caromlab as cl
from caromlab.agents.data.csv_writer import write_csv
from caromlab.agents.data.exclusions import flag_people
from caromlab.agents.fitting.recovery import simulate_people
from caromlab.envs.bumper.task import TASK
from caromlab.envs.errors import InputError
from caromlab.envs.scene_files import save_scenes
from caromlab.services.datasets import load_data, remarks, resolve_data, summary
from caromlab.services.records.export import export_recording
from caromlab.services.records.loading import load_recording
from caromlab.streaming.bus import Bus
from caromlab.streaming.hub import running_hub
from caromlab.streaming.messages.task import KeyEdge, Prediction, Session, Trial
from tests.recordings import PARTICIPANT, TABLE, record, session, trial
from tests.services.records.test_response_types import session as toy_session
from tests.toy_tasks import CHOICE, POINT, TOYS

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
    assert (data.people, data.scenes) == ((PARTICIPANT, "b"), [TABLE])
    assert data.actions.tolist() == [CORRECT_FROM_400_MS] * 2
    assert (set(data.gaze.person), np.nanmean(data.gaze.x)) == ({0}, 100)
    assert data.counts.sum(axis=1).tolist() == [3] * 11
    reasons = {"practice", "redone", "aborted", "unfinished", "simulated"}
    assert set(data.trials["reason"]) == {None, *reasons}
    for said in (*reasons, "Simulated, replayed or mouse gaze was used: a.sqlite."):
        assert said in " ".join(remarks(data))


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


def test_recorded_conditions_are_analysed_by_name(tmp_path, cli):
    record(tmp_path / "a.sqlite", person("a", condition="visible"))
    record(tmp_path / "b.sqlite", person("b", condition="occluded"))
    described = json.loads(cli("data", "check", tmp_path, "--json").out)["conditions"]
    assert {name: part["trials"] for name, part in described.items()} == {
        "visible": 1,
        "occluded": 1,
    }
    assert cli("data", "check", tmp_path).out.count("mean") == 2
    with pytest.raises(InputError, match="conditions 'visible', 'occluded'; choose one"):
        resolve_data(tmp_path)
    data = resolve_data(tmp_path, conditions=["occluded"])
    assert (data.people, data.conditions) == (("b",), ("occluded",))
    assert "of another condition ('visible'): 1" in data.notes[0]


@pytest.mark.parametrize("task", TOYS, ids=repr)
def test_a_frame_of_any_response_type_loads_flags_and_reads_back(task, tmp_path):
    scenes, response = task.generate(30), task.response
    right = [response.encode(task.answer(scene)) for scene in scenes]
    rows = {
        "participant": ["a"] * 30 + ["b"] * 30 + ["late"],
        "scene": [scene.name for scene in (*scenes, *scenes, scenes[0])],
        **response.columns("response", [*right, *right[:1] * 30, None]),
    }
    data = load_data(rows, scenes)
    assert (data.people, data.counts.sum(), len(data.trials)) == (("a", "b"), 60, 61)
    assert data.select_people(["a"]).trials["correct"].all()
    assert data.actions[0].tolist() == response.outcomes_of(data.answers).tolist()
    assert {flag.person for flag in flag_people(data)} == {"b"}
    shifted = rows | response.columns("response", [*right[1:], right[0], *right, None])
    assert {flag.person for flag in flag_people(load_data(shifted, scenes))} == {"a"}
    write_csv(tmp_path / "a.csv", data.trials)
    again = pickle.loads(pickle.dumps(load_data(tmp_path / "a.csv", scenes)))
    assert again.trials[:60].select(data.trials.columns).equals(data.trials[:60])
    assert simulate_people("random", data).counts.sum(axis=1).tolist() == [2] * 30
    assert 0 < summary(data)[{"score": "mean_score"}.get(response.score_name, "accuracy")] < 1


@pytest.mark.parametrize("task", TOYS, ids=repr)
def test_a_recording_of_any_response_type_loads_like_its_export(task, tmp_path):
    file = record(tmp_path / "a.sqlite", toy_session(task))
    export_recording(file, tmp_path / "out")
    direct = load_data(load_recording(file))
    tabled = load_data(tmp_path / "out" / "trials.csv", tmp_path / "out" / "scenes")
    assert direct.trials.select("correct", "rt_ms").rows() == [(True, 750)] * 8
    assert tabled.trials.select(direct.trials.columns[:-5]).equals(direct.trials[:, :-5])
    assert (tabled.scenes, tabled.counts.tolist()) == (direct.scenes, direct.counts.tolist())


def test_a_copy_of_a_recording_does_not_count_twice(tmp_path):
    shutil.copy(record(tmp_path / "a.sqlite", person("a")), tmp_path / "backup.sqlite")
    data = load_data([tmp_path, tmp_path / "a.sqlite"])
    assert (len(data.trials), "as a copy of" in data.notes[0]) == (1, True)


def test_a_click_outside_its_bounds_is_refused_with_its_line():
    rows = {"participant": "a", "scene": "spot-0", "response_x": [5, 900], "response_y": [5, 5]}
    with pytest.raises(InputError, match="line 3: an action lies from"):
        load_data(rows, POINT.generate(1))


def test_a_data_set_shows_itself_briefly_and_text_stays_text():
    rows = {"participant": ["<b>"], "scene": "spot-0", "response": "a", "condition": "<i>"}
    data = load_data(rows, CHOICE.generate(1))
    assert len(repr(data)) < 120
    assert not re.search("<[bi]>", data._repr_html_())


def test_check_summarises_the_data(folder, cli):
    result = json.loads(cli("data", "check", folder, "--json").out)
    assert (result["people"], result["trials"], result["repeated_viewings"]) == (2, 3, 1)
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


def test_a_trial_that_ended_before_contact_is_left_out_by_every_route(tmp_path):
    def cut_short():
        for message in person("short"):
            early = isinstance(message, Trial) and message.event == "end"
            yield msgspec.structs.replace(message, t=1.6) if early else message

    record(tmp_path / "whole.sqlite", person("whole"))
    record(tmp_path / "short.sqlite", cut_short())
    tables, data = cl.load_recording(tmp_path), resolve_data(tmp_path)
    assert tables.trials["flags"].to_list() == ["ended_early", ""]
    assert sorted(data.trials["reason"].fill_null("")) == ["", "ended early"]
    assert data.counts.tolist() == resolve_data(tables.key_series, [TABLE]).counts.tolist()
    assert data.people == ("whole",)


def test_conditions_that_are_named_on_loading_are_pooled():
    world = cl.get_task("plinko").generate(1)[0]
    rows = {"participant": ["a", "b"], "scene": [world.name] * 2, "response": [1, 2]}
    data = cl.load_data(
        rows | {"condition": ["seen", "hidden"]}, [world], conditions=["seen", "hidden"]
    )
    assert data.for_analysis().counts.tolist() == [[1, 1, 0]]


def test_another_clients_prediction_does_not_pass_for_that_of_the_sessions_model(tmp_path):
    with running_hub(tmp_path / "a.sqlite") as address:
        for name in ("model online", "mine"):
            with Bus(address, name) as bus:
                bus.send(Prediction(model="online", trial=1, input_t=0, belief={"red": 1.0}))
    models = cl.load_recording(tmp_path).predictions["model"]
    assert models.to_list() == ["online", "online (from mine)"]
