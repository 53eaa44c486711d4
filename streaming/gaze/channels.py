"""From the channels of anyone's LSL gaze stream, live or in a file, to our samples."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal, NamedTuple

import msgspec
import numpy as np

from caromlab.streaming.errors import StreamingError
from caromlab.streaming.gaze.codes import MISSING
from caromlab.streaming.gaze.samples import (
    LEFT,
    RIGHT,
    TRACKER_TIME,
    Floats,
    name_eyes,
    unseen_table,
)

CHANNEL_KEYS = ("label", "eye", "type", "unit")
TRACKER_TIME_LABEL = "tracker_time_s"

Channel = Annotated[int, msgspec.Meta(ge=0)] | str


class GazeInlet(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """An LSL gaze stream, live or in an XDF file."""

    stream: str = ""
    """The stream's name. If empty, the preset's, or else the only stream of type Gaze."""
    preset: Literal["", "eyelink-app"] = ""
    """Takes the channels and marks of missing data from a known sender."""
    left: tuple[Channel, ...] = ()
    right: tuple[Channel, ...] = ()
    """An eye's x, y and, if any, pupil channel: labels, or numbers from 0. If both are empty,
    they are read from the stream's meta-data."""
    units: Literal["pixels", "normalized"] = "pixels"
    """Normalized positions run from 0 to 1 across the screen."""
    origin: Literal["top-left", "bottom-left", "centre"] = "top-left"
    """y points down from the top left, and up from the other two."""
    missing: tuple[float, ...] = ()
    """Values other than NaN that mean no position when x and y both have them."""

    def __post_init__(self) -> None:
        if {len(self.left), len(self.right)} - {0, 2, 3}:
            raise ValueError("`left` and `right` list an eye's x, y and, if any, pupil channel")


_PRESETS = {
    # It sends 0 for an eye that is not tracked, and the link's own mark for one that is not seen.
    "eyelink-app": GazeInlet("EyeLink", left=(0, 1, 4), right=(2, 3, 5), missing=(0.0, MISSING))
}
_UNIT_NAMES = {"pixels": ("pix", "px"), "normalized": ("norm",)}
_PUPIL_TYPES = ("diameter", "area", "size")


class Description(NamedTuple):
    """What a stream says of itself."""

    name: str
    channel_count: int
    channels: Sequence[Mapping[str, str]]
    """The `CHANNEL_KEYS` of each channel, if it describes them."""
    is_text: bool = False


def with_preset(inlet: GazeInlet) -> GazeInlet:
    """The preset, with whatever else the rig gives in its place."""
    if not inlet.preset:
        return inlet
    plain = msgspec.structs.asdict(GazeInlet())
    given = {k: value for k, value in msgspec.structs.asdict(inlet).items() if value != plain[k]}
    return msgspec.structs.replace(_PRESETS[inlet.preset], **given)


class ChannelMap:
    def __init__(
        self, inlet: GazeInlet, stream: Description, screen_px: tuple[int, int] | None
    ) -> None:
        self._inlet, self._stream = inlet, stream
        if stream.is_text:
            raise self._error("holds text, not gaze")
        self._labels = [channel["label"] for channel in stream.channels]
        eyes = {LEFT: inlet.left, RIGHT: inlet.right}
        if not (inlet.left or inlet.right):
            eyes = {LEFT: self._described("left"), RIGHT: self._described("right")}
        self._eyes = {x: [self._index(c) for c in given] for x, given in eyes.items() if given}
        if not self._eyes:
            raise self._error("does not say which channels are gaze; set `left` or `right`")
        if screen_px is None and (inlet.units, inlet.origin) != ("pixels", "top-left"):
            raise self._error("needs the screen's size to give pixels")
        self._screen_px = np.array(screen_px or (0, 0))
        self._check_units()
        self.eye = name_eyes(LEFT in self._eyes, RIGHT in self._eyes)

    def table(self, values: Any, time_s: Floats, stamps_s: Floats) -> Floats:
        """Rows of samples. `stamps_s` are the sender's own, and `time_s` the same on our clock."""
        table = unseen_table(time_s)
        table[:, TRACKER_TIME] = stamps_s
        if TRACKER_TIME_LABEL in self._labels:
            table[:, TRACKER_TIME] = values[:, self._index(TRACKER_TIME_LABEL)]
        for x, channels in self._eyes.items():
            eye = table[:, x : x + 3]
            eye[:, : len(channels)] = values[:, channels]
            place = eye[:, :2]
            for mark in self._inlet.missing:
                eye[(place == mark).all(axis=1)] = np.nan
            eye[~np.isfinite(place).all(axis=1)] = np.nan
            self._to_pixels(place)
        return table

    def _to_pixels(self, place: Floats) -> None:
        width, height = self._screen_px
        if self._inlet.units == "normalized":
            place *= self._screen_px
        if self._inlet.origin != "top-left":
            place *= (1, -1)
            place += (0, height) if self._inlet.origin == "bottom-left" else (width / 2, height / 2)

    def _described(self, eye: str) -> tuple[int, ...]:
        """An eye's channels by the XDF convention, or else those that are given for both eyes."""
        for wanted in ((eye,), ("both", "")):
            kinds = {
                channel["type"].lower(): index
                for index, channel in enumerate(self._stream.channels)
                if channel["eye"].lower() in wanted
            }
            if {"screenx", "screeny"} <= kinds.keys():
                pupil = [kinds[kind] for kind in _PUPIL_TYPES if kind in kinds]
                return (kinds["screenx"], kinds["screeny"], *pupil[:1])
        return ()

    def _index(self, channel: Channel) -> int:
        index = self._labels.index(channel) if channel in self._labels else channel
        if isinstance(index, str) or index >= self._stream.channel_count:
            known = (
                ", ".join(filter(None, self._labels)) or f"0 to {self._stream.channel_count - 1}"
            )
            raise self._error(f"has no channel {channel!r}; it has {known}")
        return index

    def _check_units(self) -> None:
        for x_channel, *_ in self._eyes.values():
            described = self._stream.channels[x_channel : x_channel + 1]
            unit = described[0]["unit"].lower() if described else ""
            if unit and not unit.startswith(_UNIT_NAMES[self._inlet.units]):
                raise self._error(
                    f"gives positions in {unit}, not {self._inlet.units}; set `units` and `origin`"
                )

    def _error(self, cause: str) -> StreamingError:
        return StreamingError(f"the LSL stream {self._stream.name!r} {cause}")
