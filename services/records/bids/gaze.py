"""Write the gaze files of a BIDS data set: the samples and events of each tracked eye."""

import gzip
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import polars as pl

from caromlab.services.records.bids import sidecars
from caromlab.services.records.bids.text import tsv
from caromlab.services.records.exported import ExportedRecording
from caromlab.services.records.table_files import write_json


class Span(NamedTuple):
    """The extent of a recording's gaze. BIDS times start at `first_s`, which is 0 without gaze."""

    samples: int = 0
    first_s: float = 0.0
    last_s: float = 0.0
    eyes: frozenset[str] = frozenset()


def write_gaze(recording: ExportedRecording, stem: Path) -> Span:
    """Write the files whose names begin with `stem`."""
    drafts = {eye: Path(f"{stem}_{eye}") for eye in ("left", "right")}
    with _packed(drafts["left"]) as left, _packed(drafts["right"]) as right:
        span = _write_samples(recording, {"left": left, "right": right})
    rate_hz = recording.gaze_rate_hz or (span.samples - 1) / (span.last_s - span.first_s or 1)
    for number, eye in enumerate(sorted(span.eyes), 1):
        name = f"{stem}_recording-eye{number}"
        drafts.pop(eye).rename(f"{name}_physio.tsv.gz")
        write_json(Path(f"{name}_physio.json"), sidecars.gaze(recording, eye, rate_hz))
        if len(events := _events(recording, eye, span.first_s)):
            with _packed(Path(f"{name}_physioevents.tsv.gz")) as file:
                file.write(tsv(events, header=False))
            write_json(Path(f"{name}_physioevents.json"), sidecars.EYE_EVENTS)
    for draft in drafts.values():
        draft.unlink()
    return span


def _write_samples(recording: ExportedRecording, files: dict[str, gzip.GzipFile]) -> Span:
    span = Span()
    for part in filter(len, (part.drop_nulls("time_s") for part in recording.parts("gaze"))):
        first_s = span.first_s if span.samples else part["time_s"][0]
        seen = {eye for eye in files if part[f"{eye}_x_px"].is_finite().any()}
        span = Span(span.samples + len(part), first_s, part["time_s"][-1], span.eyes | seen)
        for eye, file in files.items():
            columns = (f"{eye}_{name}" for name in ("x_px", "y_px", "pupil"))
            file.write(tsv(part.select(_since(first_s), *columns), header=False))
    return span


def _events(recording: ExportedRecording, eye: str, zero_s: float) -> pl.DataFrame:
    fixations = recording.table("fixations").with_columns(kind=pl.lit("fixation"))
    events = pl.concat([fixations, recording.table("eye_events")], how="diagonal")
    duration_s = pl.when(pl.col("duration_s") >= 0).then("duration_s")
    own = events.filter(pl.col("eye").is_in([eye, "both"])).sort("time_s")
    return own.select(_since(zero_s), duration_s, "kind", "x_px", "y_px")


def _since(zero_s: float) -> pl.Expr:
    return (pl.col("time_s") - zero_s).round(6)


@contextmanager
def _packed(path: Path) -> Iterator[gzip.GzipFile]:
    """Open a gzip file whose header holds no date and no file name."""
    with path.open("wb") as file, gzip.GzipFile("", "wb", 1, file, mtime=0) as packed:
        yield packed
