"""The questions that a study can ask a participant, and the checks of their settings."""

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
    """A question to the participant, such as their consent, their age or their confidence.

    A `Study` can give it as a step, or put it in the `ask` of a `PlannedTrial`.

    Attributes
    ----------
    name
        The answer's column in the exported tables.
    text
        The question. A long text is split into pages.
    response
        The type of answer: "choice", "rating", "number" or "text".
    options
        The options of a choice, in the order in which they are shown.
    low
        The left end of a rating scale, by default 0, or the smallest number that is accepted.
    high
        The right end of a rating scale, by default 100, or the largest number that is accepted.
    step
        The distance between the allowed values. For a rating the default is 1, but a scale with
        fractional ends or a length up to 1 has 100 steps.
    labels
        Two or more labels, spread evenly along a rating scale.
    max_length
        The most characters that can be typed as a text. The default is 500.
    optional
        Whether the participant may go on without an answer.
    correct
        The right answer, for a comprehension check or for consent.
    if_wrong
        What follows a wrong answer: "ask-again", "go-on", or "stop" to end the session.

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
        """The smallest and the largest allowed value."""
        low, high = _DEFAULT_SCALE if self.response == "rating" else (-math.inf, math.inf)
        return low if self.low is None else self.low, high if self.high is None else self.high

    @property
    def spacing(self) -> float:
        """The distance between the allowed values, or 0 if every value is allowed."""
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
        """The value of `correct`, converted to the type of this question's answers."""
        is_number = isinstance(self.correct, int | float)
        as_text = is_number and self.response in ("choice", "text")
        return f"{self.correct:.15g}" if as_text else self.correct

    def nearest(self, value: float) -> float:
        """Return the allowed value that is nearest to `value`."""
        (low, high), step = self.ends, self.spacing
        value, origin = min(max(value, low), high), low if math.isfinite(low) else 0.0
        if step:
            value = round(origin + round((value - origin) / step) * step, 9)
        return float(round(value - step, 9) if value > high else value)

    def is_correct(self, value: str | float | None) -> bool | None:
        """Say whether an answer is right, or return None if the question has no right answer.

        In typed text, case and surrounding spaces do not matter.
        """
        if (right := self.right_answer) is None:
            return None
        if self.response == "text":
            return str(value or "").strip().casefold() == str(right).strip().casefold()
        return value == right

    def stand_in(self, seed: int = 0) -> str | float:
        """Return a simulated participant's answer: the right one, or else any allowed one."""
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
