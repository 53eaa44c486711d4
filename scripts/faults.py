"""Break live sessions, one fault a round, and check that each ends well.

A round passes if the session finishes or stops with one clear line, a stopped session can be
resumed to its end, the recording verifies, a kill costs at most 0.25 s of the gaze before it,
nothing hangs and no process is left. Linux only. The full disk is a small tmpfs, which needs root;
the wall clock is stepped for the session's own processes alone, by a small library that needs `cc`.
All traffic goes to the session's own loopback ports.
"""

import argparse
import contextlib
import itertools
import random
import re
import signal
import socket
import subprocess
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from urllib.parse import urlsplit

import msgpack
import zmq
from fault_session import Failure, Session

from caromlab.streaming.client import MAX_MESSAGE_BYTES, Client

Fault = Callable[[Session, random.Random], object]
WORKERS = ("hub", "gaze", "model", "monitor", "experiment")


def kill(name: str) -> Fault:
    def fault(session: Session, rng: random.Random) -> None:
        session.kill(name)

    return fault


def stall(name: str, for_good: bool = False) -> Fault:
    def fault(session: Session, rng: random.Random) -> None:
        session.signal(name, signal.SIGSTOP)
        if not for_good:
            time.sleep(rng.uniform(0.3, 2))
            session.signal(name, signal.SIGCONT)

    return fault


def interrupt(session: Session, rng: random.Random) -> None:
    for _ in range(rng.randint(1, 3)):
        session.signal("all", signal.SIGINT)
        time.sleep(rng.uniform(0, 0.2))


def fill_disk(session: Session, rng: random.Random) -> None:
    session.must_say = "disk is full"
    with contextlib.suppress(OSError), session.filler.open("wb", buffering=0) as file:
        while True:
            file.write(bytes(2**16))


def take_port(session: Session, rng: random.Random) -> None:
    """While the hub is down, another program takes its port."""
    session.signal("supervisor", signal.SIGSTOP)
    session.signal("hub", signal.SIGKILL)
    time.sleep(0.2)
    port = int(session.hub.rpartition(":")[2])
    session.held.enter_context(socket.create_server(("127.0.0.1", port)))
    session.must_say = f"cannot listen on 127.0.0.1:{port}"
    session.signal("supervisor", signal.SIGCONT)


def step_clock(session: Session, rng: random.Random) -> None:
    session.wall_clock.write_text(f"{rng.choice([-1, 1]) * rng.choice([5, 3600, 86400]):+d}")


def flood(session: Session, rng: random.Random) -> None:
    filler = bytes(rng.choice([10, 1000]))
    with Client(session.hub, "flood", timeout_s=60) as client:
        for _ in range(30_000):
            client.publish("noise", filler=filler)


def send(make: Callable[[random.Random, int], list[bytes]], count: int) -> Fault:
    def fault(session: Session, rng: random.Random) -> None:
        with zmq.Context() as context, context.socket(zmq.REQ) as control:
            control.rcvtimeo = 30_000
            control.connect(f"tcp://{session.hub}")
            control.send(rng.randbytes(20))
            control.recv()
            control.send(msgpack.packb({"v": 1}))
            port = msgpack.unpackb(control.recv())["publish_port"]
            with context.socket(zmq.PUSH) as push:
                push.linger = 500
                push.connect(f"tcp://127.0.0.1:{port}")
                for seq in range(1, count + 1):
                    push.send_multipart(make(rng, seq))

    return fault


def _topic(rng: random.Random) -> bytes:
    return rng.choice([b"gaze", b"scene", b"trial", b"ball", b"key_edge", b"control", b"health"])


def malformed(rng: random.Random, seq: int) -> list[bytes]:
    envelope = {"v": 1, "source": f"bad#{seq}", "seq": 1, "t": 0.0, "trial": "x", "sent": 3}
    payload = rng.choice([rng.randbytes(40), b"\x91" * 5000, b"", msgpack.packb(envelope)])
    return [_topic(rng), *[payload] * rng.choice([0, 1, 1, 1, 2])]


def oversized(rng: random.Random, seq: int) -> list[bytes]:
    return [_topic(rng), bytes(4 * MAX_MESSAGE_BYTES)]


def wrong_version(rng: random.Random, seq: int) -> list[bytes]:
    message = {"v": 2, "source": "future", "seq": seq, "t": 0.0, "command": "abort"}
    return [b"control", msgpack.packb(message)]


def slow_browser(session: Session, rng: random.Random) -> None:
    """Pages that ask for frames and never read one."""
    url = urlsplit(session.monitor)
    for _ in range(4):
        page = session.held.enter_context(socket.create_connection((url.hostname, url.port)))
        page.sendall(
            f"GET {url.path}stream HTTP/1.1\r\nHost: {url.netloc}\r\nUpgrade: websocket\r\n"
            "Connection: Upgrade\r\nSec-WebSocket-Version: 13\r\n"
            "Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n".encode()
        )
        if b" 101 " not in page.recv(64):
            raise Failure("the monitor refused a page")
        page.sendall(b"\x81\x80\x00\x00\x00\x00" * 500)


FAULTS: dict[str, Fault] = {
    **{f"kill {name}": kill(name) for name in (*WORKERS, "supervisor", "all")},
    **{f"stall {name}": stall(name) for name in (*WORKERS, "supervisor")},
    **{f"freeze {name}": stall(name, for_good=True) for name in WORKERS},
    "ctrl-c": interrupt,
    "fill disk": fill_disk,
    "take port": take_port,
    "step clock": step_clock,
    "flood": flood,
    "malformed": send(malformed, 200),
    "oversized": send(oversized, 3),
    "wrong version": send(wrong_version, 20),
    "slow browser": slow_browser,
}


@contextlib.contextmanager
def small_disk(folder: Path) -> Iterator[None]:
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=64m", "tmpfs", folder], check=True)
    try:
        yield
    finally:
        subprocess.run(["umount", "--lazy", folder], check=True)


def play_round(name: str, rng: random.Random) -> tuple[str, str]:
    """How it ended, and what a kill cost."""
    with contextlib.ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        if name == "fill disk":
            stack.enter_context(small_disk(folder))
        task = rng.choice(["plinko", "bumper"])
        session = stack.enter_context(Session(folder, task, fake_time=name == "step clock"))
        time.sleep(rng.uniform(0, 1.5))
        FAULTS[name](session, rng)
        ending = session.judge()
        return ending, "" if session.lost_s is None else f"; {session.lost_s:.3f} s of gaze lost"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", default="", help="a pattern for the faults' names")
    options = parser.parse_args()
    names = itertools.cycle(name for name in FAULTS if re.search(options.only, name))
    endings: Counter[str] = Counter()
    for number, name in zip(range(options.rounds), names, strict=False):
        try:
            ending, detail = play_round(name, random.Random(f"{options.seed}/{number}"))
        except Failure as failure:
            ending, detail = "FAILED", f": {failure}"
        endings[ending] += 1
        print(f"{number + 1:3} {name:<18} {ending}{detail}", flush=True)
    print(", ".join(f"{count} {ending}" for ending, count in endings.most_common()))
    raise SystemExit(endings["FAILED"] > 0)


if __name__ == "__main__":
    main()
