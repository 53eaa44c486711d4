"""Check what arrives at the hub against the protocol."""

import math
from typing import Annotated, Any

import msgspec

from caromlab.streaming.client import PROTOCOL_VERSION
from caromlab.streaming.codec import decode, encode
from caromlab.streaming.messages.base import TYPES
from caromlab.streaming.recorder import Entry

Name = Annotated[str, msgspec.Meta(min_length=1, max_length=256)]
Count = Annotated[int, msgspec.Meta(ge=0, le=2**53)]

_KEPT_BYTES = 256  # Of what has no envelope: enough to see who is sending it.


class _Envelope(msgspec.Struct):
    v: int
    source: Name
    seq: Annotated[int, msgspec.Meta(ge=1, le=2**53)]
    t: Any
    """Checked apart, so that its sender is told, and does not wait for it to be saved."""


_read_envelope = msgspec.msgpack.Decoder(_Envelope).decode


def admit(frames: list[bytes], received: float) -> Entry:
    """Turn whatever frames arrived into an entry, which notes any breach of the protocol."""
    try:
        if len(frames) != 2:
            raise ValueError(f"a message has 2 frames, not {len(frames)}")
        topic, payload = frames[0].decode(), frames[1]
        envelope = _read_envelope(payload)
    except (ValueError, RecursionError) as error:
        topic = frames[0][:_KEPT_BYTES].decode(errors="replace")
        return Entry(topic, "", None, None, received, frames[-1][:_KEPT_BYTES], str(error), None)
    problem = key = None
    t = float(envelope.t) if type(envelope.t) in (float, int) else math.nan
    try:
        if envelope.v != PROTOCOL_VERSION:
            raise ValueError(f"protocol version {envelope.v}, where {PROTOCOL_VERSION} is spoken")
        if not math.isfinite(t):
            raise ValueError("`t` is not a finite time")
        if topic in TYPES:
            message = decode(topic, payload)
            key = message.snapshot_key()
            if (kept := message.for_recording()) is not message:
                payload = encode(kept)
    except ValueError as error:
        problem = str(error)
    return Entry(topic, envelope.source, envelope.seq, t, received, payload, problem, key)
