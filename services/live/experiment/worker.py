"""The experiment as a process of a session. `demo`, `play` and `run` all run this."""

import contextlib
import os
import pickle
from collections.abc import Sequence
from pathlib import Path

from caromlab.envs.errors import InputError, count_of
from caromlab.services.live.experiment.progress import Progress, read_progress
from caromlab.services.live.experiment.protocol import Experiment, prepare
from caromlab.services.live.experiment.trial_list import TrialList, make_plan
from caromlab.services.live.presentation import get_presentation
from caromlab.services.live.screen.display import Display, Frame, Headless, timing_fault
from caromlab.services.live.screen.newest import HOOK_TOPICS
from caromlab.services.live.screen.operator import StopError
from caromlab.services.live.screen.presenter import Presenter
from caromlab.services.live.screen.trial_setup import TrialSetup
from caromlab.services.live.setup import READY_NOTE, SessionSetup
from caromlab.services.rig.settings import Rig
from caromlab.services.runtime.worker import Worker, settle
from caromlab.streaming.messages import gaze, system, task
from caromlab.streaming.messages.base import Message

_MOST_CRASHES = 4


def run_experiment(
    worker: Worker, rig: Rig, setup: SessionSetup, packed_study: bytes | None = None
) -> str | None:
    """Run the steps that the recording does not hold yet. If it gives up, it returns the reason."""
    study = packed_study and pickle.loads(packed_study)  # It comes from our own supervisor.
    plan = make_plan(rig, setup.place, study or None)
    bus = worker.connect(_topics(rig, plan))  # Now, so that each command is either read or heard.
    progress = read_progress(Path(setup.recording))
    if min(worker.restarts, len(progress.crashes)) >= _MOST_CRASHES:
        return f"the experiment failed {_MOST_CRASHES} times in a row: {progress.crashes[-1]}"
    if progress.digest not in (None, plan.digest):
        raise InputError(f"{setup.recording}: was started with other scenes, or in another order")
    with contextlib.closing(open_display(rig, setup, plan.conditions)) as display:
        presenter = Presenter(rig, bus, display, setup, worker.running)
        presenter.operator.paused = progress.paused and worker.restarts > 0
        _warm_up(presenter, plan)
        worker.ready(plan.planned)
        if worker.restarts or _wait_for_the_others(presenter):
            _open_session(presenter, setup, plan, progress)
            try:
                Experiment(presenter, plan, progress).run()
            except InputError as error:  # A restart would only meet the same fault in the study.
                return str(error)
    return None


def open_display(rig: Rig, setup: SessionSetup, conditions: Sequence[str]) -> Display:
    if setup.headless:
        return Headless(rig)
    from caromlab.services.live.screen.window import Window

    window = Window(rig, any(map(get_presentation(rig.task).has_sound, conditions)))
    if not (window.is_real or setup.simulated or os.environ.get("SDL_VIDEODRIVER")):
        raise InputError("there is no screen to open the window on")
    return window


def _warm_up(presenter: Presenter, plan: TrialList) -> None:
    """Load and compile now whatever would otherwise cost the first trial a frame."""
    for condition in plan.conditions:
        presenter.setup = TrialSetup(condition)
        prepare(presenter, get_presentation(presenter.rig.task).warm_up_trial()[0], 0)
    plan.study.warm_up(presenter.rig)
    settle(urgent=True)


def _topics(rig: Rig, plan: TrialList) -> list[type[Message]]:
    topics: list[type[Message]] = [system.Control, system.Note, task.KeyEdge, task.Click]
    topics += [gaze.Tracker, gaze.SetupView, gaze.Camera, gaze.SetupResult]
    topics += [task.Scene, task.Trial]  # To notice another client that sends them.
    topics += [system.Health] * bool(rig.key_sources)
    topics += [gaze.Gaze] * (rig.protocol.fixation != "none")
    topics += HOOK_TOPICS if rig.window.show_model or plan.may_have_hooks else ()
    return list(dict.fromkeys(topics))


def _wait_for_the_others(presenter: Presenter) -> bool:
    """Wait until every model is warm and the tracker streams. Return False if stopped meanwhile."""
    heard: list[Message] = []

    def take(message: Message) -> None:
        if isinstance(message, system.Note) and message.kind == READY_NOTE:
            heard.append(message)

    try:
        with presenter.listening(take), presenter.operator.has_screen():
            presenter.flip(Frame(presenter.words("getting_ready")))
            while not heard:
                presenter.poll(wait_s=0.02)
    except StopError:
        return False
    return True


def _open_session(
    presenter: Presenter, setup: SessionSetup, plan: TrialList, progress: Progress
) -> None:
    rig, bus, display = presenter.rig, presenter.bus, presenter.display
    # The plan comes first: it tells the other processes that this source is the window.
    about = {"digest": plan.digest, "trials": plan.planned, "key_sources": rig.key_sources}
    planned = count_of(plan.planned, "trial")
    text = f"the plan has {planned}" if plan.planned else "the study picks its trials"
    bus.send(system.Note(kind=system.PLAN_NOTE, text=text, data=about))
    bus.send(
        task.Session(
            participant=setup.participant,
            task=rig.task,
            simulated=setup.simulated,
            replayed=rig.tracker.replayed * setup.simulated,
            trials=plan.planned,
            labels=plan.study.labels(plan.participant),
            keys=setup.keys,
            screen=rig.screen,
            refresh_hz=display.refresh_hz,
            display_lag_s=rig.window.display_lag_ms / 1000,
        )
    )
    if progress.digest:
        presenter.keyboard.release(list(setup.keys), bus.now())
        bus.send(gaze.SetupRequest(action="cancel"))  # We may have died during a calibration.
    for trial in progress.unfinished:
        bus.send(task.Trial(trial=trial, event="abort", flags=["crash"]))
    if (fault := timing_fault(display)) and not setup.simulated:
        presenter.note("vsync", fault, "warning")
