"""The `[lsl]` and `[tracker.inlet]` tables of a rig file."""

from typing import Annotated, Literal

import msgspec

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


class LslSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Lab Streaming Layer is off until one of these, or the tracker's kind, asks for it."""

    outlets: bool = False
    """Publish gaze, keys, markers and predictions."""
    name: Annotated[str, msgspec.Meta(pattern=r"^[A-Za-z0-9_.-]{1,40}\Z")] = "caromlab"
    """Starts each outlet's name and source id. Give each rig on a network its own."""
    wait_for_recorder_s: Annotated[float, msgspec.Meta(ge=0, le=3600)] = 0.0
    """If over 0, the session starts only when every outlet has a consumer, or stops after this."""
    keys_stream: str = ""
    """The name of a stream to take key presses from, such as a button box's."""
    network: bool = False
    """Find and announce streams on the network, and not only on this machine."""

    def __post_init__(self) -> None:
        if self.wait_for_recorder_s and not self.outlets:
            raise ValueError("`wait_for_recorder_s` needs `outlets = true`")
