"""Read the gaze stream of an XDF file, as LabRecorder writes it."""

import logging
from pathlib import Path
from typing import Any

import numpy as np

from caromlab.streaming.errors import StreamingError
from caromlab.streaming.gaze.channels import (
    CHANNEL_KEYS,
    ChannelMap,
    Description,
    GazeInlet,
    with_preset,
)
from caromlab.streaming.gaze.gaze_file import GazeFile, StreamCount
from caromlab.streaming.gaze.samples import as_samples, unseen_table


def read_xdf(path: Path, inlet: GazeInlet, screen_px: tuple[int, int] | None) -> GazeFile:
    """A file without gaze gives no samples, and the list of its streams."""
    inlet = with_preset(inlet)
    streams = _load(path)
    counts = [
        StreamCount(_text(s["info"], "name"), _text(s["info"], "type"), len(s["time_stamps"]))
        for s in streams
    ]
    gaze = GazeFile(streams=counts)
    found = [
        stream
        for stream, count in zip(streams, counts, strict=True)
        if (count.name == inlet.stream if inlet.stream else count.type.lower() == "gaze")
    ]
    names = ", ".join(repr(count.name) for count in counts)
    if len(found) > 1 or (inlet.stream and not found):
        raise StreamingError(f"{path}: name one gaze stream among {names}")
    if found and len(found[0]["time_stamps"]):
        _read_stream(found[0], inlet, screen_px, gaze)
    return gaze


def _load(path: Path) -> list[Any]:
    try:
        import pyxdf
    except ModuleNotFoundError:
        raise ModuleNotFoundError(
            'XDF files need pyxdf: pip install ".[xdf]" in the checkout'
        ) from None
    logging.getLogger("pyxdf.pyxdf").addFilter(_is_news)
    try:
        # Dejittering would spread the samples evenly over each pause in the stream.
        streams: list[Any] = pyxdf.load_xdf(path, dejitter_timestamps=False)[0]
    except Exception as error:  # pyxdf lets through whatever its parsers raise.
        cause = str(error) or type(error).__name__
        raise StreamingError(f"{path}: not a readable XDF file ({cause})") from None
    return streams


def _is_news(record: logging.LogRecord) -> bool:
    """Without dejittering, pyxdf warns of every file that has clock offsets."""
    return "clock-segments differ" not in record.getMessage()


def _read_stream(
    stream: Any, inlet: GazeInlet, screen_px: tuple[int, int] | None, gaze: GazeFile
) -> None:
    info, order = stream["info"], np.argsort(stream["time_stamps"], kind="stable")
    time_s = stream["time_stamps"][order]
    size = [_text(_child(info, "desc", "display"), key) for key in ("width_px", "height_px")]
    if all(text.isdecimal() and int(text) for text in size):
        gaze.screen_px = int(size[0]), int(size[1])
    mean_rate_hz = (len(time_s) - 1) / (time_s[-1] - time_s[0] or 1)
    gaze.rate_hz = float(_text(info, "nominal_srate") or 0) or float(mean_rate_hz) or 1.0
    gaze.block_starts = [0]
    try:
        mapping = ChannelMap(inlet, _describe(stream), gaze.screen_px or screen_px)
    except StreamingError as error:
        gaze.samples, gaze.unmapped = as_samples(unseen_table(time_s)), str(error)
    else:
        gaze.samples = as_samples(mapping.table(stream["time_series"][order], time_s, time_s))
        gaze.eye = mapping.eye


def _describe(stream: Any) -> Description:
    info = stream["info"]
    channels = [
        {key: _text(channel, key) for key in CHANNEL_KEYS}
        for channel in _child(info, "desc", "channels").get("channel", [])
    ]
    is_text = not isinstance(stream["time_series"], np.ndarray)
    return Description(_text(info, "name"), int(_text(info, "channel_count")), channels, is_text)


def _child(node: Any, *names: str) -> Any:
    """pyxdf gives an XML element as a dict of lists, with None for an empty one."""
    for name in names:
        node = (node.get(name) or [None])[0] if isinstance(node, dict) else None
    return node or {}


def _text(node: Any, name: str) -> str:
    return str(_child(node, name) or "")
