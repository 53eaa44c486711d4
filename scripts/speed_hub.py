"""Gaze through the hub, recording on, against bare pyzmq through an XSUB/XPUB proxy.

Source, forwarder and subscriber are three processes. Latency runs from before encoding to after
decoding, at 1000 Hz. The two paths take turns, so that both meet the same background load. With
`--models`, that includes `online` and `gaze-reader`, which predict on a ball sent at 120 Hz.
`gaze-reader` is then a second subscriber to the hub's gaze, while the bare proxy still has one.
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
from speed_live import play_table

from caromlab.envs.bumper.task import TASK
from caromlab.services.live.session import serving
from caromlab.services.rig.file import make_rig
from caromlab.streaming.bus import Bus
from caromlab.streaming.messages.gaze import SAMPLE, Gaze
from caromlab.streaming.messages.task import Prediction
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
        now = self.samples["time_s"][0] = self.bus.now()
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


def play_tables(pipe: Connection, address: str) -> None:
    bus, tables = Bus(address, "tables"), TASK.generate(1000, seed=77)
    pipe.send("ready")
    for trial, table in enumerate(tables, 1):
        play_table(bus, trial, table, 120)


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


def print_latency(ends: dict[type, tuple], rounds: int) -> None:
    ages: dict[type, list[float]] = {Bare: [], Ours: []}
    for _ in range(rounds * 4):
        for path, end in ends.items():
            ages[path] += paced(*end, 250)
    for name, percent in (("median", 50), ("p99", 99)):
        bare, ours = (np.percentile(ages[path], percent) * 1e6 for path in (Bare, Ours))
        print(f"{name:>6} latency: bare {bare:.0f} us, hub {ours:.0f} us, {ours / bare:.2f}x")


def print_throughput(ends: dict[type, tuple]) -> None:
    bare = np.median([flooded(*ends[Bare], 100_000, 1) for _ in range(3)])
    ours = np.median([flooded(*ends[Ours], 8000, BATCH) for _ in range(3)])
    print(
        f"samples a second: bare, singly {bare:,.0f}; hub, {BATCH} a message {ours:,.0f},"
        f" {ours / bare:.1f}x"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5, help="seconds of gaze on each path")
    parser.add_argument("--others", type=int, default=0, help="more subscribers on each path")
    parser.add_argument("--models", action="store_true", help="run two models as well")
    options = parser.parse_args()
    models = [{"agent": name} for name in ("online", "gaze-reader") if options.models]
    rig = make_rig("bumper", models=models, tracker={"kind": "none"}, monitor={"enabled": False})
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "bench.sqlite")
        with contextlib.ExitStack() as stack:
            hub = stack.enter_context(serving(rig, "bench", file)).supervisor.address
            addresses = {Bare: stack.enter_context(process(bare_proxy))[1], Ours: hub}
            ends = {
                path: (path(at, False), stack.enter_context(process(subscribe, path, at))[0])
                for path, at in addresses.items()
            }
            stack.callback(ends[Ours][0].bus.close)
            if models:
                stack.enter_context(process(play_tables, hub))
            for path, at in addresses.items() if options.others else ():
                stack.enter_context(process(listen_in, path, at, options.others))
            print_latency(ends, options.rounds)
            if not models and not options.others:
                print_throughput(ends)
        with Recording(file) as recording:
            lost = sum(account.lost for account in recording.accounts())
            print(f"lost: {lost}; predictions: {len(recording.read(Prediction))}")


if __name__ == "__main__":
    main()
