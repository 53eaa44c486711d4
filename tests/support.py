"""Helpers for tests that talk to a hub."""

import time

import msgpack
import zmq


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
