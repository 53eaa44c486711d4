"""`caromlab demo`."""

from pathlib import Path

from caromlab.services.cli import session_options as options
from caromlab.services.cli.output import Flag


def demo(
    *,
    task: options.Task | None = None,
    scenes: options.Scenes = (),
    gaze: Path | None = None,
    trials: options.Trials = None,
    headless: Flag = False,
    out: options.Out = None,
    models: options.Models = (),
    seed: options.Seed = 0,
) -> None:
    """Run a live session with a simulated participant, and show it in the browser.

    Parameters
    ----------
    task
        If not given, that of the scenes, or else the first of the choices.
    gaze
        An ASC, EDF or XDF file to replay at its own rate, in place of the synthetic eye.
    headless
        Open no window and no browser.
    """
    from caromlab.services.live.default_rigs import demo_rig
    from caromlab.services.live.session import run_session
    from caromlab.services.live.setup import SessionSetup, assign_keys, fresh_path

    rig = demo_rig(task, scenes, gaze, trials, seed, models)
    recording = str(out or fresh_path(f"demo-{rig.task}"))
    setup = SessionSetup(
        "simulated", recording, assign_keys(rig), simulated=True, headless=headless
    )
    tally = run_session(rig, setup, browser=not headless, on_ready=options.print_places)
    options.print_tally(tally)
