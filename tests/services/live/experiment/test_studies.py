"""Whole studies through the real experiment, against a clock that jumps."""

import random
from pathlib import Path

import pytest

from caromlab.envs.bumper.table import Box
from caromlab.envs.bumper.task import TASK
from caromlab.envs.errors import InputError
from caromlab.envs.scene_files import decode_scene, save_scenes
from caromlab.envs.task import get_task
from caromlab.services.live.experiment.checks import check_study
from caromlab.services.rig.file import make_rig
from caromlab.services.rig.study.base import Participant, Study
from caromlab.services.rig.study.loading import load_study
from caromlab.services.rig.study.rehearsal import rehearse_study
from caromlab.services.rig.study.sequence import FinishedTrial, Sequencer, key_of
from caromlab.services.rig.study.steps import Ask, PlacedTrial, PlannedTrial, TextPage
from caromlab.streaming.messages.questions import Answer
from caromlab.streaming.messages.system import Control, Note
from caromlab.streaming.messages.task import Phase, Scene, Trial
from tests.services.live.experiment.rehearsal import Rehearsal, tap
from tests.services.live_support import short_table

ROOT = Path(__file__).parents[4]
SURE = 'ask = [{ name = "sure", text = "Sure?", response = "choice", options = ["no", "yes"] }]'
CHECK = '{ name = "c", text = "Two?", response = "choice", options = [1, 2], correct = 2 }'
FAST = {"tick_s": 0.02, "window": {"refresh_hz": 20}}


@pytest.fixture
def rehearse(tmp_path):
    """In every trial red is right, and the key Z stands for red."""
    occluders = (Box(650, 250, 700, 350),)
    save_scenes(TASK, [short_table(n, occluders=occluders) for n in "ab"], tmp_path / "tables")

    def make(text, **tables):
        head = 'version = 1\ntask = "bumper"\nswap_colours = false\n'
        (tmp_path / "study.toml").write_text(head + text.replace("TABLES", 'scenes = ["tables"]'))
        return Rehearsal("bumper", study=load_study(tmp_path / "study.toml"), **FAST, **tables)

    return make


def holding(run, *keys):
    for number, key in enumerate(keys, 1):
        run.on(Trial, *tap(0.05, key, 0.7), event="onset", trial=number)
    return run


def answering(run, *keys):
    """Choose each of these options in turn."""
    left = list(keys)

    def answer():
        for cue in (*tap(0.1, left.pop(0)), *tap(0.3, "space")):
            run.later(*cue)

    return run.on(Phase, (0, answer), name="question")


def screens(run):
    return [phase.name for phase in run.of(Phase) if phase.name != "blank"]


def outcome(run):
    return [note.data["outcome"] for note in run.of(Note, kind="outcome")]


def test_each_block_shows_its_own_version_of_the_same_scenes(rehearse):
    blocks = """
        [[blocks]]
        name = "plain"
        TABLES
        [[blocks]]
        name = "fast"
        TABLES
        speed = 2
        occluders = false
        feedback = false
        [[blocks]]
        name = "brief"
        TABLES
        time_limit_s = 0.25
        labels = { speed = "usual" }
    """
    run = rehearse(blocks).run()
    shown, onsets = run.of(Scene), run.of(Trial, event="onset")
    lasted_s = [end.t - onset.t for onset, end in zip(onsets, run.ends, strict=True)]
    assert lasted_s == pytest.approx([0.6, 0.6, 0.3, 0.3, 0.25, 0.25], abs=0.002)
    assert [len(decode_scene(s.scene, "")[1].occluders) for s in shown] == [1, 1, 0, 0, 1, 1]
    assert {s.name for s in shown} == {"a", "b", *(f"{n}_occluders-false_speed-2" for n in "ab")}
    assert [
        (s.labels["speed"], s.labels["occluders"], s.labels["feedback"]) for s in shown[::2]
    ] == [
        (1, True, True),
        (2, False, False),
        ("usual", True, True),
    ]
    assert (screens(run).count("feedback"), outcome(run)) == (4, ["finished"])


def test_questions_come_before_the_feedback_and_again_after_a_redo(rehearse):
    run = answering(rehearse(f'[[blocks]]\nname = "x"\nTABLES\n{SURE}'), "1", "2", "1")
    run.on(Answer, (0.1, Control(command="redo")), trial=1).run()
    assert screens(run) == ["stimulus", "question", "feedback"] * 3 + ["finished"]
    assert [(a.trial, a.block, a.value) for a in run.of(Answer)] == [
        (1, "x", "no"),
        (2, "x", "yes"),
        (3, "x", "no"),
    ]
    assert [scene.position for scene in run.of(Scene)] == [1, 1, 2]


def test_no_question_is_asked_about_a_trial_after_another_has_come_between(rehearse):
    run = answering(rehearse(f'[[blocks]]\nname = "x"\nTABLES\n{SURE}'), *"111")
    run.on(Trial, (0.1, Control(command="redo", trial=1)), event="onset", trial=2).run()
    assert [step.trial for step in run.of(Trial, flags=["redo"])] == [1, 2]
    assert [answer.trial for answer in run.of(Answer)] == [1, 3, 4]


@pytest.mark.parametrize(
    ("keys", "more", "practice", "ending", "met"),
    [
        ("zmzz", "", 4, "finished", [None]),
        ("mzmzmz", "", 5, "dismissed", []),
        ("mzmzmz", ', on_failure = "go-on"', 5, "finished", [False]),
    ],
)
def test_practice_goes_on_to_the_criterion(rehearse, keys, more, practice, ending, met):
    blocks = f"""
        [[blocks]]
        name = "warm"
        TABLES
        practice = true
        criterion = {{ correct = 2, of = 2, max_trials = 5{more} }}
        [[blocks]]
        name = "x"
        TABLES
        trials = 1
    """
    run = holding(rehearse(blocks), *keys).run()
    assert (len(run.of(Scene, practice=True)), outcome(run)) == (practice, [ending])
    assert [s.labels.get("criterion_met") for s in run.of(Scene, practice=False)] == met


@pytest.mark.parametrize(("keys", "ending"), [("12", "finished"), ("11", "dismissed")])
def test_a_failed_check_leads_back_to_the_instructions(rehearse, keys, ending):
    text = f'instructions = "Hold {{red}}."\nchecks = [{CHECK}]\ncheck_attempts = 2\n'
    run = answering(rehearse(text + '[[blocks]]\nname = "x"\nTABLES\ntrials = 1'), *keys).run()
    texts = [phase.text.split("\n")[0] for phase in run.of(Phase)[:5]]
    assert texts == ["Hold Z.", "Two?", "That was not right.", "Hold Z.", "Two?"]
    assert (outcome(run), len(run.ends)) == ([ending], ending == "finished")


def test_a_block_with_sound_is_explained_and_heard_and_the_other_is_not(tmp_path):
    blocks = '{ name = "a", generate = 1 }, { name = "b", generate = 1, condition = "sound" }'
    (file := tmp_path / "s.toml").write_text(
        f'version = 1\ntask = "plinko"\nexamples = 0\nblocks = [{blocks}]'
    )
    run = Rehearsal("plinko", study=load_study(file), protocol={"instructions": "paper"}, **FAST)
    run.on(Trial, *tap(0.2, "1"), event="onset").run()
    assert [name for name in screens(run) if name != "fixation"] == [
        *("instructions", "instructions", "stimulus", "instructions", "sound", "stimulus"),
        "finished",
    ]
    assert [scene.condition for scene in run.of(Scene)] == ["", "sound"]


class Ladder(Study):
    """It keeps its level in itself, which a replay must not carry over."""

    task, level = "bumper", 0

    def next(self, history):
        if not history.steps:
            return TextPage("Hello")
        if history.trials:
            self.level += 1 if history.trials[-1].correct else -1
        labels = {"level": self.level, "luck": history.random.random()}
        trial = PlannedTrial(short_table("t"), labels=labels, feedback=False, swap_colours=False)
        return trial if len(history.trials) < 4 else None


def levels(run):
    aborted = {step.trial for step in run.of(Trial, event="abort")}
    return [scene.labels["level"] for scene in run.of(Scene) if scene.trial not in aborted]


def test_a_python_study_follows_the_attempt_that_counts_after_a_redo():
    run = holding(Rehearsal("bumper", study=Ladder(), **FAST), *"zzmzzzz")
    run.on(Trial, (0.1, Control(command="redo", trial=1)), event="onset", trial=2).run()
    assert [step.trial for step in run.of(Trial, flags=["redo"])] == [1, 2]
    assert levels(run) == [0, -1, 0, 1]


@pytest.mark.parametrize("python", [False, True])
def test_a_session_resumes_from_any_point_as_it_went_on(rehearse, python):
    blocks = f"""
        checks = [{CHECK}]
        [[blocks]]
        name = "warm"
        TABLES
        practice = true
        criterion = {{ correct = 2, of = 2 }}
        [[blocks]]
        name = "x"
        TABLES
        {SURE}
    """
    run = Rehearsal("bumper", study=Ladder(), **FAST) if python else rehearse(blocks)
    answering(holding(run, *"zmzzzz"), *"1212").run()
    shown = {scene.trial: scene for scene in run.of(Scene)}
    results = [m for m in run.sent if isinstance(m, Answer) or m in run.ends]
    for count, coming in enumerate([*results, None]):
        finished = [FinishedTrial(shown[m.trial], m) for m in results[:count] if m in run.ends]
        answers = [m for m in results[:count] if isinstance(m, Answer)]
        sequencer = Sequencer(run.study, run.rig, Participant("p1"), finished, answers)
        while not isinstance(step := sequencer.step, PlacedTrial | Ask | None):
            sequencer.go_on()
        if isinstance(coming, Trial):
            assert (step.key, step.labels) == (key_of(s := shown[coming.trial]), s.labels)
        else:
            assert (step and (step.question.name, step.trial)) == (
                coming and (coming.name, coming.trial)
            )


def test_a_python_study_that_was_changed_cannot_be_resumed():
    run = holding(Rehearsal("bumper", study=Ladder(), **FAST), *"zzzz").run()
    changed, finished = Ladder(), map(FinishedTrial, run.of(Scene), run.ends)
    changed.level = 5
    with pytest.raises(InputError, match="Ladder: trial 1 was run with"):
        assert Sequencer(changed, run.rig, Participant("p1"), finished).step


@pytest.mark.parametrize(
    ("step", "message"),
    [
        (lambda h: TextPage("again"), "over 1000 pages in a row"),
        (lambda h: PlannedTrial(short_table("t")), "has not ended after 2000 steps"),
        (lambda h: None, "it gives no trial"),
        (lambda h: "text", "where a PlannedTrial"),
        (lambda h: h.trials[0], r"IndexError.*test_studies.py, line \d+"),
        (lambda h: PlannedTrial(get_task("plinko").generate(1)[0]), "needs a bumper scene"),
        (lambda h: None if h.steps else TextPage(str(random.random())), "history.random"),
    ],
)
def test_a_faulty_python_study_is_refused_ahead(step, message):
    study = type("Mine", (Study,), {"task": "bumper", "next": staticmethod(step)})
    with pytest.raises(InputError, match=f"Mine: .*{message}"):
        check_study(make_rig("bumper"), load_study(study))


def test_the_example_staircase_settles_at_a_persons_threshold():
    def respond(trial, number):
        response = "red" if trial.labels["speed"] < 2 else "green"
        return Trial(trial=number, event="end", response=response, answer="red")

    study = load_study(f"{ROOT / 'examples' / 'staircase.py'}:Staircase")
    steps = list(rehearse_study(study, make_rig("bumper"), Participant("p"), respond))
    assert {step.labels["speed"] for step in steps[-20:]} == {1.728, 2.074}


def test_the_docs_show_the_example_files():
    study, code = ROOT / "examples/occlusion-study/study.toml", ROOT / "examples/staircase.py"
    assert study.read_text() in (ROOT / "docs/guides/design-a-study.md").read_text("utf-8")
    assert code.read_text().split('"""\n\n', 1)[1] in (
        ROOT / "docs/reference/study-file.md"
    ).read_text("utf-8")
