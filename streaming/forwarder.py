"""The hub's sockets, and the thread that forwards between them.

libzmq forwards without running any Python, and copies each message to a queue for the recorder.
So neither the disk nor the interpreter stands between a source and its subscribers.
"""

import contextlib
import ipaddress
import os
import threading
from collections.abc import Sequence

import zmq

from caromlab.streaming.client import MAX_MESSAGE_BYTES, read_key
from caromlab.streaming.errors import StreamingError
from caromlab.streaming.keys import admitting

Frames = list[bytes]

_BATCH = 10_000
_BATCH_BYTES = 2**23
_RECORDER_QUEUE = 50_000  # When it is full, sources hold their messages back; none is dropped.
_SUBSCRIBER_QUEUE = 20_000
_CURVE_OVERHEAD_BYTES = 33
_EMPTY_MAP = b"\x80"


def is_echo(frames: Frames) -> bool:
    return frames[-1] == _EMPTY_MAP and frames[0].startswith(b"~")


class Forwarder:
    """Binds the control, publish and subscribe `ports`. A port of 0 means any free port."""

    def __init__(
        self, listen: str, ports: Sequence[int], key: str | os.PathLike[str] | None
    ) -> None:
        try:
            address = ipaddress.IPv4Address(listen)
        except ValueError:
            raise StreamingError(f"{listen!r} is not an IPv4 address to listen on") from None
        if not address.is_loopback and key is None:
            raise StreamingError(f"listening on {listen} needs a key; make one with `caromlab key`")
        self.host = "127.0.0.1" if address.is_unspecified else listen
        self._listen, self._key = listen, None if key is None else read_key(key)
        with contextlib.ExitStack() as self._stack:
            self._context = zmq.Context()
            self._context.linger = 0
            self._stack.callback(self._context.destroy)
            if self._key:
                self._zap = self._context.socket(zmq.REP)
                self._stack.enter_context(admitting(self._zap, self._key[0]))
            self._open(ports)
            self._stack = self._stack.pop_all()

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> list[Frames]:
        """Stop forwarding, and return the copies that the recorder has not taken yet."""
        rest: list[Frames] = []
        if self._thread.is_alive():
            self._steer.send(b"TERMINATE")
        while self._thread.is_alive():  # It may be waiting for room in the recorder's queue.
            rest += self.take()
            self._thread.join(0.01)
        while batch := self.take():
            rest += batch
        return rest

    def close(self) -> None:
        self.stop()
        self._stack.close()

    def echo(self, topic: bytes) -> None:
        """Publish an empty message, by which a subscriber learns that it is connected."""
        with contextlib.suppress(zmq.Again):
            self._echoes.send_multipart([topic, _EMPTY_MAP], zmq.DONTWAIT)

    def take(self) -> list[Frames]:
        """Return a batch of copies of the forwarded messages, oldest first."""
        batch: list[Frames] = []
        size = 0
        with contextlib.suppress(zmq.Again):
            while len(batch) < _BATCH and size < _BATCH_BYTES:
                frame = self._copies.recv(zmq.DONTWAIT, copy=False)
                frames = [frame.bytes]
                while frame.more:
                    frame = self._copies.recv(copy=False)
                    frames.append(frame.bytes)
                batch.append(frames)
                size += len(frames[-1])
        return batch

    def _open(self, ports: Sequence[int]) -> None:
        public = [self._context.socket(kind) for kind in (zmq.ROUTER, zmq.PULL, zmq.PUB)]
        self.control, inward, outward = public
        outward.sndhwm, outward.sndbuf = _SUBSCRIBER_QUEUE, 2**18
        self.ports = [self._bind(socket, port) for socket, port in zip(public, ports, strict=True)]
        inward.bind("inproc://echoes")
        self._echoes = self._context.socket(zmq.PUSH)
        self._echoes.connect("inproc://echoes")
        copy, self._copies = self._pair("copies")
        self._steer, steered = self._pair("steering")
        sockets = (inward, outward, copy, steered)
        self._sockets = sockets  # The thread lets go of its arguments when it ends.
        self._thread = threading.Thread(target=zmq.proxy_steerable, args=sockets, daemon=True)

    def _pair(self, name: str) -> tuple[zmq.Socket[bytes], zmq.Socket[bytes]]:
        ends = self._context.socket(zmq.PAIR), self._context.socket(zmq.PAIR)
        ends[0].hwm = ends[1].hwm = _RECORDER_QUEUE // 2
        ends[0].bind(f"inproc://{name}")
        ends[1].connect(f"inproc://{name}")
        return ends

    def _bind(self, socket: zmq.Socket[bytes], port: int) -> int:
        socket.maxmsgsize = MAX_MESSAGE_BYTES + _CURVE_OVERHEAD_BYTES
        if self._key:
            socket.curve_publickey, socket.curve_secretkey = self._key
            socket.curve_server = True
        try:
            socket.bind(f"tcp://{self._listen}:{port or '*'}")
        except zmq.ZMQError as error:
            reason = zmq.strerror(error.errno or 0).lower()
            raise StreamingError(f"cannot listen on {self._listen}:{port}: {reason}") from None
        return int(socket.getsockopt_string(zmq.LAST_ENDPOINT).rpartition(":")[2])
