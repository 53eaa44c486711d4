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
    """Run a participant. Escape pauses; the printed link leads to the operator's controls.

    Parameters
    ----------
    rig
        The rig file, as `caromlab rig` writes it.
    participant
        A coded id. It names the recording, and decides the order of the trials.
    group
        The person's group, in place of the one that balances the study.
    order
        The person's row of the Latin square, from 1, in place of the one that balances the study.
    session
        A name for a later session of someone who has a recording already. They keep their keys.
    resume
        Go on with this participant's session, in the same order and with the same keys.
    simulate
        Rehearse: a model responds, and the screen and the recording say so.
    headless
        Open no window, in a rehearsal.
    """
    from caromlab.services.live.session import run_participant
    from caromlab.services.rig.file import load_rig

    settings = load_rig(rig)
    if not settings.tracker.gives_gaze:
        print("The rig has no tracker, so no gaze is recorded.")
    tally = run_participant(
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
    options.print_tally(tally)
    if not tally.outcome and (study or tally.finished < tally.planned):
        print("To go on with it, give the same command with --resume.")
