"""How a trial runs, with a class for each response type. `trial_type` picks among them."""

import contextlib
import math
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from caromlab.envs.arrays import Floats
from caromlab.envs.errors import InputError
from caromlab.envs.graphics.picture import BALL, COVER, GREEN, INK, XY, Colour, Picture, Shape
from caromlab.envs.responses.base import Action, InputEvent, Response, ResponseType
from caromlab.envs.responses.keys import Choice, HeldKeys
from caromlab.envs.responses.pointer import Point, Rating
from caromlab.services.hooks.frame import HookFrame
from caromlab.services.live.screen.display import Bar, Drag, Frame, Key, Press, Ring, Slider
from caromlab.services.live.screen.hook_run import HookRun, hooks_of
from caromlab.services.live.screen.person import TAP_S, Behaviour, Cue
from caromlab.services.live.screen.presenter import Presenter
from caromlab.services.live.screen.slider import Scale
from caromlab.services.runtime.keys import ENDED_BY_HOOK, TIMED_OUT, input_events, response_until
from caromlab.streaming.messages.task import BallSample, Click, KeyEdge, Trial

_FULL_BAR_S = 10.2
"""The longest trial of Smith and others (2013). A bar scaled to a trial would give it away."""
_CONFIRM_S = 0.4
"""How long a simulated participant takes from setting the slider to confirming it."""


class StillTrial:
    """A still scene that stays until the first response. As it is, a key gives that response."""

    marked_s = 0.0
    """How long the response stays marked on the screen when there is no feedback."""
    moves = False
    """Whether each frame's ball is published, for the models and the recording."""

    def __init__(self, presenter: Presenter, scene: Any) -> None:
        task, condition = presenter.task, presenter.setup.condition
        self.presenter, self.scene = presenter, scene
        self.response: Any = task.response
        self.episode = task.episode(scene, condition)
        self.backdrop = presenter.prepare(task.stimulus(scene, condition))
        self.duration_s = math.inf
        """How long the trial lasts if nothing ends it before."""
        self._setup, self._hook = presenter.setup, HookRun(presenter, hooks_of(presenter))
        self._onset_t, self._time_s = math.nan, 0.0

    @staticmethod
    def in_words(response: Any, action: Action) -> str:
        """An action, for a caption."""
        return str(response.encode(action))

    @staticmethod
    def marks(response: Any, action: Action, belief: Floats, picture: Picture) -> list[Shape]:
        """What a film draws into the scene of an agent's action and belief."""
        return []

    @staticmethod
    def enact(
        response: Any, actions: Sequence[Action], times_s: Floats, rt_s: float, seed: int
    ) -> list[InputEvent]:
        """The input by which a simulated participant gives an action for each decision."""
        value = response.encode(actions[-1])
        return [InputEvent(rt_s, value), InputEvent(rt_s + TAP_S, value, down=False)]

    def ball(self, time_s: float) -> tuple[float, float, float, float] | None:
        """The ball's x, y, vx and vy at a time, or None while it is hidden."""
        at = self.backdrop.picture.ball_at
        return (*at, 0.0, 0.0) if at else None

    def run(self, number: int, behaviour: Behaviour) -> Trial:
        """Show the stimulus, and give the trial's `end`.

        Each frame has the ball where it is at that frame's time, whatever the refresh rate.
        """
        presenter, stop_s = self.presenter, min(self.duration_s, self._setup.time_limit_s)
        with contextlib.closing(self._hook):
            shown_t = self._start(number, behaviour)
            while not self._hook.ended:
                time_s = presenter.next_frame(self._hook.is_running) - self._onset_t
                if time_s >= stop_s:
                    self._run_out(stop_s)
                if time_s >= stop_s or self._is_answered(stop_s):
                    return self._end(stop_s, TIMED_OUT)
                shown_t = self._flip(time_s)
            presenter.poll()
            return self._end(min(shown_t - self._onset_t, stop_s), ENDED_BY_HOOK)

    def frame(self) -> Frame:
        """What is on the screen now, before any hook."""
        ball = self.ball(self._time_s)
        return Frame(backdrop=self.backdrop, ball=ball[:2] if ball else None)

    def hooked_frame(self) -> Frame:
        """What the participant sees now. After the end, the hook's last mask still holds."""
        frame, overlay = self.frame(), self._hook.overlay
        rings = () if overlay.response is None else self._rings(overlay.response, COVER)
        frame = frame._replace(overlay=overlay, rings=(*rings, *frame.rings))
        if frame.footer or frame.slider:
            return frame._replace(text=overlay.caption or frame.text)
        return frame._replace(footer=overlay.caption)

    def feedback(self, end: Trial) -> Frame:
        """The scene with the ball's true path, and whether the response was correct."""
        picture = self.presenter.task.draw(self.scene, path=True)
        kind, given = self.response, end.response
        correct = given is not None and kind.is_correct(kind.decode(given), self.episode.answer)
        text = self._verdict(correct)
        if TIMED_OUT in {*end.flags, *self.presenter.flags}:
            text = f"{self.presenter.words('too_slow')} {text}"
        backdrop = self.presenter.prepare(picture)
        return self.frame()._replace(text=text, backdrop=backdrop, ball=picture.ball_at)

    def _verdict(self, correct: bool) -> str:
        words = self.presenter.words
        answer = words.option(self.in_words(self.response, self.episode.answer))
        return words("feedback_correct" if correct else "feedback_wrong", answer=answer)

    def _start(self, number: int, behaviour: Behaviour) -> float:
        presenter = self.presenter
        presenter.next_frame()
        self._hook.begin(lambda: self._hook_frame(number, 0))
        frame, painted_t = self.hooked_frame(), presenter.bus.now()
        self._onset_t = presenter.onset(number, frame)
        self._publish(self._onset_t, painted_t)
        cues = [cue for event in behaviour.inputs for cue in self._cues(event)]
        presenter.person.behave(cues, behaviour.looks, self._onset_t, self.backdrop.placement)
        return self._onset_t

    def _cues(self, event: InputEvent) -> Iterator[Cue]:
        yield event.time_s, Key(self.presenter.keyboard.key_of(str(event.value)), event.down)

    def _flip(self, time_s: float) -> float:
        presenter = self.presenter
        self._advance(time_s)
        self._hook.update(lambda: self._hook_frame(presenter.trial, presenter.frames_shown))
        frame, painted_t = self.hooked_frame(), presenter.bus.now()
        t = presenter.flip(frame)
        self._publish(t, painted_t)
        return t

    def _advance(self, time_s: float) -> None:
        self._time_s = time_s

    def _run_out(self, stop_s: float) -> None:
        """A response counts up to the very end, and a trial that ran its course shows that end."""
        if stop_s == self.duration_s:
            self._flip(stop_s)
        self.presenter.wait_until(self._onset_t + stop_s)

    def _publish(self, t: float, painted_t: float) -> None:
        trial, time_s = self.presenter.trial, self._time_s
        if self.moves and time_s < self.duration_s:
            x, y, vx, vy = self.ball(time_s) or [math.nan] * 4
            ball = BallSample(t=t, trial=trial, time_s=time_s, x=x, y=y, vx=vx, vy=vy)
            self.presenter.bus.send(ball)
        self._hook.record(t, time_s, painted_t)

    def _hook_frame(self, trial: int, number: int) -> HookFrame:
        presenter, setup, (picture, placement) = self.presenter, self._setup, self.backdrop
        now, ball = presenter.bus.now(), self.ball(self._time_s)
        return HookFrame(
            response_type=self.response,
            time_s=self._time_s,
            number=number,
            gaze=presenter.newest.gaze(placement, now),
            models=presenter.newest.models(trial, self.response, now),
            ball=ball[:2] if ball else None,
            held=frozenset(presenter.keyboard.held),
            scene=self.scene,
            answer=self.response.encode(self.episode.answer),
            trial=trial,
            block=setup.block,
            condition=setup.condition,
            labels=dict(setup.labels),
            bounds=picture.bounds,
            placement=placement,
            words=presenter.words,
            name_of=presenter.words.option,
        )

    def _rings(self, response: Any, colour: Colour) -> tuple[Ring, ...]:
        """What marks a response on the screen, if it has a place there."""
        return ()

    def _is_answered(self, stop_s: float) -> bool:
        return not self.response.changes_over_time and bool(self._derive(stop_s).actions)

    def _derive(self, stop_s: float) -> Response:
        messages: list[KeyEdge | Click] = [*self.presenter.keyboard.edges, *self.presenter.clicks]
        events = input_events(messages, self._onset_t, self.response)
        return response_until(self.response, events, self.episode.time_s, stop_s)

    def _end(self, stop_s: float, cause: str) -> Trial:
        """`cause` is the trial's flag, unless a response or the scene itself ended it by then."""
        kind, given = self.response, self._derive(stop_s)
        answered = bool(given.actions) and not kind.changes_over_time
        if not answered and stop_s < self.duration_s:
            self.presenter.flags.add(cause)
        return Trial(
            t=self._onset_t + (given.rt_s if answered else stop_s),
            trial=self.presenter.trial,
            event="end",
            response=kind.encode(given.actions[-1]) if given.actions else None,
            polls=[value for _, value in kind.series(given, self.episode.time_s)],
            answer=kind.encode(self.episode.answer),
            rt_s=given.rt_s,
            score=kind.score(given.actions, self.episode.answer) if given.actions else math.nan,
        )


class HeldKeysTrial(StillTrial):
    """A trial that lasts until its last decision. A bar fills while its key is held."""

    moves = True

    def __init__(self, presenter: Presenter, scene: Any) -> None:
        super().__init__(presenter, scene)
        self.duration_s = float(self.episode.time_s[-1])
        self._held_s = {presenter.keyboard.actions[key]: 0.0 for key in presenter.rig.keys.names}

    @staticmethod
    def enact(
        response: Any, actions: Sequence[Action], times_s: Floats, rt_s: float, seed: int
    ) -> list[InputEvent]:
        """A decision is for the next poll, so its key moves at some time before that."""
        polls_s = [0.0, *times_s, times_s[-1] + 1]
        shares = np.random.default_rng(seed).uniform(0.2, 0.8, len(actions) + 1)
        moves_s = (polls_s[:-1] + shares * np.diff(polls_s)).tolist()
        return [
            InputEvent(time_s, response.encode(action), down)
            for time_s, (before, after) in zip(moves_s, pairwise([0, *actions, 0]), strict=True)
            for action, down in ((before, False), (after, True))
            if action and before != after
        ]

    def frame(self) -> Frame:
        key_of, held, called = (
            self.presenter.keyboard.key_of,
            self._held(),
            self.presenter.words.key,
        )
        colours = dict(zip(self.response.outcomes, self.response.colours(), strict=True))
        bars = tuple(
            Bar(called(key_of(name)), colours[name] or BALL, min(s / _FULL_BAR_S, 1), name == held)
            for name, s in self._held_s.items()
        )
        return super().frame()._replace(bars=bars)

    def feedback(self, end: Trial) -> Frame:
        words = self.presenter.words
        text = "" if end.response is None else words("feedback", score=round(end.score))
        return self.frame()._replace(text=text)

    def _held(self) -> str:
        return str(self.response.encode(self.response.held(self.presenter.keyboard.held)))

    def _advance(self, time_s: float) -> None:
        if (held := self._held()) in self._held_s:
            self._held_s[held] += time_s - self._time_s
        super()._advance(time_s)


class _MouseTrial(StillTrial):
    """The mouse gives a value, which is sent as a `click` message."""

    def __init__(self, presenter: Presenter, scene: Any) -> None:
        super().__init__(presenter, scene)
        self._value: Any = None

    @staticmethod
    def in_words(response: Any, action: Action) -> str:
        return ", ".join(f"{x:.4g}" for x in np.ravel(action))

    def _verdict(self, correct: bool) -> str:
        return self.presenter.words("feedback")

    def _take(self, event: Key | Press | Drag) -> XY | None:
        """Follow one input. If it completes the response, give the pointer's place."""
        raise NotImplementedError

    def _derive(self, stop_s: float) -> Response:
        presenter = self.presenter
        while presenter.gestures:
            event, t, earliest_t = presenter.gestures.pop(0)
            if t <= self._onset_t + stop_s and (at := self._take(event)):
                click = Click(t=t, earliest_t=earliest_t, value=self._value, x_px=at[0], y_px=at[1])
                presenter.bus.send(click)
                presenter.clicks.append(click)
                presenter.gestures.clear()
        given = super()._derive(stop_s)
        if given.actions:  # It may be another client's.
            self._value = self.response.encode(given.actions[-1])
        return given


class PointTrial(_MouseTrial):
    """A click in the scene gives the nearest place that is allowed, which is then marked."""

    marked_s = 0.3

    @staticmethod
    def marks(response: Any, action: Action, belief: Floats, picture: Picture) -> list[Shape]:
        radius = 0.01 * (picture.bounds[2] - picture.bounds[0])
        cells = zip(response.centres.tolist(), (belief / belief.max()).tolist(), strict=True)
        shapes = [Shape(((x, y),), GREEN, radius, share) for (x, y), share in cells if share]
        return [*shapes, Shape((response.encode(action),), INK, 0.7 * radius)]

    def frame(self) -> Frame:
        rings = self._rings(self._value, INK) if self._value else ()
        return super().frame()._replace(rings=rings, pointer=True)

    def feedback(self, end: Trial) -> Frame:
        frame = super().feedback(end)
        return frame._replace(rings=(*frame.rings, *self._rings(end.answer, GREEN)))

    def _take(self, event: Key | Press | Drag) -> XY | None:
        if isinstance(event, Press) and math.dist(event, self._within_scene(event)) < 0.5:
            place = self.response.nearest(self.backdrop.placement.to_scene(*event))
            self._value = self.response.encode(place)
            return event
        return None

    def _within_scene(self, at_px: XY) -> Press:
        placement, bounds = self.backdrop.placement, self.backdrop.picture.bounds
        x, y = np.clip(placement.to_scene(*at_px), bounds[:2], bounds[2:]).tolist()
        return Press(*placement.to_screen(x, y))

    def _cues(self, event: InputEvent) -> Iterator[Cue]:
        if event.down:
            yield event.time_s, self._within_scene(self._rings(event.value, INK)[0].at_px)

    def _rings(self, response: Any, colour: Colour) -> tuple[Ring, ...]:
        return (Ring(self.backdrop.placement.to_screen(*map(float, response)), colour),)


class RatingTrial(_MouseTrial):
    """A slider that has no handle until it is clicked. The key that advances confirms it."""

    def __init__(self, presenter: Presenter, scene: Any) -> None:
        super().__init__(presenter, scene)
        width, height = presenter.rig.screen.size_px
        labels = presenter.words("slider_low"), presenter.words("slider_high")
        slider = Slider(0.25 * width, 0.75 * width, 0.93 * height, labels)
        self._scale = Scale(slider, (self.response.low[0], self.response.high[0]), height)
        self._dragging = False

    def frame(self) -> Frame:
        frame = super().frame()._replace(slider=self._scale.slider, pointer=True)
        if self._value is None:
            return frame._replace(footer=self.presenter.words("slider_click"))
        footer = self.presenter.words("slider_confirm")
        return frame._replace(footer=footer, rings=self._rings(self._value, INK))

    def feedback(self, end: Trial) -> Frame:
        frame = super().feedback(end)
        return frame._replace(rings=(*frame.rings, *self._rings(end.answer, GREEN)))

    def _take(self, event: Key | Press | Drag) -> XY | None:
        if isinstance(event, Key):
            confirms = event.name == self.presenter.keyboard.advance and self._value is not None
            return self._scale.at_px(self._value) if confirms else None
        self._dragging = self._scale.is_held(event, self._dragging)
        if self._dragging:
            self._value = self._scale.value_at(event)
        return None

    def _cues(self, event: InputEvent) -> Iterator[Cue]:
        if event.down:
            yield event.time_s, Press(*self._scale.at_px(float(str(event.value))))
        yield event.time_s + _CONFIRM_S, Key(self.presenter.keyboard.advance, event.down)

    def _rings(self, response: Any, colour: Colour) -> tuple[Ring, ...]:
        return (Ring(self._scale.at_px(response), colour),)


_TRIAL_TYPES: dict[type, type[StillTrial]] = {
    HeldKeys: HeldKeysTrial,
    Choice: StillTrial,
    Point: PointTrial,
    Rating: RatingTrial,
}


def trial_type(response: ResponseType) -> type[StillTrial]:
    """The class that takes this kind of response."""
    for kind in type(response).__mro__:
        if kind in _TRIAL_TYPES:
            return _TRIAL_TYPES[kind]
    raise InputError(f"the window cannot take a response of the type {type(response).__name__}")
