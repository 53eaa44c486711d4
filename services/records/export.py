"""Write recordings to a folder, as tables or as a BIDS data set."""

import contextlib
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal, get_args

import msgspec

from caromlab.envs.errors import InputError, check_known
from caromlab.envs.files.outputs import PathLike, Permission, check_outputs, writing_folder
from caromlab.envs.scene_files import Paths
from caromlab.services.records.anonymous import Anonymiser
from caromlab.services.records.bids.writer import DESCRIPTION, SOURCE_DATA, BidsWriter
from caromlab.services.records.collection import RecordingFile, collect, each_open
from caromlab.services.records.exported import ExportedRecording
from caromlab.services.records.table_files import TableFiles, write_json
from caromlab.services.records.tables import OPTIONAL_TABLES, TABLES

Format = Literal["csv", "parquet", "bids"]

_ABOUT, _SCENES = "session.json", "scenes"
_FILE_NAME = re.compile(r'[^\\/:*?"<>|\x00-\x1f]+')


def export_recording(
    path: Paths,
    out: PathLike,
    format: Format = "csv",
    overwrite: Permission = False,
    *,
    anonymous: bool = False,
) -> dict[str, int]:
    """Write recordings to a folder as one set of tables, with their scenes and settings.

    Parameters
    ----------
    path
        A recording, a folder, or a list of these. A folder is searched with its subfolders.
    out
        The folder to write to.
    format
        "csv", "parquet", or "bids" for a BIDS eye-tracking data set.
    overwrite
        Whether existing files may be replaced. All files of an earlier export in that folder are
        then removed.
    anonymous
        Whether to replace the ids by random codes, and to leave out dates, paths, host names and
        typed text.

    Returns
    -------
    dict
        The number of rows in each table.

    Raises
    ------
    InputError
        If a recording is a second copy of a session. After any error, nothing is written.

    Examples
    --------
    >>> rows = cl.export_recording(stored_recording, "tables")
    >>> rows["trials"] == len(cl.load_recording(stored_recording).trials)
    True
    """
    check_known("format", format, get_args(Format))
    tables = [f"{name}.{format}" for name in (*TABLES, *OPTIONAL_TABLES)]
    earlier = _earlier_export(Path(out))
    first = [DESCRIPTION] if format == "bids" else [*tables, _ABOUT]
    check_outputs([*(Path(out, name) for name in first), *earlier], overwrite)
    members = collect(path)
    with writing_folder(out, overwrite) as draft:
        rows = _write(members, draft, format, Anonymiser(members) if anonymous else None)
        written = {Path(out, name) for name in _files(draft)}
    _remove(earlier - written, Path(out))
    return rows


def _write(
    members: Sequence[RecordingFile], draft: Path, format: Format, anonymiser: Anonymiser | None
) -> dict[str, int]:
    members = anonymiser.members if anonymiser else members
    bids = BidsWriter(draft, members) if format == "bids" else None
    folder, abouts = draft / SOURCE_DATA if bids else draft, {}
    with TableFiles(folder, "csv" if bids else format) as files:
        for member, tables in each_open(members):
            recording = ExportedRecording(member, tables, anonymiser)
            if bids:
                files.rows["gaze"] += bids.add(recording)
            # With gaze first, its samples are read only once.
            for name in sorted(recording.names, key=lambda name: name != "gaze")[bool(bids) :]:
                for part in recording.parts(name):
                    files.add(name, part)
            others = _write_scenes(recording, folder / _SCENES)
            abouts[member.name] = recording.about() | {"other_scenes": others}
    if bids:
        bids.finish()
    about = abouts.get("") or {"recordings": abouts}
    write_json(folder / _ABOUT, about | {"files": _files(draft)})
    return {name: files.rows[name] for name in (*TABLES, *OPTIONAL_TABLES) if name in files.rows}


def _write_scenes(recording: ExportedRecording, folder: Path) -> dict[int, Any]:
    """Write the scene files. Return, by trial, the scenes that are unreadable or badly named."""
    folder.mkdir(exist_ok=True)
    others = {}
    for trial, name, document in recording.scenes():
        try:
            if not _FILE_NAME.fullmatch(name):
                raise InputError(name)
            if not (file := folder / f"{name}.json").exists():
                write_json(file, document)
        except (InputError, OSError):
            others[trial] = document
    return others


def _files(folder: Path) -> list[str]:
    files = filter(Path.is_file, folder.rglob("*"))
    return sorted(file.relative_to(folder).as_posix() for file in files)


class _About(msgspec.Struct):
    files: set[str]


def _earlier_export(out: Path) -> set[Path]:
    """List the files of an earlier export in this folder, so that they can be removed.

    They would look like part of the new export, and could reveal the ids of an anonymous one.
    """
    found = set()
    for about in (out / _ABOUT, out / SOURCE_DATA / _ABOUT):
        with contextlib.suppress(OSError, msgspec.DecodeError):
            listed = msgspec.json.decode(about.read_bytes(), type=_About).files
            found |= {about, *(out / name for name in listed.intersection(_files(out)))}
    return found


def _remove(files: set[Path], out: Path) -> None:
    for file in files:
        file.unlink(missing_ok=True)
        with contextlib.suppress(OSError):  # It stops at a folder that still holds something.
            for folder in file.relative_to(out).parents[:-1]:
                (out / folder).rmdir()
