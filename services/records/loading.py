"""Recordings as data frames, for a script or a notebook."""

from collections.abc import Mapping, Sequence
from functools import cached_property, partial
from pathlib import Path

import polars as pl

from caromlab.envs.errors import listing
from caromlab.envs.scene_files import Paths
from caromlab.services.records.collection import RecordingFile, collect, each_open
from caromlab.services.records.columns import joined
from caromlab.services.records.readers import read_all, settled_naming
from caromlab.services.records.tables import SharedNames, Tables
from caromlab.streaming.recording import Recording

_FROM_GAZE = ("trials", "fixations", "eye_events")
"""Small tables that take long, since all samples are read for them. They get several cores."""


def _whole(
    name: str, members: Mapping[Path, RecordingFile], naming: SharedNames, file: Path
) -> pl.DataFrame:
    with Recording(file) as recording:
        return joined(members[file].parts(Tables(recording, naming), name))


def _table(name: str) -> "cached_property[pl.DataFrame]":
    def read(recordings: "Recordings") -> pl.DataFrame:
        if name in _FROM_GAZE:
            files, members = recordings.files, {it.file: it for it in recordings.members}
            return joined(read_all(partial(_whole, name, members, settled_naming(files)), files))
        opened = each_open(recordings.members)
        return joined(part for member, tables in opened for part in member.parts(tables, name))

    read.__doc__ = f"The table `{name}` of `caromlab export`."
    return cached_property(read)


class Recordings:
    """The tables of one or more recordings. Each is read on first use, and no file stays open."""

    trials = _table("trials")
    keys = _table("keys")
    key_series = _table("key_series")
    clicks = _table("clicks")
    gaze = _table("gaze")
    fixations = _table("fixations")
    eye_events = _table("eye_events")
    predictions = _table("predictions")
    flips = _table("flips")
    ball = _table("ball")
    notes = _table("notes")
    answers = _table("answers")
    hooks = _table("hooks")
    traits = _table("traits")
    messages = _table("messages")

    def __init__(self, members: Sequence[RecordingFile]) -> None:
        self.members, self.files = members, tuple(member.file for member in members)

    def to_frame(self) -> pl.DataFrame:
        """The table `trials`."""
        return self.trials

    def __repr__(self) -> str:
        return f"<Recordings: {listing([file.name[:80] for file in self.files], 1)}>"

    def _repr_html_(self) -> str:
        return self.trials._repr_html_()


def load_recording(path: Paths) -> Recordings:
    """Open recordings as data frames, with the same tables that `caromlab export` writes.

    Each table is read when you first use it, and no file stays open. The tables include practice
    and interrupted trials, so filter on the column `counted` before you analyse them.

    Parameters
    ----------
    path
        A recording, a folder, or a list of these. A folder is searched with its subfolders.

    Returns
    -------
    Recordings
        Its attributes are polars data frames: `trials`, `keys`, `key_series`, `clicks`, `gaze`,
        `fixations`, `eye_events`, `predictions`, `flips`, `ball`, `notes`, `answers`, `hooks`,
        `traits` and `messages`. With several recordings, the column `recording` names each row's
        file.

    Examples
    --------
    >>> session = cl.load_recording(stored_recording)
    >>> session.trials.filter("counted").select("participant", "scene", "response").columns
    ['participant', 'scene', 'response']
    """
    return Recordings(collect(path))
