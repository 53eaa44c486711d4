"""Helpers for tests that talk to a hub or to other processes."""

import ctypes
import sys
import time

import msgpack
import pytest
import zmq

_WINE = sys.platform == "win32" and hasattr(ctypes.windll.ntdll, "wine_get_version")


def not_under_wine(what):
    """Skip a test whose outside tool fails under Wine, with or without caromlab."""
    return pytest.mark.skipif(_WINE, reason=f"{what} does not work under Wine")


def collect(receive, count, timeout_s=60):
    """Call `receive(wait_s)` until it has given at least `count` items."""
    items, deadline = [], time.monotonic() + timeout_s
    while len(items) < count:
        assert time.monotonic() < deadline, f"only {len(items)} of {count} arrived"
        items += receive(0.1)
    return items


def hello(address, **fields):
    """Ask the known port about the session, as a client in any language would."""
    with zmq.Context() as context, context.socket(zmq.REQ) as socket:
        socket.linger, socket.rcvtimeo = 0, 30_000
        socket.connect(f"tcp://{address}")
        socket.send(msgpack.packb({"v": 1} | fields))
        return msgpack.unpackb(socket.recv())
