"""What every response type offers."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, ClassVar, NamedTuple

import numpy as np
from gymnasium import Space
from numpy.typing import ArrayLike, NDArray

from caromlab.envs.arrays import Floats, Ints
from caromlab.envs.errors import InputError
from caromlab.envs.graphics.picture import Colour

Action = Any
"""A member of the action space: the index of an option, or an array of coordinates."""

Value = str | float | tuple[float, float]
"""An action as messages and files hold it: the name of an option, a rating, or a point."""

Rates = Mapping[str, float]
"""The probabilities by which responses stray from a belief, such as `lapse`, by name."""

FIRST = -1
"""What stands for the outcome before a trial's first response."""

SLACK_S = 0.1
"""An outside experiment may stamp things that belong together a frame or two apart."""


class InputEvent(NamedTuple):
    """A key that moved, a click, or a rating that was given."""

    time_s: float
    """From the onset of the stimulus; negative for a key that went down before it."""
    value: Value
    down: bool = True
    """False for the release of a key."""


class Response(NamedTuple):
    """What a person did in one trial."""

    actions: list[Action]
    """One for each decision of the episode, or none if the person did not respond."""
    rt_s: float = math.nan


class ResponseType(ABC):
    """A way to respond, with its validation, scoring, export and likelihood.

    A *belief* is a probability for each of the `outcomes`. Those of a choice are its options, and
    those of a click or a slider are the cells of a grid. So beliefs, counts of people and
    likelihoods have one form for every type.
    """

    outcomes: tuple[str, ...]
    """The name of each entry of a belief."""
    keys: tuple[str, ...] = ()
    """The outcomes that a participant gives with a key, in the order of the rig's keys."""
    mean_names: tuple[str, ...]
    """The name of each column of `means`."""
    no_input: str | None = None
    """The outcome that doing nothing amounts to, if that is a response."""
    changes_over_time: ClassVar[bool] = False
    """Whether a trial's response is a series, as with held keys, and not one answer."""
    score_range: tuple[float, float] = (0.0, 1.0)
    score_name: ClassVar[str] = "score"
    """What tables call the mean of the trials' scores."""
    rates: ClassVar[Rates] = {"lapse": 0.01}
    """The parameters of the likelihood, with their defaults. A lapse is a response at random."""
    rare_rates: ClassVar[tuple[str, ...]] = ("lapse",)
    """Those that are small but never 0, since they keep every response possible."""

    # Actions and beliefs

    @abstractmethod
    def space(self) -> Space[Any]:
        """A new Gymnasium action space."""

    @abstractmethod
    def check(self, action: object) -> Action:
        """Return an action in its usual form, or raise `InputError` with what is allowed."""

    @abstractmethod
    def check_batch(self, actions: ArrayLike, count: int) -> NDArray[Any]:
        """As `check`, for the actions of `count` environments."""

    @abstractmethod
    def outcomes_of(self, actions: ArrayLike) -> Ints:
        """The index of the outcome that each action falls in."""

    @abstractmethod
    def action_of(self, outcome: int) -> Action:
        """The action that stands for an outcome: the option, or the middle of the cell."""

    def check_belief(self, belief: object) -> Floats:
        """Return a belief that sums to exactly 1, or raise `InputError`."""
        try:
            p = np.array(belief, dtype=np.float64)
        except (TypeError, ValueError, OverflowError):
            p = np.empty(0)
        if p.shape != (size := len(self.outcomes),) or not (
            p.min() >= 0 and abs(p.sum() - 1) < 1e-3
        ):
            raise InputError(f"a belief is {size} probabilities that sum to 1, not {belief!r:.80}")
        return p / float(p.sum())

    def belief_from(self, actions: ArrayLike) -> Floats:
        """The share of these actions, such as a model's samples, that falls in each outcome."""
        outcomes = self.outcomes_of(actions)
        return np.bincount(outcomes, minlength=len(self.outcomes)) / len(outcomes)

    def sample(self, belief: Floats, random: np.random.Generator) -> Action:
        """Draw an action from a belief."""
        return self.action_of(int(random.choice(len(belief), p=belief)))

    # Messages and input

    @abstractmethod
    def encode(self, action: Action) -> Value:
        """An action as messages and files hold it."""

    @abstractmethod
    def decode(self, value: object) -> Action:
        """The inverse of `encode`. It raises `InputError` for a value that is no response."""

    def derive(self, events: Sequence[InputEvent], times_s: Floats) -> Response:
        """The response that valid input events, in order of time, amount to.

        `times_s` are those of the episode's decisions. Here the first input answers them all.
        """
        for event in self.answers(events):
            return Response([self.decode(event.value)] * len(times_s), event.time_s)
        return Response([])

    def reconstruct(
        self, events: Sequence[InputEvent], times_s: Floats, end_s: float, stated: Value | None
    ) -> Response:
        """As `derive`, for a recorded trial that ended at `end_s`.

        `stated` is the response that the experiment itself gave, if any. Here it overrules the
        events, which then give only the time.
        """
        derived = self.derive(events, times_s)
        if stated is None:
            return derived
        rt_s = derived.rt_s if derived.actions else end_s
        return Response([self.decode(stated)] * len(times_s), rt_s)

    def answers(self, events: Sequence[InputEvent]) -> list[InputEvent]:
        """The events by which the person gave or changed an answer during the trial."""
        return [event for event in events if event.down and event.time_s >= 0][:1]

    def deadlines_s(self, times_s: Floats, rt_s: float) -> Floats:
        """For each decision, the time by which a live model must have predicted it."""
        return np.full(len(times_s), rt_s)

    # Scoring and likelihood

    @abstractmethod
    def score(self, actions: Sequence[Action], answer: Action) -> float:
        """The score of a trial, from the action at each decision."""

    @abstractmethod
    def expected_score(self, belief: Floats, answer: Action) -> float:
        """The mean score of those who act by these beliefs, with a row for each decision."""

    def is_correct(self, action: Action, answer: Action) -> bool:
        """Whether an action counts as the right answer."""
        first, second = self.outcomes_of([action, answer])
        return bool(first == second)

    def check_rate(self, name: str, value: Any) -> float:
        """Return one of the `rates` as a number, or raise `InputError`."""
        least = 1e-9 if name in self.rare_rates else 0
        with suppress(TypeError, ValueError):
            if least <= float(value) <= 1:
                return float(value)
        raise InputError(f"the {name} rate is a probability from {least} to 1, not {value!r:.80}")

    def with_lapse(self, belief: Floats, rates: Rates | None = None) -> Floats:
        """The probability of each outcome, for someone who holds these beliefs but may lapse."""
        lapse = (rates or self.rates)["lapse"]
        return (1 - lapse) * belief + lapse / len(self.outcomes)

    def probabilities(self, belief: Floats, rows: Ints, before: Ints, rates: Rates) -> Floats:
        """The likelihood: the probability of each outcome at these rows of the beliefs.

        `before` is the person's outcome at the row before each, or `FIRST`. It matters only for a
        response that changes over time.
        """
        return self.with_lapse(belief.take(rows, axis=0), rates)

    def draw(self, belief: Floats, random: np.random.Generator, rates: Rates | None = None) -> Ints:
        """Draw the outcomes of one trial from the likelihood, given its beliefs."""
        limits = self.with_lapse(belief[-1], rates).cumsum()[:-1]
        return np.full(len(belief), np.searchsorted(limits, random.random(), "right"))

    def log_probabilities(self, belief: Floats) -> Floats:
        """The log probability of each outcome, at the default lapse rate."""
        logs: Floats = np.log(self.with_lapse(belief))
        return logs

    def log_likelihood(self, belief: Floats, actions: ArrayLike) -> Floats:
        """The log probability of each action's outcome, under the belief in the same row."""
        outcomes = self.outcomes_of(actions)
        return self.log_probabilities(belief)[np.arange(len(outcomes)), outcomes]

    @abstractmethod
    def means(self, belief: Floats) -> Floats:
        """The mean response under each row of beliefs: each option's share, or each coordinate."""

    @abstractmethod
    def coordinates(self, actions: ArrayLike) -> Floats:
        """Actions in the units of `means`, with a row for each."""

    @abstractmethod
    def agreement(self, belief: Floats, action: Action) -> Floats:
        """For each row of beliefs, 1 if its best guess is this input of a person, or else 0."""

    # Tables and displays

    @abstractmethod
    def column_types(self, name: str) -> Mapping[str, type]:
        """The columns in which a table holds an action that is called `name`."""

    @abstractmethod
    def columns(self, name: str, values: Sequence[Value | None]) -> dict[str, list[Any]]:
        """Those columns, for encoded actions. None, or a value of another type, is missing."""

    @abstractmethod
    def belief_columns(self, belief: Floats) -> dict[str, Floats]:
        """The columns in which a table holds rows of beliefs."""

    def series(self, response: Response, times_s: Floats) -> list[tuple[float, Value]]:
        """The response over time, for a type whose response can change during the trial."""
        return []

    @abstractmethod
    def describe(self) -> dict[str, Any]:
        """How a display is to draw responses and beliefs, as plain data."""

    def colours(self) -> list[Colour | None]:
        """The colour of each outcome, where it has one."""
        return [None] * len(self.outcomes)
