"""Write tables that come in parts, without holding them in memory."""

import shutil
from collections import Counter, defaultdict
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any, Self

import msgspec
import polars as pl
from polars.io.plugins import register_io_source

from caromlab.agents.data.csv_writer import write_csv
from caromlab.services.records.columns import conformed, shared_schema

_FIXED = ("gaze",)
"""Large tables whose columns are the same in every recording. Their CSV is written directly."""


class TableFiles:
    """Writes tables part by part.

    A later part may add columns, so parts wait on disk until the end.
    """

    def __init__(self, folder: Path, format: str) -> None:
        self.rows: Counter[str] = Counter()
        self._folder, self._format, self._waiting = folder, format, folder / ".parts"
        self._waiting.mkdir(parents=True)
        self._parts: dict[str, list[Path]] = defaultdict(list)
        self._schemas: dict[str, dict[str, pl.DataType]] = defaultdict(dict)
        self._thread = ThreadPoolExecutor(1)
        self._pending: Future[None] | None = None

    def add(self, name: str, part: pl.DataFrame) -> None:
        """Write a part on a thread of its own, while the next is being read."""
        self._wait()
        self._pending = self._thread.submit(self._write, name, part)
        self.rows[name] += len(part)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        self._thread.shutdown()
        if kind is None:
            self._wait()
            for name in self._parts:
                self._join(name)
            shutil.rmtree(self._waiting)

    def _wait(self) -> None:
        if self._pending:
            self._pending.result()

    def _write(self, name: str, part: pl.DataFrame) -> None:
        if self._format == "csv" and name in _FIXED:
            self._append(name, part)
            return
        file = self._waiting / f"{name}-{len(self._parts[name])}"
        part.write_ipc(file, compression="lz4")
        self._parts[name].append(file)
        self._schemas[name] = shared_schema([self._schemas[name], part.schema])

    def _append(self, name: str, part: pl.DataFrame) -> None:
        file = self._folder / f"{name}.csv"
        write_csv(file, part, append=file.exists())

    def _join(self, name: str) -> None:
        def parts(*_: object) -> Iterator[pl.DataFrame]:
            for file in self._parts[name]:
                yield conformed(pl.read_ipc(file.read_bytes()), self._schemas[name])
                file.unlink()

        if self._format == "csv":
            for part in parts():
                self._append(name, part)
        else:
            with (self._folder / f"{name}.parquet").open("wb") as file:
                register_io_source(parts, schema=self._schemas[name]).sink_parquet(file)


def write_json(file: Path, content: Any) -> None:
    file.write_bytes(msgspec.json.format(msgspec.json.encode(content)))
