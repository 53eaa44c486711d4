"""The screens that need the tracker: calibration, the drift check and the fixation gate."""

import math
from typing import Literal

from caromlab.services.experiment.display import Pointer, Tone, View
from caromlab.services.experiment.operator import StopError
from caromlab.services.experiment.stage import Stage
from caromlab.streaming.messages.base import Message
from caromlab.streaming.messages.gaze import (
    Camera,
    Gaze,
    SetupKey,
    SetupRequest,
    SetupResult,
    SetupView,
)

_BEEPS = {
    "target": [Tone(0, 880, 0.03)],
    "good": [Tone(0, 660, 0.05), Tone(0.1, 990, 0.05)],
    "error": [Tone(0, 220, 0.15)],
}
_REHEARSAL_KEYS = {"calibrate": ("c", "v", "escape"), "drift_check": ("space",)}
_LEAD_IN_S = 0.1
"""A tracker that has just started recording needs this long to find the eye's first fixation."""
_STALE_S = 0.25
"""Gaze that is older than this holds no fixation."""


def calibrate(stage: Stage) -> bool:
    """Calibrate until the error gate is passed (True), or the operator goes on without (False)."""
    while True:
        stage.phase("calibration")
        result = _Setup(stage).run("calibrate")
        if result.ok:
            return True
        stage.phase("calibration", result.text)
        view = View(
            f"The calibration did not pass:\n{result.text}",
            footer="C: calibrate again      G: go on all the same",
        )
        if stage.prompt(view, ["g", "c"]) == "g":
            stage.note(
                "calibration", f"going on without a good calibration: {result.text}", "warning"
            )
            return False


def fixate(stage: Stage) -> bool:
    """Show the cross as the rig's protocol says. False if the gate was not passed."""
    protocol = stage.rig.protocol
    if protocol.fixation == "none":
        return True
    stage.phase("fixation")
    stage.person.look(Pointer(*stage.rig.screen.centre_px))
    if protocol.fixation == "timed" or stage.rig.tracker.kind == "none":
        stage.hold(View(cross=True), protocol.fixation_s)
        return True
    if protocol.fixation == "drift-check":
        with stage.operator.has_screen():
            if not _Setup(stage).run("drift_check").ok:
                return False
        stage.hold(View(cross=True), _LEAD_IN_S)
        return True
    return _Gate(stage).run()


class _Gate:
    """Open once the gaze has stayed near the cross for long enough. A blink starts it again."""

    def __init__(self, stage: Stage) -> None:
        self._stage = stage
        self._since_t, self._seen_t = math.inf, -math.inf

    def run(self) -> bool:
        stage, protocol = self._stage, self._stage.rig.protocol
        mouse = stage.rig.tracker.kind == "mouse"
        view = View(cross=True, footer="Point the mouse at the cross." * mouse)
        give_up_t = stage.show(view) + protocol.fixation_timeout_s
        with stage.listening(self._take):
            while self._seen_t - self._since_t < protocol.fixation_s:
                if stage.show(view) > give_up_t:
                    return False
        return True

    def _take(self, message: Message) -> None:
        if not isinstance(message, Gaze):
            return
        rig = self._stage.rig
        off_deg = rig.screen.angle_deg(message.x_px, message.y_px, *rig.screen.centre_px)
        if not off_deg <= rig.protocol.fixation_radius_deg:
            self._since_t = math.inf
        elif self._since_t == math.inf or message.t - self._seen_t > _STALE_S:
            self._since_t = message.t
        self._seen_t = message.t


class _Setup:
    """Lends the screen and the keys to the process that holds the tracker's link."""

    def __init__(self, stage: Stage) -> None:
        self._stage = stage
        self._view, self._jpeg = SetupView(), b""
        self._result: SetupResult | None = None
        self._asked_t = stage.bus.now()

    def run(self, action: Literal["calibrate", "drift_check"]) -> SetupResult:
        stage = self._stage
        x_px, y_px = stage.rig.screen.centre_px
        stage.bus.send(SetupRequest(action=action, x_px=x_px, y_px=y_px))
        stage.presses[:] = _REHEARSAL_KEYS[action] if stage.person.presses else ()
        try:
            with stage.listening(self._take):
                while self._result is None:
                    self._frame()
        except StopError:
            stage.bus.send(SetupRequest(action="cancel"))
            raise
        return self._result

    def _frame(self) -> None:
        stage, view = self._stage, self._view
        while stage.presses:
            stage.bus.send(SetupKey(key=stage.presses.pop(0)))
        jpeg = self._jpeg if view.camera else b""
        stage.show(View(view.text, target_px=view.target_px, camera_jpeg=jpeg))

    def _take(self, message: Message) -> None:
        match message:
            case SetupView():
                self._view = message
                if message.beep:
                    self._stage.display.play(_BEEPS[message.beep])
            case Camera():
                self._jpeg = message.jpeg
            # A snapshot, as after the hub's restart, repeats the result of an earlier request.
            case SetupResult() if message.t >= self._asked_t:
                self._result = message
