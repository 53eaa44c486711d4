"""The screens of an experiment in order, for any task: from the instructions to the last trial."""

import contextlib
import functools
import math
from collections import Counter, deque
from collections.abc import Callable
from typing import Any

import msgspec

from caromlab.envs.scene_files import encode_scene
from caromlab.services.live.experiment import eyes
from caromlab.services.live.experiment.progress import Progress
from caromlab.services.live.experiment.trial_list import Planned, TrialList
from caromlab.services.live.presentation import get_presentation
from caromlab.services.live.screen.display import Backdrop, Frame
from caromlab.services.live.screen.operator import BreakInError, StopError
from caromlab.services.live.screen.person import Behaviour
from caromlab.services.live.screen.presenter import Presenter
from caromlab.services.live.screen.trials import StillTrial
from caromlab.services.runtime.tracking.areas import interest_areas
from caromlab.streaming.messages.system import Command, Hindrance
from caromlab.streaming.messages.task import Scene, Trial

_FAREWELL_S = 3.0
_OPERATOR_KEYS: dict[str, Command] = {
    "escape": "pause",
    "return": "resume",
    "c": "recalibrate",
    "g": "skip",
    "q": "abort",
}


def prepare(presenter: Presenter, scene: Any, number: int) -> tuple[StillTrial, Behaviour]:
    """Do the slow work of a trial ahead of its onset: the drawing, and what is simulated."""
    rig, behaviour = presenter.rig, Behaviour()
    presentation = get_presentation(rig.task)
    if presenter.needs_behaviour:
        behaviour = presentation.behave(scene, rig.protocol.condition, presenter.seed(number))
    return presentation.prepare_trial(presenter, scene), behaviour


class Experiment:
    """Runs the trials of a plan that a recording does not hold yet."""

    def __init__(self, presenter: Presenter, plan: TrialList, progress: Progress) -> None:
        self._presenter, self._rig, self._plan = presenter, presenter.rig, plan
        self._presentation = get_presentation(self._rig.task)
        self._queue = deque(
            p for p in plan.practice + plan.trials if p.key not in progress.finished
        )
        self._number = progress.last_trial
        self._resumed = progress.last_trial > 0
        self._attempts = Counter(progress.attempts)
        self._finished: dict[int, Planned] = {}
        if last := progress.redoable:
            planned = {p.key: p for p in plan.practice + plan.trials}
            self._finished[last.trial] = planned[last.position, last.name]
            presenter.operator.redoable = {last.trial: last.label}
        self._introduced = self._queue[0].position if self._queue else 0
        """The position up to which breaks and pages have been shown."""
        self._failure = ""
        """The result of a failed calibration, until the operator has decided what to do."""
        self._uncalibrated = self._untracked = False
        """Whether the operator has chosen to go on without a calibration, or without gaze."""

    def run(self) -> None:
        """Run to the end, or until the operator or the supervisor stops it."""
        operator = self._presenter.operator
        operator.report(again=True)  # A monitor heeds a window only once it has sent its plan.
        try:
            self._introduce()
            while self._step(lambda: bool(self._queue)):
                self._step(self._interlude)
                self._step(self._trial, before_trial=True)
        except StopError as stop:
            self._take_back()
            self._presenter.phase("aborted", str(stop))
            return
        finally:
            operator.ended, operator.paused, operator.redoable = True, False, {}
            operator.report()
        self._say_goodbye()

    def _step(self, screen: Callable[[], bool | None], before_trial: bool = False) -> bool | None:
        """Show a screen, from its start again each time that the operator breaks in."""
        while True:
            with self._presenter.operator.has_screen():
                self._serve_operator(before_trial)
            with contextlib.suppress(BreakInError):
                return screen()

    # Before and between the trials

    def _introduce(self) -> None:
        presenter, protocol = self._presenter, self._rig.protocol
        if self._resumed:
            if self._queue:
                self._step(
                    functools.partial(presenter.page, "instructions", presenter.words("resumed"))
                )
            return
        pages = self._instructions()
        screens: list[Callable[[], None]] = [
            functools.partial(presenter.page, "instructions", page) for page in pages
        ]
        screens[1:1] = [
            functools.partial(self._presentation.play_example, presenter, n)
            for n in range(protocol.examples)
        ]
        for screen in screens:
            self._step(screen)

    def _instructions(self) -> list[str]:
        protocol, words = self._rig.protocol, self._presenter.words
        if protocol.instructions is None:
            return list(filter(None, self._presentation.pages(protocol.condition, words)))
        return [words.with_keys(page) for page in protocol.instructions if page]

    def _interlude(self) -> None:
        protocol, position = self._rig.protocol, self._queue[0].position
        if position <= self._introduced:
            return
        done, total = position - 1, len(self._plan.trials)
        if done == 0:
            self._presenter.page("instructions", self._presenter.words("practice_over"))
        elif protocol.break_every and done % protocol.break_every == 0:
            self._presenter.page("break", self._presenter.words("break", done=done, total=total))
            every = protocol.break_every * protocol.recalibrate_every_breaks
            self._presenter.operator.recalibrate |= every > 0 and done % every == 0
        self._introduced = position

    def _say_goodbye(self) -> None:
        presenter, text = self._presenter, self._presenter.words("farewell")
        presenter.phase("finished", text)
        with presenter.operator.has_screen(), contextlib.suppress(StopError):
            presenter.hold(Frame(text), 0 if presenter.person.presses else _FAREWELL_S)

    # A trial

    def _trial(self) -> None:
        presenter, planned, protocol = self._presenter, self._queue[0], self._rig.protocol
        presenter.phase("blank")
        ready_t = presenter.flip(Frame()) + protocol.between_trials_s
        swap = presenter.task.swap
        scene = swap.scene(planned.scene) if swap and planned.swapped else planned.scene
        trial, behaviour = prepare(presenter, scene, self._number + 1)
        self._number += 1
        self._announce(planned, scene, trial.backdrop)
        try:
            presenter.resync()
            presenter.hold(Frame(), ready_t - presenter.bus.now())
            presenter.flags = set() if self._fixate() else {"fixation_timeout"}
            presenter.flags |= {"uncalibrated"} if self._uncalibrated else set()
            presenter.flags |= {"tracker_lost"} if self._untracked else set()
            presenter.operator.running = self._number
            presenter.operator.redoable[self._number] = presenter.label
            end = trial.run(self._number, behaviour)
        except (BreakInError, StopError) as error:
            self._abort_trial(error)
            raise
        finally:
            self._attempts[planned.key] += presenter.trial > 0
            presenter.offset()
        self._finish(trial, end)

    def _announce(self, planned: Planned, scene: object, backdrop: Backdrop) -> None:
        announced = Scene(
            trial=self._number,
            name=planned.scene.name,
            scene=encode_scene(self._presenter.task, scene),
            position=planned.position,
            attempt=self._attempts[planned.key] + 1,
            practice=planned.position == 0,
            swapped=planned.swapped,
            condition=self._rig.protocol.condition,
            placement=backdrop.placement,
        )
        self._presenter.label = announced.label
        if not math.isnan(planned.disagreement):
            first, second = self._rig.stimuli.adaptive
            text = f"{first} and {second} disagree by {planned.disagreement:.3f}"
            self._presenter.note("adaptive", f"{announced.label}: {text}")
        self._presenter.bus.send(announced)
        if self._rig.tracker.keeps_file:
            self._presenter.bus.send(interest_areas(self._number, *backdrop))

    def _fixate(self) -> bool:
        """Whether the gate was passed. A tracker that calibrates gets one more try."""
        presenter = self._presenter
        if self._try_gate():
            return True
        presenter.note("fixation", f"{presenter.label}: no fixation on the cross", "warning")
        if not self._rig.tracker.calibrates or self._uncalibrated:
            return False
        with presenter.operator.has_screen():
            self._calibrate()
        if self._failure:
            raise BreakInError
        return self._try_gate()

    def _try_gate(self) -> bool:
        passed = eyes.fixate(self._presenter)
        if self._hindrance(before_trial=True) or self._needs_calibration():
            raise BreakInError
        return passed

    def _finish(self, trial: StillTrial, end: Trial) -> None:
        presenter = self._presenter
        counts = {"frames": presenter.frames_shown, "dropped_frames": presenter.frames_dropped}
        presenter.bus.send(msgspec.structs.replace(end, flags=sorted(presenter.flags), **counts))
        self._finished[self._number] = self._queue.popleft()
        if presenter.operator.redoable:
            presenter.operator.redoable = {self._number: presenter.label}
        presenter.operator.report()
        if presenter.frames_dropped > 0.02 * presenter.frames_shown + 1:
            text = f"{presenter.label} dropped {presenter.frames_dropped} frames"
            presenter.note("frames", text, "warning")
        feedback = self._presentation.shows_feedback
        last = trial.frame()._replace(footer="") if feedback or trial.marked_s else Frame()
        presenter.phase("blank")
        presenter.flip(last)
        presenter.bus.flush()  # The trial is in the recording before the next screen.
        with contextlib.suppress(BreakInError):
            if feedback:
                frame = trial.feedback(end)._replace(footer=presenter.how_to_go_on)
                presenter.phase("feedback", frame.text)
                presenter.prompt(frame, [presenter.keyboard.advance])
            elif trial.marked_s:
                presenter.phase("feedback")
                presenter.hold(last, trial.marked_s)
        presenter.resync()

    def _abort_trial(self, error: Exception) -> None:
        operator = self._presenter.operator
        cause = str(error) or ("operator" if operator.running else "postponed")
        operator.redoable.pop(self._number, None)
        if operator.redo == self._number:
            cause, operator.redo = "redo", 0
        self._presenter.bus.send(Trial(trial=self._number, event="abort", flags=[cause]))

    # The operator

    def _serve_operator(self, before_trial: bool) -> None:
        presenter, operator = self._presenter, self._presenter.operator
        presenter.poll()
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

    def _take_back(self) -> None:
        operator = self._presenter.operator
        if operator.redo:
            self._presenter.bus.send(Trial(trial=operator.redo, event="abort", flags=["redo"]))
            self._queue.appendleft(self._finished.pop(operator.redo))
            operator.redo = 0

    def _needs_calibration(self) -> bool:
        presenter = self._presenter
        if presenter.tracker is None or presenter.tracker_fault == "tracker":
            return False
        decided = self._uncalibrated or self._failure or presenter.operator.paused
        return presenter.tracker.needs_calibration and not decided

    def _calibrate(self) -> None:
        """A tracker whose link is down asks for a calibration itself when it is back."""
        presenter = self._presenter
        presenter.operator.recalibrate = True  # So that a second click asks for no second one.
        if self._rig.tracker.gives_gaze and presenter.tracker_fault != "tracker":
            result = eyes.calibrate(presenter)
            self._failure = "" if result.ok else result.text or "It gave no result."
            self._uncalibrated = False
        presenter.operator.recalibrate = False

    def _hindrance(self, before_trial: bool) -> Hindrance:
        """Why the experiment cannot go on now. What was waived counts again once it has changed."""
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
