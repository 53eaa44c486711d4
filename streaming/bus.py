"""A client that sends and receives caromlab's typed messages, in place of dictionaries."""

import math
from collections.abc import Iterable
from typing import Any

import msgspec

from caromlab.streaming.client import DEFAULT_PORT, Client
from caromlab.streaming.codec import decode, encode
from caromlab.streaming.messages.base import Message


class Bus(Client):
    """A `Client` whose `topics` are message types, or None for all. Options are the client's."""

    answered_t = -math.inf
    """The time of the hub's last reply. While a bus is polled, it asks ten times a second."""

    def __init__(
        self,
        address: str = f"127.0.0.1:{DEFAULT_PORT}",
        name: str = "client",
        topics: Iterable[type[Message]] | None = (),
        **options: Any,
    ) -> None:
        names = None if topics is None else [kind.topic for kind in topics]
        super().__init__(address, name, names, **options)

    def send(self, message: Message) -> None:
        """Publish a message without blocking. It is sent with this source's envelope."""
        stamped = msgspec.structs.replace(
            message,
            source=self.source,
            seq=self._next_seq(message.topic),
            t=self.now() if math.isnan(message.t) else message.t,
        )
        self._send(message.topic, encode(stamped))

    def poll(self, timeout_s: float = 0.0) -> list[Message]:
        """Every waiting message, oldest first. If there is none, wait for one."""
        return [message for _, message in self.receive(timeout_s)]

    def _read_status(self, reply: dict[str, Any]) -> None:
        super()._read_status(reply)
        self.answered_t = self.now()

    def _decode(self, topic: str, payload: bytes) -> tuple[int, str, int, Any]:
        message = decode(topic, payload)
        return message.v, message.source, message.seq, message
