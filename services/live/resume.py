"""Check that a resumed session has the same settings, so that its earlier trials still fit."""

import bisect
from collections.abc import Iterator, Mapping
from pathlib import Path, PureWindowsPath
from typing import Any

import msgspec

from caromlab.envs.errors import InputError, naming
from caromlab.services.live.experiment.progress import read_progress
from caromlab.services.live.setup import SessionSetup, stored_setup
from caromlab.services.records.session import read_session
from caromlab.services.rig.file import convert_rig
from caromlab.services.rig.settings import Rig
from caromlab.services.rig.study.base import Study
from caromlab.services.rig.study.sequence import Sequencer
from caromlab.streaming.messages.task import Session
from caromlab.streaming.recording import Recording

MAY_CHANGE = {
    *("version", "hub", "monitor", "output", "window.display"),
    *("lsl.outlets", "lsl.name", "lsl.network", "lsl.wait_for_recorder_s"),
    # A tracker that has failed must not end a session. Each says in the recording what it is.
    "tracker",
    # The files may move: the plan's digest holds the scenes themselves.
    *("stimuli.scenes", "stimuli.practice"),
    # The stored keys are used, whatever their order in the rig.
    *("keys.responses", "keys.counterbalance"),
    # The stored secret is used too.
    "stimuli.secret",
    # Models may come and go. Each keeps its settings, as `_check_models` sees to.
    "models",
}
"""The rig settings that may change on a resume. All others, including future ones, are fixed."""

_FILES = {"window.font", "agent"}
"""Settings that are paths. Only their file names are compared, so that a folder may move."""


def resumed_setup(
    path: Path,
    rig: Rig,
    participant: str,
    simulated: bool,
    study: Study | None = None,
    group: str | None = None,
    order: int | None = None,
) -> SessionSetup:
    """Return the stored setup with which `run` resumes, after checking that nothing has changed."""
    _check_exists(path)
    setup, tables = stored_setup(path)
    _check_same(path, "participant", setup.participant, participant)
    _check_same(path, "--simulate", setup.simulated, simulated)
    _check_same(path, "--study", setup.study, study.name if study else "")
    _check_same(path, "--group", setup.group, setup.group if group is None else group)
    _check_same(path, "--order", setup.order, setup.order if order is None else order)
    if study:
        _check_study(path, study)
    _check_tables(path, _stored_rig(path, tables), rig)
    _check_same(path, "keys.responses", sorted(setup.keys), sorted(rig.keys.names))
    _check_models(path, rig)
    progress = read_progress(path)
    if progress.outcome == "finished" or (not study and progress.counted == progress.planned):
        raise InputError(f"{path}: every trial is done, so nothing is left to resume")
    if progress.outcome:
        raise InputError(f"{path}: the study has ended this session: {progress.outcome_text}")
    if study:
        with naming(path):  # The replay fails if the study would now have run other trials.
            _ = Sequencer(study, rig, setup.place, progress.finished, progress.answers).step
    return setup


def resumed_session(path: Path, rig: Rig, participant: str | None) -> Session | None:
    """Return the `session` message with which `serve` resumes, if the recording has one."""
    if not (sessions := stored_sessions(path)):
        return None
    with Recording(path) as recording:
        earlier = read_session(recording)
    _check_same(path, "participant", earlier.participant, participant or earlier.participant)
    _check_same(path, "task", sessions[0].task, rig.task)
    if sessions[0].screen:
        _check_tables(path, sessions[0].screen, rig.screen, "screen.")
    _check_models(path, rig)
    return Session(participant=earlier.participant, task=rig.task, screen=earlier.screen)


def stored_sessions(path: Path) -> list[Session]:
    _check_exists(path)
    with Recording(path) as recording:
        return recording.read(Session)


def _check_exists(path: Path) -> None:
    if not path.exists():
        raise InputError(f"{path}: there is no session to resume")


def _check_study(path: Path, study: Study) -> None:
    """Compare a study file's settings with the stored ones.

    Settings newer than those are skipped.
    """
    with Recording(path) as recording:
        before = dict(_study_settings(recording.info.settings["study"].get("settings", {})))
    for name, value in _study_settings(study.stored().get("settings", {})):
        _check_same(path, name, before.get(name, value), value)


def _study_settings(table: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in table.items():
        if key in ("blocks", "groups") and not prefix:
            yield key, [part["name"] for part in value]
            for part in value:
                yield from _study_settings(part, f"{key}.{part['name']}.")
        elif key not in ("scenes", "catch"):  # The files may move, as a rig's may.
            yield prefix + key, value


def _check_models(path: Path, rig: Rig) -> None:
    """Check that each model's name still stands for the same agent and settings."""
    with Recording(path) as recording:
        runs, starts = recording.runs, [run.start_s for run in recording.runs]
        # A resume that failed to start, as on a mistyped setting, binds no one.
        begun = {0} | {max(bisect.bisect(starts, s.t) - 1, 0) for s in recording.read(Session)}
    stored = [runs[n].settings["rig"] for n in sorted(begun) if "rig" in runs[n].settings]
    earlier = {m.label: m for tables in stored for m in _stored_rig(path, tables).models}
    for model in rig.models:
        _check_tables(path, earlier.get(model.label, model), model, f"model {model.label}: ")


def _stored_rig(path: Path, tables: Mapping[str, Any]) -> Rig:
    """Rebuild the stored rig. A setting that is newer than the recording gets its default.

    The tracker is left out, since it may change and its plug-in may be gone.
    """
    with naming(f"{path}: its rig cannot be read"):
        return convert_rig({**tables, "tracker": {}})


def _check_tables(path: Path, then: msgspec.Struct, now: msgspec.Struct, label: str = "") -> None:
    before = dict(_fixed_settings(then))
    for name, value in _fixed_settings(now):
        _check_same(path, label + name, before[name], value)


def _fixed_settings(table: msgspec.Struct, prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in msgspec.structs.asdict(table).items():
        if (name := prefix + key) in MAY_CHANGE:
            continue
        if isinstance(value, msgspec.Struct):
            yield from _fixed_settings(value, f"{name}.")
        elif name in _FILES:
            yield name, PureWindowsPath(value).name  # It splits at both kinds of slash.
        else:
            yield name, msgspec.json.decode(msgspec.json.encode(value, enc_hook=str))


def _check_same(path: Path, name: str, before: object, after: object) -> None:
    if before != after:
        raise InputError(f"{path}: was started with {name} = {before!r:.200}, not {after!r:.200}")
