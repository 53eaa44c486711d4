"""`caromlab run`."""

from pathlib import Path

from caromlab.services.cli import session_options as options
from caromlab.services.cli.output import Flag


def run(
    rig: Path,
    *,
    participant: str,
    study: options.StudyName = None,
    group: str | None = None,
    order: int | None = None,
    session: str = "",
    resume: Flag = False,
    simulate: Flag = False,
    headless: Flag = False,
) -> None:
    """Run a participant, and record the session.

    Open the printed link to see the monitor and its controls. Escape in the task window pauses
    the session, and Ctrl-C in the terminal ends it.

    Parameters
    ----------
    rig
        The rig file, which `caromlab rig` writes.
    participant
        The participant's id. Use a code, not a name. The id names the recording and decides the
        order of the trials.
    group
        The person's group. The default is the group that keeps the study balanced.
    order
        The person's row of the Latin square, from 1. The default keeps the study balanced.
    session
        A name for a later session of someone who already has a recording. The person keeps the
        same response keys.
    resume
        Continue this participant's unfinished session, with the same trial order and keys.
    simulate
        Rehearse with a simulated participant. The screen and the recording are marked as such.
    headless
        Open no window. Use it with --simulate.
    """
    from caromlab.services.live.session import run_participant
    from caromlab.services.rig.file import load_rig

    settings = load_rig(rig)
    if not settings.tracker.gives_gaze:
        print("The rig has no tracker, so no gaze is recorded.")
    summary = run_participant(
        settings,
        participant,
        study=study,
        group=group,
        order=order,
        session=session,
        resume=resume,
        simulated=simulate,
        headless=headless,
        on_ready=options.print_places,
    )
    options.print_summary(summary)
    if not summary.outcome and (study or summary.finished < summary.planned):
        print("To go on with it, give the same command with --resume.")
