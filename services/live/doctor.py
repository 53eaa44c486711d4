"""`caromlab doctor`: try each part of a rig as a session would use it."""

import contextlib
import shutil
import socket
import statistics
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from caromlab.envs.errors import InputError, count_of
from caromlab.envs.files.outputs import writing_folder
from caromlab.envs.shapes import draw
from caromlab.services.live.enrolment import enrol, enrolled, session_name
from caromlab.services.live.experiment.checks import check_study
from caromlab.services.live.experiment.trial_list import TrialList, make_plan
from caromlab.services.live.key_letters import with_key_letters
from caromlab.services.live.model import open_agent, warm_up
from caromlab.services.live.photodiode import PhotodiodeCheck
from caromlab.services.live.presentation import get_presentation
from caromlab.services.live.screen.display import place, timing_fault
from caromlab.services.live.setup import recording_path
from caromlab.services.live.text_check import check_texts
from caromlab.services.rig.settings import ModelSettings, Rig
from caromlab.services.rig.study.base import Study
from caromlab.services.rig.study.loading import StudyLike, load_study
from caromlab.services.runtime.tracking.checks import Check, check_lsl, check_tracker, run_checks
from caromlab.streaming.hub import running_hub

if TYPE_CHECKING:
    from caromlab.services.live.screen.window import Window

NEEDED_BYTES = 2 * 10**9
"""The free disk space wanted: enough for about two hours of the fastest gaze, with models."""


def check_rig(
    rig: Rig,
    participant: str | None = None,
    headless: bool = False,
    photodiode: str | None = None,
    study: StudyLike | None = None,
) -> Iterator[Check]:
    """Yield the result of each check. A failed check does not stop the others."""
    if headless and photodiode is not None:
        raise InputError("--photodiode needs the window; leave --headless out")
    plans: list[TrialList] = []
    yield from run_checks("stimuli" if study is None else "study", _check_plan(rig, study, plans))
    if study is None or plans:  # A study's own check has covered its text.
        yield from run_checks("text", _check_text(rig, checked=study is not None))
    design = plans[0].study if plans and study is not None else None
    conditions = plans[0].conditions if plans else [rig.protocol.condition]
    yield from run_checks("output", _check_output(rig, design, participant))
    yield from run_checks("keys", _check_keys(rig, design, participant, headless))
    yield from run_checks("hub", _check_hub(rig))
    yield from run_checks("monitor", _check_monitor(rig))
    for model in rig.models:
        yield from run_checks(f"model {model.label}", _check_model(rig, model, conditions[0]))
    if not headless:
        yield from run_checks("window", _check_window(rig, conditions))
    if photodiode is not None:
        yield from run_checks("photodiode", _check_photodiode(rig, photodiode))
    yield from check_tracker(rig.tracker, rig.lsl, rig.screen)
    yield from check_lsl(rig.lsl)


def _check_plan(rig: Rig, study: StudyLike | None, plans: list[TrialList]) -> Iterator[Check]:
    """Check the stimuli or the study. A valid plan is added to `plans` for the other checks."""
    plan = make_plan(rig, "doctor") if study is None else check_study(rig, load_study(study))
    plans.append(plan)
    detail = f"{count_of(len(plan.trials), 'trial')}, after {len(plan.practice)} for practice"
    if study is not None:
        yield Check("study", True, f"a simulated person gets {detail}")
    else:
        yield Check("stimuli", True, detail)
    yield _geometry(rig, (plan.trials or plan.practice)[0].scene)


def _check_text(rig: Rig, checked: bool) -> Iterator[Check]:
    if not checked:
        check_texts(rig)
    font = Path(rig.window.font).name or "the built-in font"
    yield Check("text", True, f"{font} can draw all of it, and it fits on the screen")


def _geometry(rig: Rig, scene: Any) -> Check:
    picture, at = place(draw(rig.task, scene), rig)
    x0, y0, x1, y1 = picture.bounds
    (left, top), (right, bottom) = at.to_screen(x0, y0), at.to_screen(x1, y1)
    screen = rig.screen
    x_px, y_px = screen.centre_px
    wide = screen.angle_deg(left, y_px, right, y_px)
    high = screen.angle_deg(x_px, top, x_px, bottom)
    detail = (
        f"{screen.px_per_deg:.1f} pixels a degree; a scene spans {wide:.1f} x {high:.1f} degrees"
    )
    return Check("geometry", True, detail)


def _check_output(rig: Rig, study: Study | None, participant: str | None) -> Iterator[Check]:
    folder = Path(rig.output.folder)
    with writing_folder(folder) as draft:
        free = shutil.disk_usage(draft).free
    detail = f"{free / 1e9:.1f} GB free for {folder}, where {NEEDED_BYTES / 1e9:g} GB are wanted"
    yield Check("disk", free >= NEEDED_BYTES, detail)
    if participant is not None:
        path = recording_path(rig, participant, session_name(rig, study, participant, False))
        state = "already exists" if path.exists() else "is unused"
        yield Check("participant", not path.exists(), f"{path} {state}")


def _check_keys(
    rig: Rig, study: Study | None, participant: str | None, headless: bool
) -> Iterator[Check]:
    setup = enrol(with_key_letters(rig, headless), study, participant or "", enrolled(rig))
    keys = ", ".join(f"{key} = {action}" for key, action in setup.keys.items())
    group = f", in the group {setup.group}" if setup.group else ""
    yield Check("keys", True, f"the next participant has {keys or 'the mouse'}{group}")


def _check_hub(rig: Rig) -> Iterator[Check]:
    """Open a hub as the rig asks, on a scratch recording."""
    hub = rig.hub
    with tempfile.TemporaryDirectory() as folder, running_hub(Path(folder, "a"), **hub.options):
        yield Check("hub", True, f"it can listen on {hub.listen}")


def _check_monitor(rig: Rig) -> Iterator[Check]:
    if rig.monitor.enabled:
        socket.create_server((rig.monitor.listen, rig.monitor.port)).close()
        yield Check("monitor", True, f"it can listen on {rig.monitor.listen}")


def _check_model(rig: Rig, model: ModelSettings, condition: str) -> Iterator[Check]:
    presentation = get_presentation(rig.task)
    episode = presentation.task.episode(presentation.warm_up_trial()[0], condition)
    times_ms = []
    with open_agent(model, rig.task) as agent:
        warm_up(agent, rig)
        agent.reset(1)
        for observation in episode.observations[:20]:
            start = time.perf_counter()
            agent.act(observation)
            times_ms.append(1000 * (time.perf_counter() - start))
    typical_ms = statistics.median(times_ms)
    detail = f"{typical_ms:.1f} ms a decision, where {model.late_ms:g} ms is late"
    yield Check(f"model {model.label}", typical_ms < model.late_ms, detail)


@contextlib.contextmanager
def _open_window(rig: Rig, has_sound: bool = False) -> Iterator["Window"]:
    from caromlab.services.live.screen.window import Window

    with contextlib.closing(Window(rig, has_sound)) as window:
        if not window.is_real:
            raise InputError("there is no screen to open the window on")
        yield window


def _check_photodiode(rig: Rig, source: str) -> Iterator[Check]:
    check = PhotodiodeCheck(rig, source)  # It looks for its stream before the screen is covered.
    with _open_window(rig) as window:
        result = check.run(window)
    yield result


def _check_window(rig: Rig, conditions: list[str]) -> Iterator[Check]:
    from caromlab.services.live.screen.layout import is_split_pair

    lettered, named = with_key_letters(rig, headless=False), rig.keys.names
    has_sound = any(map(get_presentation(rig.task).has_sound, conditions))
    with _open_window(lettered, has_sound) as window:
        sound = ", with sound" if has_sound else ""
        yield Check("window", True, f"it opens, and knows the keys{sound}")
        if lettered is rig and is_split_pair(named):
            detail = "{!r} and {!r} are not a left and right pair on this keyboard".format(*named)
            yield Check("keyboard", False, f'{detail}; use ["bottom-left", "bottom-right"]')
        detail = f"frames are due at {window.refresh_hz:g} Hz"
        if not rig.window.vsync:
            yield Check("refresh", True, f"{detail}, by a timer, since window.vsync is off")
        elif window.queued_frames:
            yield Check("refresh", False, timing_fault(window))
        else:
            detail += f", and flips run at {window.free_hz:.1f} Hz" if window.free_hz else ""
            if not window.synced:
                detail += ", but flips do not follow that rate. Turn on vertical sync in the"
                detail += " graphics driver's settings, or set window.refresh_hz to the true rate"
            yield Check("refresh", window.synced, detail)
