"""A trial in which a clip is watched, once or several times, and a statement is then rated."""

import math
from typing import Any, Literal

import numpy as np

from caromlab.envs.graphics.picture import Colour
from caromlab.envs.responses.base import Response
from caromlab.services.live.screen.display import Frame, Pointer, Ring
from caromlab.services.live.screen.fixation import FixationGate, has_gaze
from caromlab.services.live.screen.mouse_trials import BELOW_SCENE, RatingTrial
from caromlab.services.live.screen.person import Behaviour
from caromlab.services.live.screen.presenter import Presenter
from caromlab.streaming.messages.base import Message
from caromlab.streaming.messages.task import BallState, Phase, Trial, Viewing

_BELOW_STATEMENT = 0.68
_Stage = Literal["stimulus", "fixation", "response"]


class ClipTrial(RatingTrial):
    """The balls move as `Task.ball_states` says, up to the episode's last decision.

    The rig's cross comes between the viewings, and the scene's time stands still meanwhile. A
    simulated participant's looks are in the scene's time, and their input counts from the
    statement.
    """

    def __init__(self, presenter: Presenter, scene: Any, statement: str, viewings: int = 1) -> None:
        super().__init__(presenter, scene)
        self._statement, self._viewings = statement, viewings
        self._length_s = float(self.episode.time_s[-1])
        self._scale = self._scale_at(_BELOW_STATEMENT)
        self._stage: _Stage = "stimulus"
        self._watched, self._since_s, self._is_new = 0, 0.0, True
        self._gate: FixationGate | None = None
        self._behaviour = Behaviour()
        self._states: tuple[float, list[BallState]] = math.nan, []

    def ball(self, time_s: float) -> BallState | None:
        return self._balls(time_s)[0]

    def other_balls(self, time_s: float) -> list[BallState]:
        return self._balls(time_s)[1:]

    def run(self, number: int, behaviour: Behaviour) -> Trial:
        self._behaviour, self.moves = behaviour, True
        with self.presenter.listening(self._watch_cross):
            return super().run(number, Behaviour())

    def frame(self) -> Frame:
        if self._stage == "fixation":
            return self._gate.frame if self._gate else Frame(cross=True)
        if self._stage == "stimulus":
            return super().frame()._replace(slider=None, footer="", pointer=False)
        return super().frame()._replace(backdrop=None, ball=None, other_balls=())

    def hooked_frame(self) -> Frame:
        """A hook's caption goes below the statement."""
        frame = super().hooked_frame()
        if self._stage != "response":
            return frame
        return frame._replace(text="\n".join(filter(None, [self._statement, frame.text])))

    def feedback(self, end: Trial) -> Frame:
        self._stage, self._scale = "response", self._scale_at(BELOW_SCENE)
        return super().feedback(end)

    @property
    def _scene_s(self) -> float:
        played_s = self._time_s - self._since_s if self._stage == "stimulus" else 0.0
        return self._watched * self._length_s + played_s

    def _balls(self, time_s: float) -> list[BallState]:
        if time_s != self._states[0]:
            in_clip_s = np.array([time_s % self._length_s])
            states = self.presenter.task.ball_states(self.scene, in_clip_s)
            assert states is not None, "a clip needs `Task.ball_states`"
            rows = states.reshape(-1, 4).tolist()
            self._states = time_s, [(x, y, vx, vy) for x, y, vx, vy in rows]
        return self._states[1]

    def _advance(self, time_s: float) -> None:
        super()._advance(time_s)
        if self._stage == "stimulus" and time_s - self._since_s >= self._length_s:
            self._watched += 1
            between: _Stage = "stimulus" if self._fixation == "none" else "fixation"
            self._turn_to(between if self._watched < self._viewings else "response")
        elif self._stage == "fixation" and self._has_fixated():
            self._turn_to("stimulus")

    @property
    def _fixation(self) -> str:
        return self.presenter.rig.protocol.fixation

    def _turn_to(self, stage: _Stage) -> None:
        """Begin another stage.

        A drift check would stop the tracker's recording, so the gate replaces it.
        """
        presenter = self.presenter
        self._stage, self._since_s, self._is_new = stage, self._time_s, True
        gated = stage == "fixation" and self._fixation != "timed" and has_gaze(presenter)
        self._gate, self.moves = FixationGate(presenter) if gated else None, stage == "stimulus"

    def _watch_cross(self, message: Message) -> None:
        if self._gate:
            self._gate.take(message)

    def _has_fixated(self) -> bool:
        if not (gate := self._gate):
            return self._time_s - self._since_s >= self.presenter.rig.protocol.fixation_s
        if gate.has_failed:
            self.presenter.flags.add("fixation_timeout")
        return gate.is_open or gate.has_failed

    def _publish(self, t: float, painted_t: float) -> None:
        if self._is_new:
            self._is_new, self._since_s = False, t - self._onset_t
            self._time_s = self._since_s
            self._announce(t)
        super()._publish(t, painted_t)

    def _announce(self, t: float) -> None:
        """Send the messages for a new stage, whose first frame came up at `t`."""
        presenter, from_s, (inputs, looks) = self.presenter, self._scene_s, self._behaviour
        if self._watched:
            text = self._statement * (self._stage == "response")
            presenter.bus.send(Phase(t=t, name=self._stage, text=text))
        if self._stage == "stimulus":
            trial, number = presenter.trial, self._watched + 1
            presenter.bus.send(
                Viewing(t=t, trial=trial, number=number, time_s=from_s, duration_s=self._length_s)
            )
            looks = [look for look in looks if 0 <= look[0] - from_s < self._length_s]
            self._behave(Behaviour(looks=looks), t - from_s)
        else:
            presenter.person.look(Pointer(*presenter.rig.screen.centre_px))
            self._behave(Behaviour(inputs if self._stage == "response" else ()), t)

    def _rings(self, response: Any, colour: Colour) -> tuple[Ring, ...]:
        return super()._rings(response, colour) if self._stage == "response" else ()

    def _derive(self, stop_s: float) -> Response:
        """Ignore all input before the statement is shown, since it cannot be a rating."""
        if self._stage != "response":
            self.presenter.gestures.clear()
            self.presenter.clicks.clear()
        return super()._derive(stop_s)
