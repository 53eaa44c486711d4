"""Account for every message and gaze sample of a recording."""

import html
import os
from collections import Counter
from typing import TYPE_CHECKING, Any

import msgspec
import numpy as np

from caromlab.envs.errors import InputError, count_of
from caromlab.services.records.gaze import (
    GazeCounts,
    Track,
    count_gaze,
    read_track,
    sample_batches,
)
from caromlab.services.records.session import SessionRecord, read_session
from caromlab.streaming.errors import StreamingError
from caromlab.streaming.gaze.channels import GazeInlet
from caromlab.streaming.gaze.compare import GazeComparison, compare_with_file
from caromlab.streaming.messages.base import TYPES
from caromlab.streaming.messages.gaze import EyeEvent, Gaze
from caromlab.streaming.messages.system import Note
from caromlab.streaming.messages.task import Prediction
from caromlab.streaming.recording import Account, Recording
from caromlab.streaming.recording_file import fold_side_files

if TYPE_CHECKING:
    import polars as pl


class Audit(msgspec.Struct, kw_only=True):
    """What a recording holds, and what it lacks."""

    ok: bool
    """Whether it has no `problems`."""
    participant: str
    simulated: bool
    gaze_source: str
    closed: bool
    """Whether the session ended in good order."""
    trials: int
    """The number of finished trials that were not redone, including practice."""
    other_trials: int
    """The number of trials that were aborted, redone or cut off."""
    gaze_samples: int
    missing_samples: int
    """Samples that were due during finished trials and never arrived."""
    predictions: int
    messages: int
    lost: int
    """Messages that were sent and are not in the file."""
    refused: int
    """Messages that broke the protocol. They are stored in the file, but nothing reads them."""
    damage: list[str]
    problems: list[str]
    warnings: list[str]
    gaze_by_trial: list[GazeCounts]
    accounts: list[dict[str, Any]]
    comparison: GazeComparison | None = None

    @property
    def intact(self) -> bool:
        """Whether the file holds all that reached this computer."""
        return not (self.lost or self.damage)

    def to_frame(self) -> "pl.DataFrame":
        """The `accounts`: what became of the messages of each source and topic."""
        import polars as pl

        return pl.DataFrame(self.accounts, Account.__annotations__)

    def __repr__(self) -> str:
        counts = {"trial": self.trials, "message": self.messages}
        counts |= {"problem": len(self.problems), "warning": len(self.warnings)}
        return f"<Audit: ok={self.ok}, {', '.join(count_of(n, of) for of, n in counts.items())}>"

    def _repr_html_(self) -> str:
        lines = [repr(self), *self.problems, *self.warnings]
        return "".join(f"<p>{html.escape(line)}</p>" for line in lines)


def verify_recording(
    path: str | os.PathLike[str], against: str | os.PathLike[str] | None = None
) -> Audit:
    """Check that a recording is complete and undamaged.

    Parameters
    ----------
    path
        The recording.
    against
        The tracker's own ASC or EDF file. It is compared with the recording, sample by sample.

    Returns
    -------
    Audit
        Its attributes are also the keys of `caromlab verify --json`:

        - `ok` is true if `problems` is empty. `damage` lists any damage to the file.
        - `warnings` lists crashes, restarts, alarms, refused messages, and sources that never
          signed off. Such a source may have sent a few last messages that cannot be counted.
        - `participant`, `simulated` and `gaze_source` describe the session. `closed` says whether
          it ended normally.
        - `trials` counts the finished trials, including practice, and `other_trials` the rest.
        - `gaze_samples`, `predictions` and `messages` count what the file holds.
        - `lost` counts messages that were sent but are not in the file. `refused` counts those
          that broke the protocol. `accounts` gives these counts for each source and topic.
        - `missing_samples` counts gaze samples that never arrived during finished trials.
          `gaze_by_trial` has each trial's `expected`, `received`, `missing`, `no_eye` and `blinks`.
        - `comparison` says how well the gaze matches the file `against`.

    Examples
    --------
    >>> audit = cl.verify_recording(stored_recording)
    >>> audit.lost, audit.damage
    (0, [])
    """
    with Recording(path, checked=False) as recording:
        damage = recording.check() or _undecodable(recording)
        try:
            session = read_session(recording)
            result = audit(recording, session, read_track(recording), damage)
        except Exception:
            if damage:  # Damaged values can break anything that reads them.
                raise StreamingError(f"{path}: the file is damaged: {damage[0]}") from None
            raise
        if against is not None:
            result.comparison = _compare(recording, session, against)
            if not result.comparison.ok:
                result.ok = False
                result.problems.append(f"It differs from {against}: {result.comparison.summary}")
    if not damage:
        fold_side_files(recording.path)
    return result


def audit(recording: Recording, session: SessionRecord, track: Track, damage: list[str]) -> Audit:
    accounts = recording.accounts()
    standing = {trial.number for trial in session.trials if trial.status == "finished"}
    counts = count_gaze(session, track, recording.read(EyeEvent))
    holed = [count for count in counts if count.missing and count.trial in standing]
    missing = sum(count.missing for count in holed)
    problems = [f"The file is damaged: {text}" for text in damage]
    problems += [
        f"{a.lost} of {a.sent} {a.topic} messages from {a.source} are lost."
        for a in accounts
        if a.lost
    ]
    if holed:
        numbers = ", ".join(str(count.trial) for count in holed)
        samples = count_of(missing, "gaze sample")
        problems.append(f"{samples} never arrived, in these trials: {numbers}.")
    return Audit(
        ok=not problems,
        participant=session.participant,
        simulated=session.simulated,
        gaze_source=session.gaze_kind,
        closed=recording.runs[-1].closed,
        trials=len(standing),
        other_trials=len(session.trials) - len(standing),
        gaze_samples=len(track.time_s),
        missing_samples=missing,
        predictions=sum(a.stored for a in accounts if a.topic == Prediction.topic),
        messages=sum(a.stored for a in accounts),
        lost=sum(a.lost for a in accounts),
        refused=len(recording.refused()),
        damage=damage,
        problems=problems,
        warnings=[*session.unreadable, *_warnings(recording, accounts)],
        gaze_by_trial=counts,
        accounts=[account._asdict() for account in accounts],
    )


def _undecodable(recording: Recording) -> list[str]:
    """Format 1 has no checksums, so this is the only check of what its messages hold."""
    found = []
    for kind in TYPES.values():
        try:
            for _ in recording.batches(kind) if kind is not Gaze else ():  # The track reads those.
                pass
        except StreamingError as error:
            found.append(str(error).removeprefix(f"{recording.path}: "))
    return found


def _warnings(recording: Recording, accounts: list[Account]) -> list[str]:
    warnings = [
        f"The run that started at {run.started} has not ended in good order."
        for run in recording.runs
        if not run.closed
    ]
    if silent := sorted({account.source for account in accounts if not account.closed}):
        warnings.append(f"These never signed off, so may have sent more: {', '.join(silent)}.")
    refusals = recording.refused()
    examples = {refusal.topic: refusal.problem for refusal in refusals}
    for topic, count in Counter(refusal.topic for refusal in refusals).most_common(10):
        refused = count_of(count, f"{topic!r} message")
        warnings.append(f"The hub refused {refused}, such as: {examples[topic]}")
    notes = [note for note in recording.read(Note) if note.level != "info"]
    return warnings + [f"At {note.t:.1f} s: {note.text}" for note in notes]


def _compare(
    recording: Recording, session: SessionRecord, file: str | os.PathLike[str]
) -> GazeComparison:
    if not session.trackers:
        raise InputError(f"{recording.path}: it has no gaze to compare with {file}")
    samples = np.concatenate(list(sample_batches(recording)))
    rig = recording.runs[-1].settings.get("rig", {})
    inlet = msgspec.convert(rig.get("tracker", {}).get("inlet", {}), GazeInlet)
    return compare_with_file(samples, file, session.trackers[-1].screen_px, inlet)
