"""Gaze through the hub, recording on, against bare pyzmq through an XSUB/XPUB proxy.

Source, forwarder and subscriber are three processes. Latency runs from before encoding to after
decoding, at 1000 Hz. The two paths take turns, so that both meet the same background load.
"""

import argparse
import contextlib
import multiprocessing
import tempfile
import time
from collections.abc import Iterator
from multiprocessing.connection import Connection
from pathlib import Path

import msgpack
import numpy as np
import zmq

from caromlab.services.supervisor import Supervisor
from caromlab.streaming.bus import Bus
from caromlab.streaming.messages.gaze import SAMPLE, Gaze
from caromlab.streaming.recording import Recording

SPAWN = multiprocessing.get_context("spawn")
BATCH = 256


class Bare:
    """What a lab writes for itself: one map of ten numbers for each sample, nothing recorded."""

    def __init__(self, address: str, subscriber: bool) -> None:
        self.socket = zmq.Context.instance().socket(zmq.SUB if subscriber else zmq.PUB)
        self.socket.hwm = 0
        self.socket.connect(address.split()[subscriber])
        if subscriber:
            self.socket.subscribe(b"gaze")
        self.sample = dict.fromkeys(SAMPLE.names, 1.5)
        time.sleep(0.3)

    def send(self, seq: int, samples: int) -> None:
        sample = {"t": time.perf_counter(), "seq": seq, **self.sample}
        self.socket.send_multipart([b"gaze", msgpack.packb(sample)])

    def ages(self) -> list[float]:
        sample = msgpack.unpackb(self.socket.recv_multipart()[1])
        return [time.perf_counter() - sample["t"]]

    def skip(self) -> None:
        while self.socket.poll(0):
            self.socket.recv_multipart()

    def flush(self) -> None:
        pass


class Ours:
    def __init__(self, address: str, subscriber: bool) -> None:
        self.bus = Bus(address, "bench", [Gaze] if subscriber else [], timeout_s=60)
        self.samples = np.full(BATCH * len(SAMPLE), 1.5).view(SAMPLE)

    def send(self, seq: int, samples: int) -> None:
        now = self.bus.now()
        self.bus.send(Gaze(t=now, x_px=1.5, y_px=1.5, samples=self.samples[:samples].tobytes()))

    def ages(self) -> list[float]:
        messages = self.bus.poll(30)
        now = self.bus.now()
        if not messages or self.bus.missed:
            raise SystemExit(f"the subscriber missed {self.bus.missed} messages")
        return [now - message.t for message in messages]

    def skip(self) -> None:
        self.bus.poll()

    def flush(self) -> None:
        self.bus.flush()


def bare_proxy(pipe: Connection) -> None:
    sockets = [zmq.Context.instance().socket(kind) for kind in (zmq.XSUB, zmq.XPUB)]
    for socket in sockets:
        socket.hwm = 0
    pipe.send(
        " ".join(f"tcp://127.0.0.1:{s.bind_to_random_port('tcp://127.0.0.1')}" for s in sockets)
    )
    zmq.proxy(*sockets)


def subscribe(pipe: Connection, path: type[Bare | Ours], address: str) -> None:
    end = path(address, subscriber=True)
    pipe.send("ready")
    while True:
        count, ages = pipe.recv(), []
        while len(ages) < count:
            ages += end.ages()
        pipe.send(ages)


def listen_in(pipe: Connection, path: type[Bare | Ours], address: str, count: int) -> None:
    """More subscribers, all in one process, as if they ran on other machines."""
    ends = [path(address, subscriber=True) for _ in range(count)]
    pipe.send("ready")
    while True:
        time.sleep(0.1)
        for end in ends:
            end.skip()


@contextlib.contextmanager
def process(target: object, *arguments: object) -> Iterator[tuple[Connection, str]]:
    ours, theirs = SPAWN.Pipe()
    child = SPAWN.Process(target=target, args=(theirs, *arguments))
    child.start()
    try:
        yield ours, ours.recv()
    finally:
        child.kill()


def paced(source: Bare | Ours, subscriber: Connection, count: int) -> list[float]:
    subscriber.send(count)
    start = time.perf_counter()
    for seq in range(count):
        time.sleep(max(0.0, start + (seq + 1) / 1000 - time.perf_counter()))
        source.send(seq, 1)
    return subscriber.recv()


def flooded(source: Bare | Ours, subscriber: Connection, count: int, samples: int) -> float:
    """Samples a second, until the last is with the subscriber and, for the hub, on disk."""
    subscriber.send(count)
    start = time.perf_counter()
    for seq in range(count):
        source.send(seq, samples)
    source.flush()
    subscriber.recv()
    return count * samples / (time.perf_counter() - start)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5, help="seconds of gaze on each path")
    parser.add_argument("--others", type=int, default=0, help="more subscribers on each path")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "bench.sqlite")
        with contextlib.ExitStack() as stack:
            session = stack.enter_context(Supervisor(file, {}))
            addresses = {Bare: stack.enter_context(process(bare_proxy))[1], Ours: session.address}
            ends = {
                path: (path(at, False), stack.enter_context(process(subscribe, path, at))[0])
                for path, at in addresses.items()
            }
            others = stack.enter_context(contextlib.ExitStack())
            for path, at in addresses.items():
                others.enter_context(process(listen_in, path, at, options.others))
            ages: dict[type, list[float]] = {Bare: [], Ours: []}
            for _ in range(options.rounds * 4):
                for path, end in ends.items():
                    ages[path] += paced(*end, 250)
            others.close()
            bare_rate = np.median([flooded(*ends[Bare], 100_000, 1) for _ in range(3)])
            our_rate = np.median([flooded(*ends[Ours], 8000, BATCH) for _ in range(3)])
            ends[Ours][0].bus.close()
        with Recording(file) as recording:
            lost = sum(account.lost for account in recording.accounts())
    for name, percent in (("median", 50), ("p99", 99)):
        bare, ours = (np.percentile(ages[path], percent) * 1e6 for path in (Bare, Ours))
        print(f"{name:>6} latency: bare {bare:.0f} us, hub {ours:.0f} us, {ours / bare:.2f}x")
    print(
        f"samples a second: bare, singly {bare_rate:,.0f}; hub, {BATCH} a message {our_rate:,.0f},"
        f" {our_rate / bare_rate:.1f}x"
    )
    print(f"lost: {lost}")


if __name__ == "__main__":
    main()
