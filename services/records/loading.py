"""Recordings as data frames, for a script or a notebook."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import polars as pl

from caromlab.envs.checks import as_list
from caromlab.envs.errors import InputError, listing
from caromlab.envs.scene_files import Paths
from caromlab.services.records.dataset import recording_files
from caromlab.services.records.tables import Tables, joined
from caromlab.streaming.recording import Recording


def _table(name: str) -> "cached_property[pl.DataFrame]":
    def read(recordings: "Recordings") -> pl.DataFrame:
        frames, several = [], len(recordings.files) > 1
        for file in recordings.files:
            with Recording(file) as recording:
                frame = joined(Tables(recording).parts(name)).collect()
            frames.append(frame.with_columns(recording=pl.lit(str(file))) if several else frame)
        return pl.concat(frames, how="diagonal_relaxed")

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

    def __init__(self, files: Sequence[Path]) -> None:
        self.files = tuple(files)

    def to_frame(self) -> pl.DataFrame:
        """The table `trials`."""
        return self.trials

    def __repr__(self) -> str:
        return f"<Recordings: {listing([file.name[:80] for file in self.files], 1)}>"

    def _repr_html_(self) -> str:
        return self.trials._repr_html_()


def load_recording(path: Paths) -> Recordings:
    """Open recordings as the tables that `caromlab export` writes.

    Parameters
    ----------
    path
        A recording, a folder that has recordings anywhere under it, or a list of these.

    Returns
    -------
    Recordings
        Its attributes are polars frames, each read on first use: `trials`, `keys`, `key_series`,
        `clicks`, `gaze`, `fixations`, `eye_events`, `predictions`, `flips`, `ball` and `notes`.
        The rows of several recordings follow each other, and a column `recording` has their file.

    Examples
    --------
    >>> session = cl.load_recording(stored_recording)
    >>> session.trials.filter("counted").select("participant", "scene", "response").columns
    ['participant', 'scene', 'response']
    """
    files: dict[str, Path] = {}
    for file in dict.fromkeys(file.absolute() for file in recording_files(as_list(path))):
        with Recording(file) as recording:
            if (first := files.setdefault(recording.info.recording, file)) != file:
                raise InputError(f"{file}: is the same session as {first}")
    if not files:
        raise InputError("name at least one recording")
    return Recordings([*files.values()])
