"""Keep each finished job on disk, so that work that was killed resumes where it stopped."""

import hashlib
import os
import shutil
import uuid
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

Result = dict[str, NDArray[Any]]


def digest(*parts: Any) -> str:
    """A short name for plain values, bytes and arrays."""
    packed = msgspec.msgpack.encode(parts, enc_hook=lambda array: array.tobytes())
    return hashlib.blake2b(packed, digest_size=16).hexdigest()


class Journal:
    """A folder with one file for each finished job. Without a folder, nothing is kept."""

    def __init__(self, folder: Path | None = None) -> None:
        self._folder = folder

    def __len__(self) -> int:
        return 0 if self._folder is None else len(list(self._folder.glob("*.npz")))

    def load(self, key: str) -> Result | None:
        """The job's result, unless it is missing or a power cut has damaged it."""
        if self._folder is None:
            return None
        try:
            with (self._folder / f"{key}.npz").open("rb") as file, np.load(file) as arrays:
                return dict(arrays)
        except (FileNotFoundError, zipfile.BadZipFile, EOFError, ValueError):
            return None

    def save(self, key: str, result: Result) -> None:
        if self._folder is None:
            return
        self._folder.mkdir(parents=True, exist_ok=True)
        partial = self._folder / f"{uuid.uuid4().hex}.partial"
        with partial.open("wb") as file:
            np.savez(file, allow_pickle=False, **result)
        partial.replace(self._folder / f"{key}.npz")


def resume_folder(folder: str | os.PathLike[str], *identity: Any) -> Path:
    """A journal's folder for the work that `identity` describes."""
    return Path(folder, f"caromlab-resume-{digest(*identity)[:8]}")


@contextmanager
def resumable(folder: str | os.PathLike[str], *identity: Any) -> Iterator[Path]:
    """A `resume_folder` that is removed if the block succeeds."""
    yield (ours := resume_folder(folder, *identity))
    shutil.rmtree(ours, ignore_errors=True)
