"""Find recordings among files and folders, and read them one at a time into matching tables."""

import itertools
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import polars as pl

from caromlab.envs.checks import as_list
from caromlab.envs.errors import InputError
from caromlab.envs.files.outputs import PathLike
from caromlab.envs.scene_files import Paths
from caromlab.services.records.tables import SharedNames, Tables
from caromlab.services.rig.accepted import Accepted
from caromlab.services.runtime.worker import EXPECTED_ERRORS
from caromlab.streaming.messages.task import Session
from caromlab.streaming.recording import Recording


class RecordingFile(NamedTuple):
    """One recording of a collection."""

    file: Path
    name: str
    """The recording's value in the column `recording`. It is empty if there is only one."""
    participant: str
    started: str

    def parts(self, tables: Tables, table: str) -> Iterator[pl.DataFrame]:
        """The rows of one of its tables, in parts."""
        with naming_errors(self.file):
            for part in tables.parts(table):
                names = pl.repeat(self.name, len(part), dtype=pl.String, eager=True)
                yield part.clone().insert_column(1, names.alias("recording")) if self.name else part


def collect(paths: Paths) -> list[RecordingFile]:
    """List the recordings among files and folders. Refuse any other file, and any second copy."""
    files = [*{f.resolve(): f.absolute() for f in recording_files(as_list(paths))}.values()]
    if not files:
        raise InputError("name at least one recording")
    members: dict[str, RecordingFile] = {}
    for file, name in zip(files, short_names(files), strict=True):
        with naming_errors(file), Recording(file) as recording:
            ids = [session.participant for session in Accepted(recording).read(Session)]
        member = RecordingFile(
            file, name, next(filter(None, ids[::-1]), ""), recording.info.started
        )
        if (first := members.setdefault(recording.info.recording, member)) is not member:
            raise InputError(f"{file}: is the same session as {first.file}")
    return _by_person(members.values())


def _by_person(members: Iterable[RecordingFile]) -> list[RecordingFile]:
    """Order each person's sessions by their start, since their file names may sort differently."""
    people = defaultdict(list)
    for member in members:
        people[member.participant or member.file].append(member)
    return [each for own in people.values() for each in sorted(own, key=lambda it: it.started)]


def each_open(members: Sequence[RecordingFile]) -> Iterator[tuple[RecordingFile, Tables]]:
    """Open each recording in turn. It is closed before the next one is."""
    naming = SharedNames(member.file for member in members)
    for member in members:
        with naming_errors(member.file), Recording(member.file) as recording:
            yield member, Tables(recording, naming)


def recording_files(paths: Sequence[PathLike]) -> Iterator[Path]:
    """The files named, and the recordings anywhere under the folders named."""
    for path in map(Path, paths):
        found = sorted(path.rglob("[!.]*.sqlite")) if path.is_dir() else [path]
        if not found:
            raise InputError(f"{path}: the folder holds no .sqlite recordings")
        yield from found


@contextmanager
def naming_errors(file: Path) -> Iterator[None]:
    """Turn any error into one line that names the file, as damage can cause any error."""
    try:
        yield
    except Exception as error:
        cause = str(error) if isinstance(error, EXPECTED_ERRORS) else repr(error)
        raise InputError(f"{file}: {cause.removeprefix(f'{file}: ')}") from error


def short_names(files: Sequence[Path]) -> list[str]:
    """Each file's path from the folder that holds them all."""
    levels = zip(*(file.parts for file in files), strict=False)
    shared = len(list(itertools.takewhile(lambda names: len(set(names)) == 1, levels)))
    return ["/".join(file.parts[shared:]) for file in files]
