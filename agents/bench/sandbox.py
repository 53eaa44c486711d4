"""Run an agent in a process of its own, so that a crash or a hang costs only its own results.

This is a plain subprocess because a Dask worker may not start a `multiprocessing` child. It guards
against accidents, and is no defence against code that means harm.
"""

import os
import pickle
import queue
import subprocess
import sys
import threading
import weakref
from collections.abc import Sequence
from contextlib import suppress
from typing import IO, Any, NamedTuple

from caromlab.agents.bench.answers import Answers, Profile
from caromlab.agents.loading.checked import Shown

ALIVE = "alive"
_CHILD = "from caromlab.agents.bench.child import main; main()"
_START_S = 300  # Python's own start is not the agent's fault, however loaded the machine.


class Request(NamedTuple):
    """Decisions to make: those of one scene in order, or a batch with one of each scene.

    A request without any asks for the agent's `Declaration`.
    """

    agent: str
    task: str
    maker: bytes
    """The pickled function that makes the agent. A sandbox is sent it once."""
    shown: Sequence[Shown]
    seed: int


class Declaration(NamedTuple):
    """What an agent that has loaded says of itself."""

    profile: Profile
    batch_size: int
    """0 if it takes no batches."""
    identity: str
    """It changes with the agent's code and settings. It is empty if that cannot be told."""


class Played(NamedTuple):
    answers: Answers
    complaint: str = ""
    """What was wrong with the first invalid answer."""


class Fault(NamedTuple):
    """Why an agent gave no result."""

    kind: str
    """`crashed`, `hung`, `bad answer`, `did not load`, or `other task`, which is no failure."""
    message: str
    traceback: str = ""


class Sandbox:
    """One child process. After it has died or hung, `alive` is false."""

    def __init__(self) -> None:
        path = os.pathsep.join(filter(None, sys.path))
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-u", "-c", _CHILD],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"PYTHONPATH": path},
        )
        self._replies: queue.SimpleQueue[Any] = queue.SimpleQueue()
        reading = self._process.stdout, self._replies
        threading.Thread(target=_read, args=reading, daemon=True).start()
        self.close = weakref.finalize(self, _stop, self._process)
        self._started = False
        self._sent: set[tuple[str, str]] = set()

    @property
    def alive(self) -> bool:
        return self.close.alive

    def play(self, request: Request, timeout_s: float) -> Played | Declaration | Fault:
        """Wait for as long as each decision comes within `timeout_s` of the one before."""
        assert self._process.stdin is not None
        if (key := (request.agent, request.task)) in self._sent:
            request = request._replace(maker=b"")
        self._sent.add(key)
        with suppress(OSError, ValueError):  # A dead child is reported below, with its exit code.
            pickle.dump(request, self._process.stdin)
            self._process.stdin.flush()
        while True:
            try:
                reply = self._replies.get(timeout=timeout_s if self._started else _START_S)
            except queue.Empty:
                self.close()
                return Fault("hung", f"no decision within {timeout_s:g} s")
            self._started = True
            if reply is None:
                with suppress(subprocess.TimeoutExpired):
                    self._process.wait(timeout=5)
                self.close()
                return Fault("crashed", f"its process ended with code {self._process.returncode}")
            if isinstance(reply, Played | Declaration | Fault):
                return reply


def _read(stream: IO[bytes], replies: "queue.SimpleQueue[Any]") -> None:
    with stream, suppress(EOFError, pickle.UnpicklingError):
        while True:
            replies.put(pickle.load(stream))
    replies.put(None)


def _stop(process: "subprocess.Popen[bytes]") -> None:
    process.kill()
    process.wait()
    assert process.stdin is not None
    with suppress(OSError):
        process.stdin.close()
