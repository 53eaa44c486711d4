"""One trial as it unfolds: what the person does, and what each model expects."""

import bisect
import itertools
import math
from collections.abc import Collection
from operator import attrgetter
from typing import NamedTuple

import msgspec
import numpy as np

from caromlab.envs.arrays import Floats
from caromlab.envs.errors import InputError
from caromlab.envs.responses.base import SLACK_S, Action, InputEvent, Response, ResponseType, Value
from caromlab.envs.task import Episode
from caromlab.services.runtime.keys import input_events, is_cut_short, response_until
from caromlab.streaming.messages.task import (
    Click,
    GazeReading,
    KeyEdge,
    Prediction,
    Scene,
    Trial,
    Viewing,
)

_MAX_POINTS = 300
_MAX_PROBABILITIES = 2**17  # Of one model in one trial. Past this, its older beliefs thin out.
_TIME = attrgetter("t")


class TimedBelief(NamedTuple):
    t: float
    belief: Floats | None
    """None if the model sent nothing usable."""
    note: str
    gaze: GazeReading | None = None


class TimePoint(msgspec.Struct, omit_defaults=True):
    """One moment of the time course."""

    time_s: float
    person: Value | None
    """The response at this moment, if it is of a type that can change during the trial."""
    means: dict[str, list[float]]
    """For each model, the probability of each option, or the mean of each coordinate."""
    questions: dict[str, float] = {}
    """The probability of each question, from the first model that infers it from gaze."""


class ScoredTrial(msgspec.Struct):
    """How a finished trial came out."""

    trial: int
    number: int | None
    """The number in the trial's label, or None in practice."""
    end_t: float
    response: Value | None
    answer: Value
    correct: bool
    agreement: dict[str, float]
    """The probability that each model gave to what the person did."""
    flags: list[str]


class LiveTrial:
    """The messages of one trial. It reads no clock, so a replay gives the same result."""

    def __init__(self, scene: Scene, response: ResponseType | None, presses: list[KeyEdge]) -> None:
        self.scene, self.response = scene, response
        self.episode: Episode | None = None
        """Set once the scene has been loaded."""
        self.events: dict[str, Trial] = {}
        self.inputs: list[KeyEdge | Click] = [*presses]
        self.viewing: Viewing | None = None
        self.time_course: list[TimePoint] = []
        self._beliefs: dict[str, list[TimedBelief]] = {}
        self._step_s = 0.1

    @property
    def running(self) -> bool:
        return list(self.events) == ["onset"]

    @property
    def finished(self) -> bool:
        return set(self.events) == {"onset", "end"}

    @property
    def newest(self) -> dict[str, TimedBelief]:
        return {model: history[-1] for model, history in self._beliefs.items()}

    def shown_since_t(self, now: float) -> float | None:
        """Return when the scene began to play, or None between and after its viewings."""
        if not self.running:
            return None
        if viewing := self.viewing:
            return viewing.t if now < viewing.t + viewing.duration_s else None
        return self.events["onset"].t

    def time_s(self, now: float) -> float:
        """The time since the onset, which stands still once the trial is over."""
        if "onset" not in self.events:
            return 0.0
        stop = self.events.get("end") or self.events.get("abort")
        return (stop.t if stop else now) - self.events["onset"].t

    def add_input(self, message: KeyEdge | Click) -> bool:
        """Keep a key or a click, unless it came after the trial's end, and say whether it was."""
        if in_time := "end" not in self.events or message.t <= self.events["end"].t + SLACK_S:
            self.inputs.append(message)
        return in_time

    def predict(self, prediction: Prediction) -> bool:
        """Keep a prediction, unless it was made after the trial's end, and say whether it was."""
        if "end" in self.events and prediction.t > self.events["end"].t:
            return False
        outcomes = self.response.outcomes if self.response else ()
        weights = np.fromiter(map(prediction.belief.get, outcomes, itertools.repeat(0.0)), float)
        weights[np.isnan(weights)] = 0.0
        total = sum(weights.tolist())
        belief = weights / total if 0 < total < math.inf and weights.min() >= 0 else None
        history = self._beliefs.setdefault(prediction.model, [])
        timed = TimedBelief(prediction.t, belief, prediction.note, prediction.gaze)
        bisect.insort(history, timed, key=_TIME)
        if len(history) * max(len(outcomes), 16) > _MAX_PROBABILITIES:
            del history[1 : len(history) // 2 : 2]
        return True

    def sample(self, now: float, held: Collection[str], stale: Collection[str]) -> bool:
        """Add a point to the time course if one is due, and say whether it was.

        The points thin out, so a trial of any length fits one frame.
        """
        response, points = self.response, self.time_course
        due_s = points[-1].time_s + self._step_s if points else -math.inf
        if not (response and self.running and self.time_s(now) >= due_s):
            return False
        presses, at = [InputEvent(0.0, key) for key in held if key in response.keys], np.zeros(1)
        person = dict(response.series(response.derive(presses, at), at)).get(0.0)
        means = {
            model: [float(f"{mean:.4g}") for mean in response.means(newest.belief)]
            for model, newest in self.newest.items()
            if newest.belief is not None and model not in stale
        }
        asked = next((it.gaze.questions for it in self.newest.values() if it.gaze), {})
        questions = {name: round(p, 3) for name, p in asked.items()}
        points.append(TimePoint(round(self.time_s(now), 3), person, means, questions))
        if len(points) > _MAX_POINTS:
            self.time_course, self._step_s = points[::2], 2 * self._step_s
        return True

    def result(self, models: Collection[str]) -> ScoredTrial | None:
        """How the trial came out, if it counts, with a score for each of these models."""
        if not (self.finished and self.response and self.episode):
            return None
        response, onset_t, end = self.response, self.events["onset"].t, self.events["end"]
        end_s, times_s = end.t - onset_t, self.episode.time_s
        inputs = [message for message in self.inputs if message.t <= end.t + SLACK_S]
        events, stated = input_events(inputs, onset_t, response), _possible(response, end.response)
        if is_cut_short(end):
            made = response_until(response, events, times_s, end_s)
        else:
            made = response.reconstruct(events, times_s, end_s, stated)
        if 0 <= end.rt_s <= end_s + SLACK_S:
            made = made._replace(rt_s=end.rt_s)
        last = made.actions[-1] if made.actions else None
        action = last if stated is None else response.decode(stated)
        answer = _possible(response, end.answer)
        answer = self.episode.answer if answer is None else response.decode(answer)
        return ScoredTrial(
            end.trial,
            None if self.scene.practice else self.scene.position or end.trial,
            end.t,
            None if action is None else response.encode(action),
            response.encode(answer),
            action is not None and response.is_correct(action, answer),
            self._agreement(response, made, times_s, models) if made.actions else {},
            end.flags,
        )

    def _agreement(
        self, response: ResponseType, given: Response, times_s: Floats, models: Collection[str]
    ) -> dict[str, float]:
        """Return the mean probability that each model gave to the person's decisions.

        A model that had no belief in time is scored as guessing.
        """
        deadlines_t = self.events["onset"].t + response.deadlines_s(times_s, given.rt_s)
        values = [response.encode(action) for action in given.actions]
        matches = {value: _matching(response, response.decode(value)) for value in set(values)}

        def probability(model: str, deadline_t: float, value: Value) -> float:
            history = self._beliefs.get(model, [])
            made = bisect.bisect_right(history, deadline_t, key=_TIME)
            belief = history[made - 1].belief if made else None
            return float(matches[value].mean() if belief is None else belief @ matches[value])

        decisions = list(zip(deadlines_t.tolist(), values, strict=False))
        return {
            model: float(np.mean([probability(model, *decision) for decision in decisions]))
            for model in sorted(models)
        }


def _possible(response: ResponseType, stated: Value | None) -> Value | None:
    """Return the response that the experiment stated, or None if it is not valid for this type."""
    try:
        return None if stated is None else response.encode(response.decode(stated))
    except InputError:
        return None


def _matching(response: ResponseType, action: Action) -> Floats:
    """Return 1 for each outcome within the tolerance of the action, and 0 for the others."""
    others = map(response.action_of, range(len(response.outcomes)))
    matches = np.array([response.is_correct(other, action) for other in others], float)
    matches[response.outcomes_of([action])] = 1.0
    return matches
