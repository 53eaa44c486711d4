"""The hub: forwards every message at once, records it, and tells its source when it is on disk.

libzmq forwards on a thread that never runs Python, and copies each message to the recorder's
queue. So neither the disk nor the interpreter stands between a source and its subscribers.
"""

import contextlib
import ipaddress
import os
import secrets
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import msgspec
import zmq

from caromlab.streaming.client import MAX_MESSAGE_BYTES, PROTOCOL_VERSION, read_key
from caromlab.streaming.errors import StreamingError
from caromlab.streaming.intake import Count, admit
from caromlab.streaming.keys import OnlyKey
from caromlab.streaming.recorder import Recorder, create_recording

COMMIT_EVERY_S = 0.05

_BATCH = 10_000
_BATCH_BYTES = 2**25
_RECORDER_QUEUE = 50_000  # When it is full, sources hold their messages back; none is dropped.
_SUBSCRIBER_QUEUE = 20_000


class Place(NamedTuple):
    """Where and when a hub runs. A restarted hub takes the place of the dead one."""

    control_port: int
    publish_port: int
    subscribe_port: int
    clock_offset_s: float


class _Request(msgspec.Struct):
    v: int
    id: Count = 0
    source: str = ""
    saved: Annotated[dict[str, Count], msgspec.Meta(max_length=1000)] = {}
    echo: Annotated[bytes, msgspec.Meta(max_length=64)] | None = None
    snapshot: bool = False


class Hub:
    """Opens a new recording, goes on with one (`resume`), or takes a dead hub's `place`.

    It listens on `port` and the next two, or with port 0 on any three that are free.
    """

    def __init__(
        self,
        path: str | os.PathLike[str],
        settings: Mapping[str, Any],
        *,
        port: int = 0,
        listen: str = "127.0.0.1",
        key: str | os.PathLike[str] | None = None,
        resume: bool = False,
        place: Place | None = None,
    ) -> None:
        if not _address(listen).is_loopback and key is None:
            raise StreamingError(f"listening on {listen} needs a key; make one with `caromlab key`")
        if not 0 <= port <= 65533:
            raise StreamingError(f"a port is a number up to 65533, not {port}")
        self._listen, self._key = listen, None if key is None else read_key(key)
        self._id = secrets.token_hex(8)
        self._refused: dict[str, str] = {}
        with contextlib.ExitStack() as self._stack:
            self._context = zmq.Context()
            self._context.linger = 0
            self._stack.callback(self._context.destroy)
            ports = self._open_sockets(
                place[:3] if place else [port and port + i for i in range(3)]
            )
            if not (place or resume):
                create_recording(Path(path), settings)
            self._recorder = Recorder(Path(path))
            self._stack.callback(self._recorder.close)
            if resume and not place:
                self._recorder.resume(settings)
            self.place = place or Place(*ports, self._recorder.run.start_s - time.perf_counter())
            self._stack = self._stack.pop_all()
        host = "127.0.0.1" if _address(listen).is_unspecified else listen
        self.address = f"{host}:{self.place.control_port}"

    def run(self, running: Callable[[], bool]) -> None:
        """Serve while `running()` holds, then save what has arrived and close."""
        with self._stack:
            with self._forwarding():
                while running():
                    behind = self._record()
                    self._answer_for(0 if behind else COMMIT_EVERY_S)
            while self._record():
                pass
            self._recorder.finish()

    def _now(self) -> float:
        return time.perf_counter() + self.place.clock_offset_s

    def _open_sockets(self, ports: Any) -> tuple[int, int, int]:
        if self._key:
            from zmq.auth.thread import ThreadAuthenticator

            authenticator = ThreadAuthenticator(self._context)
            authenticator.start()
            self._stack.callback(authenticator.stop)
            authenticator.configure_curve_callback("*", OnlyKey(self._key[0]))
        self._control, self._in = self._context.socket(zmq.ROUTER), self._context.socket(zmq.PULL)
        self._out = self._context.socket(zmq.PUB)
        self._out.sndhwm, self._out.sndbuf = _SUBSCRIBER_QUEUE, 2**18
        self._in.bind("inproc://echoes")
        self._echoes = self._context.socket(zmq.PUSH)
        self._echoes.connect("inproc://echoes")
        self._copy, self._copies = self._pair("copies", _RECORDER_QUEUE // 2)
        self._steer, self._steered = self._pair("steering", 1)
        return (
            self._bind(self._control, ports[0]),
            self._bind(self._in, ports[1]),
            self._bind(self._out, ports[2]),
        )

    def _pair(self, name: str, queue: int) -> tuple[zmq.Socket[bytes], zmq.Socket[bytes]]:
        ends = self._context.socket(zmq.PAIR), self._context.socket(zmq.PAIR)
        ends[0].hwm = ends[1].hwm = queue
        ends[0].bind(f"inproc://{name}")
        ends[1].connect(f"inproc://{name}")
        return ends

    def _bind(self, socket: zmq.Socket[bytes], port: int) -> int:
        socket.maxmsgsize = MAX_MESSAGE_BYTES + 64  # CURVE adds 33 bytes to a frame.
        if self._key:
            socket.curve_publickey, socket.curve_secretkey = self._key
            socket.curve_server = True
        try:
            socket.bind(f"tcp://{self._listen}:{port or '*'}")
        except zmq.ZMQError as error:
            reason = zmq.strerror(error.errno or 0).lower()
            raise StreamingError(f"cannot listen on {self._listen}:{port}: {reason}") from None
        return int(socket.getsockopt_string(zmq.LAST_ENDPOINT).rpartition(":")[2])

    @contextlib.contextmanager
    def _forwarding(self) -> Iterator[None]:
        sockets = (self._in, self._out, self._copy, self._steered)
        proxy = threading.Thread(target=zmq.proxy_steerable, args=sockets, daemon=True)
        proxy.start()
        record = True
        try:
            yield
        except BaseException:
            record = False
            raise
        finally:
            self._steer.send(b"TERMINATE")
            while proxy.is_alive():  # It may be waiting for room in the recorder's queue.
                self._record() if record else self._take()
                proxy.join(0.01)

    def _take(self) -> list[list[bytes]]:
        batch: list[list[bytes]] = []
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

    def _record(self) -> bool:
        """Commit a batch, and say whether more is waiting."""
        batch = self._take()
        received = self._now()
        entries = [admit(frames, received) for frames in batch if not frames[0].startswith(b"~")]
        for entry in entries:
            if entry.problem and entry.source:
                self._refused[entry.source] = f"{entry.topic}: {entry.problem}"
        if entries:
            self._recorder.append(entries)
        return len(batch) > 1000 or (len(batch) > 0 and sum(len(f[-1]) for f in batch) > 2**20)

    def _answer_for(self, duration_s: float) -> None:
        until = time.perf_counter() + duration_s
        while self._control.poll(max(0, int((until - time.perf_counter()) * 1000))):
            *route, request = self._control.recv_multipart()
            self._control.send_multipart([*route, msgspec.msgpack.encode(self._answer(request))])
            if time.perf_counter() > until + 0.01:
                return

    def _answer(self, frame: bytes) -> dict[str, Any]:
        try:
            request = msgspec.msgpack.decode(frame, type=_Request)
        except (ValueError, RecursionError) as error:
            return {"v": PROTOCOL_VERSION, "error": f"not a request: {error}"}
        if request.v != PROTOCOL_VERSION:
            error_text = f"it speaks protocol {PROTOCOL_VERSION}, and this client {request.v}"
            return {"v": PROTOCOL_VERSION, "error": error_text}
        reply: dict[str, Any] = self.place._asdict()
        if request.echo and request.echo.startswith(b"~"):
            with contextlib.suppress(zmq.Again):
                self._echoes.send_multipart([request.echo, b"\x80"], zmq.DONTWAIT)
        if request.snapshot:
            self._record()
            reply["snapshot"] = self._recorder.snapshot()
        saved = {t: self._recorder.saved(request.source, t, n) for t, n in request.saved.items()}
        return reply | {
            "v": PROTOCOL_VERSION,
            "id": request.id,
            "hub": self._id,
            "recording": self._recorder.run.recording,
            "source": request.source,
            "saved": saved,
            "refused": self._refused.pop(request.source, None),
            "now": self._now(),
        }


@contextlib.contextmanager
def running_hub(
    path: str | os.PathLike[str], settings: Mapping[str, Any] | None = None, **options: Any
) -> Iterator[str]:
    """Run a hub on a thread of this process, and give its address. Options are `Hub`'s."""
    from concurrent.futures import ThreadPoolExecutor

    hub, stop = Hub(path, settings or {}, **options), threading.Event()
    with ThreadPoolExecutor(1) as pool:
        served = pool.submit(hub.run, lambda: not stop.is_set())
        try:
            yield hub.address
        finally:
            stop.set()
            served.result()


def _address(listen: str) -> ipaddress.IPv4Address:
    try:
        return ipaddress.IPv4Address(listen)
    except ValueError:
        raise StreamingError(f"{listen!r} is not an IPv4 address to listen on") from None
