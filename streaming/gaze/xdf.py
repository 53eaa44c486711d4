"""Read the gaze stream of an XDF file, as LabRecorder writes it."""

import itertools
import logging
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from caromlab.streaming.errors import StreamingError
from caromlab.streaming.gaze.channels import (
    CHANNEL_KEYS,
    OWN_SOURCE_MARK,
    ChannelMap,
    Description,
    GazeInlet,
    PixelMap,
    with_preset,
)
from caromlab.streaming.gaze.gaze_file import GazeFile, StreamCount
from caromlab.streaming.gaze.rates import rate_between_pauses, rate_changes
from caromlab.streaming.gaze.samples import Floats, as_samples, unseen_table


def read_xdf(
    path: Path, inlet: GazeInlet, screen_px: tuple[int, int] | None, in_pixels: bool
) -> list[GazeFile]:
    """The gaze in stretches of one rate. A file without gaze gives only the list of its streams.

    A sender that restarted left several streams of one name, which are read one after another.
    """
    inlet = with_preset(inlet)
    streams = _load(path)
    counts = [
        StreamCount(_text(s["info"], "name"), _text(s["info"], "type"), len(s["time_stamps"]))
        for s in streams
    ]
    found = [stream for stream in streams if _is_wanted(stream, inlet.stream)]
    filled = sorted((s for s in found if len(s["time_stamps"])), key=lambda s: s["time_stamps"][0])
    if len({_text(s["info"], "name") for s in filled}) > 1 or (inlet.stream and not found):
        names = ", ".join(dict.fromkeys(repr(count.name) for count in counts))
        raise StreamingError(f"{path}: name one gaze stream among {names}")
    for first, second in itertools.pairwise(filled):
        if first["time_stamps"].max() > second["time_stamps"].min():
            ids = " or ".join(repr(_text(s["info"], "source_id")) for s in (first, second))
            raise StreamingError(
                f"{path}: two streams named {_text(first['info'], 'name')!r} ran at once; name one"
                f" by its source id, {ids}"
            )
    parts = [part for s in filled for part in _read_stream(s, inlet, screen_px, in_pixels)]
    return [replace(part, streams=counts) for part in parts or [GazeFile()]]


def session_inlet(path: Path, inlet: GazeInlet) -> GazeInlet:
    """How to read a session's gaze: the stream that its rig names, or else our own outlet."""
    headers = _load(path, headers_only=True)
    own = [s["info"] for s in headers if _is_wanted(s, "") and _is_own(s)]
    name = with_preset(inlet).stream
    if own and not (name and any(_is_wanted(stream, name) for stream in headers)):
        return GazeInlet(_text(own[0], "name"))
    return inlet


def _is_own(stream: Any) -> bool:
    return _text(stream["info"], "source_id").endswith(OWN_SOURCE_MARK)


def _is_wanted(stream: Any, name: str) -> bool:
    if name:
        return name in (_text(stream["info"], "name"), _text(stream["info"], "source_id"))
    return _text(stream["info"], "type").lower() == "gaze"


def _load(path: Path, headers_only: bool = False) -> list[Any]:
    """Each stream also gets its `sent_stamps`, which have no clock offsets applied."""
    try:
        import pyxdf
    except ModuleNotFoundError:
        raise ModuleNotFoundError(
            'XDF files need pyxdf: pip install ".[xdf]" in your clone'
        ) from None
    logging.getLogger("pyxdf.pyxdf").addFilter(_is_news)
    sent: defaultdict[int, list[Floats]] = defaultdict(list)

    def keep_stamps(values: Any, stamps: Floats, header: Any, stream_id: int) -> tuple[Any, ...]:
        sent[stream_id].append(stamps.copy())
        return values, stamps, header

    try:
        if headers_only:
            headers = pyxdf.resolve_streams(path)
            return [{"info": {key: [text] for key, text in h.items()}} for h in headers]
        # Dejittering would spread the samples evenly over each pause in the stream.
        streams, _ = pyxdf.load_xdf(path, on_chunk=keep_stamps, dejitter_timestamps=False)
    except Exception as error:  # pyxdf lets through whatever its parsers raise.
        cause = str(error) or type(error).__name__
        raise StreamingError(f"{path}: not a readable XDF file ({cause})") from None
    for stream in streams:
        stream["sent_stamps"] = np.concatenate([[], *sent[stream["info"]["stream_id"]]])
    return list(streams)


def _is_news(record: logging.LogRecord) -> bool:
    """Without dejittering, pyxdf warns of every file that has clock offsets."""
    return "clock-segments differ" not in record.getMessage()


def _read_stream(
    stream: Any, inlet: GazeInlet, screen_px: tuple[int, int] | None, in_pixels: bool
) -> Iterator[GazeFile]:
    info, order = stream["info"], np.argsort(stream["time_stamps"], kind="stable")
    time_s, nominal_hz = stream["time_stamps"][order], float(_text(info, "nominal_srate") or 0)
    gaze = GazeFile(regular=nominal_hz > 0)
    size = [_text(_child(info, "desc", "display"), key) for key in ("width_px", "height_px")]
    if all(text.isdecimal() and int(text) for text in size):
        gaze.screen_px = int(size[0]), int(size[1])
    about, screen_px = _describe(stream), gaze.screen_px or screen_px
    try:
        mapping = PixelMap(inlet, about, screen_px) if in_pixels else ChannelMap(inlet, about)
        table = mapping.table(stream["time_series"][order], time_s, stream["sent_stamps"][order])
        gaze.eye = mapping.eye
    except StreamingError as error:
        table, gaze.unmapped = unseen_table(time_s), str(error)
    if gaze.regular:
        rates_hz = {0: nominal_hz} | dict(rate_changes(time_s, nominal_hz, nominal_hz))
    else:
        rates_hz = {0: rate_between_pauses(time_s)}
    for start, stop in itertools.pairwise([*rates_hz, len(table)]):
        samples, starts = as_samples(table[start:stop]), [] if start else [0]
        yield replace(gaze, samples=samples, rate_hz=rates_hz[start], block_starts=starts)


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
