"""`caromlab play`."""

from caromlab.services.cli import session_options as options


def play(
    task: options.Task,
    *,
    scenes: options.Scenes = (),
    study: options.StudyName = None,
    trials: options.Trials = None,
    out: options.Out = None,
    models: options.Models = (),
    seed: options.Seed = 0,
) -> None:
    """Try a task yourself, in a window. The mouse stands in for gaze, so point at the cross.

    Parameters
    ----------
    task
        The task to play.
    """
    from caromlab.services.live.default_rigs import play_rig, tryout_study
    from caromlab.services.live.session import run_tryout
    from caromlab.services.live.setup import fresh_path

    design, rig = tryout_study(study, scenes, trials), play_rig(task, scenes, trials, seed, models)
    recording = out or fresh_path(f"play-{task}")
    tally = run_tryout(rig, design, recording, simulated=False, on_ready=options.print_places)
    options.print_tally(tally)
