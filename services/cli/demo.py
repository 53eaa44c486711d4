"""`caromlab demo`."""

from pathlib import Path

from caromlab.envs.errors import InputError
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
    from caromlab.services.live.default_rigs import demo_rig, tryout_study
    from caromlab.services.live.session import run_tryout
    from caromlab.services.live.setup import fresh_path

    design = tryout_study(study, scenes, trials)
    if person is not None:
        from caromlab.services.live.published.study import person_demo

        if design or scenes or gaze:
            raise InputError(
                "a person has their own trials and gaze; leave --study, --scenes and --gaze out"
            )
        rig, design = person_demo(task, person, trials, seed, models, tell=print)
    else:
        rig = demo_rig(
            task or (design.task if design else None), scenes, gaze, trials, seed, models
        )
    recording, on_ready = out or fresh_path(f"demo-{rig.task}"), options.print_places
    tally = run_tryout(rig, design, recording, simulated=True, headless=headless, on_ready=on_ready)
    options.print_tally(tally)
