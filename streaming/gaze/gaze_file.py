"""The contents of an eye-tracker file, in the form that the readers of all formats return."""

import functools
import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from charset_normalizer import from_bytes

from caromlab.streaming.errors import StreamingError
from caromlab.streaming.gaze.pursuit import with_pursuit
from caromlab.streaming.gaze.samples import LEFT, RIGHT, Floats, as_samples, as_table, eye_tracks
from caromlab.streaming.messages.gaze import Eye, EyeEvent, Samples

if TYPE_CHECKING:
    import polars as pl

_ENCODINGS = ["utf_8", "cp1252", "latin_1"]
"""In order of preference. Any bytes are Latin-1, so no message is a reason to refuse a file."""


class Mode(NamedTuple):
    """How a tracker was sampling."""

    rate_hz: float
    eye: Eye


class TrackerMessage(NamedTuple):
    time_s: float
    text: str


class StreamCount(NamedTuple):
    name: str
    type: str
    samples: int


@dataclass
class GazeFile:
    """The contents of an eye-tracker file, or of a part of one. Times are on the file's clock."""

    samples: Samples = field(default_factory=lambda: as_samples([]))
    """The samples, in order of time."""
    events: list[EyeEvent] = field(default_factory=list)
    messages: list[TrackerMessage] = field(default_factory=list)
    block_starts: list[int] = field(default_factory=list)
    """The index of the first sample after each start of recording."""
    rate_hz: float = 0.0
    """The sampling rate of most samples."""
    eye: Eye = "right"
    """The eyes that were tracked at any time."""
    screen_px: tuple[int, int] | None = None
    streams: list[StreamCount] = field(default_factory=list)
    """Every stream of an XDF file, gaze or not."""
    unmapped: str = ""
    """Why the samples of an XDF file's gaze stream have times but no positions, if so."""
    regular: bool = True
    """False for an XDF stream that declares no rate."""
    modes: dict[int, Mode] = field(default_factory=dict)
    """In a whole file, the rate and eyes from the first sample on, and from each change."""
    corners: tuple[int, ...] = (0, 0, 1, 1)
    """The screen's left, top, right and bottom, as an EyeLink's file counted them."""

    def __repr__(self) -> str:
        samples = f"{len(self.samples)} samples at {self.rate_hz:g} Hz"
        return f"<GazeFile: {samples}, eye {self.eye}, {len(self.events)} events>"

    def _repr_html_(self) -> str:
        return self.to_frame()._repr_html_()

    def to_frame(self) -> "pl.DataFrame":
        """Return the samples as a polars frame, with one sample in each row."""
        import polars as pl

        return pl.from_numpy(self.samples)

    def events_with_pursuit(self, px_per_deg: float) -> list[EyeEvent]:
        """Return the events with pursuit cut out of the fixations. `events` is not changed."""
        if not 1 <= px_per_deg <= 1000:
            raise StreamingError(f"px_per_deg must be from 1 to 1000, not {px_per_deg:g}")
        return with_pursuit(self.events, eye_tracks(self.samples), px_per_deg)

    def add_message(self, stamp_ms: float, text: str) -> None:
        """Take in an EyeLink's message. A leading integer says how long ago it happened."""
        first, *rest = text.split(None, 1) or [""]
        if rest and len(first) < 10 and first.removeprefix("-").isdecimal():
            stamp_ms, text = stamp_ms - int(first), rest[0]
            first = text.split(None, 1)[0]
        self.messages.append(TrackerMessage(stamp_ms / 1000, text))
        # GAZE_COORDS is what the tracker itself used, so it overrules the experiment's claim.
        name = first.upper()
        if name == "GAZE_COORDS" or (name == "DISPLAY_COORDS" and not self.screen_px):
            self._set_screen(text.partition("\n")[0].split()[-4:])

    def _set_screen(self, words: Sequence[str]) -> None:
        try:
            left, top, right, bottom = (round(float(word.replace(",", "."))) for word in words)
        except (ValueError, OverflowError):
            return  # Anyone can write a message, so this one is not a reason to refuse the file.
        # Some programs give the last pixel and some the size. Screens have even sizes.
        width, height = (abs(span) + span % 2 for span in (right - left, bottom - top))
        if min(width, height) > 0 and max(width, height, abs(left), abs(top)) < 2**20:
            self.screen_px, self.corners = (width, height), (left, top, right, bottom)

    def finish_stretch(self) -> "GazeFile":
        """Shift positions to count from the top left, and return a new, empty stretch."""
        left, top, right, bottom = self.corners
        x_sign, y_sign = math.copysign(1, right - left), math.copysign(1, bottom - top)
        self.move((x_sign, y_sign), (-x_sign * left, -y_sign * top))
        return GazeFile(
            rate_hz=self.rate_hz, eye=self.eye, screen_px=self.screen_px, corners=self.corners
        )

    def move(self, scale: Sequence[float], shift_px: Sequence[float] = (0, 0)) -> None:
        """Scale and then shift the x and y of every sample and event."""
        if (*scale, *shift_px) == (1, 1, 0, 0):
            return
        table = as_table(self.samples)
        for x in (LEFT, RIGHT):
            table[:, x : x + 2] = table[:, x : x + 2] * scale + shift_px
        for e in self.events:
            e.x_px, e.end_x_px = (scale[0] * x + shift_px[0] for x in (e.x_px, e.end_x_px))
            e.y_px, e.end_y_px = (scale[1] * y + shift_px[1] for y in (e.y_px, e.end_y_px))


@functools.lru_cache(4096)
def decode_message(raw: bytes) -> str:
    """Decode a tracker's message. Each message may have a different encoding."""
    if raw.isascii():
        return raw.decode()
    readings = from_bytes(
        raw, steps=1, threshold=math.inf, cp_isolation=_ENCODINGS, preemptive_behaviour=False
    )
    return next(str(r) for name in _ENCODINGS for r in readings if name in r.could_be_from_charset)


def overall_mode(samples: Mapping[Mode, int]) -> Mode:
    """The rate of most samples, and every eye that has any."""
    rates: Counter[float] = Counter()
    for mode, count in samples.items():
        rates[mode.rate_hz] += count
    eyes = {mode.eye for mode, count in samples.items() if count} or {[*samples][-1].eye}
    return Mode(
        max(reversed(rates), key=rates.__getitem__), "both" if len(eyes) > 1 else eyes.pop()
    )


def join_parts(parts: Sequence[GazeFile]) -> GazeFile:
    """Join a file's stretches. If the screen's size changed, scale all to the last size."""
    last = parts[-1]
    whole = GazeFile(screen_px=last.screen_px, streams=last.streams)
    counts: Counter[Mode] = Counter()
    offset = 0
    for part in parts:
        if part.screen_px and last.screen_px:
            part.move([new / old for new, old in zip(last.screen_px, part.screen_px, strict=True)])
        whole.events += part.events
        whole.messages += part.messages
        whole.block_starts += [offset + start for start in part.block_starts]
        whole.regular &= part.regular
        mode = Mode(part.rate_hz, part.eye)
        if len(part.samples) and mode != next(reversed(whole.modes.values()), None):
            whole.modes[offset] = mode
        counts[mode] += len(part.samples)
        offset += len(part.samples)
    whole.samples = as_samples(np.concatenate([as_table(part.samples) for part in parts]))
    whole.rate_hz, whole.eye = overall_mode(counts)
    return whole


def blank_unseen(table: Floats) -> None:
    """Set an unseen eye's values to NaN. An EyeLink gives it no position, or a pupil of 0."""
    for x in (LEFT, RIGHT):
        unseen = ~np.isfinite(table[:, x] + table[:, x + 1]) | (table[:, x + 2] == 0)
        if unseen.any():
            table[unseen, x : x + 3] = np.nan


def fit_screen(size_px: tuple[int, int] | None, screen_px: tuple[int, int]) -> tuple[float, ...]:
    """The scale and the x and y shifts that centre a file's screen, whole, in another."""
    width, height = size_px or screen_px
    scale = min(screen_px[0] / width, screen_px[1] / height)
    return scale, (screen_px[0] - scale * width) / 2, (screen_px[1] - scale * height) / 2
