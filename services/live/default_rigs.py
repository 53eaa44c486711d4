"""The rigs of the sessions that need no rig file: `demo`, `play` and `serve`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msgspec

from caromlab.envs.errors import InputError
from caromlab.envs.task import task_names
from caromlab.services.live.key_letters import with_key_letters
from caromlab.services.live.resume import stored_sessions
from caromlab.services.rig.file import load_rig, make_rig
from caromlab.services.rig.settings import (
    HubSettings,
    ModelSettings,
    Rig,
    StimulusSettings,
    WindowSettings,
)
from caromlab.streaming.client import DEFAULT_PORT

DEFAULT_TRIALS = 10
_WINDOW = {"width_px": 1200, "height_px": 700, "width_cm": 36.0, "height_cm": 21.0}


def demo_rig(
    task: str | None = None,
    scenes: Sequence[Path] = (),
    gaze: Path | None = None,
    trials: int | None = None,
    seed: int = 0,
    models: Sequence[str] = (),
) -> Rig:
    """Make a rig that skips the instructions, and has a synthetic eye or a replayed one."""
    tracker = {"kind": "replay", "file": str(gaze)} if gaze else {"kind": "synthetic", "seed": seed}
    protocol: dict[str, Any] = {"instructions": [], "examples": 0, "break_every": 0}
    tables = _windowed(scenes, trials, seed, models)
    tables["window"]["vsync"] = False
    task = _task_of(task, scenes)
    if gaze and make_rig(task).protocol.fixation == "gaze":
        protocol["fixation"] = "timed"  # An eye from another experiment never looks at our cross.
    return make_rig(task, **tables, tracker=tracker, protocol=protocol)


def play_rig(
    task: str,
    scenes: Sequence[Path] = (),
    trials: int | None = None,
    seed: int = 0,
    models: Sequence[str] = (),
) -> Rig:
    """Make a rig with a shortened procedure, in which the mouse stands in for gaze."""
    paper = make_rig(task).protocol
    protocol = {"examples": min(paper.examples, 1), "example_plays": 1, "fixation_timeout_s": 3}
    tables = _windowed(scenes, trials, seed, models)
    rig = make_rig(task, **tables, tracker={"kind": "mouse"}, protocol=protocol)
    return with_key_letters(rig, headless=False)


def serve_rig(
    file: Path | None = None,
    task: str | None = None,
    models: Sequence[str] = (),
    port: int | None = None,
    listen: str | None = None,
    key: Path | None = None,
    resumed: Path | None = None,
) -> Rig:
    """Make the rig for `serve` from a rig file, or else with the task's usual models.

    The hub gets the port that clients try first, unless another is given. With no file, the task
    and the screen come from the recording that is `resumed`.
    """
    if file:
        rig = load_rig(file)
    elif resumed and (sessions := stored_sessions(resumed)):
        screen = msgspec.to_builtins(sessions[0].screen) or {}
        rig = make_rig(task or sessions[0].task, screen=screen)
    else:
        rig = make_rig(task or task_names()[0])
    if task not in (None, rig.task):
        raise InputError(f"{file}: is a rig for {rig.task}, not {task}")
    hub = HubSettings(
        port=(rig.hub.port or DEFAULT_PORT) if port is None else port,
        listen=listen or rig.hub.listen,
        key=str(key or rig.hub.key),
    )
    chosen = tuple(map(ModelSettings, models)) or rig.models
    changes = {
        "hub": hub,
        "models": chosen,
        "window": WindowSettings(),
        "stimuli": StimulusSettings(),
    }
    return make_rig(rig.task, **msgspec.to_builtins(msgspec.structs.asdict(rig) | changes))


def _task_of(task: str | None, scenes: Sequence[Path]) -> str:
    """Return the given task, or else that of the scenes, or else the first installed one."""
    if task or not scenes:
        return task or task_names()[0]
    from caromlab.envs.scene_files import load_scenes

    return load_scenes(scenes)[0].name


def _windowed(
    scenes: Sequence[Path], trials: int | None, seed: int, models: Sequence[str]
) -> dict[str, Any]:
    if trials is not None and trials < 1:
        raise InputError(f"--trials must be 1 or more, not {trials}")
    stimuli: dict[str, Any] = {"practice": [], "seed": seed}
    if scenes:
        stimuli |= {"scenes": list(map(str, scenes)), "trials": trials, "repeats": trials or 1}
    else:
        stimuli |= {"generate": True, "trials": trials or DEFAULT_TRIALS}
    return {
        "screen": _WINDOW,
        "window": {"fullscreen": False, "photodiode": "none"},
        "keys": {"counterbalance": False},
        "stimuli": stimuli,
    } | ({"models": [{"agent": name} for name in models]} if models else {})
