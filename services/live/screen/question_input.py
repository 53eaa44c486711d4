"""What keys, clicks and typing do on a question's screen: a pure function from state to state."""

import re
import unicodedata

from caromlab.services.live.screen.display import Drag, Key, Press, Typed
from caromlab.services.live.screen.question_layout import QuestionLayout, QuestionState
from caromlab.services.live.screen.typeset import clusters

CONFIRM = "return"
_STEPS = {"left": -1, "right": 1, "up": -1, "down": 1}
REPEATING = *_STEPS, "backspace"
"""The keys that act again and again while they are held."""

_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)")
_LIKE_THOUSANDS = re.compile(r"[+-]?(?!0)\d{1,3}\.\d{3}")
_SIGNS = str.maketrans(",\u066b\u3001\u3002\u2212\u30fc", "....--")
"""Decimal marks and minus signs, as Arabic and Japanese keyboards give them too."""


def respond(
    layout: QuestionLayout, state: QuestionState, event: Key | Press | Drag | Typed
) -> QuestionState:
    """Return the state after one input.

    An answer must be set and then confirmed, so that a stray key or click gives none.
    """
    name = event.name if isinstance(event, Key) else ""
    clicked = event if isinstance(event, Press) else (-1.0, -1.0)
    reading = not layout.is_last(state)
    if name == CONFIRM or layout.next.holds(clicked) or (reading and name == "page down"):
        return state._replace(page=state.page + 1) if reading else _confirm(layout, state)
    if name == "page up" or layout.back.holds(clicked):
        return state._replace(page=max(0, state.page - 1), notice="", composing="")
    if reading:
        return state._replace(page=max(0, state.page + _STEPS.get(name, 0)))
    if layout.is_typed:
        return _edit(layout, state, event)
    changed = _press(layout, state, name) if name else _point(layout, state, event)
    return changed._replace(notice="") if changed.value != state.value else changed


def answer_of(layout: QuestionLayout, state: QuestionState) -> str | float | None:
    """The value that a state stands for, if any."""
    question = layout.question
    if question.response == "text":
        return unicodedata.normalize("NFC", state.typed).strip() or None
    if question.response == "number":
        text = _plain_number(state.typed)
        return float(text) + 0.0 if _NUMBER.fullmatch(text) else None
    if state.value is None or question.response == "rating":
        return state.value
    return question.choices[int(state.value)]


def _confirm(layout: QuestionLayout, state: QuestionState) -> QuestionState:
    if (fault := _fault(layout, state)) is not None:
        return state._replace(notice=fault)
    prompt = _second_prompt(layout, state)
    return state._replace(notice=prompt or "", done=prompt is None or state.notice == prompt)


def _fault(layout: QuestionLayout, state: QuestionState) -> str | None:
    """Why the answer cannot be taken, if it cannot."""
    question, words, value = layout.question, layout.words, answer_of(layout, state)
    if value is None and state.typed.strip():
        return words("not_a_number")
    if value is None:
        return None if question.optional else words("answer_needed")
    if isinstance(value, str) or value == (nearest := question.nearest(value)):
        return None
    low, high = question.ends
    name = "too_low" if value < low else "too_high" if value > high else "off_step"
    return words(
        f"number_{name}", low=f"{low:.15g}", high=f"{high:.15g}", nearest=f"{nearest:.15g}"
    )


def _second_prompt(layout: QuestionLayout, state: QuestionState) -> str | None:
    """Return the notice with which the participant must confirm a second time, or None."""
    value, question = answer_of(layout, state), layout.question
    if value is None:
        return layout.words("confirm_skip")
    if isinstance(value, str) or not _LIKE_THOUSANDS.fullmatch(_plain_number(state.typed)):
        return None
    if question.ends[0] <= 1000 * value <= question.ends[1]:  # "1,500" may be either.
        return layout.words("confirm_decimal", whole=int(value))
    return None


def _plain_number(typed: str) -> str:
    return unicodedata.normalize("NFKC", typed).strip().translate(_SIGNS)


def _edit(
    layout: QuestionLayout, state: QuestionState, event: Key | Press | Drag | Typed
) -> QuestionState:
    match event:
        case Key("backspace"):
            return state._replace(typed="".join(clusters(state.typed)[:-1]), notice="")
        case Typed(text, composing=True):
            return state._replace(composing=text)
        case Typed(text):
            typed, limit = state.typed + text, layout.question.length_limit
            notice = layout.words("text_full", limit=limit) * (len(typed) > limit)
            return state._replace(typed=typed[:limit], composing="", notice=notice)
    return state


def _press(layout: QuestionLayout, state: QuestionState, name: str) -> QuestionState:
    question = layout.question
    if name == "backspace":
        return state._replace(value=None)
    if name not in _STEPS:
        return state._replace(value=layout.shortcuts.get(name.strip("[]"), state.value))
    if count := len(question.options):
        start = min(0, -_STEPS[name]) if state.value is None else state.value
        return state._replace(value=(start + _STEPS[name]) % count)
    if state.value is None:
        return state._replace(value=question.nearest(sum(question.ends) / 2))
    stride = 1 if layout.points else 10
    steps = {"up": stride, "down": -stride}.get(name, _STEPS[name])
    return state._replace(value=question.nearest(state.value + steps * question.spacing))


def _point(
    layout: QuestionLayout, state: QuestionState, event: Key | Press | Drag | Typed
) -> QuestionState:
    if layout.options and isinstance(event, Press):
        hit = (index for index, area in enumerate(layout.options) if area.holds(event))
        return state._replace(value=next(hit, state.value))
    if layout.options or not isinstance(event, Press | Drag):
        return state
    held = layout.scale.is_held(event, state.dragging)
    value = layout.question.nearest(layout.scale.value_at(event)) if held else state.value
    return state._replace(value=value, dragging=held)
