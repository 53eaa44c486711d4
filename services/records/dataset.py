"""Our own recordings as a data set."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import numpy as np

from caromlab.agents.data.columns import SIMULATED
from caromlab.agents.data.conditions import choose_conditions, condition_name, named
from caromlab.agents.data.dataset import Dataset, listing, without_responses
from caromlab.agents.data.trials import TrialData, fill
from caromlab.envs.errors import InputError
from caromlab.envs.responses.keys import HeldKeys
from caromlab.envs.task import Task
from caromlab.services.records.gaze import TrialGaze, trial_gaze
from caromlab.services.records.session import SessionRecord, read_session
from caromlab.services.records.trials import TrialRecord
from caromlab.streaming.recording import Recording


class _Source(NamedTuple):
    file: Path
    started: str
    session: SessionRecord
    trials: list[TrialRecord]
    gaze: list[TrialGaze]

    @property
    def person(self) -> str:
        """Simulated people may all go by one name, so each is named after its file."""
        session = self.session
        return (
            self.file.stem if session.simulated or not session.participant else session.participant
        )

    def in_conditions(self, conditions: Sequence[str]) -> "_Source":
        kept = [i for i, t in enumerate(self.trials) if condition_name(t.condition) in conditions]
        return self._replace(
            trials=[self.trials[i] for i in kept], gaze=[self.gaze[i] for i in kept]
        )


def load_recordings(paths: Sequence[Path], conditions: Sequence[str] = ()) -> Dataset:
    """Pool recordings, and folders of them. What is simulated is never mixed with what is real."""
    name = paths[0].absolute().name if len(paths) == 1 else "recordings"
    # In the order that they were made, which decides what a person's first viewing was.
    sources = sorted(map(_read, recording_files(paths)), key=lambda source: source.started)
    # A simulated run must not decide which condition of the real people is analysed.
    real = [source for source in sources if source.trials and not source.session.simulated]
    if found := [trial.condition for source in real or sources for trial in source.trials]:
        conditions = choose_conditions(name, found, conditions)
        sources = [source.in_conditions(conditions) for source in sources]
    notes = [note for source in sources for note in _left_out(source)]
    sources = [source for source in sources if source.trials]
    if not sources:
        raise InputError(f"{name}: no finished trial to analyse. {' '.join(notes)}".strip())
    sources = _real_people(sources, notes)
    task, with_gaze = _task(sources), _real_gaze(sources, notes)
    # Two stimulus sets may use the same names, so a scene is known by its content too.
    scenes: dict[bytes, tuple[int, Any]] = {}
    trials = []
    for source in sources:
        for record, samples in zip(source.trials, source.gaze, strict=True):
            key = msgspec.json.encode([record.name, task.to_document(record.scene)])
            index, _ = scenes.setdefault(key, (len(scenes), record.scene))
            gaze = np.column_stack(samples) if source.file in with_gaze else None
            rt_ms = (
                np.nan
                if record.task and isinstance(record.task.response, HeldKeys)
                else 1000 * record.rt_s
            )
            trials.append(TrialData(source.person, index, record.actions, rt_ms, gaze))
    shown = [scene for _, scene in scenes.values()]
    if shared := [n for n, count in Counter(scene.name for scene in shown).items() if count > 1]:
        notes.append(f"Different scenes share a name, and are kept apart: {listing(shared)}.")
    empty = replace(without_responses(name, task, shown), conditions=tuple(conditions))
    return fill(empty.noting(*notes), trials)


def recording_files(paths: Sequence[Path]) -> Iterator[Path]:
    """The files named, and the recordings anywhere under the folders named."""
    for path in paths:
        found = sorted(path.rglob("[!.]*.sqlite")) if path.is_dir() else [path]
        if not found:
            raise InputError(f"{path}: the folder holds no .sqlite recordings")
        yield from found


def _read(file: Path) -> _Source:
    with Recording(file) as recording:
        session = read_session(recording)
        trials = session.counted
        return _Source(file, recording.info.started, session, trials, trial_gaze(recording, trials))


def _left_out(source: _Source) -> Iterator[str]:
    used = {trial.number for trial in source.trials}
    reasons = Counter(
        _reason(trial)
        for trial in source.session.trials
        if trial.number not in used and not trial.practice
    )
    if reasons:
        counts = ", ".join(f"{count} {reason}" for reason, count in reasons.items())
        yield f"Trials left out of {source.file.name}: {counts}."
    elif not used:
        yield f"{source.file.name} has no trial beyond practice, and is left out."


def _reason(trial: TrialRecord) -> str:
    if trial.counted:
        return f"of another condition ({named([trial.condition])})"
    return "without a response" if trial.status == "finished" else trial.status


def _task(sources: list[_Source]) -> Task[Any]:
    files = {t.task.name: (t.task, s.file) for s in sources for t in s.trials if t.task}
    (task, file), *others = files.values()
    for other, other_file in others:
        raise InputError(f"{other_file}: holds {other.name} trials, but {file} holds {task.name}")
    return task


def _real_people(sources: list[_Source], notes: list[str]) -> list[_Source]:
    real = [source for source in sources if not source.session.simulated]
    if not real:
        notes.append(SIMULATED)
    elif simulated := [source.file.name for source in sources if source.session.simulated]:
        notes.append(f"Simulated participants left out: {listing(simulated)}.")
    return real or sources


def _real_gaze(sources: list[_Source], notes: list[str]) -> set[Path]:
    tracked = [source for source in sources if any(len(gaze.x) for gaze in source.gaze)]
    real = {source.file for source in tracked if not source.session.gaze_simulated}
    if others := [source.file.name for source in tracked if source.file not in real]:
        fate = "left out" if real else "used"
        notes.append(f"Simulated, replayed or mouse gaze was {fate}: {listing(others)}.")
    return real or {source.file for source in tracked}
