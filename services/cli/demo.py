"""`caromlab demo`."""

from pathlib import Path

from caromlab.services.cli import session_options as options
from caromlab.services.cli.output import Flag


def demo(
    *,
    task: options.Task | None = None,
    scenes: options.Scenes = (),
    study: options.StudyName = None,
    person: str | None = None,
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
        The task. The default is the task of the study or the scenes, or else the first choice.
    person
        Replay the trials, gaze and responses of this participant of the task's public study.
    gaze
        Replay this ASC, EDF or XDF file in place of the synthetic eye.
    headless
        Open no window and no browser.
    """
    from caromlab.services.live.tryout import run_demo

    summary = run_demo(
        task,
        scenes=scenes,
        study=study,
        person=person,
        gaze=gaze,
        trials=trials,
        headless=headless,
        out=out,
        models=models,
        seed=seed,
        on_ready=options.print_places,
        tell=print,
    )
    options.print_summary(summary)
