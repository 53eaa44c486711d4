"""One trial as it unfolds: what the person does, and what each model expects."""

import math
import statistics
from typing import Any

import msgspec

from caromlab.services.runtime.keys import NO_RESPONSE
from caromlab.streaming.messages.task import Prediction, Scene, Trial

_MAX_POINTS = 300


class TimePoint(msgspec.Struct):
    time_s: float
    person: str
    beliefs: dict[str, dict[str, float]]


class TimeCourse:
    """The trial on the screen. Its points thin out, so a trial of any length fits one frame."""

    def __init__(self, scene: Scene) -> None:
        self.scene = scene
        self.events: dict[str, Trial] = {}
        self.predictions: dict[str, Prediction] = {}
        self.points: list[TimePoint] = []
        self._pressed: str | None = None
        self._step_s = 0.1

    @property
    def running(self) -> bool:
        return list(self.events) == ["onset"]

    def time_s(self, now: float) -> float:
        """The time since the onset, which stands still once the trial is over."""
        if "onset" not in self.events:
            return 0.0
        stop = self.events.get("end") or self.events.get("abort")
        return (stop.t if stop else now) - self.events["onset"].t

    def respond(self, action: str) -> None:
        if self.running:
            self._pressed = action

    def predict(self, prediction: Prediction) -> None:
        # What a model says once the answer is given is no prediction.
        if "end" not in self.events or prediction.t <= self.events["end"].t:
            self.predictions[prediction.model] = prediction

    def sample(self, now: float, person: str) -> bool:
        """Add a point if one is due, and say whether it was."""
        due_s = self.points[-1].time_s + self._step_s if self.points else -math.inf
        if not self.running or self.time_s(now) < due_s:
            return False
        beliefs = {
            model: {action: round(p, 3) for action, p in prediction.belief.items()}
            for model, prediction in self.predictions.items()
        }
        self.points.append(TimePoint(round(self.time_s(now), 3), person, beliefs))
        if len(self.points) > _MAX_POINTS:
            self.points, self._step_s = self.points[::2], 2 * self._step_s
        return True

    def result(self) -> dict[str, Any] | None:
        """How the trial came out, if it counts."""
        if "end" not in self.events or "abort" in self.events:
            return None
        end = self.events["end"]
        response = str(end.response) if end.response else self._pressed
        return {
            "trial": end.trial,
            "response": response,
            "answer": end.answer,
            "agreement": {model: self._agreement(model, response) for model in self.predictions},
        }

    def _agreement(self, model: str, response: str | None) -> float:
        """The probability that the model gave to what the person did."""
        belief = self.predictions[model].belief
        if NO_RESPONSE not in belief:
            return belief.get(response or "", math.nan)
        given = [p.beliefs[model].get(p.person, 0.0) for p in self.points if model in p.beliefs]
        return statistics.fmean(given) if given else math.nan
