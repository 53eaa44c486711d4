import re
import shutil
import sys
from pathlib import Path

import pytest

from caromlab.envs.errors import InputError
from caromlab.services.live.experiment.checks import check_study
from caromlab.services.live.experiment.trial_list import make_plan
from caromlab.services.rig.file import make_rig
from caromlab.services.rig.study.base import Participant
from caromlab.services.rig.study.loading import load_study
from caromlab.services.rig.study.steps import Ask, PlacedBreak

FORMATS = Path(__file__).parents[3] / "formats"
STORED = FORMATS / "study-v1.toml"
RIG = make_rig("bumper")


@pytest.fixture
def file(tmp_path):
    for scene in FORMATS.glob("*-scene-v1.json"):
        shutil.copy(scene, tmp_path)
    return tmp_path / "study.toml"


def test_the_stored_example_gives_what_it_always_gave():
    study = load_study(STORED)
    check_study(RIG, study)
    plan = make_plan(RIG, Participant("p1", "fast", 2), study)
    assert [trial.block for trial in plan.practice] == ["practice"] * 3
    assert [trial.block for trial in plan.trials] == ["brief"] * 4 + ["plain"] * 4 + ["extra"]
    assert [(trial.scene.name, trial.swapped) for trial in plan.trials[:3]] == [
        ("table_7_1_speed-2", True),
        ("table_7_2_speed-2", True),
        ("table_7_3_speed-2", False),
    ]
    assert plan.trials[0].labels == {
        "site": "north",
        "group": "fast",
        "block_order": "brief > plain",
        "aid": "model",
        "speed": 2,
        "hook": "show-model",
        "hook_paths": False,
        "time_limit_s": 1.5,
        "feedback": True,
        "catch": False,
    }
    asked = [step.question.name for step in plan.steps if isinstance(step, Ask)]
    assert asked == ["consent", "age", "keys", *["confidence"] * 4, "remarks"]
    assert [s.trials_done for s in plan.steps if isinstance(s, PlacedBreak)] == [4, 8]
    assert study.stored()["text"] == STORED.read_text()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_study_reads_the_same_however_notepad_saves_it(file, encoding):
    file.write_text(STORED.read_text(), encoding, newline="\r\n")
    assert load_study(file).settings.questions == load_study(STORED).settings.questions


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("repeats", "repeat", "'blocks.brief.repeat'; did you mean 'blocks.brief.repeats'?"),
        ("speed", "sped", "groups.fast: unknown key 'sped'; did you mean 'speed'?"),
        ("seed = 7", "repeats = 2", "it belongs in [[blocks]]"),
        ("seed = 7", 'fixation = "gaze"', "it belongs in the rig"),
        ("feedback = false", 'consent = "Yes?"', "it belongs above the tables"),
        ("latin-square", "latin square", "did you mean 'latin-square'?"),
        ("max_trials", "max_trails", "did you mean 'blocks.practice.criterion.max_trials'?"),
        ('"rating" }', '"ratings" }', "blocks.plain.ask.response cannot be 'ratings'"),
        ("version = 1", "version = 2", "study format 2 is newer"),
        ("trials = 4", "trials = 7", "blocks.brief.trials is 7, with only 3 scenes"),
        ("repeats = 2", "repeats = 0", "at `blocks.brief.repeats`"),
        ("bumper-scene-v1", "nothing", "blocks.plain.catch: "),
        ("bumper-scene-v1", "plinko-scene-v1", "a plinko scene, where bumper scenes are needed"),
        ("repeats = 2", "where = { speed = 3 }", "no scene fits where.speed = 3"),
        ("speed = 2", "speed = 5000", "speed = 5000"),
        ("correct = 2,", "correct = 4,", "no one can get 4 of 3 trials correct"),
        ("correct = 2,", "score = 121,", "the best score is 120"),
        ("max_trials = 6", "max_trials = 2", "no one can finish 3 trials"),
        ("practice = true", "", "`criterion` needs practice = true"),
        ('"brief"', '"plain"', "two blocks are both called 'plain'"),
        ('name = "brief"', "", "[[blocks]] number 3 needs a `name`"),
        ('["fast"]', '["fats"]', "there is no group 'fats'; did you mean 'fast'?"),
        ('"remarks"', '"age"', "two questions are both called 'age'"),
        (', correct = "one"', "", "the check 'keys' needs `correct`"),
        ('"confidence"', '"aid"', "'aid' names a label, and also a rating question after a trial"),
        ('"confidence"', '"age"', "and also a number question of the session"),
        ("aid =", "score =", "'score' names a label, and also a column that every export has"),
        ("site =", "group =", "the label 'group' is 'slow' for the person"),
        ("show-model", "show-modle", "blocks.brief: there is no hook 'show-modle'"),
        ("paths = false", "path = false", "blocks.brief: hook show-model: set.path"),
        ("paths = false", 'model = "sequential"', "the rig has no model 'sequential'"),
        ('hook = "show-model"', "", "there is no `hook`"),
        ('"show-model"\nset = { paths = false }', '"gaze-window"', "it needs gaze"),
        ("feedback = false", 'condition = "sound"', "bumper has no condition 'sound'"),
        ("site =", "catch =", "the label 'catch' is true or false, not 'north'"),
        ("site =", "hook =", "'hook' is among the labels, where it has no effect"),
        ('"north"', "2031-05-06", "labels.site: a label is"),
        ("[[groups]]", "[[groups.a]]", "groups is a list of tables"),
        ("go_on", "goon", "words.goon"),
        ("How old", "\u4f55\u6b73", "the question 'age': the font cannot draw"),
    ],
    ids=lambda value: value[:16],
)
def test_a_faulty_study_is_refused_with_the_key_and_the_cause(file, old, new, message):
    file.write_text(STORED.read_text().replace(old, new), "utf-8")
    with pytest.raises(InputError, match=re.escape(message)) as caught:
        check_study(RIG, load_study(file))
    assert str(caught.value).startswith(f"{file}: ")
    assert "\n" not in str(caught.value)


def test_a_study_needs_a_rig_of_its_task():
    with pytest.raises(InputError, match="it is a bumper study, and the rig is for plinko"):
        check_study(make_rig("plinko"), load_study(STORED))


@pytest.mark.parametrize(
    ("name", "message"),
    [("gone.toml", "no such study file"), ("math:pi", "is not a caromlab"), ("gone:x", "imported")],
)
def test_a_name_that_is_no_study_is_refused(name, message):
    with pytest.raises(InputError, match=message):
        load_study(name)


@pytest.mark.skipif(sys.platform != "linux", reason="the scenes' last digits are those of Linux")
def test_a_rig_gives_the_trials_that_the_first_release_gave():
    assert make_plan(make_rig("plinko"), "p07").digest.startswith("6652ce68cfd9dc9e")
    rig = make_rig("bumper", stimuli={"generate": True, "trials": 6, "seed": 5})
    assert make_plan(rig, "p07").digest.startswith("82e9f34c6c8d368d")


def test_the_papers_study_is_what_its_rig_runs():
    rig = make_rig("plinko")
    other = make_rig("plinko", stimuli={"trials": 3}, protocol={"break_every": 0})
    plan = make_plan(other, "p07", load_study("plinko-paper"))
    assert plan.digest == make_plan(rig, "p07").digest
    assert [s.trials_done for s in plan.steps if isinstance(s, PlacedBreak)] == [30, 60, 90, 120]
