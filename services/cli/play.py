"""`caromlab play`."""

from caromlab.services.cli import session_options as options


def play(
    task: options.Task,
    *,
    scenes: options.Scenes = (),
    trials: options.Trials = None,
    out: options.Out = None,
    models: options.Models = (),
    seed: options.Seed = 0,
) -> None:
    """Try a task yourself, in a window. The mouse stands in for gaze: point at the cross."""
    from caromlab.services.live.default_rigs import play_rig
    from caromlab.services.live.session import run_session
    from caromlab.services.live.setup import SessionSetup, assign_keys, fresh_path

    rig = play_rig(task, scenes, trials, seed, models)
    setup = SessionSetup("player", str(out or fresh_path(f"play-{task}")), assign_keys(rig))
    options.print_tally(run_session(rig, setup, on_ready=options.print_places))
