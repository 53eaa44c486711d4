"""Load recordings as a `Dataset`, for fitting and the other analyses."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from caromlab.agents.data.conditions import with_intervention
from caromlab.agents.data.dataset import SIMULATED, Dataset, without_responses
from caromlab.agents.data.trials import INNER_COLUMNS, UNANSWERED, TrialData
from caromlab.envs.errors import InputError, listing
from caromlab.envs.task import Task
from caromlab.services.records.collection import recording_files
from caromlab.services.records.columns import UniqueNames, user_columns
from caromlab.services.records.details import Details, name_design_first, trial_details
from caromlab.services.records.gaze import TrialGaze, trial_gaze
from caromlab.services.records.readers import read_all
from caromlab.services.records.session import SessionRecord, read_session
from caromlab.services.records.trial_index import TrialIndex
from caromlab.services.records.trial_table import TRIAL_COLUMNS
from caromlab.services.records.trials import TrialRecord
from caromlab.services.rig.accepted import Accepted
from caromlab.services.rig.study.steps import CATCH
from caromlab.streaming.recording import Recording

_OWN_COLUMNS = ("order", "viewing", "rt_ms", "reason", *INNER_COLUMNS)
"""The columns of a data set's table that an export's `trials` lacks."""


class _Source(NamedTuple):
    file: Path
    started: str
    recording: str
    """The id of the session, which a copy shares."""
    session: SessionRecord
    gaze: dict[int, TrialGaze]
    """Each trial's gaze, by the trial's number."""
    details: list[Details]

    @property
    def counted(self) -> list[TrialRecord]:
        return [trial for trial in self.session.trials if why_left_out(trial) is None]

    @property
    def person(self) -> str:
        return self.session.person(self.file)


def load_recordings(paths: Sequence[Path]) -> Dataset:
    """Join recordings and folders of them. If any person is real, simulated ones do not count."""
    name = paths[0].absolute().name if len(paths) == 1 else "recordings"
    # In the order that they were made, which decides what a person's first viewing was. Of the
    # copies of one session, the longest is taken, so that no trial counts twice.
    found = sorted(
        read_all(_read, [*dict.fromkeys(recording_files(paths))]),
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
        reasons = Counter(
            why_left_out(trial) for source in sources for trial in source.session.trials
        )
        kinds = ", ".join(f"{count} {reason}" for reason, count in reasons.items()) or "none"
        raise InputError(f"{name}: no finished trial to analyse; its trials are: {kinds}")
    real = [source for source in answered if not source.session.simulated]
    notes += [] if real else [SIMULATED]
    task, with_gaze = _task(real or answered), _real_gaze(real or answered, notes)
    scenes = {t.scene_key: t.scene for source in real or answered for t in source.counted}
    if shared := [n for n, count in Counter(s.name for s in scenes.values()).items() if count > 1]:
        notes.append(f"Different scenes share a name, and are kept apart: {listing(shared)}.")
    index = {key: i for i, key in enumerate(scenes)}
    shown = [(source, record) for source in sources for record in source.session.trials]
    trials = []
    apart = len({t.intervention for source in real or answered for t in source.counted}) > 1
    for source, record in shown:
        gaze = source.gaze.get(record.number) if source.file in with_gaze else None
        trial = TrialData(
            source.person,
            index.get(record.scene_key, -1),
            np.empty(0, np.int64),
            gaze=None if gaze is None else np.column_stack(gaze),
            condition=with_intervention(record.condition, record.intervention * apart),
            reason="simulated" if real and source.session.simulated else why_left_out(record),
            scene_name=record.name,
        )
        if record.task is task and record.response is not None:
            trial = trial._replace(
                outcomes=task.response.outcomes_of(record.actions),
                rt_ms=1000 * record.rt_s,
                response=task.response.decode(record.response),
            )
        trials.append(trial)
    labels: dict[str, list[Any]] = {
        "file": [source.file.name for source, _ in shown],
        "trial": [record.number for _, record in shown],
        "practice": [record.practice for _, record in shown],
        "swapped": [record.shown.swapped for _, record in shown],
        "simulated": [source.session.simulated for source, _ in shown],
    }
    if any(record.shown.block for _, record in shown):
        labels["block"] = [record.shown.block or None for _, record in shown]
    details = [each for source in sources for each in source.details]
    names = UniqueNames([*labels, *TRIAL_COLUMNS, *_OWN_COLUMNS])
    name_design_first((source.file for source in sources), names)
    own = user_columns(details, names)
    empty = without_responses(name, task, scenes.values()).noting(*notes)
    return empty.with_trials(trials, [*pl.DataFrame(labels), *own])


def _read(file: Path) -> _Source:
    with Recording(file) as recording:
        session = read_session(recording)
        trials = [trial for trial in session.trials if trial.task and trial.status == "finished"]
        gaze = zip([trial.number for trial in trials], trial_gaze(recording, trials), strict=True)
        details = trial_details(Accepted(recording), session, TrialIndex(session))
        info = recording.info
        return _Source(file, info.started, info.recording, session, dict(gaze), details)


def why_left_out(trial: TrialRecord) -> str | None:
    """Return the reason why a data set does not count a trial, or None if it counts."""
    if trial.counted:
        return "ended early" if trial.ended_early and not trial.stopped else None
    if trial.practice or trial.catch:
        return "practice" if trial.practice else CATCH
    if trial.status != "finished":
        return trial.status
    return UNANSWERED if trial.ran_as_planned else "its hook was given up"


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
