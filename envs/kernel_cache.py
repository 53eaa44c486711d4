"""Where compiled kernels are kept between runs.

numba's own store can hand back the wrong machine code in two ways. It misses a change to a
function or constant that a kernel takes from another file, and processes that compile at once, as
a session's do, can file one signature's code under another's name. Here a file's name is a digest
of all that its content depends on, so neither can happen.
"""

import contextlib
import functools
import hashlib
import os
import pickle
import re
import sqlite3
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numba
from numba.core.serialize import dumps

_TURN_S = 60
_ROOT = Path(__file__).parents[1]
_IMPORT = re.compile(rb"^from caromlab\.([\w.]+) import (\([^)]*|.*)", re.MULTILINE)


class KernelStore:
    """One kernel's files. numba's cache calls `load` and `save`."""

    def __init__(self, folder: str, function: Any) -> None:
        source = Path(function.__code__.co_filename)
        self._folder, self._stamp = Path(folder), _stamp(source)
        self._stem = f"{source.stem}.{function.__name__}"

    def load(self, key: Any) -> Any:
        with contextlib.suppress(OSError, EOFError, pickle.UnpicklingError):
            return pickle.loads(self._file(key).read_bytes())

    def save(self, key: Any, data: Any) -> None:
        file = self._file(key)
        part = file.with_suffix(f".{os.getpid()}")
        # A cache that cannot be written, as on a full disk, costs only time.
        with contextlib.suppress(OSError):
            for old in self._folder.glob(f"{self._stem}.*.kernel"):
                if self._stamp not in old.name:
                    old.unlink()
            part.write_bytes(dumps(data))
            part.replace(file)

    @contextlib.contextmanager
    def turn(self) -> Iterator[None]:
        """Let one process compile this kernel, while the others wait to load what it saves."""
        # SQLite's lock works on every system, and dies with its process.
        with contextlib.ExitStack() as stack:
            with contextlib.suppress(sqlite3.Error):  # At worst, two processes both compile.
                lock = sqlite3.connect(self._folder / f"{self._stem}.lock", timeout=_TURN_S)
                stack.callback(lock.close)
                lock.executescript("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE")
            yield

    def _file(self, key: Any) -> Path:
        variant = _digest(repr((key, numba.__version__, sys.version)).encode())
        return self._folder / f"{self._stem}.{self._stamp}.{variant}.kernel"


@functools.cache
def _stamp(source: Path) -> str:
    """A digest of a file, and of all of ours that it imports, however indirectly."""
    files, waiting = {source}, [source]
    while waiting:
        new = _read(waiting.pop())[1] - files
        files |= new
        waiting += new
    return _digest(b"".join(sorted(_read(file)[0] for file in files)))


@functools.cache
def _read(file: Path) -> tuple[bytes, set[Path]]:
    text = file.read_bytes()
    imported = set()
    for module, names in _IMPORT.findall(text):
        path = _ROOT.joinpath(*module.decode().split("."))
        candidates = [path / f"{name.decode()}.py" for name in re.findall(rb"\w+", names)]
        found = (
            [c for c in candidates if c.exists()] if path.is_dir() else [path.with_suffix(".py")]
        )
        imported.update(found)
    return text, imported


def _digest(content: bytes) -> str:
    return hashlib.blake2b(content, digest_size=8).hexdigest()
