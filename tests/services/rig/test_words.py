"""Replaceable words, and the settings of a question."""

import re
import tomllib

import msgspec
import pytest

from caromlab.envs.errors import InputError
from caromlab.services.live.screen.display import Backdrop
from caromlab.services.live.screen.question_layout import QuestionLayout
from caromlab.services.live.screen.typeset import Typesetter
from caromlab.services.rig.file import make_rig
from caromlab.services.rig.procedure import TaskProcedure
from caromlab.services.rig.questions import Question
from caromlab.services.rig.words import Words, default_words
from caromlab.streaming.messages.gaze import SetupRequest, SetupResult, SetupView, Tracker
from caromlab.streaming.messages.system import Control
from caromlab.streaming.messages.task import Phase, Prediction, Trial
from tests.services.live.experiment.rehearsal import Rehearsal

NOT_OURS = "{reason}", "{tracker_text}", "{tracker}", "{model}"


def translated(task):
    """Each word becomes its number in the table, and keeps its placeholders."""
    names = default_words(task) | dict.fromkeys([f"key_{key}" for key in "zmcgq"], "")
    kept = (
        [p for p in re.findall(r"\{\w+\}", text) if p not in NOT_OURS] for text in names.values()
    )
    return {
        name: f"№{n} {' '.join(p)}" for n, (name, p) in enumerate(zip(names, kept, strict=True))
    }


def texts_in(part):
    if isinstance(part, tuple) and not isinstance(part, Backdrop):
        return {text for inner in part for text in texts_in(inner)}
    return {part} if isinstance(part, str) else set()


def in_english(frames):
    return {text for frame in frames for text in texts_in(frame) if re.search("[A-Za-z]", text)}


@pytest.mark.parametrize(
    ("task", "condition", "action"),
    [
        ("bumper", "", "red"),
        ("plinko", "sound-occluded", "1"),
        ("toy-point", "", (5.0, 5.0)),
        ("toy-rating", "", 5.0),
    ],
)
def test_with_all_words_replaced_no_english_reaches_a_frame(task, condition, action, monkeypatch):
    monkeypatch.setattr(TaskProcedure, "shows_feedback", True)
    protocol = {"instructions": None, "examples": 1, "example_plays": 1, "break_every": 1}
    session = Rehearsal(
        task,
        simulated=True,
        tick_s=0.1,
        words=(words := translated(task)),
        stimuli={"generate": True, "trials": 2},
        protocol=protocol | {"condition": condition, "fixation": "timed"},
        tracker={"kind": "fake-eyelink"},
        window={"show_model": "random"},
        models=[{"agent": "random"}],
    )
    link = {"eye": "left", "rate_hz": 1000, "screen_px": (1920, 1080), "simulated": True}
    session.later(0, Tracker(kind="fake-eyelink", needs_calibration=True, **link))
    failed = SetupResult(action="calibrate", ok=False, text="too large an error")
    session.on(SetupRequest, (0, SetupView(text="C: calibrate")), (0.5, failed))
    belief = {action: 1.0} if isinstance(action, str) else {}
    about = {"source": "model random#1", "model": "random", "input_t": 0, "belief": belief}
    session.on(Trial, (0, Prediction(trial=1, action=action, **about)), event="onset")
    session.on(Trial, (0, Control(command="pause")), event="end", trial=1)
    session.on(Phase, (0.5, Control(command="resume")), name="paused")
    frames = [frame for _, frame in session.run().views]
    assert not in_english(frames)
    shown = " ".join(texts_in(tuple(frames))).split()
    for name in "instructions_1", "calibration", "waiting_calibration", "operator_abort", "break":
        assert words[name].split()[0] in shown
    assert any(frame.overlay.caption for frame in frames)


def test_with_all_words_replaced_no_english_reaches_a_question():
    words, typesetter = Words("bumper", translated("bumper")), Typesetter("", (800, 600))
    for response in "choice", "rating", "number", "text":
        question = Question(
            "q", "?\n" * 20, response, (1, 2) * (response == "choice"), optional=True
        )
        assert not in_english(QuestionLayout(question, typesetter, words).frames())


def test_placeholders_are_filled_once_and_other_braces_stay_text():
    table = {"break": "{done} {{done}} {red} { } {a.b} {0:>9} }{", "key_z": "{ Ö }"}
    words = Words("bumper", make_rig("bumper", words=table).words, {"z": "red"})
    assert words("break", done="{red}") == "{red} {done} { Ö } { } {a.b} {0:>9} }{"
    assert words.with_keys("{red} {blue} {{x}} {key}") == "{ Ö } {blue} {{x}} {key}"


def test_the_command_prints_a_table_that_a_rig_takes(cli):
    table = tomllib.loads(cli("words", "plinko").out)["words"]
    assert make_rig("plinko", words=table).words == default_words("plinko")


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"go-on": "Weiter"}, "'words.go-on'; did you mean 'go_on'"),
        ({"key_spcae": "Leer"}, "did you mean 'key_space'"),
        ({"break": "{dnoe}"}, "words.break has no placeholder {dnoe}; it has {done}, {total}"),
        ({"simulated_gaze": " "}, "always marked"),
        ({"go_on": 3}, "words"),
    ],
)
def test_faulty_words_are_refused(table, message):
    with pytest.raises(InputError, match=re.escape(message)):
        make_rig("bumper", words=table)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"response": "choice"}, "needs `options`"),
        ({"response": "choice", "options": [1, "1"]}, "all differ"),
        ({"response": "choice", "options": ["a"], "correct": "b"}, "nobody could answer"),
        ({"response": "rating", "options": ["a"]}, "`options` is for a choice"),
        ({"response": "rating", "low": 100}, "less than `high`"),
        ({"response": "rating", "step": 3}, "equal parts"),
        ({"response": "rating", "labels": ["a"]}, "each end"),
        ({"response": "number", "high": 5, "correct": 6}, "nobody could answer"),
        ({"response": "number", "low": float("nan")}, "low"),
        ({"response": "text", "correct": "a", "optional": True}, "cannot be `optional`"),
        ({"response": "text", "if_wrong": "stop"}, "needs `correct`"),
    ],
)
def test_faulty_questions_are_refused(keys, message):
    with pytest.raises(msgspec.ValidationError, match=message):
        msgspec.convert({"name": "q", "text": "?"} | keys, Question)
