"""The `[tracker]` table of a rig file."""

import ipaddress
from typing import Annotated, Literal

import msgspec

from caromlab.streaming.lsl.settings import GazeInlet
from caromlab.streaming.messages.gaze import Eye

Kind = Literal["none", "eyelink", "fake-eyelink", "lsl", "replay", "synthetic", "mouse"]
Degrees = Annotated[float, msgspec.Meta(gt=0, le=30)]
Seconds = Annotated[float, msgspec.Meta(ge=0, le=86_400)]


class Faults(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """What goes wrong with the fake EyeLink. Times count from the start of the gaze process."""

    drift_ppm: Annotated[float, msgspec.Meta(ge=-1000, le=1000)] = 0.0
    """How much faster its clock runs."""
    blink_at_s: tuple[Seconds, ...] = ()
    """When the eyes close for 0.15 s."""
    overflow_at_s: tuple[Seconds, ...] = ()
    """When the link loses 0.1 s of samples."""
    unplug_at_s: tuple[Seconds, ...] = ()
    unplugged_s: Seconds = 2.0
    """When the cable is pulled, and for how long."""
    validation_error_deg: Degrees = 0.3
    """The mean error of each validation. The worst point has twice that."""
    transfer: Literal["ok", "short", "hang"] = "ok"
    """How a transfer of its data file ends."""


class TrackerSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Where gaze comes from. No source ever falls back to another."""

    kind: Kind = "none"
    address: str = ""
    """eyelink: the host PC's IP address. It has no default; the makers ship 100.1.1.1."""
    file: str = ""
    """replay, and fake-eyelink if given: the ASC, EDF or XDF file to play."""
    loop: bool = True
    """replay: whether the file starts again at its end. If not, the gaze process ends there."""
    eye: Eye = "right"
    rate_hz: Literal[250, 500, 1000, 2000] = 1000
    """The eyes and rate. A file or an LSL stream has its own."""
    calibration: Literal["H3", "HV3", "HV5", "HV9", "HV13"] = "HV9"
    """An EyeLink's pattern of targets."""
    max_mean_error_deg: Degrees = 0.5
    max_error_deg: Degrees = 1.0
    """The gate that a validation must pass: its mean error, and that of its worst point."""
    max_drift_deg: Degrees = 1.5
    """The largest offset that passes a drift check."""
    seed: Annotated[int, msgspec.Meta(ge=0)] = 0
    """For the noise and blinks of the synthetic eye."""
    inlet: GazeInlet = GazeInlet()
    """lsl, and the replay of an XDF file: the stream, and what its channels mean."""
    faults: Faults = Faults()

    def __post_init__(self) -> None:
        if self.kind == "eyelink":
            try:
                ipaddress.IPv4Address(self.address)
            except ValueError:
                raise ValueError("an eyelink needs `address`, the host PC's IP address") from None
        if self.kind == "replay" and not self.file:
            raise ValueError("a replay needs `file`")
        if self.file and self.kind not in ("replay", "fake-eyelink"):
            raise ValueError(f"`file` is for the kinds replay and fake-eyelink, not {self.kind}")
        if not self.loop and self.kind != "replay":
            raise ValueError(f"`loop` is for the kind replay, not {self.kind}")
        if self.faults != Faults() and self.kind != "fake-eyelink":
            raise ValueError(f"`faults` is for the kind fake-eyelink, not {self.kind}")

    @property
    def is_eyelink(self) -> bool:
        return self.kind in ("eyelink", "fake-eyelink")

    @property
    def gives_gaze(self) -> bool:
        return self.kind != "none"

    @property
    def calibrates(self) -> bool:
        """Whether it calibrates and checks drift in the task window."""
        return self.is_eyelink

    @property
    def keeps_file(self) -> bool:
        """Whether it records to a file of its own, which takes notes on each trial."""
        return self.is_eyelink

    @property
    def follows_mouse(self) -> bool:
        return self.kind == "mouse"

    @property
    def follows_looks(self) -> bool:
        """Whether its gaze is made from `look` messages."""
        return self.kind in ("synthetic", "mouse", "fake-eyelink") and not self.file
