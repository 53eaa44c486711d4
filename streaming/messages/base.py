"""What every message has."""

import math
from typing import ClassVar

import msgspec

from caromlab.streaming.client import PROTOCOL_VERSION

TYPES: dict[str, type["Message"]] = {}
"""Each topic's type. No topic is a prefix of another, since ZeroMQ subscribes by prefix."""


class Message(msgspec.Struct, kw_only=True):
    """The envelope, which the bus fills in on sending. Unknown fields are ignored."""

    topic: ClassVar[str]

    v: int = PROTOCOL_VERSION
    source: str = ""
    """The sender's name, then `#` and a mark that differs each time it starts."""
    seq: int = 0
    """Counts from 1 for each source and topic, so a subscriber to one topic can see its gaps."""
    t: float = math.nan
    """When it happened, in seconds on the session clock. If not given, when it was sent."""

    def __init_subclass__(cls) -> None:
        TYPES[cls.topic] = cls

    @property
    def sender(self) -> str:
        """The source's name, which stays the same across restarts."""
        return self.source.rpartition("#")[0] or self.source

    def snapshot_key(self) -> str | None:
        """A late joiner gets the newest message for each topic and key. None keeps it out."""
        return None

    def for_recording(self) -> "Message":
        """The message as it is stored: itself, unless it holds what must not be kept."""
        return self
