"""Film a recorded trial, with the scene as it was shown, the gaze and the models' beliefs."""

import bisect
import itertools
import math
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from msgspec.structs import replace

from caromlab.envs.arrays import Floats, Image
from caromlab.envs.canvas import Canvas, pack
from caromlab.envs.errors import check_known
from caromlab.envs.graphics.picture import BALL, COVER, XY, Picture, Shape
from caromlab.envs.graphics.raster import paint_layer
from caromlab.envs.shapes import disc, trail
from caromlab.services.hooks.overlay import Overlay
from caromlab.services.live.presentation import FPS, Shot
from caromlab.services.live.screen.overlay_painter import with_overlay
from caromlab.services.live.screen.trial_types import trial_type
from caromlab.services.pictures.film import panel
from caromlab.services.pictures.video import GAZE, Frames
from caromlab.services.records.collection import naming_errors
from caromlab.services.records.gaze import FEW_MESSAGES, in_scene_units
from caromlab.services.records.tables import Tables, probabilities
from caromlab.services.records.trials import TrialRecord, check_trial_number
from caromlab.streaming.messages.hook import HookStep
from caromlab.streaming.messages.task import GazeReading, Prediction, Thought
from caromlab.streaming.recording import Recording

_TAIL_S, _HOLD_S = 0.4, 1.5
_GAZE_STEP_S = 0.01
_UNDER_MASK = 0.2
"""How strongly the part of the scene that a hook hid shows through."""
_CUT_OFF_S = 10.0
"""How many seconds to film of a trial whose end was not recorded."""

Shots = list[tuple[str, Shot]]
"""The response of the participant and the belief of each model, with their names."""
M = TypeVar("M", HookStep, Prediction, Thought)


def read_trial(file: Path, number: int, model: str | None = None) -> "RecordedTrial":
    """Read the trial that has this number in an export, with all models or only with `model`."""
    with naming_errors(file), Recording(file) as recording:
        tables = Tables(recording)
        numbers = [trial.number for trial in tables.session.trials]
        check_trial_number(number, numbers)
        return RecordedTrial(tables, numbers.index(number), model)


class RecordedTrial:
    """Draws one recorded trial, in the colours that the participant saw.

    Times start at the onset.
    """

    def __init__(self, tables: Tables, index: int, model: str | None) -> None:
        self._trial = trial = tables.session.trials[index]
        task, self._kind = trial.readable_task, trial.response_type
        self._still = task.stimulus(trial.shown_scene, task.known_condition(trial.condition))
        self._length_s = min(trial.end_t - trial.onset_t, _CUT_OFF_S if trial.cut_off else math.inf)
        self._gaze = in_scene_units(tables.track, trial)
        self._ball = tables.ball().filter(trial=trial.number)
        self._steps = _of_trial(tables, HookStep, index)
        self._overlays = list(itertools.accumulate(self._steps, Overlay.after, initial=Overlay()))
        said, thought = _of_trial(tables, Prediction, index), _of_trial(tables, Thought, index)
        models = sorted({*(m.model for m in said), *(m.model for m in thought)})
        models = [check_known("model", model, models)] if model else models
        self._said = {name: [m for m in said if m.model == name] for name in models}
        self._thoughts = [[m for m in thought if m.model == name] for name in models]
        session = tables.session
        self._mark = " | simulated" * (session.simulated or session.gaze_simulated)
        self._mark = " | replayed" if session.replayed else self._mark

    def frames(self, width_px: int) -> Frames:
        """Yield the trial in real time, and then its `summary`."""
        canvas = self._canvas(width_px)
        for time_s in np.arange(0, self._length_s, 1 / FPS).tolist():
            yield self._image(time_s, time_s - _TAIL_S, canvas), 1
        yield self.summary(width_px), round(_HOLD_S * FPS)

    def summary(self, width_px: int) -> Image:
        """Draw the trial's last moment, with the whole path of the gaze."""
        return self._image(self._length_s, 0, self._canvas(width_px))

    def _canvas(self, width_px: int) -> Canvas:
        return Canvas(self._still, width_px, min(self._still.height_px(width_px), 2 * width_px))

    def _image(self, time_s: float, gaze_from_s: float, canvas: Canvas) -> Image:
        t, still = self._trial.onset_t + time_s, self._still
        overlay = self._overlays[_count_until(self._steps, t)]
        ball, hidden, others = self._balls_at(t)
        plain = canvas.frame(None if hidden else ball, *others)
        seen = with_overlay(plain, canvas.view, overlay, still.background)
        image = seen if overlay.mask is None else _under_mask(seen, plain)
        person = Shot(still, None, action=_action_at(self._trial, time_s, self._length_s))
        shots = [("participant", person), *((k, self._shot(v, t)) for k, v in self._said.items())]
        shapes = [disc(*ball, still.ball_radius, BALL)] if ball and hidden else []
        shapes = [replace(shape, opacity=0.35) for shape in shapes]
        shapes += [*self._paths(t), *self._marks(shots), *self._gaze_shapes(gaze_from_s, time_s)]
        paint_layer(image, canvas.view, pack(shapes))
        return np.vstack([image, *self._panels(time_s, overlay.caption, shots, image.shape[1])])

    def _balls_at(self, t: float) -> tuple[XY | None, bool, list[XY | None]]:
        """Where the ball was, whether it was hidden, and where any others were."""
        if self._ball.is_empty():
            return self._still.ball_at, False, []
        row = self._ball.row(max(0, bisect.bisect_right(self._ball["time_s"], t) - 1), named=True)
        numbers = "", *range(2, 2 + len(self._still.other_balls))
        places = np.array([(row.get(f"x{n}"), row.get(f"y{n}")) for n in numbers], float).tolist()
        ball, *others = ((x, y) if math.isfinite(x + y) else None for x, y in places)
        return ball, row["hidden"], others

    def _shot(self, said: Sequence[Prediction], t: float) -> Shot:
        """A model's newest belief and action."""
        shot = Shot(self._still, None)
        if not (count := _count_until(said, t)):
            return shot
        newest, outcomes = said[count - 1], self._kind.outcomes
        given = np.array([[newest.belief.get(name, 0.0) for name in outcomes]])
        belief = probabilities(given, 1 / len(outcomes))[0]
        shot = shot._replace(status=_in_words(newest.gaze)) if newest.gaze else shot
        return shot._replace(belief=belief, action=self._kind.action_of(int(belief.argmax())))

    def _paths(self, t: float) -> Iterator[Shape]:
        colours = dict(zip(self._kind.outcomes, self._kind.colours(), strict=True))
        for thoughts in self._thoughts:
            for thought in thoughts[: _count_until(thoughts, t)][-1:]:
                for path in thought.paths:
                    points = np.array([*zip(path.x, path.y, strict=False)]).reshape(-1, 2)
                    yield from self._line(points, colours.get(path.action) or COVER, 0.0018, 0.35)

    def _marks(self, shots: Shots) -> Iterator[Shape]:
        marks = trial_type(self._kind).marks
        for _, shot in reversed(shots):
            if shot.action is not None:
                sure = self._kind.belief_from([shot.action])
                belief = sure if shot.belief is None else shot.belief
                yield from marks(self._kind, shot.action, belief, self._still)

    def _gaze_shapes(self, from_s: float, to_s: float) -> Iterator[Shape]:
        times_s, x, y = self._gaze
        newest = np.searchsorted(times_s, np.arange(to_s, from_s, -_GAZE_STEP_S)[::-1], "right") - 1
        points = np.column_stack([x, y])[newest[newest >= 0]]
        yield from self._line(points, GAZE, 0.003, 0.8)
        if len(points) and np.isfinite(points[-1]).all() and to_s - times_s[newest[-1]] < _TAIL_S:
            x_now, y_now = points[-1]
            yield replace(disc(x_now, y_now, 0.012 * _width(self._still), GAZE), opacity=0.75)

    def _line(self, points: Floats, colour: Any, width: float, opacity: float) -> Iterator[Shape]:
        """Draw a line with gaps where points are missing.

        `width` is a share of the scene's width.
        """
        for shape in trail(points, colour, width * _width(self._still)):
            if np.isfinite(shape.points).all():
                yield replace(shape, opacity=opacity)

    def _panels(self, time_s: float, caption: str, shots: Shots, width_px: int) -> Iterator[Image]:
        trial, kind = self._trial, self._kind
        title = f"trial {trial.number} | {trial.name[-30:]} | {time_s:.1f} s{self._mark}"
        yield panel(Shot(self._still, None), title, [], width_px)
        if any(step.caption for step in self._steps):
            yield panel(Shot(self._still, None), caption, [], width_px)
        options = kind.describe().get("options", [])
        for name, shot in shots:
            answered = shot.action is not None and not options
            words = f": {trial_type(kind).in_words(kind, shot.action)}" if answered else ""
            yield panel(shot, name + words + shot.status, options, width_px)


def _in_words(reading: GazeReading) -> str:
    likeliest = sorted(reading.questions.items(), key=lambda pair: pair[1])[-1:]
    parts = [*(f"{name} {p:.0%}" for name, p in likeliest), reading.following]
    return "".join(f" | {part}" for part in parts if part)


def _of_trial(tables: Tables, kind: type[M], index: int) -> list[M]:
    number = tables.session.trials[index].shown.trial
    batches = tables.accepted.batches(kind, FEW_MESSAGES)
    found = sorted((m for batch in batches for m in batch if m.trial == number), key=lambda m: m.t)
    return list(itertools.compress(found, tables.index.named_by(found) == index))


def _count_until(messages: Sequence[M], t: float) -> int:
    return bisect.bisect_right(messages, t, key=lambda message: message.t)


def _action_at(trial: TrialRecord, time_s: float, length_s: float) -> Any:
    """Return the person's response at `time_s`, in the colours that they saw."""
    given = [value for poll_s, value in trial.series if poll_s <= time_s]
    value = trial.response if time_s >= length_s else given[-1] if given else None
    return None if value is None else trial.response_type.decode(trial.unswapped(value))


def _under_mask(seen: Image, plain: Image) -> Image:
    return np.rint(seen + _UNDER_MASK * (plain.astype(np.float32) - seen)).astype(np.uint8)


def _width(picture: Picture) -> float:
    return picture.bounds[2] - picture.bounds[0]
