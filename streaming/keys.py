"""The key that a session needs in order to listen beyond loopback."""

import contextlib
import os
import threading
from collections.abc import Iterator
from pathlib import Path

import zmq
from zmq.utils import z85

from caromlab.streaming.errors import StreamingError

_LOOK_MS = 50


def write_key(path: Path) -> None:
    """Write a new CURVE secret key that only this user can read."""
    try:
        descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
    except FileExistsError:
        raise StreamingError(f"{path}: exists, and a key is never overwritten") from None
    with os.fdopen(descriptor, "wb") as file:
        file.write(zmq.curve_keypair()[1] + b"\n")


@contextlib.contextmanager
def admitting(handler: zmq.Socket[bytes], public_key: bytes) -> Iterator[None]:
    """Let only holders of one key connect to the CURVE servers in the context of a REP socket.

    This is the ZAP handler of ZeroMQ's RFC 27; pyzmq's own needs tornado on Windows. Keep the
    socket open for as long as the servers, because libzmq admits any key without it.
    """
    stop = threading.Event()
    handler.bind("inproc://zeromq.zap.01")
    admitted = [b"CURVE", z85.decode(public_key)]

    def answer() -> None:
        while not stop.is_set():
            if handler.poll(_LOOK_MS):
                version, request, _domain, _address, _identity, *offered = handler.recv_multipart()
                status = (b"200", b"OK") if offered == admitted else (b"400", b"Unknown key")
                handler.send_multipart([version, request, *status, b"", b""])

    thread = threading.Thread(target=answer, daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()
