"""What every reader of an eye-tracker file gives."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from caromlab.streaming.gaze.samples import LEFT, RIGHT, Floats, as_samples
from caromlab.streaming.messages.gaze import Eye, EyeEvent, Samples

if TYPE_CHECKING:
    import polars as pl


class TrackerMessage(NamedTuple):
    time_s: float
    text: str


class StreamCount(NamedTuple):
    name: str
    type: str
    samples: int


@dataclass
class GazeFile:
    """A file, or a stretch of one. All times are seconds on the file's own clock."""

    samples: Samples = field(default_factory=lambda: as_samples([]))
    """In order of time."""
    events: list[EyeEvent] = field(default_factory=list)
    messages: list[TrackerMessage] = field(default_factory=list)
    block_starts: list[int] = field(default_factory=list)
    """The index of the first sample after each start of recording."""
    rate_hz: float = 0.0
    eye: Eye = "right"
    screen_px: tuple[int, int] | None = None
    streams: list[StreamCount] = field(default_factory=list)
    """Every stream of an XDF file, gaze or not."""
    unmapped: str = ""
    """Why the samples of an XDF file's gaze stream have times but no positions, if so."""

    def __repr__(self) -> str:
        samples = f"{len(self.samples)} samples at {self.rate_hz:g} Hz"
        return f"<GazeFile: {samples}, eye {self.eye}, {len(self.events)} events>"

    def _repr_html_(self) -> str:
        return self.to_frame()._repr_html_()

    def to_frame(self) -> "pl.DataFrame":
        """The samples, one in each row."""
        import polars as pl

        return pl.from_numpy(self.samples)

    def add_message(self, stamp_ms: float, text: str) -> None:
        """Take in an EyeLink's message. A leading integer says how long ago it happened."""
        words = text.split()
        if len(words) > 1 and len(words[0]) < 10 and words[0].removeprefix("-").isdecimal():
            stamp_ms -= int(words.pop(0))
            text = text.split(None, 1)[1]
        self.messages.append(TrackerMessage(stamp_ms / 1000, text))
        # GAZE_COORDS is what the tracker itself used, so it overrules the experiment's claim.
        name = words[0].upper() if words else ""
        if name == "GAZE_COORDS" or (name == "DISPLAY_COORDS" and not self.screen_px):
            self.screen_px = _screen_size(words[-4:]) or self.screen_px


def _screen_size(corners: Sequence[str]) -> tuple[int, int] | None:
    try:
        left, top, right, bottom = (round(float(word.replace(",", "."))) for word in corners)
    except (ValueError, OverflowError):
        return None  # Anyone can write a message, so this one is not a reason to refuse the file.
    # Some programs give the last pixel and some the size. Screens have even sizes.
    width, height = (span + span % 2 for span in (right - left, bottom - top))
    return (width, height) if 0 < min(width, height) <= max(width, height) < 2**20 else None


def join_parts(parts: Sequence[GazeFile]) -> GazeFile:
    offsets = np.cumsum([0] + [len(part.samples) for part in parts]).tolist()
    return GazeFile(
        np.concatenate([part.samples.view(np.uint8) for part in parts]).view(
            parts[0].samples.dtype
        ),
        [event for part in parts for event in part.events],
        [message for part in parts for message in part.messages],
        [offsets[i] + start for i, part in enumerate(parts) for start in part.block_starts],
        parts[-1].rate_hz,
        parts[-1].eye,
        parts[-1].screen_px,
        parts[-1].streams,
    )


def blank_unseen(table: Floats) -> None:
    """An EyeLink gives an eye that it cannot see no position, and a pupil of 0."""
    for x in (LEFT, RIGHT):
        unseen = ~np.isfinite(table[:, x] + table[:, x + 1]) | (table[:, x + 2] == 0)
        if unseen.any():
            table[unseen, x : x + 3] = np.nan


def fit_screen(size_px: tuple[int, int] | None, screen_px: tuple[int, int]) -> tuple[float, ...]:
    """The scale and the x and y shifts that centre a file's screen, whole, in another."""
    width, height = size_px or screen_px
    scale = min(screen_px[0] / width, screen_px[1] / height)
    return scale, (screen_px[0] - scale * width) / 2, (screen_px[1] - scale * height) / 2
