"""Keep the newest gaze sample and each model's newest prediction, for hooks to read."""

import math

from caromlab.envs.responses.base import ResponseType
from caromlab.services.hooks.frame import GazePoint, ModelState
from caromlab.services.rig.senders import is_from_its_model
from caromlab.streaming.gaze.samples import TIME, WIDTH
from caromlab.streaming.geometry import Placement, Screen
from caromlab.streaming.messages.base import Message
from caromlab.streaming.messages.gaze import Gaze
from caromlab.streaming.messages.task import Prediction, Thought

HOOK_TOPICS = (Gaze, Prediction, Thought)
"""What the window must subscribe to if a trial may have a hook."""


class LatestInputs:
    def __init__(self, screen: Screen) -> None:
        self._screen = screen
        self._gaze: Gaze | None = None
        self._seen: Gaze | None = None
        self._predictions: dict[str, Prediction] = {}
        self._thoughts: dict[tuple[str, int], Thought] = {}

    def take(self, message: Message) -> None:
        match message:
            case Gaze():
                self._gaze = message
                self._seen = message if self._is_seen(message) else self._seen
            case Prediction() | Thought() if not is_from_its_model(message):
                pass
            case Prediction():
                self._predictions[message.model] = message
            case Thought():
                kept = {key: it for key, it in self._thoughts.items() if key[1] == message.trial}
                self._thoughts = kept | {(message.model, message.trial): message}

    @property
    def sample_t(self) -> float:
        """When the newest sample was taken, with an eye in it or without."""
        return _sample_t(self._gaze) if self._gaze else math.nan

    def gaze(self, placement: Placement, now: float) -> GazePoint | None:
        if not (seen := self._seen):
            return None
        screen = self._screen
        x, y = placement.to_scene(seen.x_px, seen.y_px)
        x_deg, y_deg = map(float, screen.to_degrees(seen.x_px, seen.y_px))
        distance = screen.distance_cm * screen.width_px / screen.width_cm / abs(placement.px_per_x)
        age_s = max(now - _sample_t(seen), 0.0)
        return GazePoint(x, y, x_deg, y_deg, age_s, seen is not self._gaze, distance)

    def models(self, trial: int, response: ResponseType, now: float) -> dict[str, ModelState]:
        return {
            name: ModelState(prediction, self._thoughts.get((name, trial)), response, now)
            for name, prediction in self._predictions.items()
            if prediction.trial == trial
        }

    def _is_seen(self, gaze: Gaze) -> bool:
        """Whether a sample has an eye.

        A position over a screen beyond the edge is a tracker's error.
        """
        width, height = self._screen.size_px
        return -width < gaze.x_px < 2 * width and -height < gaze.y_px < 2 * height


def _sample_t(gaze: Gaze) -> float:
    return memoryview(gaze.samples).cast("d")[TIME - WIDTH] if gaze.samples else gaze.t
