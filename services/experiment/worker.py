"""The experiment as a process of a session. `demo`, `play` and `run` all run this."""

import contextlib
import os
from pathlib import Path

from caromlab.envs.errors import InputError
from caromlab.services.experiment.display import Display, Headless, View
from caromlab.services.experiment.operator import StopError
from caromlab.services.experiment.plan import Plan, make_plan
from caromlab.services.experiment.progress import Progress, read_progress
from caromlab.services.experiment.protocol import Experiment
from caromlab.services.experiment.stage import Stage
from caromlab.services.rig.settings import Rig
from caromlab.services.session.priority import settle
from caromlab.services.session.sitting import READY_NOTE, Sitting
from caromlab.services.tasks.adapter import get_adapter
from caromlab.services.worker import Worker
from caromlab.streaming.messages import gaze, system, task
from caromlab.streaming.messages.base import Message

_MOST_CRASHES = 4


def run_experiment(worker: Worker, rig: Rig, sitting: Sitting) -> str | None:
    """Go on from what the recording holds, after a restart too. Says why, if it gives up."""
    progress = read_progress(Path(sitting.recording))
    if min(worker.restarts, len(progress.crashes)) >= _MOST_CRASHES:
        return f"the experiment failed {_MOST_CRASHES} times in a row: {progress.crashes[-1]}"
    plan = make_plan(rig, sitting.participant)
    if progress.digest not in (None, plan.digest):
        raise InputError(f"{sitting.recording}: was started with other scenes, or in another order")
    with contextlib.closing(open_display(rig, sitting)) as display:
        bus = worker.connect(_topics(rig))
        stage = Stage(rig, bus, display, sitting, worker.running)
        _warm_up(stage)
        worker.ready(len(plan.trials))
        if worker.restarts or _wait_for_the_others(stage):
            _open_session(stage, sitting, plan, progress)
            Experiment(stage, plan, progress).run()
    return None


def open_display(rig: Rig, sitting: Sitting) -> Display:
    if sitting.headless:
        return Headless(rig)
    from caromlab.services.experiment.window import Window

    window = Window(rig)
    if not (window.is_real or sitting.simulated or os.environ.get("SDL_VIDEODRIVER")):
        raise InputError("there is no screen to open the window on")
    return window


def _warm_up(stage: Stage) -> None:
    """Do now all that would otherwise cost the first trial a frame."""
    adapter = get_adapter(stage.rig.task)
    adapter.showing(stage, adapter.sample()[0], 0)
    settle(urgent=True)


def _topics(rig: Rig) -> list[type[Message]]:
    topics: list[type[Message]] = [system.Control, system.Note, task.KeyEdge, gaze.Tracker]
    topics += [gaze.SetupView, gaze.Camera, gaze.SetupResult]
    topics += [task.Scene, task.Trial]  # To notice another client that sends them.
    topics += [system.Health] * bool(rig.key_sources)
    topics += [gaze.Gaze] * (rig.protocol.fixation == "gaze")
    return topics + [task.Prediction] * bool(rig.window.show_model)


def _wait_for_the_others(stage: Stage) -> bool:
    """No trial starts before every model is warm and the tracker is streaming."""
    heard: list[Message] = []

    def take(message: Message) -> None:
        if isinstance(message, system.Note) and message.kind == READY_NOTE:
            heard.append(message)

    try:
        with stage.listening(take), stage.operator.has_screen():
            stage.flip(View("Getting ready..."))
            while not heard:
                stage.poll(wait_s=0.02)
    except StopError:
        return False
    return True


def _open_session(stage: Stage, sitting: Sitting, plan: Plan, progress: Progress) -> None:
    rig, bus, display = stage.rig, stage.bus, stage.display
    # The plan comes first: it tells the other processes that this source is the window.
    about = {"digest": plan.digest, "trials": len(plan.trials), "key_sources": rig.key_sources}
    text = f"{len(plan.trials)} trials are planned"
    bus.send(system.Note(kind=system.PLAN_NOTE, text=text, data=about))
    bus.send(
        task.Session(
            participant=sitting.participant,
            task=rig.task,
            simulated=sitting.simulated,
            trials=len(plan.trials),
            keys=sitting.keys,
            screen=rig.screen,
            refresh_hz=display.refresh_hz,
            display_lag_s=rig.window.display_lag_ms / 1000,
        )
    )
    if progress.digest:
        stage.keyboard.release(list(sitting.keys), bus.now())
        bus.send(gaze.SetupRequest(action="cancel"))  # We may have died during a calibration.
    for trial in progress.unfinished:
        bus.send(task.Trial(trial=trial, event="abort", flags=["crash"]))
    if not (display.synced or sitting.simulated):
        text = f"flips do not wait for the screen; a timer paces them at {display.refresh_hz:g} Hz"
        stage.note("vsync", text, "warning")
