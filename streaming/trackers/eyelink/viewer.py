"""The messages by which Data Viewer finds trials, their parts and variables in an EDF file."""

import itertools
import math
import re
from typing import NamedTuple

from caromlab.streaming.gaze.tracker_files import backdrop_name
from caromlab.streaming.messages.base import Message
from caromlab.streaming.messages.gaze import InterestAreas
from caromlab.streaming.messages.task import BallSample, Scene, Session, Trial

MAX_CHARACTERS = 120  # The link's limit is 130, and an offset may go in front.

_MOST_AREAS = 100  # Lines go out one a millisecond, and these are ahead of the onset's.
_BALL_EVERY_S = 0.03
_REPEAT_TRIAL, _ABORTED = 1, 3


class EdfMessage(NamedTuple):
    text: str
    t: float = math.nan
    """When it happened, if that matters."""

    def at(self, now_s: float) -> str:
        """An EyeLink stamps a message on arrival. A number in front is its age in milliseconds."""
        age = "" if math.isnan(self.t) else f"{round((now_s - self.t) * 1000)} "
        return age + self.text[:MAX_CHARACTERS]


def as_word(value: object) -> str:
    """One word of ASCII, which no text can turn into a second message or a format code."""
    return re.sub(r"[^A-Za-z0-9_.-]", lambda found: f"~{ord(found[0]):x}~", str(value)) or "."


class ViewerLines:
    def __init__(self, since_s: float, screen_px: tuple[int, int]) -> None:
        self._screen_px = screen_px
        self._since_s = since_s  # A snapshot holds trials from before this file.
        self._session: dict[str, object] = {}
        self._scene: Scene | None = None
        self._ball_due_s, self._ball_px = -math.inf, "(0, 0)"

    def hear(self, message: Message) -> list[EdfMessage]:
        if isinstance(message, Session):
            self._session = {"participant": message.participant, "task": message.task}
        elif message.t < self._since_s:
            return []
        match message:
            case Scene():
                unfinished = self._finish({}, _ABORTED)
                self._scene = message
                return [
                    *unfinished,
                    EdfMessage(f"TRIALID {message.trial}"),
                    *self._backdrop(message),
                ]
            case InterestAreas() if self._scene and self._scene.trial == message.trial:
                boxes = itertools.islice(message.boxes_px.items(), _MOST_AREAS)
                return [
                    EdfMessage(
                        f"!V IAREA RECTANGLE {number} {' '.join(map(str, box))} {as_word(name)}"
                    )
                    for number, (name, box) in enumerate(boxes, 1)
                ]
            case Trial():
                return self._step(message)
            case BallSample() if message.t >= self._ball_due_s:
                return self._ball(message)
        return []

    def _backdrop(self, scene: Scene) -> list[EdfMessage]:
        if scene.placement is None:
            return []
        name, (width, height) = backdrop_name(scene, self._screen_px), self._screen_px
        return [EdfMessage(f"!V IMGLOAD CENTER {name} {width // 2} {height // 2}")]

    def _step(self, trial: Trial) -> list[EdfMessage]:
        mark = EdfMessage(f"TRIAL_{trial.event.upper()} {trial.trial}", trial.t)
        if trial.event == "onset" or not (self._scene and self._scene.trial == trial.trial):
            return [mark]
        results: dict[str, object] = {
            "response": trial.response or "",
            "answer": trial.answer or "",
            "rt_ms": "" if math.isnan(trial.rt_s) else round(trial.rt_s * 1000, 1),
            "score": "" if math.isnan(trial.score) else round(trial.score, 3),
            "flags": ".".join(trial.flags),
        }
        code = 0 if trial.event == "end" else _REPEAT_TRIAL if "redo" in trial.flags else _ABORTED
        return [mark, *self._finish(results, code)]

    def _finish(self, results: dict[str, object], code: int) -> list[EdfMessage]:
        scene, self._scene = self._scene, None
        if scene is None:
            return []
        shown = {
            "scene": scene.name,
            "condition": scene.condition,
            "practice": int(scene.practice),
            "swapped": int(scene.swapped),
        }
        variables = self._session | shown | results
        lines = [
            EdfMessage(f"!V TRIAL_VAR {name} {as_word(value)}") for name, value in variables.items()
        ]
        return [*lines, EdfMessage(f"TRIAL_RESULT {code}")]

    def _ball(self, ball: BallSample) -> list[EdfMessage]:
        if not (self._scene and self._scene.placement):
            return []
        self._ball_due_s = ball.t + _BALL_EVERY_S
        x_px, y_px = self._scene.placement.to_screen(ball.x, ball.y)
        if visible := math.isfinite(x_px + y_px):
            self._ball_px = f"({x_px:.0f}, {y_px:.0f})"
        return [EdfMessage(f"!V TARGET_POS BALL {self._ball_px} {int(visible)} 1", ball.t)]
