"""The key that a session needs in order to listen beyond loopback."""

import os
from pathlib import Path

import zmq

from caromlab.streaming.errors import StreamingError


def write_key(path: Path) -> None:
    """Write a new CURVE secret key that only this user can read."""
    try:
        descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
    except FileExistsError:
        raise StreamingError(f"{path}: exists, and a key is never overwritten") from None
    with os.fdopen(descriptor, "wb") as file:
        file.write(zmq.curve_keypair()[1] + b"\n")


class OnlyKey:
    """The credentials provider, in pyzmq's terms, that admits holders of one key."""

    def __init__(self, public: bytes) -> None:
        self._public = public

    def callback(self, domain: str, key: bytes) -> bool:
        return key == self._public
