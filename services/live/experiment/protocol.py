"""Show each step of a study to the participant, from the consent to the last question."""

import contextlib
import functools
import math
from collections import Counter
from collections.abc import Callable
from typing import Any

import msgspec

from caromlab.envs.errors import count_of
from caromlab.envs.scene_files import encode_scene
from caromlab.services.live.experiment import eyes
from caromlab.services.live.experiment.interruptions import Interruptions
from caromlab.services.live.experiment.progress import Progress
from caromlab.services.live.experiment.reading import screens_of
from caromlab.services.live.experiment.trial_list import TrialList, hook_of
from caromlab.services.live.presentation import get_presentation
from caromlab.services.live.screen.display import Backdrop, Frame
from caromlab.services.live.screen.operator import BreakInError, StopError
from caromlab.services.live.screen.person import Behaviour
from caromlab.services.live.screen.presenter import Presenter
from caromlab.services.live.screen.questions import ask
from caromlab.services.live.screen.trial_setup import TrialSetup
from caromlab.services.live.screen.trials import StillTrial
from caromlab.services.rig.study.rehearsal import announcement
from caromlab.services.rig.study.sequence import FinishedTrial, Sequencer
from caromlab.services.rig.study.steps import Ask, Dismissal, PlacedTrial, ReadingStep
from caromlab.services.runtime.tracking.areas import interest_areas
from caromlab.streaming.messages.system import OUTCOME_NOTE, Note, Outcome
from caromlab.streaming.messages.task import Scene, Trial

_FAREWELL_S = 3.0


def prepare(presenter: Presenter, scene: Any, number: int) -> tuple[StillTrial, Behaviour]:
    """Do a trial's slow work before its onset: draw the scene, and simulate any participant."""
    trial = get_presentation(presenter.rig.task).prepare_trial(presenter, scene)
    # This comes second, since at first it may wait for kernels that the models are compiling.
    return trial, simulated_behaviour(presenter, scene, number)


def simulated_behaviour(presenter: Presenter, scene: Any, number: int) -> Behaviour:
    """What the simulated person does in a trial. One id is one person, also after a resume."""
    if not presenter.needs_behaviour:
        return Behaviour()
    seeds = presenter.seed(number), presenter.seed("people")
    return get_presentation(presenter.rig.task).behave(scene, presenter.setup.condition, *seeds)


class Experiment:
    """Runs the steps of a study that a recording does not hold yet."""

    def __init__(self, presenter: Presenter, plan: TrialList, progress: Progress) -> None:
        self._presenter, self._rig, self._plan = presenter, presenter.rig, plan
        past = progress.finished, progress.answers, progress.begun
        self._sequencer = Sequencer(plan.study, self._rig, plan.participant, *past, self._discard)
        self._interruptions = Interruptions(presenter, self._take_back)
        self._number = progress.last_trial
        self._attempts = Counter(progress.attempts)
        if last := progress.redoable:
            presenter.operator.redoable = {last.trial: last.label}
        self._greets = progress.last_trial > 0
        self._reading: tuple[ReadingStep | None, list[Callable[[], None]]] = None, []
        """The step whose pages are being shown, and those that are left."""
        self._feedback: Callable[[], None] | None = None
        """Shows the last trial's feedback.

        It waits here until that trial's questions are answered.
        """

    def run(self) -> None:
        """Run to the end, or until the operator or the supervisor stops it."""
        presenter, operator = self._presenter, self._presenter.operator
        operator.report(again=True)  # A monitor heeds a window only once it has sent its plan.
        try:
            while self._go_on():
                pass
        except StopError as stop:
            self._take_back()
            if str(stop) == "declined":
                self._conclude("declined", "an answer has stopped the session")
            presenter.phase("aborted", str(stop))
            return
        finally:
            operator.ended, operator.paused, operator.redoable = True, False, {}
            operator.report()
        self._say_goodbye()

    def _go_on(self) -> bool:
        """Show the step that is due, and say whether there was one.

        An interrupted step stays due.
        """
        self._interruptions.serve(before_trial=False)
        if (step := self._sequencer.step) is None or isinstance(step, Dismissal):
            return False
        with contextlib.suppress(BreakInError):
            if self._greets:
                self._presenter.page("instructions", self._presenter.words("resumed"))
                self._greets = False
            elif isinstance(step, PlacedTrial):
                self._interruptions.serve(before_trial=True)
                if self._sequencer.step is step:  # A redo may have put another in its place.
                    self._trial(step)
            elif isinstance(step, Ask):
                self._ask(step)
            else:
                self._read(step)
        return True

    # Before and between the trials

    def _read(self, step: ReadingStep) -> None:
        if self._reading[0] is not step:
            self._reading = step, screens_of(step, self._presenter, self._plan.planned)
        if screens := self._reading[1]:
            screens[0]()
            del screens[0]
        if not screens:
            self._reading = None, []
            self._sequencer.go_on()

    def _ask(self, step: Ask) -> None:
        self._sequencer.answer(ask(self._presenter, step.question, step.trial, step.block))
        if step.trial and step.question is self._sequencer.history.trials[-1].trial.ask[-1]:
            self._give_feedback()

    def _say_goodbye(self) -> None:
        presenter = self._presenter
        if isinstance(step := self._sequencer.step, Dismissal):
            self._conclude("dismissed", step.reason)
        else:
            self._conclude("finished", "the study has run to its end")
        text = presenter.words("farewell" if step is None else "stopped")
        presenter.phase("finished", text)
        with presenter.operator.has_screen(), contextlib.suppress(StopError):
            presenter.hold(Frame(text), 0 if presenter.person.presses else _FAREWELL_S)

    def _conclude(self, outcome: Outcome, text: str) -> None:
        note = Note(kind=OUTCOME_NOTE, text=text, data={"outcome": outcome})
        note.level = "info" if outcome == "finished" else "warning"
        self._presenter.bus.send(note)

    # A trial

    def _trial(self, planned: PlacedTrial) -> None:
        presenter, swap = self._presenter, self._presenter.task.swap
        presenter.phase("blank")
        ready_t = presenter.flip(Frame()) + self._rig.protocol.between_trials_s
        hook, limit_s = hook_of(planned, self._rig, self._plan.study), planned.time_limit_s
        presenter.setup = TrialSetup(
            planned.condition, limit_s or math.inf, hook, planned.block, planned.labels
        )
        scene = swap.scene(planned.scene) if swap and planned.swapped else planned.scene
        trial, behaviour = prepare(presenter, scene, self._number + 1)
        if (stored := self._plan.study.stored_response(planned)) is not None:
            behaviour = trial.enacting(stored)
        self._number += 1
        announced = self._announce(planned, scene, trial.backdrop)
        try:
            presenter.resync()
            presenter.hold(Frame(), ready_t - presenter.bus.now())
            presenter.flags = set() if self._fixate() else {"fixation_timeout"}
            presenter.flags |= self._interruptions.flags
            presenter.operator.running = self._number
            presenter.operator.redoable[self._number] = presenter.label
            end = trial.run(self._number, behaviour)
        except (BreakInError, StopError) as error:
            self._abort_trial(error)
            raise
        finally:
            self._attempts[planned.key] += presenter.trial > 0
            presenter.offset()
        self._finish(announced, end)
        self._show_end(planned, trial, end)

    def _announce(self, planned: PlacedTrial, scene: object, backdrop: Backdrop) -> Scene:
        announced = msgspec.structs.replace(
            announcement(planned, self._number),
            scene=encode_scene(self._presenter.task, scene),
            attempt=self._attempts[planned.key] + 1,
            placement=backdrop.placement,
        )
        self._sequencer.begun.add(planned.key)
        self._presenter.label = announced.label
        if planned.note:
            self._presenter.note("adaptive", f"{announced.label}: {planned.note}")
        self._presenter.bus.send(announced)
        if self._rig.tracker.keeps_file:
            self._presenter.bus.send(interest_areas(self._number, *backdrop))
        return announced

    def _fixate(self) -> bool:
        """Return whether the person fixated the cross. After a failure, calibrate and try again."""
        presenter = self._presenter
        if self._try_gate():
            return True
        presenter.note("fixation", f"{presenter.label}: no fixation on the cross", "warning")
        return self._interruptions.calibrate_again() and self._try_gate()

    def _try_gate(self) -> bool:
        passed = eyes.fixate(self._presenter)
        self._interruptions.check()
        return passed

    def _finish(self, announced: Scene, end: Trial) -> None:
        presenter = self._presenter
        counts = {"frames": presenter.frames_shown, "dropped_frames": presenter.frames_dropped}
        end = msgspec.structs.replace(end, flags=sorted(presenter.flags), **counts)
        presenter.bus.send(end)
        self._sequencer.finish(FinishedTrial(announced, end))
        if presenter.operator.redoable:
            presenter.operator.redoable = {self._number: presenter.label}
        presenter.operator.report()
        if presenter.frames_dropped > 0.02 * presenter.frames_shown + 1:
            text = f"{presenter.label} dropped {count_of(presenter.frames_dropped, 'frame')}"
            presenter.note("frames", text, "warning")

    def _show_end(self, planned: PlacedTrial, trial: StillTrial, end: Trial) -> None:
        """Show what follows the response. Feedback waits for any questions that it could answer."""
        presenter, feedback = self._presenter, planned.feedback
        self._feedback = functools.partial(self._show_feedback, trial, end) if feedback else None
        at_once = feedback and not planned.ask
        stays = end.response is not None and (at_once or trial.marked_s)
        last = trial.hooked_frame()._replace(footer="") if stays else Frame()
        presenter.phase("blank")
        presenter.flip(last)
        presenter.bus.flush()  # The trial is in the recording before the next screen.
        if stays and not at_once:
            with contextlib.suppress(BreakInError):
                presenter.phase("feedback")
                presenter.hold(last, trial.marked_s)
        if not planned.ask:
            self._give_feedback()

    def _give_feedback(self) -> None:
        feedback, self._feedback = self._feedback, None
        with contextlib.suppress(BreakInError):
            if feedback:
                feedback()
        self._presenter.resync()

    def _show_feedback(self, trial: StillTrial, end: Trial) -> None:
        presenter = self._presenter
        frame = trial.feedback(end)._replace(footer=presenter.how_to_go_on)
        presenter.phase("feedback", frame.text)
        presenter.prompt(frame, [presenter.keyboard.advance])

    # Trials that do not count

    def _abort_trial(self, error: Exception) -> None:
        operator = self._presenter.operator
        cause = str(error) or ("operator" if operator.running else "postponed")
        operator.redoable.pop(self._number, None)
        if operator.redo == self._number:
            cause, operator.redo = "redo", 0
        self._presenter.bus.send(Trial(trial=self._number, event="abort", flags=[cause]))

    def _take_back(self) -> None:
        """Discard the trial that the operator wants redone.

        A later trial whose questions are still open is discarded too, or its questions would follow
        the wrong trial.
        """
        operator = self._presenter.operator
        if operator.redo:
            open_trial = step.trial if isinstance(step := self._sequencer.step, Ask) else 0
            for number in sorted({operator.redo, open_trial} - {0}):
                self._discard(number)
                self._sequencer.take_back(number)
            operator.redo = 0

    def _discard(self, number: int) -> None:
        self._presenter.bus.send(Trial(trial=number, event="abort", flags=["redo"]))
