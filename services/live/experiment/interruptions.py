"""Hold the session between screens: for a pause, a calibration, or a lost tracker or keyboard."""

from collections.abc import Callable

from caromlab.services.live.experiment import eyes
from caromlab.services.live.screen.display import Frame
from caromlab.services.live.screen.operator import BreakInError
from caromlab.services.live.screen.presenter import Presenter
from caromlab.streaming.messages.system import Command, Hindrance

_OPERATOR_KEYS: dict[str, Command] = {
    "escape": "pause",
    "return": "resume",
    "c": "recalibrate",
    "g": "skip",
    "q": "abort",
}


class Interruptions:
    """Pauses, calibrates and waits. `take_back` is called to carry out the operator's redo."""

    def __init__(self, presenter: Presenter, take_back: Callable[[], None]) -> None:
        self._presenter, self._rig, self._take_back = presenter, presenter.rig, take_back
        self._failure = ""
        """The result of a failed calibration, until the operator has decided what to do."""
        self._uncalibrated = self._untracked = False
        """Whether the operator has chosen to go on without a calibration, or without gaze."""

    @property
    def flags(self) -> set[str]:
        """The flags that a trial gets if the operator went on without a calibration or without
        gaze.
        """
        chosen = {"uncalibrated": self._uncalibrated, "tracker_lost": self._untracked}
        return {flag for flag, holds in chosen.items() if holds}

    def serve(self, before_trial: bool) -> None:
        """Deal with each interruption.

        Return once the next screen, or the next trial, can start.
        """
        operator = self._presenter.operator
        with operator.has_screen():
            self._presenter.poll()
            while True:
                if operator.redo:
                    self._take_back()
                elif operator.recalibrate or (before_trial and self._needs_calibration()):
                    self._calibrate()
                elif hindrance := self._hindrance(before_trial):
                    self._wait(hindrance, before_trial)
                else:
                    operator.skip = False  # What it was meant for may have mended itself.
                    return

    def check(self) -> None:
        """Raise `BreakInError` if a trial that is about to start must wait after all."""
        if self._hindrance(before_trial=True) or self._needs_calibration():
            raise BreakInError

    def calibrate_again(self) -> bool:
        """Calibrate after a failed fixation, and say whether that was possible."""
        if not self._rig.tracker.calibrates or self._uncalibrated:
            return False
        with self._presenter.operator.has_screen():
            self._calibrate()
        if self._failure:
            raise BreakInError
        return True

    def _needs_calibration(self) -> bool:
        presenter = self._presenter
        if presenter.tracker is None or presenter.tracker_fault == "tracker":
            return False
        decided = self._uncalibrated or self._failure or presenter.operator.paused
        return presenter.tracker.needs_calibration and not decided

    def _calibrate(self) -> None:
        """Calibrate, unless the tracker's link is down.

        It then asks for a calibration once it is back.
        """
        presenter = self._presenter
        presenter.operator.recalibrate = True  # So that a second click asks for no second one.
        if self._rig.tracker.gives_gaze and presenter.tracker_fault != "tracker":
            result = eyes.calibrate(presenter)
            self._failure = "" if result.ok else result.text or "It gave no result."
            self._uncalibrated = False
        presenter.operator.recalibrate = False

    def _hindrance(self, before_trial: bool) -> Hindrance:
        """Return why the experiment cannot go on now, or an empty text.

        A fault that the operator skipped counts again once it has cleared and come back.
        """
        presenter, fault = self._presenter, self._presenter.tracker_fault
        self._untracked &= bool(fault)
        if fault == "tracker":
            self._failure, self._uncalibrated = "", False
        if presenter.operator.paused:
            return "operator"
        if self._failure:
            return "calibration"
        if not before_trial:
            return ""
        if fault and not self._untracked:
            return fault
        if presenter.keys_lost:
            return "keys"
        return "" if presenter.keyboard.focus or self._rig.key_sources else "focus"

    def _wait(self, hindrance: Hindrance, before_trial: bool) -> None:
        presenter, operator = self._presenter, self._presenter.operator
        text = presenter.words(f"waiting_{hindrance}", reason=self._failure)
        presenter.phase("calibration" if hindrance == "calibration" else "paused", text)
        if hindrance == "calibration":
            presenter.person.read("g", presenter.bus.now())
        operator.waiting = hindrance, text
        try:
            while self._hindrance(before_trial) == hindrance:
                if operator.skip or operator.recalibrate or operator.redo:
                    break
                self._offer_keys(text)
        finally:
            operator.waiting = "", ""
        if operator.skip:
            self._go_on_without(hindrance)

    def _offer_keys(self, text: str) -> None:
        """Show one frame of a wait, and take the operator's keys."""
        presenter, operator = self._presenter, self._presenter.operator
        words = presenter.words
        keys = {key: does for key, does in _OPERATOR_KEYS.items() if does in operator.commands}
        hints = (words(f"operator_{does}", key=words.key(key)) for key, does in keys.items())
        presenter.show(Frame(text, footer=words("operator_keys", keys="    ".join(hints))))
        for key in filter(keys.__contains__, presenter.presses):
            operator.obey(keys[key])
        presenter.presses.clear()

    def _go_on_without(self, hindrance: Hindrance) -> None:
        self._presenter.operator.skip = False
        if hindrance == "calibration":
            text = f"going on without a good calibration: {self._failure}"
            self._failure, self._uncalibrated = "", True
        else:
            text, self._untracked = "going on without gaze until it is back", True
        self._presenter.note(hindrance, text, "warning")
