"""Our own recordings as a data set."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import numpy as np
import polars as pl

from caromlab.agents.data.dataset import SIMULATED, Dataset, without_responses
from caromlab.agents.data.trials import UNANSWERED, TrialData
from caromlab.envs.errors import InputError, listing
from caromlab.envs.files.outputs import PathLike
from caromlab.envs.task import Task
from caromlab.services.records.gaze import TrialGaze, trial_gaze
from caromlab.services.records.session import SessionRecord, read_session
from caromlab.services.records.trials import TrialRecord
from caromlab.streaming.recording import Recording


class _Source(NamedTuple):
    file: Path
    started: str
    recording: str
    """The id of the session, which a copy shares."""
    session: SessionRecord
    gaze: dict[int, TrialGaze]
    """By the number of the trial."""

    @property
    def counted(self) -> list[TrialRecord]:
        return [trial for trial in self.session.trials if _reason(trial) is None]

    @property
    def person(self) -> str:
        """Simulated people may all go by one name, so each is named after its file."""
        session = self.session
        return (
            self.file.stem if session.simulated or not session.participant else session.participant
        )


def load_recordings(paths: Sequence[Path]) -> Dataset:
    """Join recordings, and folders of them. What is simulated never counts beside what is real."""
    name = paths[0].absolute().name if len(paths) == 1 else "recordings"
    # In the order that they were made, which decides what a person's first viewing was. Of the
    # copies of one session, the longest is taken, so that no trial counts twice.
    found = sorted(
        map(_read, dict.fromkeys(recording_files(paths))),
        key=lambda source: (source.started, len(source.session.trials)),
    )
    taken = {source.recording: source for source in found}
    sources = list(taken.values())
    notes = [
        f"{s.file} is left out, as a copy of {taken[s.recording].file}."
        for s in found
        if s is not taken[s.recording]
    ]
    notes += [f"{s.file.name} has no trial that counts." for s in sources if not s.counted]
    if not (answered := [source for source in sources if source.counted]):
        reasons = Counter(_reason(trial) for source in sources for trial in source.session.trials)
        kinds = ", ".join(f"{count} {reason}" for reason, count in reasons.items()) or "none"
        raise InputError(f"{name}: no finished trial to analyse; its trials are: {kinds}")
    real = [source for source in answered if not source.session.simulated]
    notes += [] if real else [SIMULATED]
    task, with_gaze = _task(real or answered), _real_gaze(real or answered, notes)
    scenes = {_key(t): t.scene for source in real or answered for t in source.counted}
    if shared := [n for n, count in Counter(s.name for s in scenes.values()).items() if count > 1]:
        notes.append(f"Different scenes share a name, and are kept apart: {listing(shared)}.")
    index = {key: i for i, key in enumerate(scenes)}
    shown = [(source, record) for source in sources for record in source.session.trials]
    trials = []
    for source, record in shown:
        gaze = source.gaze.get(record.number) if source.file in with_gaze else None
        trial = TrialData(
            source.person,
            index.get(_key(record), -1),
            np.empty(0, np.int64),
            gaze=None if gaze is None else np.column_stack(gaze),
            condition=record.condition,
            reason="simulated" if real and source.session.simulated else _reason(record),
            scene_name=record.name,
        )
        if record.task is task and record.response is not None:
            trial = trial._replace(
                outcomes=task.response.outcomes_of(record.actions),
                rt_ms=1000 * record.rt_s,
                response=task.response.decode(record.response),
            )
        trials.append(trial)
    labels = {
        "file": [source.file.name for source, _ in shown],
        "trial": [record.number for _, record in shown],
        "practice": [record.practice for _, record in shown],
        "swapped": [record.shown.swapped for _, record in shown],
        "simulated": [source.session.simulated for source, _ in shown],
    }
    empty = without_responses(name, task, scenes.values()).noting(*notes)
    return empty.with_trials(trials, pl.DataFrame(labels))


def recording_files(paths: Sequence[PathLike]) -> Iterator[Path]:
    """The files named, and the recordings anywhere under the folders named."""
    for path in map(Path, paths):
        found = sorted(path.rglob("[!.]*.sqlite")) if path.is_dir() else [path]
        if not found:
            raise InputError(f"{path}: the folder holds no .sqlite recordings")
        yield from found


def _read(file: Path) -> _Source:
    with Recording(file) as recording:
        session = read_session(recording)
        trials = [trial for trial in session.trials if trial.task and trial.status == "finished"]
        gaze = zip([trial.number for trial in trials], trial_gaze(recording, trials), strict=True)
        return _Source(file, recording.info.started, recording.info.recording, session, dict(gaze))


def _key(trial: TrialRecord) -> bytes:
    """Two stimulus sets may use the same names, so a scene is known by its content too."""
    return msgspec.json.encode([trial.name, trial.task and trial.task.to_document(trial.scene)])


def _reason(trial: TrialRecord) -> str | None:
    if trial.counted:
        return "ended early" if trial.ended_early else None
    if trial.practice:
        return "practice"
    return UNANSWERED if trial.status == "finished" else trial.status


def _task(sources: list[_Source]) -> Task[Any]:
    files = {t.task.name: (t.task, s.file) for s in sources for t in s.session.counted if t.task}
    (task, file), *others = files.values()
    for other, other_file in others:
        raise InputError(f"{other_file}: holds {other.name} trials, but {file} holds {task.name}")
    return task


def _real_gaze(sources: list[_Source], notes: list[str]) -> set[Path]:
    tracked = [source for source in sources if any(len(gaze.x) for gaze in source.gaze.values())]
    real = {source.file for source in tracked if not source.session.gaze_simulated}
    if others := [source.file.name for source in tracked if source.file not in real]:
        fate = "left out" if real else "used"
        notes.append(f"Simulated, replayed or mouse gaze was {fate}: {listing(others)}.")
    return real or {source.file for source in tracked}
