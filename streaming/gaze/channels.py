"""Convert the channels of another program's LSL gaze stream, live or in a file, to samples."""

import re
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

CHANNEL_KEYS = ("label", "eye", "type", "metatype", "unit", "coordinate_system")
OWN_SOURCE_MARK = "@caromlab"
"""Ends the source id of our outlets, so that a search for any gaze stream passes over them."""
TRACKER_TIME_LABEL = "tracker_time_s"

Channel = Annotated[int, msgspec.Meta(ge=0)] | str


class GazeInlet(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """An LSL gaze stream, live or in an XDF file."""

    stream: str = ""
    """The stream's name or source id. If empty, the preset's, or the only one of type Gaze."""
    preset: Literal["", "eyelink-app", "gazepoint", "tobii-pro", "tobiilsl"] = ""
    """Takes the channels, units and marks of missing data from a known sender."""
    left: tuple[Channel, ...] = ()
    right: tuple[Channel, ...] = ()
    """An eye's x, y and, if any, pupil channel: labels, or numbers from 0. If both are empty,
    they are read from the stream's meta-data."""
    units: Literal["", "pixels", "normalized", "percent"] = ""
    """Across the screen, normalized positions run from 0 to 1, and percent from 0 to 100. If empty,
    the stream's own unit, or else pixels."""
    origin: Literal["top-left", "bottom-left", "centre"] = "top-left"
    """y points down from the top left, and up from the other two."""
    missing: tuple[float, ...] = ()
    """Values other than NaN that mean no position when x and y both have them."""
    validity: Channel | tuple[Channel, ...] = ()
    """A channel that is over 0 while the position is valid, or the left eye's and the right's."""
    confidence: Channel | tuple[Channel, ...] = ()
    """Likewise, for the tracker's confidence. If either is empty, it is read from the meta-data."""
    min_confidence: float = 0.6
    """A sample with less confidence has no position."""

    def __post_init__(self) -> None:
        if {len(self.left), len(self.right)} - {0, 2, 3}:
            raise ValueError("`left` and `right` list an eye's x, y and, if any, pupil channel")
        if max(len(_listed(self.validity)), len(_listed(self.confidence))) > 2:
            raise ValueError("`validity` and `confidence` name one channel, or one for each eye")


def _listed(channels: Channel | tuple[Channel, ...]) -> tuple[Channel, ...]:
    return (channels,) if isinstance(channels, int | str) else channels


_PRESETS = {
    # It sends 0 for an eye that is not tracked, and the link's own mark for one that is not seen.
    "eyelink-app": GazeInlet("EyeLink", left=(0, 1, 4), right=(2, 3, 5), missing=(0.0, MISSING)),
    # The channels of these are found by their labels or types.
    **dict.fromkeys(("gazepoint", "tobii-pro", "tobiilsl"), GazeInlet(units="normalized")),
}

_MAKERS_LABELS = (
    # An eye's x, y and pupil, and then the flags that must all be set.
    (
        "{eye}_gaze_point_on_display_area[^a-z]*[0x]",  # The Tobii Pro SDK's names.
        "{eye}_gaze_point_on_display_area[^a-z]*[1y]",
        "{eye}_pupil_diameter",
        "{eye}_gaze_point_validity",
    ),
    ("{e}pogx", "{e}pogy", "{e}pd", "{e}pogv"),  # Gazepoint's point of gaze: each eye's own,
    ("bpogx", "bpogy", "{e}pd", "bpogv", "{e}pv"),  # the best of the two,
    ("fpogx", "fpogy", "{e}pd", "fpogv", "{e}pv"),  # and that of its fixation filter.
)
_PUPIL_TYPES = ("diameter", "area", "size", "pupilsize")
_UNIT_WORDS = {
    "pixels": "|pix.*|px",
    # Tobii's senders give fractions of the screen these names. So does Gazepoint's, as `percent`.
    "normalized": "screencoords|device|percent",
}
_PHYSICAL_UNIT = r"deg.*|°|rad.*|dva|[cm]?m|.*met(er|re)s?|inch.*"
_SPANS = {"pixels": (1.5, np.inf), "normalized": (0, 3), "percent": (1.5, 300)}
"""For each unit, the range in which the median position must lie."""


class Description(NamedTuple):
    """The meta-data of an LSL stream."""

    name: str
    channel_count: int
    channels: Sequence[Mapping[str, str]]
    """The `CHANNEL_KEYS` of each channel, if it describes them."""
    is_text: bool = False


def with_preset(inlet: GazeInlet) -> GazeInlet:
    """Return the inlet's preset, overridden by any settings that the rig gives."""
    if not inlet.preset:
        return inlet
    plain = msgspec.structs.asdict(GazeInlet())
    given = {k: value for k, value in msgspec.structs.asdict(inlet).items() if value != plain[k]}
    return msgspec.structs.replace(_PRESETS[inlet.preset], **given)


class _EyeChannels(NamedTuple):
    values: list[int]
    """x, y and, if any, pupil."""
    validity: list[int]
    confidence: list[int]


class ChannelMap:
    """Picks each eye's channels. `table` gives positions in the stream's own units."""

    def __init__(self, inlet: GazeInlet, stream: Description) -> None:
        self._inlet, self._stream = inlet, stream
        if stream.is_text:
            raise _error(stream, "holds text, not gaze")
        self._channels = [
            {key: channel.get(key, "").strip().lower() for key in CHANNEL_KEYS}
            for channel in stream.channels[: stream.channel_count]
        ]
        self._labels = [channel["label"] for channel in stream.channels]
        self._eyes = self._find_eyes()
        if not self._eyes:
            raise _error(stream, "does not say which channels are gaze; set `left` or `right`")
        places = [index for eye in self._eyes.values() for index in eye.values[:2]]
        if any(re.match("world|scene|camera", self._says(i, "coordinate_system")) for i in places):
            raise _error(
                stream,
                "gives positions in a head-mounted scene camera, not on the screen; map them to"
                " the screen in the tracker's own software (as by markers on its corners), and"
                " send the result as a stream",
            )
        self.unit = self._says(places[0], "unit")
        self.eye = name_eyes(LEFT in self._eyes, RIGHT in self._eyes)

    def table(self, values: Any, time_s: Floats, stamps_s: Floats) -> Floats:
        """Rows of samples. `stamps_s` are the sender's own, and `time_s` the same on our clock."""
        table = unseen_table(time_s)
        table[:, TRACKER_TIME] = stamps_s
        if TRACKER_TIME_LABEL in self._labels:
            table[:, TRACKER_TIME] = values[:, self._index(TRACKER_TIME_LABEL)]
        for x, channels in self._eyes.items():
            eye = table[:, x : x + 3]
            eye[:, : len(channels.values)] = values[:, channels.values]
            unseen = ~np.isfinite(eye[:, :2]).all(axis=1)
            for mark in self._inlet.missing:
                unseen |= (eye[:, :2] == mark).all(axis=1)
            for index in channels.validity:
                unseen |= ~(values[:, index] > 0)
            for index in channels.confidence:
                unseen |= values[:, index] < self._inlet.min_confidence
            eye[unseen] = np.nan
            eye[eye[:, 2] <= 0, 2] = np.nan
        return table

    def _find_eyes(self) -> dict[int, _EyeChannels]:
        inlet, eyes = self._inlet, {}
        for side, (x, eye) in enumerate(((LEFT, "left"), (RIGHT, "right"))):
            values, flags = self._by_label(eye)
            if inlet.left or inlet.right:
                named = [self._index(channel) for channel in (inlet.left, inlet.right)[side]]
                values, flags = named, flags if named[:2] == values[:2] else []
            if values := values or ([] if inlet.left or inlet.right else self._by_type(eye)):
                validity = self._named(inlet.validity, side) or flags
                confidence = self._named(inlet.confidence, side)
                eyes[x] = _EyeChannels(
                    values,
                    validity or self._beside(values[1], eye, "validity"),
                    confidence or self._beside(values[1], eye, "confidence"),
                )
        return eyes

    def _by_label(self, eye: str) -> tuple[list[int], list[int]]:
        """An eye's values and flags, if the stream has the labels of a known maker."""
        for patterns in _MAKERS_LABELS:
            x, y, pupil, *flags = (
                self._matching("label", pattern.format(eye=eye, e=eye[0]))[:1]
                for pattern in patterns
            )
            if x and y:
                return x + y + pupil, [index for flag in flags for index in flag]
        return [], []

    def _by_type(self, eye: str) -> list[int]:
        """An eye's values by the XDF convention. Both eyes may share one position."""
        apart = self._typed("left", "screenx") or self._typed("right", "screenx")
        x, y = (self._typed(eye if apart else "both|", kind) for kind in ("screenx", "screeny"))
        pupils = [
            index
            for whose in (eye, "both|")
            for kind in _PUPIL_TYPES
            for index in self._typed(whose, kind)[-1:]
        ]
        return [x[-1], y[-1], *pupils[:1]] if x and y else []

    def _beside(self, index: int, eye: str, kind: str) -> list[int]:
        """The channel of a type that goes with a position: the nearest, if there are several."""
        eye = said if (said := self._says(index, "eye")) in ("left", "right") else eye
        found = self._typed(eye, kind) or self._typed("both|", kind)
        return sorted(found, key=lambda other: abs(other - index))[:1]

    def _named(self, channels: Channel | tuple[Channel, ...], side: int) -> list[int]:
        return [self._index(channel) for channel in (2 * _listed(channels))[side : side + 1]]

    def _typed(self, eye: str, kind: str) -> list[int]:
        # Pupil Labs' relay writes a channel's type as `metatype`.
        typed = {*self._matching("type", kind), *self._matching("metatype", kind)}
        return [index for index in self._matching("eye", eye) if index in typed]

    def _matching(self, key: str, pattern: str) -> list[int]:
        return [i for i, says in enumerate(self._channels) if re.fullmatch(pattern, says[key])]

    def _says(self, index: int, key: str) -> str:
        return self._channels[index][key] if index < len(self._channels) else ""

    def _index(self, channel: Channel) -> int:
        index = self._labels.index(channel) if channel in self._labels else channel
        count = self._stream.channel_count
        if isinstance(index, str) or index >= count:
            known = ", ".join(filter(None, self._labels)) or f"0 to {count - 1}"
            raise _error(self._stream, f"has no channel {channel!r}; it has {known}")
        return index


class PixelMap(ChannelMap):
    """Converts a stream's positions to screen pixels.

    Streams often misname their units, so the first `least` positions are checked against the unit.
    """

    def __init__(
        self,
        inlet: GazeInlet,
        stream: Description,
        screen_px: tuple[int, int] | None,
        least: int = 1,
    ) -> None:
        super().__init__(inlet, stream)
        if re.fullmatch(_PHYSICAL_UNIT, self.unit):
            raise _error(stream, f"gives positions in {self.unit}; send pixels, or 0 to 1")
        meant = (units for units, words in _UNIT_WORDS.items() if re.fullmatch(words, self.unit))
        self._units: str = inlet.units or next(meant, "")
        # Senders of normalized positions differ in their origin, so the rig must speak.
        if not self._units or (self.unit.startswith("norm") and self._units == "pixels"):
            cause = f"gives positions in {self.unit}, not pixels; set `units` and `origin`"
            raise _error(stream, cause)
        if screen_px is None and (self._units, inlet.origin) != ("pixels", "top-left"):
            raise _error(stream, "needs the screen's size to give pixels")
        size_px = np.array(screen_px or (0, 0), float)
        scale = {"pixels": 1, "normalized": size_px, "percent": size_px / 100}[self._units]
        self._scale = scale * np.array([1, 1 if inlet.origin == "top-left" else -1])
        corner = {"top-left": (0, 0), "bottom-left": (0, 1), "centre": (0.5, 0.5)}[inlet.origin]
        self._origin_px = size_px * corner
        self._least, self._spans = least, np.empty(0)

    def table(self, values: Any, time_s: Floats, stamps_s: Floats) -> Floats:
        table = super().table(values, time_s, stamps_s)
        places = [table[:, x : x + 2] for x in self._eyes]
        if len(self._spans) < self._least:
            self._judge_units(np.concatenate(places))
        for place in places:
            place *= self._scale
            place += self._origin_px
        return table

    def _judge_units(self, places: Floats) -> None:
        x, y = places.T
        real = ~np.isnan(x) & ((x != y) | (x % 1 != 0))  # Marks for no gaze are like -1, -1.
        spans = np.append(self._spans, np.abs(places[real]).max(axis=1))
        low, high = _SPANS[self._units]
        if len(spans) >= self._least and not low <= (span := np.median(spans)) <= high:
            cause = f"has positions of about {span:.3g}, which are not {self._units}; set `units`"
            raise _error(self._stream, cause)
        self._spans = spans[: self._least]


def _error(stream: Description, cause: str) -> StreamingError:
    return StreamingError(f"the LSL stream {stream.name!r} {cause}")
