"""The base class of response types, which say how a task is answered, scored and exported."""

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
"""An agent's answer: the index of an option, or an array of coordinates."""

Value = str | float | tuple[float, float]
"""An action as messages and files hold it: the name of an option, a rating, or a point."""

Rates = Mapping[str, float]
"""The likelihood's parameters by name, such as the probability of a `lapse`."""

FIRST = -1
"""Stands for the previous outcome at a trial's first decision, which has none."""

SLACK_S = 0.1
"""An outside experiment's time stamps for the same moment may differ by this much."""


class InputEvent(NamedTuple):
    """One input of a participant: a key press or release, a click, or a rating."""

    time_s: float
    """The time from the onset of the stimulus. It is negative for an earlier key press."""
    value: Value
    down: bool = True
    """False for the release of a key."""


class Response(NamedTuple):
    """What a person did in one trial."""

    actions: list[Action]
    """The action at each decision. The list is empty if the person did not respond."""
    rt_s: float = math.nan


class ResponseType(ABC):
    """The base class of the ways in which a task can be answered.

    A response type checks actions, scores them, turns people's input into responses, writes them to
    tables, and gives their likelihood. Most tasks use `Choice`, `HeldKeys`, `Point` or `Rating`.

    A *belief* is a probability for each of the `outcomes`. The outcomes of a choice are its
    options. Those of a click or a slider are the cells of a grid. So beliefs, counts of people and
    likelihoods have the same form for every type.
    """

    outcomes: tuple[str, ...]
    """The name of each entry of a belief."""
    keys: tuple[str, ...] = ()
    """The outcomes that a participant gives with a key, in the order of the rig's keys."""
    mean_names: tuple[str, ...]
    """The name of each column of `means`."""
    no_input: str | None = None
    """The outcome of doing nothing, or None if that is not a response."""
    changes_over_time: ClassVar[bool] = False
    """Whether a trial's response is a series, as with held keys, and not one answer."""
    score_range: tuple[float, float] = (0.0, 1.0)
    score_name: ClassVar[str] = "score"
    """The heading under which tables show the mean score."""
    rates: ClassVar[Rates] = {"lapse": 0.01}
    """The parameters of the likelihood, with their defaults. A lapse is a response at random."""
    rare_rates: ClassVar[tuple[str, ...]] = ("lapse",)
    """The rates that must stay above 0, because they keep every response possible."""

    # Actions and beliefs

    @abstractmethod
    def space(self) -> Space[Any]:
        """Return a new Gymnasium action space."""

    @abstractmethod
    def check(self, action: object) -> Action:
        """Return an action in its usual form, or raise `InputError` with what is allowed."""

    @abstractmethod
    def check_batch(self, actions: ArrayLike, count: int) -> NDArray[Any]:
        """Check the actions of `count` environments, and return them as one array."""

    @abstractmethod
    def outcomes_of(self, actions: ArrayLike) -> Ints:
        """Return the index of the outcome that each action falls in."""

    @abstractmethod
    def action_of(self, outcome: int) -> Action:
        """Return the action for an outcome: the option's index, or the cell's centre."""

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
        """Return the share of these actions, such as a model's samples, in each outcome."""
        outcomes = self.outcomes_of(actions)
        return np.bincount(outcomes, minlength=len(self.outcomes)) / len(outcomes)

    def sample(self, belief: Floats, random: np.random.Generator) -> Action:
        """Draw an action from a belief."""
        return self.action_of(int(random.choice(len(belief), p=belief)))

    # Messages and input

    @abstractmethod
    def encode(self, action: Action) -> Value:
        """Convert an action to the form that messages and files hold."""

    @abstractmethod
    def decode(self, value: object) -> Action:
        """Convert a stored value back to an action, or raise `InputError` if it is none."""

    def derive(self, events: Sequence[InputEvent], times_s: Floats) -> Response:
        """Turn a trial's input events into its response.

        The events must be valid and in order of time. `times_s` are the times of the episode's
        decisions. By default, the first input after the onset answers all of them.
        """
        for event in self.answers(events):
            return Response([self.decode(event.value)] * len(times_s), event.time_s)
        return Response([])

    def reconstruct(
        self, events: Sequence[InputEvent], times_s: Floats, end_s: float, stated: Value | None
    ) -> Response:
        """Work out the response of a recorded trial that ended at `end_s`.

        `stated` is the response that the experiment itself reported, if any. By default it
        overrules the events, which then give only the response time.
        """
        derived = self.derive(events, times_s)
        if stated is None:
            return derived
        rt_s = derived.rt_s if derived.actions else end_s
        return Response([self.decode(stated)] * len(times_s), rt_s)

    def answers(self, events: Sequence[InputEvent]) -> list[InputEvent]:
        """Return the events with which the person gave or changed an answer."""
        return [event for event in events if event.down and event.time_s >= 0][:1]

    def deadlines_s(self, times_s: Floats, rt_s: float) -> Floats:
        """Return the time by which a live model must have predicted each decision."""
        return np.full(len(times_s), rt_s)

    # Scoring and likelihood

    @abstractmethod
    def score(self, actions: Sequence[Action], answer: Action) -> float:
        """Return the score of a trial, given the action at each decision."""

    @abstractmethod
    def expected_score(self, belief: Floats, answer: Action) -> float:
        """Return the mean score of acting on these beliefs, one row for each decision."""

    def is_correct(self, action: Action, answer: Action) -> bool:
        """Return whether an action counts as the right answer."""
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
        """Mix beliefs with random responding, at the lapse rate."""
        lapse = (rates or self.rates)["lapse"]
        return (1 - lapse) * belief + lapse / len(self.outcomes)

    def probabilities(self, belief: Floats, rows: Ints, before: Ints, rates: Rates) -> Floats:
        """Return the likelihood of each outcome, at these rows of the beliefs.

        `before` is the person's outcome at the decision before each row, or `FIRST`. It matters
        only for a response that changes over time.
        """
        return self.with_lapse(belief.take(rows, axis=0), rates)

    def draw(self, belief: Floats, random: np.random.Generator, rates: Rates | None = None) -> Ints:
        """Draw the outcomes of one trial from the likelihood, given its beliefs."""
        limits = self.with_lapse(belief[-1], rates).cumsum()[:-1]
        return np.full(len(belief), np.searchsorted(limits, random.random(), "right"))

    def log_probabilities(self, belief: Floats) -> Floats:
        """Return the log probability of each outcome, at the default lapse rate."""
        logs: Floats = np.log(self.with_lapse(belief))
        return logs

    def log_likelihood(self, belief: Floats, actions: ArrayLike) -> Floats:
        """Return the log probability of each action, under the belief in the same row."""
        outcomes = self.outcomes_of(actions)
        return self.log_probabilities(belief)[np.arange(len(outcomes)), outcomes]

    @abstractmethod
    def means(self, belief: Floats) -> Floats:
        """Return each belief's mean response: the options' shares, or mean coordinates."""

    @abstractmethod
    def coordinates(self, actions: ArrayLike) -> Floats:
        """Convert actions to the units of `means`, with a row for each action."""

    @abstractmethod
    def agreement(self, belief: Floats, action: Action) -> Floats:
        """Return, for each belief, 1 if its best guess matches the action, or else 0."""

    # Tables and displays

    @abstractmethod
    def column_types(self, name: str) -> Mapping[str, type]:
        """Return the names and types of a table's columns for an action called `name`."""

    @abstractmethod
    def columns(self, name: str, values: Sequence[Value | None]) -> dict[str, list[Any]]:
        """Return those columns for encoded actions. A value of the wrong type is None."""

    @abstractmethod
    def belief_columns(self, belief: Floats) -> dict[str, Floats]:
        """Return the columns in which a table holds these beliefs."""

    def series(self, response: Response, times_s: Floats) -> list[tuple[float, Value]]:
        """Return each decision's time and response, if the response changes over time."""
        return []

    @abstractmethod
    def describe(self) -> dict[str, Any]:
        """Return plain data that tell a display how to draw responses and beliefs."""

    def colours(self) -> list[Colour | None]:
        """Return the colour of each outcome, or None for an outcome without one."""
        return [None] * len(self.outcomes)
