"""Start the processes of a live session from a rig, and supervise them until it ends."""

import contextlib
import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from caromlab.agents.loading.shipping import pack
from caromlab.envs.engine.interpreter import python_allowed
from caromlab.envs.errors import InputError
from caromlab.services.live.consent import erase, lacks_consent
from caromlab.services.live.enrolment import enrol, enrolled, session_name
from caromlab.services.live.experiment.checks import check_study
from caromlab.services.live.experiment.progress import read_progress
from caromlab.services.live.experiment.trial_list import TrialList, make_plan
from caromlab.services.live.key_letters import with_key_letters
from caromlab.services.live.resume import resumed_session, resumed_setup
from caromlab.services.live.setup import (
    READY_NOTE,
    RunSummary,
    SessionSetup,
    check_id,
    recording_path,
)
from caromlab.services.live.text_check import check_texts
from caromlab.services.rig.file import load_rig, make_rig
from caromlab.services.rig.senders import EXPERIMENT, model_process
from caromlab.services.rig.settings import Rig
from caromlab.services.rig.study.base import Study
from caromlab.services.rig.study.loading import StudyLike, load_study
from caromlab.services.runtime.monitor.launch import Monitor, open_browser
from caromlab.services.runtime.supervisor import Supervisor
from caromlab.services.runtime.tracking.start import start_tracking
from caromlab.streaming.errors import StreamingError
from caromlab.streaming.messages.system import Note
from caromlab.streaming.messages.task import Session

_MODEL_STALL_S = 60.0
_EXPERIMENT_STALL_S = 35.0
"""This must be longer than a restart of a hung hub, since the experiment holds the last trial."""


class Live(NamedTuple):
    """A session whose processes are all ready."""

    supervisor: Supervisor
    recording: Path
    monitor_url: str | None


def run_participant(
    rig: Rig | str | os.PathLike[str],
    participant: str,
    *,
    study: StudyLike | None = None,
    group: str | None = None,
    order: int | None = None,
    session: str = "",
    resume: bool = False,
    simulated: bool = False,
    headless: bool = False,
    on_ready: Callable[[Live], None] = lambda live: None,
) -> RunSummary:
    """Run or resume one person's session, and record it in the rig's output folder.

    This is `caromlab run` in Python. The session starts several processes, so a script must call
    it under `if __name__ == "__main__":`. A notebook needs no such line.

    Parameters
    ----------
    rig
        A rig, or the path of a rig file.
    participant
        The participant's id. Use a code, not a name. The id names the recording and decides the
        order of the trials.
    study
        A `Study`, or anything that `load_study` takes. Without one, the rig's procedure is run.
    group
        The person's group. The default is the group with the fewest people in the output folder.
    order
        The person's row of the Latin square, from 1. The default is the least used row.
    session
        A name for a later session of someone who already has a recording. The person keeps the
        same response keys.
    resume
        Continue this participant's unfinished session, with the same trial order and keys.
    simulated
        Rehearse with a simulated participant. The screen and the recording are marked as such.
    headless
        Open no window.
    on_ready
        A function to call once every process has started. Its argument has the attributes
        `recording` and `monitor_url`.

    Returns
    -------
    RunSummary
        `finished` and `planned` are numbers of trials, and `recording` is the file's path.
        `outcome` is "finished", "dismissed" or "declined", or empty if the session can be resumed.

    Examples
    --------
    >>> from caromlab.services.rig.file import make_rig
    >>> rig = make_rig(
    ...     "plinko",
    ...     stimuli={"generate": True, "trials": 1, "practice": []},
    ...     protocol={"instructions": [], "examples": 0, "fixation": "none"},
    ...     monitor={"enabled": False},
    ...     models=[],
    ... )
    >>> cl.run_participant(rig, "pilot", simulated=True, headless=True).finished
    1
    """
    rig = rig if isinstance(rig, Rig) else load_rig(rig)
    participant, design = check_id(participant), None if study is None else load_study(study)
    if design:
        check_study(rig, design)
        rig = design.on(rig)
    else:
        check_texts(rig)
    session = check_id(session, "session name") if session else ""
    session = session or session_name(rig, design, participant, resume)
    path = recording_path(rig, participant, session)
    rig = with_key_letters(rig, headless, path if resume else None)
    if resume:
        setup = resumed_setup(path, rig, participant, simulated, design, group, order)
    elif path.exists():
        raise InputError(
            f"{path}: already exists; give another id, or --resume to go on with it, "
            "or --session NAME for a later session of the same person"
        )
    else:
        setup = enrol(rig, design, participant, enrolled(rig, simulated), group, order)
        setup = msgspec.structs.replace(setup, simulated=simulated, session=session)
    setup = msgspec.structs.replace(setup, recording=str(path), headless=headless)
    return run_session(rig, setup, study=design, resume=resume, on_ready=on_ready)


@python_allowed()
def run_tryout(
    rig: Rig,
    study: Study | None,
    recording: Path,
    *,
    simulated: bool,
    headless: bool = False,
    on_ready: Callable[[Live], None] = lambda live: None,
) -> RunSummary:
    """Run a session of `demo` or `play`. It is not counted among a lab's participants."""
    if study:
        check_study(rig, study)
        rig = study.on(rig)
    participant = "replayed" if rig.tracker.replayed else "simulated" if simulated else "player"
    setup = msgspec.structs.replace(
        enrol(rig, study, participant, []),
        recording=str(recording),
        simulated=simulated,
        headless=headless,
        plain_demo=simulated and not study and rig.models == make_rig(rig.task).models,
    )
    browser = simulated and not headless
    return run_session(rig, setup, study=study, browser=browser, on_ready=on_ready)


def run_session(
    rig: Rig,
    setup: SessionSetup,
    *,
    study: Study | None = None,
    resume: bool = False,
    browser: bool = False,
    on_ready: Callable[[Live], None] = lambda live: None,
) -> RunSummary:
    """Run the experiment to its end. Ctrl-C stops it in good order."""
    if setup.headless and not (setup.simulated or rig.key_sources):
        raise InputError("with no window no one can respond; add --simulate")
    path, plan = Path(setup.recording), make_plan(rig, setup.place, study) if study else None
    with _session(rig, path, setup, resume, browser, on_ready, plan) as live:
        planned = live.supervisor.wait_ready(EXPERIMENT)[EXPERIMENT]
        live.supervisor.bus.send(Note(kind=READY_NOTE, text="every process is ready"))
        with contextlib.suppress(KeyboardInterrupt):
            if failure := live.supervisor.wait(EXPERIMENT):
                raise StreamingError(f"{live.recording}: {failure}")
    if not path.exists():
        return RunSummary(0, planned, "", "declined")
    progress = read_progress(path)
    return RunSummary(
        progress.counted, planned, setup.recording, progress.outcome, progress.outcome_text
    )


@contextlib.contextmanager
def serving(
    rig: Rig,
    participant: str | None,
    recording: Path,
    *,
    resume: bool = False,
    browser: bool = False,
) -> Iterator[Live]:
    """The hub, tracker, models and monitor, for an experiment that runs elsewhere.

    With no `participant`, a new recording is anonymous, and a resumed one keeps its id.
    """
    participant = None if participant is None else check_id(participant)
    earlier = resumed_session(recording, rig, participant) if resume else None
    session = earlier or Session(
        participant=participant or "anonymous", task=rig.task, screen=rig.screen
    )
    with _session(rig, recording, None, resume, browser) as live:
        live.supervisor.bus.send(session)
        yield live


@contextlib.contextmanager
def _session(
    rig: Rig,
    path: Path,
    setup: SessionSetup | None,
    resume: bool,
    browser: bool,
    on_ready: Callable[[Live], None] = lambda live: None,
    plan: TrialList | None = None,
) -> Iterator[Live]:
    if not resume and os.path.lexists(path):
        raise InputError(f"{path}: already exists, and recordings are never overwritten")
    path.parent.mkdir(parents=True, exist_ok=True)
    settings: dict[str, Any] = msgspec.to_builtins({"rig": rig, "sitting": setup})
    if plan:
        settings["study"] = plan.study.stored()
    failed_to_start = is_ours = False
    fork = setup is not None and setup.plain_demo
    try:
        with Supervisor(path, settings, resume=resume, fork=fork, **rig.hub.options) as supervisor:
            failed_to_start, is_ours = not resume, True
            live = Live(supervisor, path, _start(supervisor, rig, path, setup, browser, plan))
            on_ready(live)
            failed_to_start = False
            yield live
    finally:
        # A session that never began must not use up the participant's id.
        if failed_to_start or (is_ours and plan and path.exists()):
            progress = read_progress(path)
            declined = plan and lacks_consent(progress, plan.consent)
            if (failed_to_start or declined) and not progress.last_trial:
                erase(path)


def _start(
    supervisor: Supervisor,
    rig: Rig,
    path: Path,
    setup: SessionSetup | None,
    browser: bool,
    plan: TrialList | None,
) -> str | None:
    """Start the workers and return the monitor's link.

    The experiment starts last, to stop first.
    """
    monitor = Monitor(supervisor, rig.monitor, setup is not None) if rig.monitor.enabled else None
    plain_demo = setup is not None and setup.plain_demo
    start_tracking(supervisor, rig.tracker, rig.lsl, rig.screen, path, rig.keys.used, plain_demo)
    conditions = plan.conditions if plan else []
    for model in rig.models:
        target = "caromlab.services.live.model:run_model"
        supervisor.start(
            model_process(model.label),
            target,
            rig,
            model,
            path,
            conditions,
            stall_s=_MODEL_STALL_S,
            stop_s=1,
        )
    if setup:
        target = "caromlab.services.live.experiment.worker:run_experiment"
        study = _packed(plan.study) if plan else None
        supervisor.start(EXPERIMENT, target, rig, setup, study, stall_s=_EXPERIMENT_STALL_S)
    url = monitor.url() if monitor else None
    if url and browser:
        open_browser(url)
    supervisor.wait_ready()
    return url


def _packed(study: Study) -> bytes:
    """Pickle the study for the window, so that a restart reads no file that may have changed."""
    try:
        return pack(study)
    except InputError as error:
        cause = f"it cannot be sent to the window's process ({error.__cause__})"
        raise InputError(f"{study.source}: {cause}; make such parts in `steps`") from None
