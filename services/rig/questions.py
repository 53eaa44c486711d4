"""A question to the participant, as a study states it."""

import math
import random
from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from caromlab.envs.errors import InputError

_DEFAULT_SCALE = 0.0, 100.0
_DEFAULT_LENGTH = 500
_MOST_STEPS = 10_000
_USED_BY = {
    "options": ("choice",),
    "labels": ("rating",),
    "low": ("rating", "number"),
    "high": ("rating", "number"),
    "step": ("rating", "number"),
    "max_length": ("text",),
}

Line = Annotated[str, Meta(max_length=2000)]
Bound = Annotated[float, Meta(ge=-1e12, le=1e12)]


class Question(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A screen that asks the participant something: consent, their age, a check, or a rating.

    Parameters
    ----------
    name
        The answer's column in the exported tables.
    text
        What the screen says. A long text is divided into pages.
    response
        "choice", "rating", "number" or "text".
    options
        What a choice offers.
    low, high
        The ends of a rating's scale, by default 0 and 100, or the bounds of a number.
    step
        The distance between the values that are allowed. For a rating it is by default 1, or a
        hundredth of a scale that is no longer than 1 or has fractional ends.
    labels
        Two or more labels, spread evenly along a rating's scale.
    max_length
        The most characters that a text may have; by default 500.
    optional
        Whether the participant may go on without an answer.
    correct
        The right answer, for a comprehension check or for consent.
    if_wrong
        What follows another answer than `correct`: "ask-again", "go-on", or "stop" the session.

    Examples
    --------
    >>> sure = cl.Question("confidence", "How sure were you?", "rating")
    >>> sure.ends
    (0.0, 100.0)
    """

    name: Annotated[str, Meta(max_length=64)]
    text: Annotated[str, Meta(max_length=100_000)]
    response: Literal["choice", "rating", "number", "text"]
    options: Annotated[tuple[Line | int, ...], Meta(max_length=60)] = ()
    low: Bound | None = None
    high: Bound | None = None
    step: Annotated[float, Meta(ge=1e-6, le=1e12)] | None = None
    labels: Annotated[tuple[Line, ...], Meta(max_length=11)] = ()
    max_length: Annotated[int, Meta(ge=1, le=5000)] | None = None
    optional: bool = False
    correct: str | float | None = None
    if_wrong: Literal["ask-again", "go-on", "stop"] = "ask-again"

    @property
    def choices(self) -> list[str]:
        """The options, as text."""
        return [str(option) for option in self.options]

    @property
    def ends(self) -> tuple[float, float]:
        """The least and the greatest value that is allowed."""
        low, high = _DEFAULT_SCALE if self.response == "rating" else (-math.inf, math.inf)
        return low if self.low is None else self.low, high if self.high is None else self.high

    @property
    def spacing(self) -> float:
        """The distance between the values that are allowed, or 0 if any is."""
        if self.step or self.response != "rating":
            return self.step or 0.0
        low, high = self.ends
        return 1.0 if low % 1 == high % 1 == 0 and high - low > 1 else (high - low) / 100

    @property
    def length_limit(self) -> int:
        """The most characters that can be typed."""
        return 15 if self.response == "number" else self.max_length or _DEFAULT_LENGTH

    @property
    def right_answer(self) -> str | float | None:
        """`correct`, of the type that an answer has."""
        is_number = isinstance(self.correct, int | float)
        as_text = is_number and self.response in ("choice", "text")
        return f"{self.correct:.15g}" if as_text else self.correct

    def nearest(self, value: float) -> float:
        """The value that is allowed and nearest to this one."""
        (low, high), step = self.ends, self.spacing
        value, origin = min(max(value, low), high), low if math.isfinite(low) else 0.0
        if step:
            value = round(origin + round((value - origin) / step) * step, 9)
        return float(round(value - step, 9) if value > high else value)

    def is_correct(self, value: str | float | None) -> bool | None:
        """None if there is no right answer. Typed text may differ in case and outer spaces."""
        if (right := self.right_answer) is None:
            return None
        if self.response == "text":
            return str(value or "").strip().casefold() == str(right).strip().casefold()
        return value == right

    def stand_in(self, seed: int = 0) -> str | float:
        """What a simulated participant answers: the right answer, or else any that is allowed."""
        if (right := self.right_answer) is not None:
            return right
        if self.response == "text":
            return "simulated"[: self.length_limit]
        if self.response == "choice":
            return random.Random(seed).choice(self.choices)
        low, high = self.ends
        low = low if math.isfinite(low) else min(0.0, high - 100)
        value = random.Random(seed).uniform(low, high if math.isfinite(high) else low + 100)
        return self.nearest(value if self.spacing else round(value, 1))

    def __post_init__(self) -> None:
        if fault := self._key_fault() or self._scale_fault() or self._answer_fault():
            raise InputError(f"the question {self.name!r}: {fault}")

    def _key_fault(self) -> str:
        if self.response not in ("choice", "rating", "number", "text"):
            return f"`response` is choice, rating, number or text, not {self.response!r}"
        if not (self.name.strip() and self.name.isprintable() and self.text.strip()):
            return "it needs a `name` of printable characters, and a `text`"
        for key, responses in _USED_BY.items():
            if getattr(self, key) not in (None, (), []) and self.response not in responses:
                return f"`{key}` is for a {' or a '.join(responses)}, not a {self.response}"
        if isinstance(self.options, str) or isinstance(self.labels, str):
            return "`options` and `labels` are lists of texts"
        different = {choice.strip() for choice in self.choices} - {""}
        if self.response == "choice" and not 0 < len(different) == len(self.options):
            return "a choice needs `options` that all differ, and none that is empty"
        return "`labels` needs one for each end, at least" if len(self.labels) == 1 else ""

    def _scale_fault(self) -> str:
        low, high = self.ends
        if not low < high:
            return f"`low` ({low:g}) must be less than `high` ({high:g})"
        if self.response != "rating":
            return ""
        steps = (high - low) / self.spacing
        if not (0.5 < steps <= _MOST_STEPS and math.isclose(steps, round(steps))):
            return f"`step` must divide {low:g} to {high:g} into 1 to {_MOST_STEPS} equal parts"
        return ""

    def _answer_fault(self) -> str:
        if (right := self.right_answer) is None:
            return "" if self.if_wrong == "ask-again" else "`if_wrong` needs `correct`"
        if self.optional:
            return "with `correct`, it cannot be `optional`"
        if self.response == "choice":
            possible = right in self.choices
        elif self.response == "text":
            possible = 0 < len(str(right).strip()) <= self.length_limit
        else:
            is_number = not isinstance(right, str) and math.isfinite(right)
            possible = is_number and self.nearest(float(right)) == right
        return "" if possible else f"`correct` is {right!r:.80}, which nobody could answer"
