"""Read EyeLink EDF files with the SR Research library that eyelinkio bundles.

`eyelinkio.read_edf` replaces the tracker's times with a count of samples, which hides gaps and
cannot be set against a recording. So this calls its binding of the library. The library prints to
standard output and may crash on a damaged file, so it runs in a process of its own.
"""

import ctypes
import importlib.util
import math
import os
import pickle
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from caromlab.streaming.errors import StreamingError
from caromlab.streaming.gaze import codes
from caromlab.streaming.gaze.gaze_file import GazeFile, blank_unseen, decode_message
from caromlab.streaming.gaze.samples import (
    EYE_COLUMNS,
    LEFT,
    RIGHT,
    Floats,
    as_samples,
    unseen_table,
)
from caromlab.streaming.messages.gaze import Eye, EyeEvent

_RECORDING_INFO = 30
_MISSING = 1e8
_BATCH_BYTES = 2**22
_REPAIR = 2  # Of the library's consistency checks, the one that eyelinkio uses too.


def read_edf(path: Path) -> list[GazeFile]:
    """The file in stretches, each of one rate and eye."""
    if not importlib.util.find_spec("eyelinkio"):
        raise ModuleNotFoundError('EDF files need eyelinkio: pip install ".[edf]" in your clone')
    with path.open("rb") as file:
        if not file.read(11).startswith(b"SR_RESEARCH"):
            raise StreamingError(f"{path}: not an EyeLink EDF file")
    with tempfile.TemporaryDirectory() as folder:
        result = Path(folder, "result")
        command = [sys.executable, "-P", "-m", __name__, str(path.absolute()), str(result)]
        done = subprocess.run(command, capture_output=True, text=True, errors="replace")
        if done.returncode or not result.exists():
            cause = done.stderr.strip().rpartition("\n")[2] or "the EDF library crashed on it"
            raise StreamingError(f"{path}: the file is damaged or incomplete ({cause})")
        parts: list[GazeFile] = pickle.loads(result.read_bytes())
    return parts


def _read_here(path: str) -> list[GazeFile]:
    from eyelinkio.edf import _edf2py as library

    failure = ctypes.c_int(1)
    handle = library.edf_open_file(os.fsencode(path), _REPAIR, 1, 1, ctypes.byref(failure))
    if not handle or failure.value:
        sys.exit("the EDF library cannot open it")
    parts, raw = [gaze := GazeFile()], bytearray()
    layout = np.dtype(library.FSAMPLE)
    size = layout.itemsize
    while code := library.edf_get_next_data(handle):
        pointer = library.edf_get_float_data(handle)
        if code == _RECORDING_INFO or len(raw) > _BATCH_BYTES:
            gaze.samples = as_samples(_table(np.frombuffer(raw, layout), gaze.eye))
            parts.append(gaze := gaze.finish_stretch())
            raw = bytearray()
        if code == codes.SAMPLE:
            raw += ctypes.string_at(pointer, size)
        elif code in codes.END_EVENTS:
            gaze.events.append(_event(code, pointer.contents.fe))
        elif code == codes.MESSAGE:
            gaze.add_message(
                pointer.contents.fe.sttime, _text(pointer.contents.fe.message.contents)
            )
        elif code == _RECORDING_INFO and (block := pointer.contents.rec).state:
            gaze.rate_hz, gaze.eye = block.sample_rate, codes.EYES[block.eye - 1]
            gaze.block_starts = [0]
    gaze.samples = as_samples(_table(np.frombuffer(raw, layout), gaze.eye))
    gaze.finish_stretch()
    return parts


def _table(samples: Any, tracked: Eye) -> Floats:
    table = unseen_table(codes.sample_time_s(samples["time"], samples["flags"]))
    for eye, x in enumerate((LEFT, RIGHT)):
        if x in EYE_COLUMNS[tracked]:
            values = np.column_stack([samples[name][:, eye] for name in ("gx", "gy", "pa")])
            table[:, x : x + 3] = np.where(values < _MISSING, values, np.nan)
    blank_unseen(table)
    return table


def _text(string: Any) -> str:
    raw = ctypes.string_at(ctypes.addressof(string) + type(string).c.offset, string.len)
    return decode_message(raw.rstrip(b"\0\n "))


def _event(code: int, item: Any) -> EyeEvent:
    kind = codes.END_EVENTS[code]
    event = EyeEvent(
        kind=kind, eye=codes.EYES[item.eye], start_s=item.sttime / 1000, end_s=item.entime / 1000
    )
    places = (item.gavx, item.gavy, item.gstx, item.gsty, item.genx, item.geny)
    known = [value if value < _MISSING else math.nan for value in places]
    if kind == "fixation":
        event.x_px, event.y_px = known[:2]
    elif kind == "saccade":
        event.x_px, event.y_px, event.end_x_px, event.end_y_px = known[2:]
    return event


if __name__ == "__main__":
    Path(sys.argv[2]).write_bytes(pickle.dumps(_read_here(sys.argv[1])))
