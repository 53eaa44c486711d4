"""Each kind of question, answered by mouse, keyboard and button box against a simulated clock."""

import pytest

from caromlab.services.live.screen.display import Drag, Key, Press, Typed
from caromlab.services.live.screen.operator import BreakInError, StopError
from caromlab.services.live.screen.presenter import Presenter
from caromlab.services.live.screen.question_layout import QuestionLayout
from caromlab.services.live.screen.questions import ask
from caromlab.services.rig.questions import Question
from caromlab.streaming.messages.questions import Answer
from caromlab.streaming.messages.system import Control
from caromlab.streaming.messages.task import KeyEdge, Phase
from tests.services.live.experiment.rehearsal import Rehearsal

HAND = Question("hand", "Which hand?", "choice", ("left", "right", "both"))
SURE = Question("sure", "How sure were you?", "rating")
LIKERT = Question("sure", "How sure?", "rating", low=1, high=7, labels=("not", "very"))
AGE = Question("age", "How old are you?", "number", low=18, high=99)
NUMBER = Question("income", "How much?", "number")
REMARK = Question("remark", "Any remarks?", "text", max_length=8)
FORM = " ".join(f"word{n}" for n in range(600))


class Participant(Rehearsal):
    """Someone at a bumper rig, who does one thing every 50 ms."""

    def __init__(self, simulated=False, **tables):
        super().__init__("bumper", simulated, **tables)
        self.presenter = Presenter(self.rig, self, self, self._setup, self._in_time, self.sleep)
        self._flushed = 0

    def _in_time(self):
        return self.t < 60

    def flush(self):
        self._flushed = len(self.sent)

    def layout(self, question):
        return QuestionLayout(question, self.presenter.typesetter, self.presenter.words)

    def do(self, *acts):
        """A string is the name of a key to tap, and a number is a pause."""
        time_s = 0.1
        for act in acts:
            time_s += act if isinstance(act, float) else 0.05
            if isinstance(act, str):
                self.later(time_s, Key(act, True))
                self.later(time_s + 0.01, Key(act, False))
            elif not isinstance(act, float):
                self.later(time_s, act)
        return self

    def answer(self, question, *acts):
        answer = ask(self.do(*acts).presenter, question, trial=3, block="main")
        assert isinstance(self.sent[self._flushed - 1], Answer)
        return answer

    @property
    def seen(self):
        return {label.text for _, view in self.views if view.form for label in view.form.labels}


def typing(text):
    """What SDL gives for each letter."""
    return [act for c in text for act in ({" ": "space"}.get(c, c), Typed(c))]


@pytest.mark.parametrize(
    ("question", "acts", "value"),
    [
        (HAND, ["down", "down", "return"], "right"),
        (HAND, ["up", "space"], "both"),
        (HAND, ["space", "9", "return", "1", "[2]", "enter"], "right"),
        (HAND, ["m", "m", "z", "space"], "left"),
        (Question("n", "How many?", "choice", (0, 1, 2)), ["1", "return"], "1"),
        (SURE, ["right", "right", "up", "space"], 61),
        (SURE, ["left", Key("left", True), 4.0, Key("left", False), "space"], 0),
        (LIKERT, ["6", "right", "right", "return"], 7),
        (Question("p", "?", "rating", high=1), ["left", *["right"] * 7, "return"], 0.57),
        (AGE, [*typing("23,5"), "return"], 23.5),
        (AGE, [Typed("\uff12\uff15"), "return"], 25),
        (AGE, [Typed("\u0662\u0665\u066b\u0665"), "return"], 25.5),
        (NUMBER, [Typed("\u22120.5"), "return"], -0.5),
        (REMARK, [*typing("a b"), Typed("e\u0301"), "backspace", Typed("ß"), "return"], "a bß"),
        (REMARK, [Typed("0123456789"), "return"], "01234567"),
        (REMARK, [Typed("に", True), "escape", "return", Typed("日本"), "return"], "日本"),
    ],
)
def test_the_keyboard_alone_answers(question, acts, value):
    answer = Participant().answer(question, *acts)
    assert (answer.name, answer.value, answer.trial, answer.block) == (
        question.name,
        value,
        3,
        "main",
    )


def test_the_mouse_alone_answers():
    person = Participant()
    layout = person.layout(HAND)
    go_on = Press(*layout.next.centre)
    answer = person.answer(HAND, go_on, Press(*layout.options[2].centre), Press(5, 5), go_on)
    assert (answer.value, answer.rt_s) == ("both", pytest.approx(0.3, abs=0.04))
    left, right, y, _ = person.layout(LIKERT).scale.slider
    drag = Press(left, y + 40), Drag(left + 0.7 * (right - left), 0)
    assert person.answer(LIKERT, *drag, Press(right, 0), Drag(right, y), go_on).value == 5


def test_a_button_box_answers_and_a_stranger_does_not():
    def button(source="box#0", **meaning):
        return [KeyEdge(source=source, down=down, **meaning) for down in (True, False)]

    forward, confirm = button(action="green"), button(action="", key="space")
    acts = *forward, *forward, *button("other#0", action="green"), *confirm
    assert Participant(keys={"sources": ["box"]}).answer(HAND, *acts).value == "right"


@pytest.mark.parametrize(
    ("question", "typed", "notice"),
    [
        (AGE, "17", "The number must be at least 18."),
        (AGE, "100", "The number must be at most 99."),
        (AGE, "nan", "Please type a number."),
        (AGE, "2_0", "Please type a number."),
        (AGE, " ", "Please answer this question."),
        (NUMBER, "1,500", "This counts as 1 and a fraction. If you mean that, go on once more."),
        (
            Question("n", "?", "number", step=1),
            "2,7",
            "That number is not possible here. The nearest is 3.",
        ),
    ],
)
def test_a_doubtful_number_is_not_taken(question, typed, notice):
    person, rub_out = Participant(), ["backspace"] * 5
    answer = person.answer(question, Typed(typed), "return", *rub_out, Typed("20"), "return")
    assert answer.value == 20
    assert notice in person.seen


def test_an_optional_question_is_skipped_only_on_purpose():
    answer = Participant().answer(Question("r", "?", "text", optional=True), "return", 1.0, "enter")
    assert (answer.value, answer.correct) == (None, None)
    assert answer.rt_s > 1


def test_typing_leaves_no_trace_but_the_answer():
    person = Participant()
    person.answer(REMARK, *typing("zm qcg"), "return")
    assert not person.of(KeyEdge)
    assert not person.presenter.presses
    assert [type(message) for message in person.sent if "qcg" in repr(message)] == [Answer]


def test_what_is_left_over_from_the_trial_gives_no_answer():
    person = Participant().do(Key("z", True), Key("space", True))
    person.presenter.wait_until(0.3)
    repeats = Key("z", True), Typed("z"), Key("z", False), Typed(" "), Key("space", False)
    assert person.answer(REMARK, *repeats, Typed("ok"), "return").value == "ok"
    assert [edge.down for edge in person.of(KeyEdge, key="z")] == [True, False]

    layout = person.layout(SURE)
    person.do(Key("space", True), Press(*layout.scale.at_px(10))).sleep(1)
    acts = Drag(*layout.scale.at_px(20)), "return", "left", Key("space", True), "left", "return"
    assert person.answer(SURE, *acts).value == 49


def test_someone_who_types_on_after_a_pause_presses_no_key_of_the_operator():
    person = Participant().do(*typing("a"), Control(command="pause"), *typing("qz" * 8), "return")
    with pytest.raises(BreakInError):
        ask(person.presenter, REMARK)
    assert person._coming == person.presenter.presses == person.of(KeyEdge) == []
    person.presenter.operator.obey("resume")
    assert person.answer(REMARK, *typing("b"), "return").value == "b"
    assert len(person.of(Answer)) == 1
    with pytest.raises(BreakInError):
        person.answer(REMARK, "escape")


def test_a_check_is_asked_until_it_is_right_and_knows_the_persons_keys():
    check = Question("key", "Which key is red?", "choice", ("{green}", "{red}"), correct="{red}")
    person = Participant()
    person.answer(check, "1", "return", "2", "return")
    assert [(a.attempt, a.correct) for a in person.of(Answer)] == [(1, False), (2, True)]
    assert {"Z", "M", "That is not right. Please try again."} <= person.seen


def test_all_of_a_long_form_is_shown_before_it_can_be_declined():
    consent = Question("consent", FORM, "choice", ("yes", "no"), correct="yes", if_wrong="stop")
    person = Participant()
    pages = len(person.layout(consent).pages)
    with pytest.raises(StopError, match="declined"):
        person.answer(consent, "1", "space", "page up", *["space"] * pages, "2", "space")
    assert pages > 2
    assert set(FORM.split()) <= set(" ".join(person.seen).split())
    assert [(answer.value, answer.text) for answer in person.of(Answer)] == [("no", FORM)]


def test_long_instructions_take_several_pages():
    person = Participant()
    person.presenter.page("instructions", FORM)
    pages = [phase.text for phase in person.of(Phase)]
    assert len(pages) > 1
    assert " ".join(pages).split() == FORM.split()


def test_the_simulated_participant_answers_every_kind_and_passes_checks():
    checks = [
        Question("consent", FORM, "choice", ("no", "yes"), correct="yes", if_wrong="stop"),
        Question("rating", "?", "rating", low=-1, high=1, step=0.1, correct=0.3),
        Question("number", "?", "number", correct=1.125),
        Question("text", "?", "text", correct="Grün"),
    ]

    def answers(seed):
        person = Participant(simulated=True, stimuli={"seed": seed})
        return [person.answer(question) for question in (*checks, HAND, SURE, AGE, REMARK)]

    first, again, other = ([(a.value, a.correct) for a in answers(seed)] for seed in (1, 1, 2))
    assert first == again != other
    assert first[:4] == [("yes", True), (0.3, True), (1.125, True), ("Grün", True)]
