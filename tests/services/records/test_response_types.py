"""Recordings of tasks from outside, with each type of response."""

import json
import math

import numpy as np
import PIL.Image
import polars as pl
import pytest
from msgspec.structs import replace

from caromlab.envs.scene_files import encode_scene
from caromlab.services.pages.page import Notice, ResultTable
from caromlab.services.pictures.show import show_trial
from caromlab.services.records.export import export_recording
from caromlab.services.records.loading import load_recording
from caromlab.services.records.player import PLAYED
from caromlab.services.records.report import write_report
from caromlab.services.records.timeline import Timeline
from caromlab.services.records.verify import verify_recording
from caromlab.streaming.messages.task import Click, KeyEdge, Prediction, Scene, Session, Trial
from tests.recordings import record
from tests.services.records.test_trials import assemble
from tests.toy_tasks import CHOICE, POINT, RATING, TOYS

TRIALS = 8


def given(t, value):
    is_key = isinstance(value, str)
    return KeyEdge(t=t, action=value, down=True) if is_key else Click(t=t, value=value)


def shown(task, number, scene, **end):
    t = 2.0 * number
    yield Scene(t=t - 0.2, trial=number, name=scene.name, scene=encode_scene(task, scene))
    yield Trial(t=t, trial=number, event="onset")
    yield Trial(t=t + 1, trial=number, event="end", **end)


def session(task, stated=False):
    """The person is right after 0.75 s. `knows` gives that outcome 0.5, and `late` is too late."""
    kind = task.response
    yield Session(t=0, participant="p", task=task.name)
    for number, scene in enumerate(task.generate(TRIALS), 1):
        t, answer = 2.0 * number, task.answer(scene)
        value, (outcome,) = kind.encode(answer), kind.outcomes_of([answer])
        belief = {kind.outcomes[outcome]: 0.5, kind.outcomes[outcome - 1]: 0.5}
        yield from shown(task, number, scene, response=value if stated else None)
        yield given(t + 0.75, value)
        for model, at in (("knows", t + 0.1), ("late", t + 0.8)):
            said = {"belief": belief, "action": value, "log_effort": float(number)}
            yield Prediction(t=at, model=model, trial=number, input_t=t, **said)


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("toys")
    return {task: record(folder / f"{task.name}.sqlite", session(task)) for task in TOYS}


@pytest.mark.parametrize("task", TOYS, ids=repr)
def test_the_tables_hold_the_response_and_the_whole_belief(task, files):
    kind, tables = task.response, load_recording(files[task])
    answers = [task.answer(scene) for scene in task.generate(TRIALS)]
    for name in ("response", "answer"):
        expected = kind.columns(name, [kind.encode(answer) for answer in answers])
        assert tables.trials.select(*expected).to_dict(as_series=False) == expected
    outcome = tables.trials.select("counted", "correct", "rt_s", "score", "flags")
    assert outcome.unique().rows() == [(True, True, 0.75, 1.0, "")]
    said = tables.predictions.filter(model="knows")
    belief = said.select(f"p_{name}" for name in kind.outcomes).fill_null(0).to_numpy()
    assert set(belief[np.arange(TRIALS), kind.outcomes_of(answers)]) == {0.5}
    for name, values in kind.belief_columns(belief).items():
        assert said[name].fill_null(0).to_numpy() == pytest.approx(values)
    assert verify_recording(files[task]).ok


@pytest.mark.parametrize("task", TOYS, ids=repr)
def test_a_trial_of_any_response_type_is_drawn(task, files, tmp_path):
    both, one = (
        show_trial(files[task], 1, tmp_path / f"{m}.png", width_px=200, model=m)
        for m in (None, "knows")
    )
    with PIL.Image.open(both) as taller, PIL.Image.open(one) as image:
        assert taller.height > image.height


def test_clicks_are_exported_and_replayed(files, tmp_path):
    assert export_recording(files[POINT], tmp_path)["clicks"] == TRIALS
    places = [(scene.x, scene.y) for scene in POINT.generate(TRIALS)]
    assert pl.read_csv(tmp_path / "clicks.csv").select("x", "y").rows() == places
    assert load_recording(files[RATING]).clicks["rating"].to_list() == [x / 2 for x, _ in places]
    with Timeline(files[POINT], PLAYED) as timeline:
        assert [m.value for _, m in timeline.between(0, math.inf) if type(m) is Click] == places
    export_recording(files[CHOICE], tmp_path, overwrite=True)
    assert not (tmp_path / "clicks.csv").exists()


@pytest.mark.parametrize("task", TOYS, ids=repr)
def test_the_report_scores_a_model_by_the_response_type(task, files, tmp_path):
    report = write_report(files[task], tmp_path / "report.html")
    table = next(b for b in report.blocks if isinstance(b, ResultTable) and "Log loss" in b.columns)
    knows, late = (dict(zip(table.columns, row, strict=True)) for row in table.rows)
    assert (knows["Silent (%)"], late["Silent (%)"]) == (0, 100)
    with_lapses = 0.99 / 2 + 0.01 / len(task.response.outcomes)
    assert knows["Log loss"].value == pytest.approx(-math.log(with_lapses))
    assert late["Log loss"].value == pytest.approx(math.log(len(task.response.outcomes)))
    if task is not CHOICE:
        middle = (100, 50) if task is POINT else (50,)
        distances = [
            math.dist(np.ravel(task.answer(scene)), middle) for scene in task.generate(TRIALS)
        ]
        assert late["Distance"].value == pytest.approx(np.mean(distances))
        assert knows["r of x" if task is POINT else "r of rating"] > 0.95


@pytest.mark.parametrize(
    ("task", "values", "stated", "response", "flags"),
    [
        (RATING, [0.0], None, 0.0, []),
        (RATING, [40.0], 0.0, 0.0, []),
        (RATING, [40.0, 50.0], 101.0, 40.0, ["invalid_response"]),
        (RATING, ["40"], None, None, ["unknown_action"]),
        (POINT, [(300.0, 5.0), (3.0, 5.0)], None, (3.0, 5.0), ["unknown_action"]),
        (POINT, [], 7.0, None, ["invalid_response"]),
        (CHOICE, [1.0], None, None, ["unknown_action"]),
    ],
)
def test_only_valid_input_answers(task, values, stated, response, flags):
    inputs = [given(2.5 + i / 10, value) for i, value in enumerate(values)]
    early = Click(t=1.9, value=9.0)
    (trial,) = assemble([*shown(task, 1, *task.generate(1), response=stated), early, *inputs])
    assert (trial.response, trial.counted, trial.flags) == (response, response is not None, flags)


def test_without_its_plug_in_a_recording_gives_what_it_can_and_says_why(tmp_path, caplog):
    def renamed(message):
        if isinstance(message, Scene):
            return replace(message, scene=message.scene | {"task": "absent"})
        return replace(message, task="absent") if isinstance(message, Session) else message

    file = record(tmp_path / "a.sqlite", map(renamed, session(POINT, stated=True)))
    why, audit = "the task 'absent' is not installed", verify_recording(file)
    assert (audit.ok, audit.trials, why in audit.warnings[0]) == (True, TRIALS, True)
    assert export_recording(file, tmp_path / "out")["clicks"] == TRIALS
    assert why in caplog.text
    tables, first = load_recording(file), POINT.generate(1)[0]
    assert json.loads(tables.trials["response"][0]) == [first.x, first.y]
    assert tables.trials.select("task", "counted").unique().rows() == [("absent", False)]
    assert set(tables.predictions.select("^p_.*$").sum_horizontal()) == {1}
    about = json.loads((tmp_path / "out" / "session.json").read_text())
    assert about["other_scenes"]["1"]["x"] == first.x
    blocks = write_report(file, tmp_path / "report.html").blocks
    assert any(why in block.text for block in blocks if isinstance(block, Notice))
