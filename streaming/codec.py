"""Typed messages to and from the bytes on the wire."""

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
    """Raises KeyError for a topic that is not ours, and ValueError for a malformed message."""
    try:
        message: Message = decoder(TYPES[topic]).decode(payload)
    except RecursionError:
        raise ValueError("nested too deeply") from None
    return message
