"""Write a recording's tables to a folder."""

import os
from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Literal, get_args

import msgspec
import polars as pl

from caromlab.agents.data.csv_writer import write_csv
from caromlab.envs.errors import InputError
from caromlab.envs.files.outputs import Permission, check_outputs, writing_folder
from caromlab.envs.scene_files import encode_scene, save_scenes
from caromlab.services.records.session import SessionRecord
from caromlab.services.records.tables import CLICKS, TABLES, Tables, joined
from caromlab.streaming.recording import Recording

Format = Literal["csv", "parquet"]

_ABOUT, _SCENES = "session.json", "scenes"
_PARTS_AHEAD = 4


def export_recording(
    path: str | os.PathLike[str],
    out: str | os.PathLike[str],
    format: Format = "csv",
    overwrite: Permission = False,
) -> dict[str, int]:
    """Write a recording's tables to a folder, with its scenes and settings. It writes all or none.

    Parameters
    ----------
    path
        The recording.
    out
        The folder.
    format
        "csv" or "parquet".
    overwrite
        Whether files that are there already may be replaced.

    Returns
    -------
    dict
        The number of rows in each table.

    Examples
    --------
    >>> rows = cl.export_recording(stored_recording, "tables")
    >>> rows["trials"] == len(cl.load_recording(stored_recording).trials)
    True
    """
    if format not in get_args(Format):
        raise InputError(f"an export's format is csv or parquet, not {format!r}")
    files = {name: Path(out, f"{name}.{format}") for name in (*TABLES, CLICKS)}
    check_outputs([*files.values(), Path(out, _ABOUT)], overwrite)
    with Recording(path) as recording, writing_folder(out, overwrite) as draft:
        tables = Tables(recording)
        names = tables.names
        with _Writer(draft, format) as writer:
            # With gaze first, its samples are read only once.
            for name in dict.fromkeys(["gaze", *names]):
                for part in tables.parts(name):
                    writer.add(name, part)
        _write_about(recording, tables.session, draft)
    if CLICKS not in names:  # An earlier export's would pass for this recording's.
        files[CLICKS].unlink(missing_ok=True)
    return {name: writer.rows[name] for name in names}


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
                    joined(parts).sink_parquet(self._folder / f"{name}.parquet")


def _write_about(recording: Recording, session: SessionRecord, folder: Path) -> None:
    """The settings and scenes. One that cannot be read, or be a file, goes with the settings."""
    (folder / _SCENES).mkdir()
    filed, others = set(), {}
    for trial in session.trials:
        if trial.task is None and trial.shown.scene:
            others[trial.number] = trial.shown.scene
        elif trial.task and trial.scene not in filed:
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
