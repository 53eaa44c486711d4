"""A trial on the bumper table: the moving ball, the filling bars and the score."""

import math

from caromlab.envs.bumper.drawing import picture
from caromlab.envs.bumper.table import ACTIONS, Table
from caromlab.envs.bumper.task import TASK
from caromlab.envs.bumper.trajectory import true_trajectory
from caromlab.envs.graphics import picture as palette
from caromlab.services.live.experiment.display import Bar, Frame
from caromlab.services.live.experiment.person import Behaviour
from caromlab.services.live.experiment.presenter import Presenter
from caromlab.services.runtime.keys import NO_RESPONSE, held_actions
from caromlab.services.tasks.bumper.person import behave
from caromlab.streaming.messages.task import BallSample, Trial

_COLOURS = {"red": palette.RED, "green": palette.GREEN}
_FULL_BAR_S = 10.2
"""The paper's longest trial. A bar scaled to this trial would give its length away."""


class BumperTrial:
    """The ball is wherever its path has it at each frame's time, whatever the refresh rate."""

    def __init__(self, presenter: Presenter, table: Table, trial: int) -> None:
        self._presenter, self._trial, self._path = presenter, trial, true_trajectory(table)
        self.backdrop = presenter.prepare(picture(table))
        self._behaviour = (
            behave(table, presenter.seed(trial)) if presenter.needs_behaviour else Behaviour()
        )
        keyboard = presenter.keyboard
        self._held_s = {keyboard.actions[key]: 0.0 for key in presenter.rig.keys.names}
        self._time_s, self._ball = 0.0, self._path.at(0.0)

    def run(self) -> Trial:
        presenter, duration_s = self._presenter, self._path.duration_s
        onset_t = presenter.onset(self._trial, self._view(), self._behaviour)
        self._publish(onset_t)
        while (time_s := presenter.next_frame() - onset_t) < duration_s:
            self._advance(time_s)
            self._publish(presenter.flip(self._view()))
        self._advance(duration_s)
        presenter.flip(self._view())
        presenter.poll()
        return self._result(onset_t)

    def feedback(self, end: Trial) -> Frame:
        text = f"Score: {round(end.score)}"
        return self._view()._replace(text=text, footer=self._presenter.how_to_go_on)

    def play_example(self) -> None:
        """Let the ball run, with no keys and no score."""
        presenter = self._presenter
        start_t = presenter.next_frame()
        while (time_s := presenter.next_frame() - start_t) < self._path.duration_s + 0.5:
            self._ball = self._path.at(time_s)
            presenter.flip(self._view()._replace(text="An example", bars=()))

    def _advance(self, time_s: float) -> None:
        if (response := self._presenter.keyboard.response) != NO_RESPONSE:
            self._held_s[response] += time_s - self._time_s
        self._time_s, self._ball = time_s, self._path.at(time_s)

    def _view(self) -> Frame:
        keyboard, ball = self._presenter.keyboard, self._ball
        bars = tuple(
            Bar(
                keyboard.key_of(action).upper(),
                _COLOURS[action],
                min(held_s / _FULL_BAR_S, 1.0),
                lit=action == keyboard.response,
            )
            for action, held_s in self._held_s.items()
        )
        place = None if ball.hidden else (ball.x, ball.y)
        return Frame(backdrop=self.backdrop, ball=place, bars=bars)

    def _publish(self, t: float) -> None:
        x, y, vx, vy = [math.nan] * 4 if self._ball.hidden else self._ball[:4]
        self._presenter.bus.send(
            BallSample(t=t, trial=self._trial, time_s=self._time_s, x=x, y=y, vx=vx, vy=vy)
        )

    def _result(self, onset_t: float) -> Trial:
        times_s = self._path.poll_times_s
        held = held_actions(self._presenter.keyboard.edges, onset_t + times_s)
        pressed_s = (s for s, action in zip(times_s, held, strict=True) if action != NO_RESPONSE)
        return Trial(
            t=onset_t + self._path.duration_s,
            trial=self._trial,
            event="end",
            response=held[-1],
            answer=ACTIONS[self._path.outcome],
            rt_s=float(next(pressed_s, math.nan)),
            score=TASK.response.score(
                [ACTIONS.index(action) for action in held], self._path.outcome
            ),
        )
