"""The table `trials`, without the columns that a study adds."""

from collections.abc import Sequence
from typing import Any

import polars as pl
from msgspec.structs import astuple

from caromlab.services.records.columns import action_columns
from caromlab.services.records.gaze import GazeCounts
from caromlab.services.records.pursuit import PURSUIT_COLUMNS
from caromlab.services.records.session import SessionRecord
from caromlab.services.records.trial_index import TrialIndex
from caromlab.services.records.trials import TrialRecord

_COLUMNS: dict[str, type] = {
    "trial": int,
    "position": int,
    "block": str,
    "scene": str,
    "condition": str,
    "shown_model": str,
    "hook_and_limit": str,
    "status": str,
    "practice": bool,
    "counted": bool,
    "swapped": bool,
    "onset_s": float,
    "duration_s": float,
    "correct": bool,
    "rt_s": float,
    "score": float,
    "frames": int,
    "dropped_frames": int,
    "flags": str,
}
_GAZE = [f"gaze_{name}" for name in GazeCounts.__struct_fields__[1:]]

TRIAL_COLUMNS = (
    *("participant", "recording", *_COLUMNS, *_GAZE, *PURSUIT_COLUMNS),
    *(name + axis for name in ("response", "answer") for axis in ("", "_x", "_y")),
    *("task", "simulated", "gaze_source", "gaze_simulated"),
)
"""The names that `trials` may have for any task, and that a label therefore cannot take."""


def trial_table(
    session: SessionRecord,
    index: TrialIndex,
    gaze_counts: Sequence[GazeCounts],
    pursuit: pl.DataFrame,
) -> pl.DataFrame:
    frame = pl.DataFrame(map(_row, session.trials, index.scene_names), _COLUMNS, orient="row")
    before, after = frame[:, :"duration_s"], frame[:, "correct":]
    types = dict.fromkeys(["trial", *_GAZE], int)
    counts = pl.DataFrame(map(astuple, gaze_counts), types, orient="row")
    return (
        index.owned(before.hstack(_responses(session)).hstack(after))
        .join(counts, "trial", "left", maintain_order="left")
        .join(pursuit, "trial", "left", maintain_order="left")
        .with_columns(
            task=pl.lit(session.task_name or None, pl.String),
            simulated=session.simulated,
            gaze_source=pl.lit(session.gaze_kind),
            gaze_simulated=session.gaze_simulated,
        )
    )


def _row(trial: TrialRecord, scene: str) -> tuple[Any, ...]:
    duration_s = None if trial.cut_off else trial.end_t - trial.onset_t
    return (
        *(trial.number, trial.shown.position or None, trial.shown.block or None, scene),
        *(trial.condition, trial.shown_model or None, trial.intervention or None, trial.status),
        *(trial.practice, trial.counted, trial.shown.swapped, trial.onset_t, duration_s),
        *(trial.correct, trial.rt_s, trial.score, *trial.frames, " ".join(trial.flags)),
    )


def _responses(session: SessionRecord) -> pl.DataFrame:
    """Return each trial's response and answer. Without the task, they are the recorded text."""
    if session.task is None:
        ends = [trial.events.get("end") for trial in session.trials]
        values = {n: [getattr(end, n, None) for end in ends] for n in ("response", "answer")}
        return action_columns(None, **values)
    rows = [
        action_columns((t.task or session.task).response, response=[t.response], answer=[t.answer])
        for t in session.trials
    ]
    return pl.concat(rows, how="diagonal_relaxed")
