"""Write a recording's tables to a folder."""

import os
from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any, Literal

import msgspec
import polars as pl

from caromlab.agents.data.csv_writer import write_csv
from caromlab.envs.errors import InputError
from caromlab.envs.files.outputs import Permission, check_outputs, writing_folder
from caromlab.envs.scene_files import encode_scene, save_scenes
from caromlab.services.records.gaze import count_gaze, track_of
from caromlab.services.records.session import SessionRecord
from caromlab.services.records.tables import Tables
from caromlab.streaming.messages.gaze import EyeEvent
from caromlab.streaming.recording import Recording

Format = Literal["csv", "parquet"]

TABLES = (
    *("trials", "keys", "key_series", "gaze", "fixations", "eye_events", "predictions"),
    *("flips", "ball", "notes"),
)
_ABOUT, _SCENES = "session.json", "scenes"
_PARTS_AHEAD = 4


def export_recording(
    path: str | os.PathLike[str],
    out: str | os.PathLike[str],
    format: Format = "csv",
    overwrite: Permission = False,
) -> dict[str, int]:
    """Write every table, or none, and give how many rows each has."""
    check_outputs(
        [*(Path(out, f"{table}.{format}") for table in TABLES), Path(out, _ABOUT)], overwrite
    )
    with Recording(path) as recording, writing_folder(out, overwrite) as draft:
        rows = _write_all(recording, draft, format)
    return {table: rows[table] for table in TABLES}


def _write_all(recording: Recording, folder: Path, format: Format) -> dict[str, int]:
    tables = Tables(recording)
    tracks: list[Any] = []
    with _Writer(folder, format) as writer:
        for part in tables.gaze():
            writer.add("gaze", part)
            tracks.append(part.select("time_s", "x_px", "y_px").to_numpy().T)
        for name in TABLES:
            if name not in ("gaze", "trials"):
                writer.add(name, getattr(tables, name)())
        session = tables.session
        counts = count_gaze(session, track_of(tracks), recording.read(EyeEvent))
        writer.add("trials", tables.trials(counts))
    _write_about(recording, session, folder)
    return writer.rows


class _Writer:
    """Writes parts of tables on a thread of its own, while the next are being read."""

    def __init__(self, folder: Path, format: Format) -> None:
        self.rows: dict[str, int] = {}
        self._folder, self._format = folder, format
        self._thread = ThreadPoolExecutor(1)
        self._pending: deque[Future[None]] = deque()
        self._parts: dict[str, list[pl.DataFrame]] = {}

    def add(self, name: str, part: pl.DataFrame) -> None:
        if self._format == "parquet":
            self._parts.setdefault(name, []).append(part)
        else:
            file = self._folder / f"{name}.csv"
            self._pending.append(self._thread.submit(write_csv, file, part, name in self.rows))
            self._wait(_PARTS_AHEAD)
        self.rows[name] = self.rows.get(name, 0) + len(part)

    def _wait(self, leaving: int) -> None:
        while len(self._pending) > leaving:
            self._pending.popleft().result()

    def __enter__(self) -> "_Writer":
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        with self._thread:
            if kind is None:
                self._wait(0)
                for name, parts in self._parts.items():
                    frame = pl.concat(parts).lazy().fill_nan(None)
                    frame.sink_parquet(self._folder / f"{name}.parquet")


def _write_about(recording: Recording, session: SessionRecord, folder: Path) -> None:
    """The settings and scenes. One whose name cannot be a file's own goes with the settings."""
    (folder / _SCENES).mkdir()
    filed, others = set(), {}
    for trial in session.trials:
        if trial.task and trial.scene not in filed:
            try:
                save_scenes(trial.task, [trial.scene], folder / _SCENES)
                filed.add(trial.scene)
            except (InputError, OSError):
                others[trial.number] = encode_scene(trial.task, trial.scene)
    about = {
        "participant": session.participant,
        "screen": session.screen,
        "runs": [run._asdict() for run in recording.runs],
        "other_scenes": others,
    }
    (folder / _ABOUT).write_bytes(msgspec.json.format(msgspec.json.encode(about)))
