"""The `[monitor]` table of a rig file."""

import ipaddress
from typing import Annotated

import msgspec


class MonitorSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Where the monitor's page is served."""

    enabled: bool = True
    port: Annotated[int, msgspec.Meta(ge=0, le=65535)] = 0
    """0 takes any free port. A fixed one lets an open page go on to the next session."""
    listen: str = "127.0.0.1"
    """The address to listen on. Beyond this machine, even looking needs the link's token."""

    def __post_init__(self) -> None:
        try:
            ipaddress.IPv4Address(self.listen)
        except ValueError:
            raise ValueError(f"`listen` is an IPv4 address, not {self.listen!r}") from None

    @property
    def is_local(self) -> bool:
        return ipaddress.IPv4Address(self.listen).is_loopback
