"""Read many recordings on several cores. Decoding holds the GIL, so threads would not help."""

import contextlib
import multiprocessing
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import TypeVar

from caromlab.agents.fitting.workers import Compute, open_workers
from caromlab.envs.engine.threads import usable_cores
from caromlab.envs.errors import InputError
from caromlab.services.records.collection import naming_errors
from caromlab.services.records.columns import user_columns
from caromlab.services.records.tables import SharedNames, Tables
from caromlab.streaming.recording import Recording

T = TypeVar("T")

_BYTES_A_PROCESS = 250_000_000
"""Less is read in the time that a process takes to start."""
_MOST_PROCESSES = 4
"""Each holds a whole recording's gaze in memory."""


def read_each(read: Callable[[Path], T], files: Sequence[Path]) -> Iterable[T | InputError]:
    """For each file in order, what `read` gives, or else an error that names the file."""
    size = sum(file.stat().st_size for file in files if file.is_file())
    processes = min(size // _BYTES_A_PROCESS, len(files), usable_cores(), _MOST_PROCESSES)
    if processes < 2 or multiprocessing.current_process().daemon:  # A daemon may start none.
        return (_attempt(read, file) for file in files)
    with open_workers(read, Compute(processes), threads=False) as run:
        done = dict(run([(_attempt, file) for file in files]))
    return [done[index] for index in range(len(files))]


def read_all(read: Callable[[Path], T], files: Sequence[Path]) -> Iterator[T]:
    """Like `read_each`, but raise the first error."""
    for result in read_each(read, files):
        if isinstance(result, InputError):
            raise result
        yield result


def settled_naming(files: Sequence[Path]) -> SharedNames:
    """Name all scenes and columns of `trials` now, so that separate processes agree on them."""
    naming = SharedNames(files)
    for file in files if len(files) > 1 else ():
        # Damage can show as any error. The reading that follows names the file.
        with contextlib.suppress(Exception), Recording(file) as recording:
            user_columns(Tables(recording, naming).details, naming.trials)
    return naming


def _attempt(read: Callable[[Path], T], file: Path) -> T | InputError:
    try:
        with naming_errors(file):
            return read(file)
    except InputError as error:
        return error
