"""Copy a session's files from the tracker's host PC.

pylink holds the GIL for a whole transfer and can hang in it, so each runs in a process of its own,
which is ended if it makes no progress.
"""

import contextlib
import os
import re
import secrets
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from caromlab.streaming.errors import StreamingError
from caromlab.streaming.gaze.tracker_files import Fetched
from caromlab.streaming.trackers.eyelink import link

PATIENCE_S = 30.0

_EDF_NAME = re.compile(r"\w{1,8}\.EDF", re.ASCII)


def fetch(
    program: list[str], name: str, recording: Path, suffix: str, meanwhile: Callable[[], object]
) -> Fetched:
    """Run a module with its arguments and the file's name, and keep the file that it receives.

    A file gets its name only once it is whole, so none is ever short or overwritten.
    """
    if not _EDF_NAME.fullmatch(name):
        raise StreamingError(f"{recording}: {name!r} is not the name of an EDF file")
    path = recording.with_name(f"{recording.stem}-{Path(name).stem}{suffix}")
    if path.exists():
        return Fetched(name, path, "")
    # Not `tempfile`'s: on Windows, the file would keep its private permissions.
    scratch = path.with_name(f"{secrets.token_hex(4)}.part")
    scratch.mkdir()
    try:
        problem = _watch([*program, name], scratch, meanwhile)
        if not problem:
            (scratch / name).rename(path)
    finally:  # Windows cannot remove the folder until a killed transfer has quite gone.
        shutil.rmtree(scratch, ignore_errors=True)
    return Fetched(name, path, problem)


def _watch(arguments: list[str], folder: Path, meanwhile: Callable[[], object]) -> str:
    """Run a transfer into the folder, and say what went wrong."""
    command = [sys.executable, "-P", "-m", *arguments]
    with (log := folder / "log").open("wb") as output:
        # A group of its own, so that the Ctrl-C that ends a session does not end its transfer.
        process = subprocess.Popen(
            command,
            cwd=folder,
            stdout=subprocess.DEVNULL,
            stderr=output,
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
    try:
        size, since_s = 0, time.monotonic()
        while process.poll() is None:
            meanwhile()
            time.sleep(0.02)
            if (now := sum(file.stat().st_size for file in folder.iterdir())) != size:
                size, since_s = now, time.monotonic()
            elif time.monotonic() - since_s > PATIENCE_S:
                return f"the transfer made no progress for {PATIENCE_S:g} s"
    finally:
        process.kill()
        process.wait()
    last_words = log.read_text(errors="replace").strip().rpartition("\n")[2]
    return (last_words or "the transfer crashed") if process.returncode else ""


def receive(host: Any, name: str) -> None:
    """Into the current folder: pylink's docstring gives two readings of any other place."""
    size = host.receiveDataFile(name, name)
    arrived = Path(name).stat().st_size if Path(name).exists() else 0
    if not 0 < size == arrived:
        raise StreamingError(f"{arrived} bytes arrived, and the tracker reported {size}")
    with Path(name).open("ab") as file:
        os.fsync(file.fileno())


def receive_from_eyelink(host: Any, name: str) -> None:
    with host, Path("progress").open("wb", buffering=0) as progress:
        host.progressUpdate = lambda *_: progress.write(b".") and 0
        host.setOfflineMode()
        host.closeDataFile()  # A crash may have left it open.
        receive(host, name)


@contextlib.contextmanager
def exit_on_failure() -> Iterator[None]:
    """End a transfer's process with one line, which `fetch` gives as the problem."""
    try:
        yield
    except (RuntimeError, StreamingError, OSError, ModuleNotFoundError) as error:
        sys.exit(str(error))


if __name__ == "__main__":
    with exit_on_failure():
        receive_from_eyelink(link.connect(link.load_pylink(), sys.argv[1]), sys.argv[2])
