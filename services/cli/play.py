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
    from caromlab.services.live.tryout import run_play

    summary = run_play(
        task,
        scenes=scenes,
        study=study,
        trials=trials,
        out=out,
        models=models,
        seed=seed,
        on_ready=options.print_places,
    )
    options.print_summary(summary)
