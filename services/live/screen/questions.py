"""Asks the participant a question, and records the answer."""

import math
import zlib
from typing import NoReturn

import numpy as np

from caromlab.services.live.screen.display import Drag, Frame, Input, Key, Press, Typed
from caromlab.services.live.screen.operator import BreakInError, StopError
from caromlab.services.live.screen.presenter import Presenter
from caromlab.services.live.screen.question_input import CONFIRM, REPEATING, answer_of, respond
from caromlab.services.live.screen.question_layout import QuestionLayout, QuestionState
from caromlab.services.rig.questions import Question
from caromlab.streaming.messages.questions import Answer
from caromlab.streaming.messages.task import KeyEdge

_REPEAT_AFTER_S, _REPEAT_EVERY_S = 0.4, 0.05
_STOPPED_S = 3.0
_QUIET_S = 1.0
"""After this long without a key, someone who was interrupted has stopped typing."""


def ask(presenter: Presenter, question: Question, trial: int = 0, block: str = "") -> Answer:
    """Ask a question, again if a wrong answer requires it. Each answer is saved before going on."""
    layout = QuestionLayout(question, presenter.typesetter, presenter.words)
    seed = zlib.crc32(f"{presenter.seed(trial)} {block} {question.name}".encode())
    state, attempt = QuestionState(), 0
    while True:
        value, rt_s = _show(presenter, layout, state, seed)
        answer = Answer(
            name=question.name,
            value=value,
            response=question.response,
            text=layout.text,
            trial=trial,
            block=block,
            correct=question.is_correct(value),
            attempt=(attempt := attempt + 1),
            rt_s=rt_s,
        )
        presenter.bus.send(answer)
        presenter.bus.flush()
        if answer.correct is not False or question.if_wrong == "go-on":
            return answer
        if question.if_wrong == "stop":
            _stop(presenter)
        state = QuestionState(len(layout.pages) - 1, notice=presenter.words("wrong_answer"))


def _show(
    presenter: Presenter, layout: QuestionLayout, state: QuestionState, seed: int
) -> tuple[str | float | None, float]:
    """Show a question once. Give the answer, and how long it took."""
    presenter.phase("question", layout.text)
    with presenter.keyboard.captured(typing=layout.is_typed) as inputs:
        screen = _QuestionScreen(presenter, layout, state, inputs)
        try:
            rt_s = screen.run(seed)
        except BreakInError:
            screen.let_typing_end()
            raise
        finally:
            presenter.person.rest()
    return answer_of(layout, screen.state), rt_s


def _stop(presenter: Presenter) -> NoReturn:
    presenter.phase("feedback", text := presenter.words("stopped"))
    with presenter.operator.has_screen():
        presenter.hold(Frame(text), _STOPPED_S)
    raise StopError("declined")


class _QuestionScreen:
    """Feeds the participant's input to a question, frame by frame."""

    def __init__(
        self,
        presenter: Presenter,
        layout: QuestionLayout,
        state: QuestionState,
        inputs: list[Input | KeyEdge],
    ) -> None:
        self.state = state
        self._presenter, self._layout, self._inputs = presenter, layout, inputs
        self._held_over: set[str] = set()
        """The keys that are still down from the last screen. Their auto-repeat is ignored."""
        self._has_pressed = False
        """A new key ends the auto-repeat of the others."""
        self._repeating, self._repeat_t, self._shown_t = "", math.inf, math.inf

    def run(self, seed: int) -> float:
        """Go on until the answer is confirmed, and say how long that took."""
        presenter, shown = self._presenter, self.state
        self._shown_t = shown_t = presenter.show(frame := self._layout.frame(shown))
        self._inputs.clear()
        self._held_over = set(presenter.keyboard.down)
        presenter.person.enter(_enact(self._layout, seed), shown_t)
        while True:
            presenter.next_frame()
            self._take_inputs(t := presenter.bus.now())
            if self.state.done:
                return t - shown_t
            if self.state != shown:
                frame = self._layout.frame(shown := self.state)
            presenter.flip(frame)

    def let_typing_end(self) -> None:
        """Wait until the person stops typing.

        On the operator's screen, a Q would end the session.
        """
        presenter, last_t = self._presenter, self._presenter.bus.now()
        frame = Frame(presenter.words("waiting_operator"))
        with presenter.operator.has_screen():
            while self._layout.is_typed and presenter.show(frame) < last_t + _QUIET_S:
                if any(isinstance(event, Key) for event in self._inputs):
                    last_t = presenter.bus.now()
                self._inputs.clear()

    def _take_inputs(self, t: float) -> None:
        while self._inputs and not self.state.done:
            if event := self._meant(self._inputs.pop(0), t):
                self.state = respond(self._layout, self.state, event)
        if t >= self._repeat_t and not self.state.done:
            self._repeat_t = t + _REPEAT_EVERY_S
            self.state = respond(self._layout, self.state, Key(self._repeating, True))

    def _meant(self, event: Input | KeyEdge, t: float) -> Key | Press | Drag | Typed | None:
        """Translate an input for the question, or return None if the question should ignore it."""
        self._repeat_t = math.inf
        match event:
            case KeyEdge(down=True) if event.t > self._shown_t:
                return self._pressed(self._button(event), t)
            case Key(name, True) if name not in self._held_over:
                self._has_pressed = True
                return self._pressed(self._key(name), t)
            case Key(name, False):
                self._held_over.discard(name)
            case Press() | Drag():
                return event
            case Typed() if self._has_pressed or not self._held_over:
                return event
        return None

    def _pressed(self, name: str, t: float) -> Key:
        moves_once = self._layout.options or not self._layout.is_last(self.state)
        if name in REPEATING and not moves_once:
            self._repeating, self._repeat_t = name, t + _REPEAT_AFTER_S
        return Key(name, True)

    def _key(self, name: str) -> str:
        """Name a key's effect.

        Unless text is typed, the response keys move and `advance` confirms.
        """
        layout = self._layout
        if name == "enter":
            return CONFIRM
        if layout.is_typed or name in REPEATING or (layout.shortcuts and name.isdigit()):
            return name
        return CONFIRM if name == self._presenter.keyboard.advance else self._arrow(name, name)

    def _button(self, edge: KeyEdge) -> str:
        """A button box's outer buttons move, and the key that advances confirms."""
        keyboard = self._presenter.keyboard
        name = keyboard.key_of(edge.action) if edge.action else edge.key
        return CONFIRM if name == keyboard.advance else self._arrow(name, "")

    def _arrow(self, name: str, otherwise: str) -> str:
        keys = self._presenter.rig.keys.names
        return {keys[0]: "left", keys[-1]: "right"}.get(name, otherwise) if keys else otherwise


def _enact(layout: QuestionLayout, seed: int) -> list[Press | Typed]:
    """The clicks and the typing by which the simulated participant answers."""
    question, go_on = layout.question, Press(*layout.next.centre)
    value = question.stand_in(seed)
    answer: Press | Typed
    if question.response == "choice":
        answer = Press(*layout.options[question.choices.index(str(value))].centre)
    elif question.response == "rating":
        answer = Press(*layout.scale.at_px(float(value)))
    else:
        answer = Typed(
            value if isinstance(value, str) else np.format_float_positional(value, trim="-")
        )
    return [*[go_on] * (len(layout.pages) - 1), answer, go_on, go_on]
