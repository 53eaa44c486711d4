"""The hub: forwards every message at once, records it, and tells its source when it is on disk."""

import contextlib
import os
import secrets
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import msgspec

from caromlab.streaming.client import PROTOCOL_VERSION
from caromlab.streaming.errors import StreamingError
from caromlab.streaming.forwarder import Forwarder, Frames, is_echo
from caromlab.streaming.intake import Count, admit
from caromlab.streaming.recorder import Recorder, create_recording

COMMIT_EVERY_S = 0.05

_ANSWER_AT_LEAST_S = 0.002


class Place(NamedTuple):
    """A hub's ports and clock offset. A restarted hub is given those of the hub that died."""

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
    """The centre of a session, through which every message passes.

    It opens a new recording, continues an old one (`resume`), or takes over from a dead hub
    (`place`). It listens on `port` and the next two ports, or on any three free ports if `port` is
    0.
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
        if not 0 <= port <= 65533:
            raise StreamingError(f"a port is a number up to 65533, not {port}")
        self._id = secrets.token_hex(8)
        self._refused: dict[str, str] = {}
        ports = place[:3] if place else [port and port + step for step in range(3)]
        with contextlib.ExitStack() as stack:
            # Ports come first, so that a taken one leaves no empty recording behind.
            self._forwarder = stack.enter_context(contextlib.closing(Forwarder(listen, ports, key)))
            if not (place or resume):
                create_recording(Path(path), settings)
            self._recorder = stack.enter_context(contextlib.closing(Recorder(Path(path))))
            if resume and not place:
                self._recorder.resume(settings)
            self._stack = stack.pop_all()
        control, publish, subscribe = self._forwarder.ports
        offset_s = self._recorder.run.start_s - time.perf_counter()
        self.place = place or Place(control, publish, subscribe, offset_s)
        self.address = f"{self._forwarder.host}:{control}"

    def run(self, running: Callable[[], bool]) -> None:
        """Serve while `running()` holds, then save what has arrived and close."""
        with self._stack:
            self._forwarder.start()
            while running():
                start = time.perf_counter()
                batch = self._forwarder.take()
                self._record(batch)
                behind = len(batch) > 1000 or sum(len(frames[-1]) for frames in batch) > 2**20
                # However slow the disk, waiting requests get as much time as it took.
                busy_s = max(time.perf_counter() - start, _ANSWER_AT_LEAST_S)
                self._answer_until(start if behind else start + COMMIT_EVERY_S, busy_s)
            self._record(self._forwarder.stop())
            self._recorder.finish()

    def _now(self) -> float:
        return time.perf_counter() + self.place.clock_offset_s

    def _record(self, batch: list[Frames]) -> None:
        received = self._now()
        entries = [admit(frames, received) for frames in batch if not is_echo(frames)]
        for entry in entries:
            if entry.problem and entry.source:
                self._refused[entry.source] = f"{entry.topic}: {entry.problem}"
        self._recorder.append(entries)

    def _answer_until(self, until: float, at_least_s: float) -> None:
        control = self._forwarder.control
        latest = max(until, time.perf_counter() + at_least_s)
        while (now := time.perf_counter()) < latest and control.poll(
            max(0, int((until - now) * 1e3))
        ):
            *route, request = control.recv_multipart()
            control.send_multipart([*route, msgspec.msgpack.encode(self._answer(request))])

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
            self._forwarder.echo(request.echo)
        if request.snapshot:
            self._record(self._forwarder.take())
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
    hub, stop = Hub(path, settings or {}, **options), threading.Event()
    with ThreadPoolExecutor(1) as pool:
        served = pool.submit(hub.run, lambda: not stop.is_set())
        try:
            yield hub.address
        finally:
            stop.set()
            served.result()
