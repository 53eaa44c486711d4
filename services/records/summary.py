"""Summarise one recording for a report, in little enough memory to hold a whole study."""

import math
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from caromlab.agents.agent import SCENE_ONLY
from caromlab.services.records.agreement import TrialAgreement, compare_trials
from caromlab.services.records.columns import Field
from caromlab.services.records.details import QUESTION, session_details
from caromlab.services.records.model_identity import ModelStart, model_starts
from caromlab.services.records.session import SessionRecord
from caromlab.services.records.tables import SharedNames, Tables
from caromlab.services.records.verify import Audit, audit
from caromlab.streaming.messages.gaze import ClockFit, SetupResult
from caromlab.streaming.messages.system import Note
from caromlab.streaming.recording import Recording


class Summary(NamedTuple):
    path: Path
    name: str
    """What the report calls it: its file's name, with its folders if another has that name too."""
    id: str
    session: SessionRecord
    audit: Audit
    trials: pl.DataFrame
    measures: list[str]
    """The columns of `trials` that hold the answers to questions on a trial or a block."""
    models: list[dict[str, Any]]
    """How fast each model was, and how often it had no gaze to go by."""
    comparisons: dict[str, list[TrialAgreement]]
    model_starts: list[ModelStart]
    crashes: list[str]
    """What crashed, as sentences."""
    setups: list[SetupResult]
    """The validations and drift checks that measured an error."""
    clock_residual_ms: float
    """The largest residual among the fits of the tracker's clock."""

    @property
    def status(self) -> str:
        """How the session went, in a few words."""
        if not self.audit.closed:
            return "crashed or running"
        return "had a crash" if self.crashes else "closed"


def summarise(path: str | os.PathLike[str], naming: SharedNames | None = None) -> Summary:
    with Recording(path) as recording:
        tables = Tables(recording, naming)
        session, predictions = tables.session, tables.predictions()
        audited = audit(recording, session, tables.track, recording.check())
        counted = [trial for trial in session.counted if trial.task is session.task]
        starts = model_starts(recording)
        residuals_s = [fit.residual_s for fit in recording.read(ClockFit)]
        return Summary(
            path=Path(path),
            name=Path(path).name,
            id=recording.info.recording,
            session=session,
            audit=audited,
            trials=tables.trials(),
            measures=[tables.naming.trials.given[field] for field in _measured(tables)],
            models=_model_figures(predictions),
            comparisons=compare_trials(counted, predictions, (start.name for start in starts)),
            model_starts=starts,
            crashes=list(_crashes(recording, session)),
            setups=[r for r in recording.read(SetupResult) if math.isfinite(r.mean_error_deg)],
            clock_residual_ms=1000 * float(np.fmax.reduce(residuals_s, initial=math.nan)),
        )


def _measured(tables: Tables) -> list[Field]:
    own = session_details(tables.accepted, tables.session)
    fields = dict.fromkeys(field for details in tables.details for field in details)
    asked = (field for field in fields if field[0] == QUESTION and field not in own)
    return [field for field in asked if field in tables.naming.trials.given]


def _crashes(recording: Recording, session: SessionRecord) -> Iterator[str]:
    *earlier, last = recording.runs
    if not last.closed:
        yield "The session crashed, or is still running."
    if not all(run.closed for run in earlier):
        yield "The session crashed, and was resumed."
    stops = [note for note in recording.read(Note) if note.kind == "crash"]
    if processes := dict.fromkeys(str(note.data.get("worker", note.sender)) for note in stops):
        yield f"These processes crashed: {', '.join(processes)}."
    if cut_off := [str(trial.number) for trial in session.trials if trial.cut_off]:
        yield f"These trials were cut off: {', '.join(cut_off)}."


def _model_figures(predictions: pl.DataFrame) -> list[dict[str, Any]]:
    # A model that is asked again without new input has taken no longer over it.
    latency_ms = (1000 * (pl.col("time_s") - pl.col("input_s"))).filter(
        pl.col("input_s").is_first_distinct()
    )
    running = pl.col("trial_time_s") >= 0
    step_s = pl.col("trial_time_s").filter(running).diff()
    figures = predictions.group_by("model").agg(
        predictions=pl.len(),
        rate_hz=1 / step_s.filter(step_s > 0).mean(),
        streams=pl.len() > 2 * pl.col("trial").n_unique(),
        median_ms=latency_ms.median(),
        p99_ms=latency_ms.quantile(0.99),
        late=pl.col("late").mean(),
        reads_gaze=pl.col("note").str.ends_with(SCENE_ONLY).any(),
        scene_only=pl.col("note").filter(running).str.ends_with(SCENE_ONLY).mean(),
    )
    return figures.sort("model").to_dicts()
