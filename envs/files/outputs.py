"""The one rule for every file that caromlab writes.

An existing file is replaced only with `overwrite`, and a recording or an input never. A file
appears only once it is whole, so a failure leaves what was there.
"""

import os
import re
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from caromlab.envs.errors import InputError
from caromlab.envs.numbering import numbered

PathLike = str | os.PathLike[str]

_RECORDING_NAME = re.compile(r"\.(sqlite(-\w+)?|edf|asc|xdf)$", re.IGNORECASE)
_RECORDING_STARTS = (b"SQLite format 3\0", b"\x37\x7f\x06\x82", b"\x37\x7f\x06\x83")
"""How a database and its write-ahead log begin, whatever they are called."""


@dataclass(frozen=True)
class Overwrite:
    """Whether existing files may be replaced, and the inputs that may not be even then."""

    allowed: bool = False
    inputs: tuple[PathLike, ...] = ()
    """Files, and folders of scene files."""

    def __bool__(self) -> bool:
        return self.allowed


Permission = bool | Overwrite
"""What a function that writes takes as `overwrite`."""


def protecting(overwrite: Permission, *inputs: PathLike | None) -> Overwrite:
    """The same permission, with further inputs that must not be replaced."""
    known = overwrite.inputs if isinstance(overwrite, Overwrite) else ()
    return Overwrite(bool(overwrite), (*known, *filter(None, inputs)))


def check_outputs(paths: Iterable[PathLike], overwrite: Permission = False) -> None:
    """Say why one of these files cannot be written. Call it before long work, too."""
    existing = []
    for path in map(Path, paths):
        if path.is_dir():
            raise InputError(f"{path}: is a folder, where a file is to be written")
        if _RECORDING_NAME.search(path.name):
            raise InputError(f"{path}: is the name of a recording, and those are never replaced")
        if path.is_file():
            existing.append(path)
    inputs = set(map(_identity, _input_files(protecting(overwrite).inputs))) if existing else ()
    for path in existing:
        if _identity(path) in inputs:
            raise InputError(f"{path}: is an input of this command, and is never replaced")
        with path.open("rb") as file:
            if file.read(16).startswith(_RECORDING_STARTS):
                raise InputError(f"{path}: is a recording, and is never replaced")
    if existing and not overwrite:
        raise InputError(f"{existing[0]}: already exists; give another name, or --overwrite")


@contextmanager
def writing_folder(folder: PathLike, overwrite: Permission = False) -> Iterator[Path]:
    """Give an empty folder to write to. At the end all its files move into `folder`, or none."""
    # Not `tempfile`'s: on Windows, files would keep its private permissions.
    draft = Path(folder, f".caromlab-{secrets.token_hex(4)}")
    made = [parent for parent in draft.parents if not parent.exists()]
    try:
        draft.mkdir(parents=True)
    except OSError as error:
        raise InputError(f"{folder}: cannot be written to: {error.strerror}") from None
    try:
        yield draft
        targets = {path: Path(folder, path.relative_to(draft)) for path in sorted(draft.rglob("*"))}
        check_outputs((target for path, target in targets.items() if path.is_file()), overwrite)
        for path in filter(Path.is_dir, targets):
            targets[path].mkdir(exist_ok=True)
        for path in filter(Path.is_file, targets):
            path.replace(targets[path])
    finally:
        shutil.rmtree(draft, ignore_errors=True)
        with suppress(OSError):  # It fails, as it should, on a folder that now holds files.
            for parent in made:
                parent.rmdir()


@contextmanager
def writing_file(path: PathLike, overwrite: Permission = False) -> Iterator[Path]:
    """Check a path at once, and give another to write to, which takes its place at the end."""
    file = Path(path)
    if file.is_char_device() or file.is_fifo() or file.parent in (Path("/dev"), Path("/dev/fd")):
        yield file  # Such as /dev/stdout.
        return
    check_outputs([file], overwrite)
    with writing_folder(file.parent, overwrite) as draft:
        yield draft / file.name


def unused_path(stem: str, suffix: str) -> Path:
    """A name that nothing has yet: `stem`, then `stem-2` and so on."""
    return next(path for name in numbered(stem) if not os.path.lexists(path := Path(name + suffix)))


def _input_files(inputs: Iterable[PathLike]) -> Iterator[Path]:
    for path in map(Path, inputs):
        yield from filter(Path.is_file, (path, *path.rglob("*.[jJ][sS][oO][nN]")))


def _identity(file: Path) -> tuple[int, int]:
    """The same for every name, link and letter case of one file."""
    status = file.stat()
    return status.st_dev, status.st_ino
