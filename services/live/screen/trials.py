"""The base class of trials, which runs from the onset to the end. Other kinds subclass it."""

import contextlib
import math
from collections.abc import Iterator, Sequence
from typing import Any

from caromlab.envs.arrays import Floats
from caromlab.envs.graphics.picture import COVER, Colour, Picture, Shape
from caromlab.envs.responses.base import Action, InputEvent, Response, Value
from caromlab.services.hooks.frame import HookFrame
from caromlab.services.live.screen.display import Frame, Key, Ring
from caromlab.services.live.screen.hook_run import HookRun, hooks_of
from caromlab.services.live.screen.person import RESPONSE_S, TAP_S, Behaviour, Cue
from caromlab.services.live.screen.presenter import Presenter
from caromlab.services.runtime.keys import ENDED_BY_HOOK, TIMED_OUT, input_events, response_until
from caromlab.streaming.messages.task import BallSample, BallState, Click, KeyEdge, Trial


class StillTrial:
    """A still scene that stays until the first response. In this base class, a key responds."""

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

    def enacting(self, response: Value) -> Behaviour:
        """Return the behaviour of a simulated participant who gives this response, without gaze."""
        actions = [self.response.decode(response)] * len(self.episode.time_s)
        return Behaviour(self.enact(self.response, actions, self.episode.time_s, RESPONSE_S, 0))

    def ball(self, time_s: float) -> BallState | None:
        """The ball's x, y, vx and vy at a time, or None while it is hidden."""
        at = self.backdrop.picture.ball_at
        return (*at, 0.0, 0.0) if at else None

    def other_balls(self, time_s: float) -> list[BallState]:
        """The same four numbers for each of the picture's `other_balls`."""
        return []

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
        ball, others = self.ball(self._scene_s), self.other_balls(self._scene_s)
        places = tuple(other[:2] for other in others)
        return Frame(backdrop=self.backdrop, ball=ball[:2] if ball else None, other_balls=places)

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
        return self.frame()._replace(
            text=text, backdrop=backdrop, ball=picture.ball_at, other_balls=()
        )

    @property
    def _scene_s(self) -> float:
        """The scene's own time, which is that from the onset unless the scene pauses."""
        return self._time_s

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
        self._behave(behaviour, self._onset_t)
        return self._onset_t

    def _behave(self, behaviour: Behaviour, from_t: float) -> None:
        cues = [cue for event in behaviour.inputs for cue in self._cues(event)]
        self.presenter.person.behave(cues, behaviour.looks, from_t, self.backdrop.placement)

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
        """Wait for the last moment at which a response counts.

        A scene that ends shows its last frame.
        """
        if stop_s == self.duration_s:
            self._flip(stop_s)
        self.presenter.wait_until(self._onset_t + stop_s)

    def _publish(self, t: float, painted_t: float) -> None:
        trial, time_s = self.presenter.trial, self._scene_s
        if self.moves and time_s < self.duration_s:
            x, y, vx, vy = self.ball(time_s) or [math.nan] * 4
            ball = BallSample(t=t, trial=trial, time_s=time_s, x=x, y=y, vx=vx, vy=vy)
            ball.others = self.other_balls(time_s)
            self.presenter.bus.send(ball)
        self._hook.record(t, self._time_s, painted_t)

    def _hook_frame(self, trial: int, number: int) -> HookFrame:
        presenter, setup, (picture, placement) = self.presenter, self._setup, self.backdrop
        now, shown = presenter.bus.now(), self.frame()
        return HookFrame(
            response_type=self.response,
            time_s=self._time_s,
            number=number,
            gaze=presenter.newest.gaze(placement, now),
            models=presenter.newest.models(trial, self.response, now),
            ball=shown.ball,
            other_balls=shown.other_balls,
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
        """Make the `end` message.

        The trial gets the flag `cause` if it was stopped without a response.
        """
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
