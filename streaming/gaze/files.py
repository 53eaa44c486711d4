"""Open an eye-tracker file of any format: ASC, EDF or XDF."""

import os
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import msgspec
import numpy as np

from caromlab.streaming.errors import StreamingError
from caromlab.streaming.gaze.asc import stream_asc
from caromlab.streaming.gaze.channels import GazeInlet
from caromlab.streaming.gaze.edf import read_edf
from caromlab.streaming.gaze.gaze_file import GazeFile, Mode, join_parts, overall_mode
from caromlab.streaming.gaze.samples import mean_position
from caromlab.streaming.gaze.xdf import read_xdf

SUFFIXES = (".asc", ".edf", ".xdf")
MAX_FILE_BYTES = 2**31


class GazeInfo(msgspec.Struct):
    """What a file holds. Events are those stored in it, counted for each eye."""

    samples: int
    fixations: int
    saccades: int
    blinks: int
    rate_hz: float
    """The sampling rate of most samples."""
    other_rates_hz: list[float]
    eye: str | None
    """The eyes that were tracked at any time."""
    blocks: int
    messages: int
    recorded_s: float
    missing_share: float | None
    """The share of samples in which no eye was seen, or None if positions cannot be read."""
    screen_px: tuple[int, int] | None
    streams: list[dict[str, str | int]]
    problem: str
    """Why the positions cannot be read, if so."""


def read_gaze(
    path: str | os.PathLike[str],
    inlet: GazeInlet | None = None,
    screen_px: tuple[int, int] | None = None,
) -> GazeFile:
    """Read the samples, events and messages of an eye-tracker file.

    Parameters
    ----------
    path
        An ASC, EDF or XDF file. EDF needs the `edf` extra, and XDF needs the `xdf` extra.
    inlet
        For an XDF file: which stream to read, and what its channels mean. By default, the
        stream's own description is used.
    screen_px
        The screen's width and height, for an XDF stream whose positions are not pixels from the
        top left.

    Returns
    -------
    GazeFile
        It has the attributes `samples`, `events`, `messages`, `rate_hz`, `eye` and `screen_px`.
        `to_frame()` gives the samples as a polars frame. Positions are pixels from the top left,
        and times are seconds on the file's own clock.

    Raises
    ------
    StreamingError
        If the file is missing or cannot be read as gaze.

    Examples
    --------
    >>> import os
    >>> gaze = cl.read_gaze(f"{os.environ['CAROMLAB_DATA']}/gaze/eyelinker_mono1000.asc")
    >>> gaze
    <GazeFile: 3619 samples at 1000 Hz, eye right, 16 events>
    >>> gaze.to_frame().columns[:3]
    ['time_s', 'tracker_time_s', 'left_x_px']
    """
    parts = list(_parts(Path(path), inlet, screen_px))
    for part in parts:
        if part.unmapped:
            raise StreamingError(f"{path}: {part.unmapped}")
    return join_parts(parts)


def gaze_info(path: str | os.PathLike[str], inlet: GazeInlet | None = None) -> GazeInfo:
    counts: Counter[str] = Counter()
    modes: Counter[Mode] = Counter()
    problem = ""
    for part in _parts(Path(path), inlet, None, in_pixels=False):
        counts.update(event.kind for event in part.events)
        counts.update(
            samples=len(part.samples),
            blocks=len(part.block_starts),
            messages=len(part.messages),
            missing=int(np.isnan(mean_position(part.samples)[0]).sum()),
        )
        modes[Mode(part.rate_hz, part.eye)] += len(part.samples)
        problem = problem or part.unmapped
    readable = counts["samples"] and not problem
    rate_hz, eye = overall_mode(modes)
    return GazeInfo(
        samples=counts["samples"],
        fixations=counts["fixation"],
        saccades=counts["saccade"],
        blinks=counts["blink"],
        rate_hz=rate_hz,
        other_rates_hz=sorted({mode.rate_hz for mode in +modes} - {rate_hz}),
        eye=eye if readable else None,
        blocks=counts["blocks"],
        messages=counts["messages"],
        recorded_s=round(sum(n / (mode.rate_hz or 1) for mode, n in modes.items()), 4),
        missing_share=counts["missing"] / counts["samples"] if readable else None,
        screen_px=part.screen_px,
        streams=[stream._asdict() for stream in part.streams],
        problem=problem,
    )


def _parts(
    path: Path, inlet: GazeInlet | None, screen_px: tuple[int, int] | None, in_pixels: bool = True
) -> Iterable[GazeFile]:
    if not path.is_file():
        raise StreamingError(f"{path}: no such file")
    if path.stat().st_size > MAX_FILE_BYTES:
        raise StreamingError(f"{path}: over the limit of {MAX_FILE_BYTES // 2**30} GiB")
    match path.suffix.lower():
        case ".asc":
            return stream_asc(path)
        case ".edf":
            return read_edf(path)
        case ".xdf":
            return read_xdf(path, inlet or GazeInlet(), screen_px, in_pixels)
    raise StreamingError(f"{path}: a gaze file's name ends in {', '.join(SUFFIXES)}")
