"""The screens of an experiment in order, for any task: from the instructions to the last trial."""

import contextlib
import functools
import math
from collections import deque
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
from caromlab.streaming.messages.task import Scene, Trial

_FAREWELL_S = 3.0
_PAUSED = "Paused.\nThe experiment will go on in a moment."
_OPERATOR_KEYS = "C calibrates      Q ends the session"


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
        self._last: tuple[int, Planned] | None = None
        """The finished trial that a redo would take back."""
        self._introduced = self._queue[0].position if self._queue else 0
        """The position up to which breaks and pages have been shown."""
        self._uncalibrated = False

    def run(self) -> None:
        """Run to the end, or until the operator or the supervisor stops it."""
        try:
            self._introduce()
            while self._step(lambda: bool(self._queue)):
                self._step(self._interlude)
                self._step(self._trial, before_trial=True)
        except StopError as stop:
            self._presenter.phase("aborted", str(stop))
            return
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
                    functools.partial(presenter.page, "instructions", "The experiment goes on.")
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
        protocol = self._rig.protocol
        pages = protocol.instructions
        if pages is None:
            pages = tuple(self._presentation.pages(protocol.condition))
        for key, action in self._presenter.keyboard.actions.items():
            pages = tuple(page.replace(f"{{{action}}}", key.upper()) for page in pages)
        return [page for page in pages if page]

    def _interlude(self) -> None:
        protocol, position = self._rig.protocol, self._queue[0].position
        if position <= self._introduced:
            return
        done, total = position - 1, len(self._plan.trials)
        if done == 0:
            self._presenter.page(
                "instructions", "That was the practice.\nNow the experiment begins."
            )
        elif protocol.break_every and done % protocol.break_every == 0:
            self._presenter.page("break", f"{done} of {total} trials are done.\nTake a break.")
            every = protocol.break_every * protocol.recalibrate_every_breaks
            self._presenter.operator.recalibrate |= every > 0 and done % every == 0
        self._introduced = position

    def _say_goodbye(self) -> None:
        presenter, text = self._presenter, "That was the last trial.\nThank you!"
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
            presenter.in_trial = True
            end = trial.run(self._number, behaviour)
        except (BreakInError, StopError) as error:
            self._abort_trial(error)
            raise
        finally:
            presenter.offset()
        self._finish(trial, end)

    def _announce(self, planned: Planned, scene: object, backdrop: Backdrop) -> None:
        if not math.isnan(planned.disagreement):
            first, second = self._rig.stimuli.adaptive
            text = f"{first} and {second} disagree by {planned.disagreement:.3f}"
            self._presenter.note("adaptive", f"trial {self._number}: {text}")
        self._presenter.bus.send(
            Scene(
                trial=self._number,
                name=planned.scene.name,
                scene=encode_scene(self._presenter.task, scene),
                position=planned.position,
                practice=planned.position == 0,
                swapped=planned.swapped,
                condition=self._rig.protocol.condition,
                placement=backdrop.placement,
            )
        )
        if self._rig.tracker.keeps_file:
            self._presenter.bus.send(interest_areas(self._number, *backdrop))

    def _fixate(self) -> bool:
        """Whether the gate was passed. A tracker that calibrates gets one more try."""
        presenter = self._presenter
        if self._try_gate():
            return True
        presenter.note("fixation", f"trial {self._number}: no fixation on the cross", "warning")
        if not self._rig.tracker.calibrates or self._uncalibrated:
            return False
        with presenter.operator.has_screen():
            self._calibrate()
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
        self._last = self._number, self._queue.popleft()
        if presenter.frames_dropped > 0.02 * presenter.frames_shown + 1:
            text = f"trial {self._number} dropped {presenter.frames_dropped} frames"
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
        cause = str(error) or ("operator" if self._presenter.in_trial else "postponed")
        if operator.redo and self._presenter.in_trial:
            cause, operator.redo = "redo", False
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
            elif text := self._hindrance(before_trial):
                self._pause(text, before_trial)
            else:
                return

    def _take_back(self) -> None:
        self._presenter.operator.redo = False
        if self._last:
            (number, planned), self._last = self._last, None
            self._presenter.bus.send(Trial(trial=number, event="abort", flags=["redo"]))
            self._queue.appendleft(planned)
        else:
            self._presenter.note("redo", "there is no trial to take back", "warning")

    def _needs_calibration(self) -> bool:
        tracker = self._presenter.tracker
        if tracker is None or not tracker.connected:
            self._uncalibrated = False
            return False
        return tracker.needs_calibration and not self._uncalibrated

    def _calibrate(self) -> None:
        if self._rig.tracker.gives_gaze:
            self._uncalibrated = not eyes.calibrate(self._presenter)
        self._presenter.operator.recalibrate = False

    def _hindrance(self, before_trial: bool) -> str:
        """Why the experiment cannot go on now, as the participant is told."""
        presenter = self._presenter
        if presenter.operator.paused:
            return _PAUSED
        if before_trial and presenter.tracker and not presenter.tracker.connected:
            return "Waiting for the eye tracker."
        if before_trial and presenter.keys_lost:
            return "Waiting for the response keys."
        if before_trial and not presenter.keyboard.focus and not self._rig.key_sources:
            return "Click on this window to go on."
        return ""

    def _pause(self, text: str, before_trial: bool) -> None:
        presenter, operator = self._presenter, self._presenter.operator
        presenter.phase("paused", text)
        footer = f"Operator:   {'RETURN goes on      ' * operator.paused}{_OPERATOR_KEYS}"
        while self._hindrance(before_trial) == text and not (operator.recalibrate or operator.redo):
            presenter.show(Frame(text, footer=footer))
            for key in presenter.presses:
                if command := {"return": "resume", "c": "recalibrate", "q": "abort"}.get(key):
                    operator.obey(command)
            presenter.presses.clear()
