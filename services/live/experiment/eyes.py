"""The screens that need the tracker: calibration, the drift check and the fixation gate."""

from typing import Literal

from caromlab.services.live.screen.display import Frame, Pointer, Tone
from caromlab.services.live.screen.fixation import FixationGate, has_gaze
from caromlab.services.live.screen.operator import BreakInError, StopError
from caromlab.services.live.screen.presenter import Presenter
from caromlab.streaming.messages.base import Message
from caromlab.streaming.messages.gaze import (
    Camera,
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
_REHEARSAL_KEYS = {
    "calibrate": ("c", "space", "return", "v", "space", "return", "escape"),
    "drift_check": ("space",),
}
_LEAD_IN_S = 0.1
"""A tracker that has just started recording needs this long to find the eye's first fixation."""


def calibrate(presenter: Presenter) -> SetupResult:
    """Run one calibration."""
    presenter.phase("calibration")
    return _Setup(presenter).run("calibrate")


def fixate(presenter: Presenter) -> bool:
    """Show the fixation cross as the rig's protocol says. Return whether the person fixated it."""
    protocol = presenter.rig.protocol
    if protocol.fixation == "none":
        return True
    presenter.phase("fixation")
    presenter.person.look(Pointer(*presenter.rig.screen.centre_px))
    if protocol.fixation == "timed" or not has_gaze(presenter):
        presenter.hold(Frame(cross=True), protocol.fixation_s)
        return True
    if protocol.fixation == "drift-check":
        with presenter.operator.has_screen():
            if not _Setup(presenter).run("drift_check").ok:
                return False
        presenter.hold(Frame(cross=True), _LEAD_IN_S)
        return True
    return _pass_gate(presenter)


def _pass_gate(presenter: Presenter) -> bool:
    gate = FixationGate(presenter)
    presenter.gaze_t = min(presenter.gaze_t, presenter.show(gate.frame))
    with presenter.listening(gate.take):
        while not gate.is_open:
            presenter.show(gate.frame)
            if gate.has_failed:
                return False
    return True


class _Setup:
    """Runs a calibration or a drift check.

    It draws what the gaze process asks for, and sends that process the keys.
    """

    def __init__(self, presenter: Presenter) -> None:
        self._presenter = presenter
        self._view, self._jpeg = SetupView(), b""
        self._result: SetupResult | None = None
        self._begun = False
        self._asked_t = presenter.bus.now()

    def run(self, action: Literal["calibrate", "drift_check"]) -> SetupResult:
        presenter = self._presenter
        x_px, y_px = presenter.rig.screen.centre_px
        presenter.bus.send(SetupRequest(action=action, x_px=x_px, y_px=y_px))
        presenter.presses[:] = _REHEARSAL_KEYS[action] if presenter.person.presses else ()
        try:
            with presenter.listening(self._take):
                while self._result is None:
                    self._frame()
                    if action == "drift_check":
                        self._report_silence()
        except (BreakInError, StopError):
            presenter.bus.send(SetupRequest(action="cancel"))
            raise
        finally:
            presenter.operator.waiting = "", ""
        presenter.gaze_t = max(presenter.gaze_t, presenter.bus.now())  # A setup sends no gaze.
        return self._result

    def _frame(self) -> None:
        presenter, view = self._presenter, self._view
        while presenter.presses:
            presenter.bus.send(SetupKey(key=presenter.presses.pop(0)))
        jpeg = self._jpeg if view.camera else b""
        lines = view.text and presenter.words("calibration", tracker_text=view.text)
        text = presenter.operator.waiting[1] or lines
        presenter.show(Frame(text, target_px=view.target_px, camera_jpeg=jpeg))

    def _report_silence(self) -> None:
        """Tell the operator if neither gaze nor a target has come.

        The request stays open meanwhile.
        """
        operator = self._presenter.operator
        fault = "" if self._begun or self._result else self._presenter.tracker_fault
        if operator.skip or (fault and (operator.paused or operator.redo or operator.recalibrate)):
            raise BreakInError
        operator.waiting = fault, fault and self._presenter.words(f"waiting_{fault}")

    def _take(self, message: Message) -> None:
        match message:
            case SetupView():
                self._view, self._begun = message, True
                if message.beep:
                    self._presenter.display.play(_BEEPS[message.beep])
            case Camera():
                self._jpeg = message.jpeg
            # A snapshot, as after the hub's restart, repeats the result of an earlier request.
            case SetupResult() if message.t >= self._asked_t:
                self._result = message
