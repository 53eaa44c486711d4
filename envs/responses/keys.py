"""Responses that are given with keys: one press, or keys that are held through the trial."""

import math
import operator
from collections.abc import Collection, Mapping, Sequence
from typing import Any, ClassVar, TypeVar

import numpy as np
from gymnasium.spaces import Discrete
from numpy.typing import ArrayLike

from caromlab.envs.arrays import Floats, Ints
from caromlab.envs.errors import InputError
from caromlab.envs.graphics.picture import Colour
from caromlab.envs.responses.base import (
    FIRST,
    SLACK_S,
    InputEvent,
    Rates,
    Response,
    ResponseType,
    Value,
)

NO_KEY = "none"
"""The first outcome of `HeldKeys`."""

_ROUNDING_S = 1e-9  # Subtracting the onset must not move a key to the other side of a poll.

N = TypeVar("N", float, Floats)


class Choice(ResponseType):
    """The response type of a task in which a person presses one key to choose an option.

    An agent's action is the index of an option, and its belief is the probability of each option.
    A correct choice scores 1.

    Parameters
    ----------
    options
        The names of the options, in lower case.
    colours
        An RGB colour for each option, for the monitor and films.
    label
        A template for showing an option, such as `"hole {}"`.

    Examples
    --------
    >>> side = cl.Choice(["left", "right"])
    >>> side.decode("right"), side.score([1], answer=1)
    (1, 1.0)
    """

    score_name = "accuracy"

    def __init__(
        self, options: Sequence[str], colours: Sequence[Colour] = (), label: str = "{}"
    ) -> None:
        names = {str(option).strip().lower() for option in options} - {""}
        if len(options) < 2 or len(names) < len(options) or names != set(options):
            raise InputError(f"a choice needs 2 or more different names in lower case: {options!r}")
        self.outcomes = self.keys = self.mean_names = tuple(options)
        self._count = len(options)
        self._colours, self.label = dict(zip(options, colours, strict=False)), label

    def __repr__(self) -> str:
        return f"{type(self).__name__}({list(self.keys)})"

    def space(self) -> "Discrete[np.int64]":
        return Discrete(self._count)

    def check(self, action: Any) -> int:
        try:
            index = operator.index(action)
        except TypeError:
            index = -1
        if not 0 <= index < self._count:
            last = self._count - 1
            raise InputError(f"an action is a whole number from 0 to {last}, not {action!r:.80}")
        return index

    def check_batch(self, actions: ArrayLike, count: int) -> Ints:
        given = np.asarray(actions)
        if given.shape == (count,) and given.dtype.kind in "iu":
            whole = np.ascontiguousarray(given, np.int64)
            # Without its sign, a negative number is huge. `max` takes four times as long.
            if 0 <= whole[whole.view(np.uint64).argmax()] < self._count:
                return whole
        raise InputError(f"actions are {count} whole numbers, each from 0 to {self._count - 1}")

    def outcomes_of(self, actions: ArrayLike) -> Ints:
        return np.asarray(actions, dtype=np.int64)

    def action_of(self, outcome: int) -> int:
        return outcome

    def encode(self, action: int) -> str:
        return self.outcomes[action]

    def decode(self, value: object) -> int:
        name = f"{value:g}" if isinstance(value, float) else str(value).strip().lower()
        if value is None or name not in self.outcomes:
            raise InputError(f"a response is {', '.join(self.outcomes)}; not {value!r:.80}")
        return self.outcomes.index(name)

    def score(self, actions: Sequence[int] | Ints, answer: int) -> float:
        return self.expected_score(self.coordinates(actions), answer)

    def expected_score(self, belief: Floats, answer: int) -> float:
        return float(belief[-1, answer])

    def means(self, belief: Floats) -> Floats:
        return belief

    def coordinates(self, actions: ArrayLike) -> Floats:
        return np.eye(self._count)[self.outcomes_of(actions)]

    def agreement(self, belief: Floats, action: int) -> Floats:
        keys = [self.outcomes.index(key) for key in self.keys]
        return is_favourite(belief[:, keys], np.full(len(belief), keys.index(action)))

    def column_types(self, name: str) -> Mapping[str, type]:
        return {name: str}

    def columns(self, name: str, values: Sequence[Value | None]) -> dict[str, list[Any]]:
        return {name: [value if isinstance(value, str) else None for value in values]}

    def belief_columns(self, belief: Floats) -> dict[str, Floats]:
        return {f"p_{name}": belief[:, index] for index, name in enumerate(self.outcomes)}

    def colours(self) -> list[Colour | None]:
        return [self._colours.get(name) for name in self.outcomes]

    def describe(self) -> dict[str, Any]:
        options = [
            {"name": name, "label": self.label.format(name), "colour": c, "key": name in self.keys}
            for name, c in zip(self.outcomes, self.colours(), strict=True)
        ]
        return {"options": options}


class HeldKeys(Choice):
    """The response type of a task in which a person holds and changes keys while a scene plays.

    The keys are read at each decision. Action 0 means no key, and the options count from 1. Two
    keys at once count as no key. A trial scores 20 + 100 x (share of decisions correct - share
    wrong), as in Smith and others (2013).

    Parameters
    ----------
    options
        The name of each key's answer, in lower case.
    colours
        An RGB colour for each answer, for the monitor and films.

    Examples
    --------
    >>> keys = cl.HeldKeys(["red", "green"])
    >>> keys.outcomes, keys.score([0, 1, 1, 1], answer=1)
    (('none', 'red', 'green'), 95.0)
    """

    score_name = "score"
    no_input = NO_KEY
    changes_over_time = True
    rates: ClassVar[Rates] = {"lapse": 0.01, "redraw": 0.03, "follow": 1.0}
    rare_rates = ("lapse", "redraw")

    def __init__(self, options: Sequence[str], colours: Sequence[Colour] = ()) -> None:
        super().__init__([NO_KEY, *options])
        self.keys, self._colours = tuple(options), dict(zip(options, colours, strict=False))
        self.score_range = trial_score(0.0, 1.0, 1.0), trial_score(1.0, 0.0, 1.0)

    def held(self, down: Collection[Value]) -> int:
        """Return the action that results when the keys of these answers are down."""
        return self.decode(*down) if len(down) == 1 else 0

    def derive(self, events: Sequence[InputEvent], times_s: Floats) -> Response:
        """Read the keys at each decision. The response time is the first one with a key down."""
        waiting, actions = list(reversed(events)), []
        down: set[Value] = set()
        for time_s in times_s.tolist():
            while waiting and waiting[-1].time_s <= time_s + _ROUNDING_S:
                event = waiting.pop()
                (down.add if event.down else down.discard)(event.value)
            actions.append(self.held(down))
        return _polled(actions, times_s)

    def reconstruct(
        self, events: Sequence[InputEvent], times_s: Floats, end_s: float, stated: Value | None
    ) -> Response:
        """Read a recorded trial from its key events alone, without decisions after its end."""
        shown_s = times_s[times_s <= end_s + SLACK_S + _ROUNDING_S]
        # A key that is let go because the trial has ended was held to its end.
        return _polled(self.derive(events, np.minimum(shown_s, end_s)).actions, shown_s)

    def answers(self, events: Sequence[InputEvent]) -> list[InputEvent]:
        return [event for event in events if event.down and event.time_s >= 0]

    def deadlines_s(self, times_s: Floats, rt_s: float) -> Floats:
        """Return the time by which each decision must be predicted: that of the one before."""
        return np.append(0.0, times_s[:-1])

    def expected_score(self, belief: Floats, answer: int) -> float:
        totals = belief.sum(axis=0)
        correct = float(totals[answer])
        return trial_score(correct, float(totals[1:].sum()) - correct, float(len(belief)))

    def probabilities(self, belief: Floats, rows: Ints, before: Ints, rates: Rates) -> Floats:
        """Return the likelihood of each key, given the key at the decision before.

        The keys form a Markov chain. With the probability `redraw`, the person chooses afresh.
        Otherwise they keep their key, unless its probability has fallen. They then move to an
        outcome that rose, with a probability of `follow` times the relative fall. If `follow` is 1,
        the share of people in each outcome always equals the belief, mixed with lapses.
        """
        shares = self.with_lapse(belief, rates)
        rise = np.maximum(np.diff(shares, axis=0, prepend=shares[:1]), 0)
        rise /= np.maximum(rise @ np.ones(self._count), 1e-300)[:, None]
        held, flat = np.maximum(before, 0), shares.ravel()
        now, then = (flat.take(row * self._count + held) for row in (rows, rows - 1))
        fall = 1 - np.divide(now, then, out=np.ones(len(rows)), where=now < then)
        stay = 1 - rates["follow"] * fall
        keep = np.where(before == FIRST, 0.0, 1 - rates["redraw"])
        found: Floats = (1 - keep)[:, None] * shares.take(rows, axis=0)
        found += (keep * (1 - stay))[:, None] * rise.take(rows, axis=0)
        found.ravel()[np.arange(len(rows)) * self._count + held] += keep * stay
        return found

    def draw(self, belief: Floats, random: np.random.Generator, rates: Rates | None = None) -> Ints:
        rows, before = np.indices(belief.shape).reshape(2, -1)
        before[: self._count] = FIRST
        limits = self.probabilities(belief, rows, before, rates or self.rates).cumsum(axis=1)
        after = (limits[:, :-1] <= random.random(len(belief))[rows, None]).sum(axis=1)
        outcomes = [0]
        for following in after.reshape(belief.shape).tolist():
            outcomes.append(following[outcomes[-1]])
        return np.array(outcomes[1:])

    def series(self, response: Response, times_s: Floats) -> list[tuple[float, Value]]:
        return list(zip(times_s.tolist(), map(self.encode, response.actions), strict=False))


def _polled(actions: list[int], times_s: Floats) -> Response:
    return Response(actions, float(next(iter(times_s[np.flatnonzero(actions)]), math.nan)))


def is_favourite(belief: Floats, taken: Ints) -> Floats:
    """1 where the action taken had the highest probability. Ties share the point."""
    best = np.isclose(belief, belief.max(axis=-1, keepdims=True), rtol=1e-9, atol=0)
    share: Floats = best[np.arange(len(belief)), taken] / best.sum(axis=-1)
    return share


def trial_score(correct: N, wrong: N, polls: N) -> N:
    """Equation 1 of Smith and others (2013), from the polls with the correct and a wrong key."""
    return 20.0 + 100.0 * (correct - wrong) / polls
