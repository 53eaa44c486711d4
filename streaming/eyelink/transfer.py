"""Copy a session's files from the tracker's host PC.

pylink holds the GIL for a whole transfer and can hang in it, so each runs in a process of its own,
which is ended if it makes no progress.
"""

import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from caromlab.streaming.errors import StreamingError
from caromlab.streaming.eyelink import link
from caromlab.streaming.messages.gaze import Tracker
from caromlab.streaming.recording import Recording

PATIENCE_S = 30.0

_EDF_NAME = re.compile(r"\w{1,8}\.EDF", re.ASCII)


class Fetched(NamedTuple):
    name: str
    path: Path
    problem: str
    """Empty if the file is there."""


def fake_host_folder(recording: Path) -> Path:
    return recording.with_name(f"{recording.stem}-fake-host")


def fetch_session(
    recording: str | os.PathLike[str],
    address: str = "",
    fake_transfer: str = "ok",
    meanwhile: Callable[[], object] = lambda: None,
) -> Iterator[Fetched]:
    """Put each tracker file that a recording names beside it, unless it is there already."""
    with Recording(recording) as opened:
        trackers = {tracker.edf: tracker for tracker in opened.read(Tracker) if tracker.edf}
    for tracker in trackers.values():
        yield fetch(tracker, opened.path, address, fake_transfer, meanwhile)


def fetch(
    tracker: Tracker,
    recording: Path,
    address: str = "",
    fake_transfer: str = "ok",
    meanwhile: Callable[[], object] = lambda: None,
) -> Fetched:
    """A file gets its name only once it is whole, so none is ever short or overwritten."""
    if not _EDF_NAME.fullmatch(tracker.edf):
        raise StreamingError(f"{recording}: {tracker.edf!r} is not the name of an EDF file")
    host, suffix = ["eyelink", address or tracker.address], ".edf"
    if tracker.simulated:
        host, suffix = [fake_transfer, str(fake_host_folder(recording).absolute())], ".asc"
    path = recording.with_name(f"{recording.stem}-{Path(tracker.edf).stem}{suffix}")
    if path.exists():
        return Fetched(tracker.edf, path, "")
    # Windows cannot remove the folder until a killed transfer has quite gone.
    with tempfile.TemporaryDirectory(
        ".part", dir=path.parent, ignore_cleanup_errors=True
    ) as scratch:
        problem = _watch([tracker.edf, *host], Path(scratch), meanwhile)
        if not problem:
            Path(scratch, tracker.edf).rename(path)
    return Fetched(tracker.edf, path, problem)


def _watch(arguments: list[str], folder: Path, meanwhile: Callable[[], object]) -> str:
    """Run a transfer into the folder, and say what went wrong."""
    command = [sys.executable, "-P", "-m", __name__, *arguments]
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


def _main(name: str, kind: str, where: str) -> None:
    try:
        if kind == "eyelink":
            receive_from_eyelink(link.connect(link.load_pylink(), where), name)
        else:
            from caromlab.streaming.eyelink.fake import FakeDisk

            receive(FakeDisk(Path(where), kind), name)
    except (RuntimeError, StreamingError, OSError, ModuleNotFoundError) as error:
        sys.exit(str(error))


if __name__ == "__main__":
    _main(*sys.argv[1:])
