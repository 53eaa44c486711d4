"""A client for a caromlab session. Copy this one file next to your experiment.

It needs Python 3.10 or later, pyzmq and msgpack, and nothing else of caromlab.

    with Client("127.0.0.1:5770", "my-display", topics=["prediction"]) as client:
        while True:
            for topic, message in client.receive(timeout_s=1):
                print(message["model"], message["belief"])

A client belongs to one thread and starts none. It does its housekeeping (acknowledgements,
reconnection) inside `publish`, `receive` and `flush`, so call one of them regularly.
"""

from __future__ import annotations

import contextlib
import os
import secrets
import time
import warnings
from collections import deque
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, TypeVar

import msgpack
import zmq

PROTOCOL_VERSION = 1
DEFAULT_PORT = 5770
MAX_MESSAGE_BYTES = 2**20
MAX_UNSAVED_BYTES = 2**28

_STATUS_EVERY_S = 0.1
_HEALTH_EVERY_S = 1.0
_PATIENCE = 20  # Status replies with nothing newly saved, after which the link counts as broken.
_MOST_AT_ONCE = 50_000  # So that `receive` returns even under a flood.
# A subscriber never sends, so only probes tell it that the hub gave up on a pulled cable.
_PROBES = {"TCP_KEEPALIVE": 1, "TCP_KEEPALIVE_IDLE": 2, "TCP_KEEPALIVE_INTVL": 2}
# Plain ints: arithmetic on pyzmq's enums takes longer than a send.
_NOW, _MORE, _POLLIN = int(zmq.DONTWAIT), int(zmq.SNDMORE), int(zmq.POLLIN)

C = TypeVar("C", bound="Client")


class HubError(ConnectionError):
    """The hub cannot be reached, or cannot take what was sent."""


def read_key(path: str | os.PathLike[str]) -> tuple[bytes, bytes]:
    """The public and secret key in a file that `caromlab key` wrote."""
    secret = Path(path).read_bytes().strip()
    try:
        return zmq.curve_public(secret), secret
    except (ValueError, zmq.ZMQError):
        raise HubError(f"{path}: not a key file; make one with `caromlab key`") from None


class Client:
    """A connection to a running session, to send messages and to receive them.

    Use it in your own experiment or display. The client keeps each message that it sends until
    the session has saved it, and reconnects by itself. It starts no thread, so call `publish`,
    `receive` or `flush` regularly, always from the same thread.

    Parameters
    ----------
    address
        The host and port of the session's hub, which the session prints as it starts.
    name
        The name of this client in the recording.
    topics
        The topics to receive. The default is no topic, and None means every topic.
    key
        The session's key file, if it has one.
    display
        Keep only a short queue, so that the client skips to the present after a stall.
    timeout_s
        How long to wait for the hub before raising a `ConnectionError`.

    Attributes
    ----------
    missed : int
        How many messages the client subscribed to and did not get.

    Examples
    --------
    >>> from caromlab.streaming.hub import running_hub
    >>> with running_hub("notes.sqlite") as address, cl.Client(address, "me", ["note"]) as client:
    ...     client.publish("note", kind="marker", text="hello")
    ...     print(client.receive(5)[0][1]["text"])
    hello
    """

    def __init__(
        self,
        address: str = f"127.0.0.1:{DEFAULT_PORT}",
        name: str = "client",
        topics: Iterable[str] | None = (),
        *,
        key: str | os.PathLike[str] | None = None,
        display: bool = False,
        timeout_s: float = 10.0,
    ) -> None:
        self.address, self.name, self.timeout_s = address, name, timeout_s
        self.missed = 0
        self.gauges: dict[str, float] = {}
        self.clock_offset_s = 0.0
        topics = "" if topics is None else topics
        self._topics = [topics] if isinstance(topics, str) else list(topics)
        self._key = None if key is None else read_key(key)
        self._queue_size = 200 if display else 200_000
        self._echo = b"~" + secrets.token_hex(8).encode()
        self._hub: dict[str, Any] = {}
        self._inbox: list[tuple[str, Any]] = []
        self._status_due = self._health_due = 0.0
        self._asked = self._unanswered = 0
        self._subscribed = self._has_snapshot = False
        self._new_source()
        self._context = zmq.Context()
        self._context.linger = 0
        try:
            self._out = self._context.socket(zmq.PUSH)
            self._in = self._context.socket(zmq.SUB)
            self._control = self._connect(zmq.DEALER, address, SNDHWM=10, IMMEDIATE=1)
            self._join(self.sync_clock())
            self._wait_until(lambda: self._has_snapshot, "did not send its snapshot")
        except BaseException:
            self._context.destroy()
            raise

    def now(self) -> float:
        """Return the current time on the session clock, in seconds."""
        return time.perf_counter() + self.clock_offset_s

    def publish(self, topic: str, /, **fields: Any) -> None:
        """Send a message with these fields, without blocking.

        The message is stamped with the current time. Pass `t` if the event happened earlier.
        """
        envelope = {"v": PROTOCOL_VERSION, "source": self.source, "seq": self._next_seq(topic)}
        self._send(topic, msgpack.packb({"t": self.now(), **fields, **envelope}, default=plain))

    def receive(self, timeout_s: float = 0.0) -> list[tuple[str, Any]]:
        """Return the waiting messages as (topic, fields) pairs, with the oldest first.

        If no message is waiting, wait up to `timeout_s` for one.
        """
        deadline = time.perf_counter() + timeout_s
        while True:
            self._keep_house()
            wait_s = 0.0 if self._inbox else min(deadline, self._status_due) - time.perf_counter()
            self._drain(wait_s)
            if self._inbox or time.perf_counter() >= deadline:
                messages, self._inbox = self._inbox, []
                return messages

    def flush(self) -> None:
        """Wait until all sent messages are on disk.

        On another machine, this also measures the session clock again.
        """
        self._wait_until(lambda: not self._unsaved_bytes, "has not saved all that was sent")
        if self.clock_offset_s != self._hub["clock_offset_s"]:
            self.sync_clock()

    def sync_clock(self) -> dict[str, Any]:
        """Measure the session clock again, and return the hub's description of itself.

        The clocks of two machines drift apart, so call this or `flush` between trials.
        """
        trips = []
        for _ in range(8):
            start = time.perf_counter()
            reply = self._ask()
            end = time.perf_counter()
            trips.append(((end - start) / 2, reply["now"] - (start + end) / 2))
        error_s, offset_s = min(trips)
        same_clock = abs(offset_s - reply["clock_offset_s"]) <= error_s
        self.clock_offset_s = reply["clock_offset_s"] if same_clock else offset_s
        return reply

    def close(self) -> None:
        """Wait until all sent messages are on disk, and disconnect.

        It raises a `ConnectionError` if some messages could not be saved.
        """
        if self._context.closed:
            return
        try:
            self._report_health(closed=True)
            self._wait_until(
                lambda: not self._unsaved_bytes or (self._unanswered > 4 and not self._has_data()),
                "has not saved all that was sent",
            )
        except HubError:
            if self._has_data():
                raise
        finally:
            self._context.destroy()

    def __enter__(self: C) -> C:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    # Sending

    def _new_source(self) -> None:
        self.source = f"{self.name}#{secrets.token_hex(4)}"
        self._sent: dict[str, int] = {}
        self._seen: dict[tuple[str, str], int] = {}
        self._followed: set[tuple[str, str]] = set()
        self._joining = True
        self._early: list[list[bytes]] = []  # What overtook the first snapshot.
        self._unsaved: dict[str, deque[tuple[int, bytes]]] = {}
        self._unsaved_bytes = self._idle_replies = self._order = 0

    def _next_seq(self, topic: str) -> int:
        return self._sent.get(topic, 0) + 1

    def _send(self, topic: str, payload: bytes) -> None:
        if len(payload) > MAX_MESSAGE_BYTES:
            raise HubError(f"a {topic!r} message of {len(payload)} bytes is over the 1 MiB limit")
        if self._unsaved_bytes > MAX_UNSAVED_BYTES:
            raise HubError(f"the hub at {self.address} has left 256 MiB of messages unsaved")
        self._push(topic, payload)
        self._sent[topic] = self._next_seq(topic)
        self._order += 1
        self._unsaved.setdefault(topic, deque()).append((self._order, payload))
        self._unsaved_bytes += len(payload)
        self._keep_house()

    def _push(self, topic: str, payload: bytes) -> None:
        try:
            self._out.send(topic.encode(), _NOW | _MORE)
            self._out.send(payload, _NOW)
        except zmq.Again:
            pass  # The link is down. The message is kept, and `_resend` sends it.

    def _resend(self) -> None:
        # The socket never reconnects by itself: a new one sends what is unsaved first, in order.
        self._out.close()
        self._out = self._connect(zmq.PUSH, self._hub["publish_port"], SNDHWM=0, RECONNECT_IVL=-1)
        self._idle_replies = 0
        kept = [(*entry, topic) for topic, queue in self._unsaved.items() for entry in queue]
        for _, payload, topic in sorted(kept):
            self._push(topic, payload)

    def _release(self, saved: dict[str, int]) -> None:
        before = self._unsaved_bytes
        for topic, queue in self._unsaved.items():
            while queue and self._sent[topic] - len(queue) < saved.get(topic, 0):
                self._unsaved_bytes -= len(queue.popleft()[1])
        self._idle_replies = self._idle_replies + 1 if 0 < before == self._unsaved_bytes else 0
        if self._idle_replies >= _PATIENCE:
            self._resend()

    def _has_data(self) -> bool:
        return any(queue for topic, queue in self._unsaved.items() if topic != "health")

    def _report_health(self, closed: bool = False) -> None:
        self._health_due = float("inf") if closed else time.perf_counter() + _HEALTH_EVERY_S
        self.publish(
            "health",
            sent={topic: seq for topic, seq in self._sent.items() if topic != "health"},
            missed=self.missed,
            unsaved=sum(map(len, self._unsaved.values())),
            closed=closed,
            gauges=self.gauges,
        )

    # Receiving

    def _drain(self, wait_s: float) -> None:
        if not zmq.zmq_poll([(self._in, _POLLIN)], max(0, int(wait_s * 1000 + 0.999))):
            return
        for _ in range(_MOST_AT_ONCE):
            frames = [self._in.recv()]
            while self._in.get(zmq.RCVMORE):
                frames.append(self._in.recv())
            if frames[0] == self._echo:
                self._subscribed = True
            elif len(frames) == 2 and not self._joining:
                self._accept(frames[0], frames[1])
            elif len(frames) == 2 and self._subscribed:
                self._early.append(frames)
            if not zmq.zmq_poll([(self._in, _POLLIN)], 0):
                return

    def _accept(self, topic_frame: bytes, payload: bytes, live: bool = True) -> None:
        try:
            topic = topic_frame.decode()
            version, source, seq, message = self._decode(topic, payload)
            last = self._seen.get((topic, source), seq - 1)
        except (ValueError, TypeError, KeyError):
            return  # The hub records a malformed message, and tells its sender.
        if version != PROTOCOL_VERSION or seq <= last:
            return
        self._seen[topic, source] = seq
        if seq > last + 1 and (topic, source) in self._followed:
            self.missed += seq - last - 1
            self._has_snapshot &= not live
        if live:
            self._followed.add((topic, source))
        self._inbox.append((topic, message))

    def _decode(self, topic: str, payload: bytes) -> tuple[int, str, int, Any]:
        message = msgpack.unpackb(payload, strict_map_key=False)
        return message["v"], message["source"], message["seq"], message

    def _take_snapshot(self, snapshot: list[list[Any]]) -> None:
        if not self._joining:
            self._drain(0)  # What is queued is older than the snapshot.
        self._has_snapshot, self._joining = True, False
        for topic, payload in snapshot:
            if any(topic.startswith(wanted) for wanted in self._topics):
                self._accept(topic.encode(), payload, live=False)
        early, self._early = self._early, []
        for topic, payload in early:
            self._accept(topic, payload)

    # Talking to the hub

    def _connect(self, kind: int, where: str | int, **options: int) -> zmq.Socket[bytes]:
        socket: zmq.Socket[bytes] = self._context.socket(kind)
        for option, value in options.items():
            socket.set(getattr(zmq, option), value)
        if self._key:
            socket.curve_serverkey = socket.curve_publickey = self._key[0]
            socket.curve_secretkey = self._key[1]
        host = self.address.rpartition(":")[0]
        try:
            socket.connect(f"tcp://{host}:{where}" if isinstance(where, int) else f"tcp://{where}")
        except zmq.ZMQError:
            raise HubError(f"{self.address!r} is not an address like 127.0.0.1:5770") from None
        return socket

    def _join(self, hub: dict[str, Any]) -> None:
        old, self._hub = self._hub, hub
        if old and old["recording"] != hub["recording"]:
            if self._has_data():
                warnings.warn("the session ended before it saved all that was sent", stacklevel=2)
            self._new_source()
        if old and old["clock_offset_s"] != hub["clock_offset_s"]:
            self.sync_clock()
        if old.get("subscribe_port") != hub["subscribe_port"]:
            self._in.close()
            options = {"RCVHWM": self._queue_size, "RECONNECT_IVL": 20, **_PROBES}
            self._in = self._connect(zmq.SUB, hub["subscribe_port"], **options)
            # Subscriptions arrive in order, so once the echo is heard, all of them hold.
            for topic in [*map(str.encode, self._topics), self._echo]:
                self._in.subscribe(topic)
        self._subscribed = self._has_snapshot = False
        self._resend()

    def _ask(self) -> dict[str, Any]:
        self._asked += 1
        deadline = time.perf_counter() + self.timeout_s
        sent = False
        while (left_s := deadline - time.perf_counter()) > 0:
            if not sent and self._control.poll(int(left_s * 1000), zmq.POLLOUT):
                sent = self._request(id=self._asked)
            elif not self._control.poll(int(min(left_s, 0.5) * 1000)):
                sent = False
            elif (reply := self._reply()).get("id") == self._asked:
                return reply
        raise HubError(f"no hub answers at {self.address}; is it running, and does it need a key?")

    def _request(self, **fields: Any) -> bool:
        with contextlib.suppress(zmq.Again):
            self._control.send(msgpack.packb({"v": PROTOCOL_VERSION, **fields}), _NOW)
            return True
        return False

    def _reply(self) -> dict[str, Any]:
        reply: dict[str, Any] = msgpack.unpackb(self._control.recv())
        if "error" in reply:
            raise HubError(f"the hub at {self.address} says: {reply['error']}")
        return reply

    def _keep_house(self, at_once: bool = False) -> None:
        now = time.perf_counter()
        if now < self._status_due and not at_once:
            return
        self._status_due = now + _STATUS_EVERY_S
        while self._control.poll(0):
            self._read_status(self._reply())
        if now >= self._health_due:
            self._report_health()
        if not self._subscribed:
            self._drain(0)
        self._unanswered += 1
        self._request(
            source=self.source,
            saved={t: self._sent[t] - len(queue) for t, queue in self._unsaved.items() if queue},
            echo=None if self._subscribed else self._echo,
            snapshot=self._subscribed and not self._has_snapshot,
        )

    def _read_status(self, reply: dict[str, Any]) -> None:
        self._unanswered = 0
        if reply["source"] == self.source:
            self._release(reply["saved"])
        if reply["hub"] != self._hub["hub"]:
            self._join(reply)
        elif "snapshot" in reply:
            self._take_snapshot(reply["snapshot"])
        if reply["refused"]:
            warnings.warn(f"the hub refused a message: {reply['refused']}", stacklevel=2)

    def _wait_until(self, done: Callable[[], bool], failure: str) -> None:
        deadline = time.perf_counter() + self.timeout_s
        self._keep_house(at_once=True)
        while not done():
            if time.perf_counter() > deadline:
                raise HubError(f"the hub at {self.address} {failure}")
            time.sleep(0.01)
            # Ask again early only once the hub has answered, so that requests do not pile up.
            self._keep_house(at_once=bool(self._control.poll(0)))


def plain(value: Any) -> Any:
    """NumPy's numbers and arrays, which PsychoPy hands out, as Python's."""
    if not hasattr(value, "tolist"):
        raise TypeError(f"a message cannot hold a {type(value).__name__}")
    return value.tolist()
