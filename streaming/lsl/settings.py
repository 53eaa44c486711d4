"""The `[lsl]` table of a rig file."""

from typing import Annotated

import msgspec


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
