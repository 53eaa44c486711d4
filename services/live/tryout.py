"""`demo` and `play`: short sessions that need no rig file and no participant id."""

import warnings
from collections.abc import Callable, Sequence
from pathlib import Path

from caromlab.envs.errors import InputError
from caromlab.services.live.default_rigs import demo_rig, play_rig
from caromlab.services.live.session import Live, run_tryout
from caromlab.services.live.setup import RunSummary, fresh_path
from caromlab.services.rig.study.base import Study
from caromlab.services.rig.study.loading import load_study


def run_demo(
    task: str | None = None,
    *,
    scenes: Sequence[Path] = (),
    study: str | None = None,
    person: str | None = None,
    gaze: Path | None = None,
    trials: int | None = None,
    headless: bool = False,
    out: Path | None = None,
    models: Sequence[str] = (),
    seed: int = 0,
    on_ready: Callable[[Live], None] = lambda live: None,
    tell: Callable[[str], None] = warnings.warn,
) -> RunSummary:
    """Run a session with a simulated participant. The options are those of `caromlab demo`.

    `tell` is called with a notice if the data that `person` needs have not been downloaded.
    """
    design = _load_study(study, scenes, trials)
    if person is None:
        task = task or (design.task if design else None)
        rig = demo_rig(task, scenes, gaze, trials, seed, models)
    elif design or scenes or gaze:
        raise InputError(
            "a person has their own trials and gaze; leave --study, --scenes and --gaze out"
        )
    else:
        from caromlab.services.live.published.study import person_demo  # It loads polars.

        rig, design = person_demo(task, person, trials, seed, models, tell)
    recording = out or fresh_path(f"demo-{rig.task}")
    return run_tryout(rig, design, recording, simulated=True, headless=headless, on_ready=on_ready)


def run_play(
    task: str,
    *,
    scenes: Sequence[Path] = (),
    study: str | None = None,
    trials: int | None = None,
    out: Path | None = None,
    models: Sequence[str] = (),
    seed: int = 0,
    on_ready: Callable[[Live], None] = lambda live: None,
) -> RunSummary:
    """Let the user try a task in a window. The options are those of `caromlab play`."""
    design, rig = _load_study(study, scenes, trials), play_rig(task, scenes, trials, seed, models)
    recording = out or fresh_path(f"play-{task}")
    return run_tryout(rig, design, recording, simulated=False, on_ready=on_ready)


def _load_study(name: str | None, scenes: Sequence[Path], trials: int | None) -> Study | None:
    if name is not None and (scenes or trials):
        raise InputError("a study has its own scenes and trials; leave --scenes and --trials out")
    return None if name is None else load_study(name)
