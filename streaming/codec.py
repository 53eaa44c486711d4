"""Convert typed messages to and from the bytes that are sent."""

import functools
from typing import Any

import msgspec

from caromlab.streaming.client import plain
from caromlab.streaming.messages.base import TYPES, Message

encode = msgspec.msgpack.Encoder(enc_hook=plain).encode


@functools.cache
def decoder(kind: type[Message]) -> msgspec.msgpack.Decoder[Any]:
    return msgspec.msgpack.Decoder(kind)


def decode(topic: str, payload: bytes) -> Message:
    """Decode a message. An unknown topic raises KeyError, and a malformed message ValueError."""
    try:
        message: Message = decoder(TYPES[topic]).decode(payload)
    except RecursionError:
        raise ValueError("nested too deeply") from None
    return message
