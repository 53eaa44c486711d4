"""The supervisor's side of one worker process: starting it, listening to it and stopping it."""

import contextlib
import ctypes
import functools
import logging
import multiprocessing
import pickle
import sys
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from multiprocessing.util import register_after_fork
from typing import Any

from caromlab.services.runtime.signals import signals_ignored
from caromlab.services.runtime.worker import work

_SPAWN = multiprocessing.get_context("spawn")
_LONGEST_LOOK_S = 1.0


@dataclass
class Child:
    """One named worker, across its restarts."""

    name: str
    target: str
    arguments: tuple[Any, ...]
    restart: bool
    stall_s: float | None
    stop_s: float
    linger_s: float = 0.0
    """How long it goes on after its supervisor has died."""

    restarts: int = 0
    ready: bool = False
    was_ready: bool = False
    ready_value: Any = None
    done: bool = False
    result: Any = None
    failure: str | None = None
    crashed: bool = False
    """Whether it died or hung, rather than report a failure itself."""
    on_log: Callable[[str], None] = lambda text: None
    """Gets each warning that the worker logs, beside the terminal."""
    process: BaseProcess | None = None
    reports: Connection = field(init=False)
    _orders: Connection = field(init=False)
    heartbeat: "_Heartbeat" = field(init=False)

    def launch(self, address: str, key: str | None, fork: bool = False) -> None:
        self.reports, tell = _SPAWN.Pipe(duplex=False)
        obey, self._orders = _SPAWN.Pipe(duplex=False)
        for end in self.reports, self._orders:  # Or a forked worker would not notice our death.
            register_after_fork(end, type(end).close)
        self.ready = self.crashed = False
        self.failure, self.heartbeat = None, _Heartbeat()
        # Packed apart, so that a failure to import what they need is reported like any other.
        arguments = pickle.dumps(self.arguments)
        identity = (tell, self.heartbeat.beats, self.name, address, key, self.restarts)
        context: Any = multiprocessing.get_context("fork") if fork and _can_fork() else _SPAWN
        process = context.Process(
            target=work,
            args=(identity, obey, self.target, arguments, self.linger_s, self.stop_s),
            name=f"caromlab-{self.name}",
        )
        with signals_ignored("SIGINT"):  # Inherited, so Ctrl-C cannot hit a child as it imports.
            process.start()
            self.process = process
        tell.close()
        obey.close()

    def listen(self) -> bool:
        """Take in the worker's reports, and say whether it is still at work."""
        assert self.process is not None
        alive = self.process.is_alive()
        with contextlib.suppress(EOFError, OSError):
            while self.reports.poll():
                self._note(*self.reports.recv())
        if self.done or self.failure:
            return False
        if not alive:
            self.failure = f"it died with exit code {self.process.exitcode}"
        elif self.stall_s and self.heartbeat.silence_s() > self.stall_s:
            self.failure = f"it made no progress for {self.stall_s:g} s"
            self.process.kill()
        self.crashed = self.failure is not None
        return not self.crashed

    def stop(self, meanwhile: Callable[[], None] = lambda: None) -> None:
        """Ask the worker to finish, and end it if it does not."""
        if self.process is None:
            return
        with contextlib.suppress(OSError):
            self._orders.send("stop")
        deadline = time.monotonic() + self.stop_s
        while self.listen() and time.monotonic() < deadline:
            meanwhile()
            time.sleep(0.005)
        if not (self.done or self.failure):
            self.failure = f"it did not stop within {self.stop_s:g} s"
        self.reap(grace_s=1.0 if self.done else 0.0)

    def reap(self, grace_s: float = 0.0) -> None:
        assert self.process is not None
        self.process.join(grace_s)
        self.process.kill()
        self.process.join()
        self.process = None
        self.reports.close()
        self._orders.close()

    def _note(self, kind: str, value: Any) -> None:
        if kind == "ready":
            self.ready, self.was_ready, self.ready_value = True, True, value
        elif kind == "log":
            _say_once(value)
            self.on_log(value)
        elif kind == "done":
            self.done, self.result = True, value
        else:
            self.failure = value


def _can_fork() -> bool:
    """Another thread could hold a lock, which would stay locked in the copy."""
    return sys.platform == "linux" and threading.active_count() == 1


class _Heartbeat:
    """A counter in shared memory, which a worker raises to show that it is alive."""

    def __init__(self) -> None:
        self.beats = _SPAWN.RawValue(ctypes.c_uint32)
        self._seen, self._silence_s, self._looked_s = 0, 0.0, time.monotonic()

    def silence_s(self) -> float:
        """Return the time since the last beat.

        A pause of the whole session, as by Ctrl-Z, is ignored.
        """
        beats, now_s = self.beats.value, time.monotonic()
        passed_s = min(now_s - self._looked_s, _LONGEST_LOOK_S)
        self._silence_s = self._silence_s + passed_s if 0 < beats == self._seen else 0.0
        self._seen, self._looked_s = beats, now_s
        return self._silence_s


@functools.lru_cache(maxsize=32)
def _say_once(text: str) -> None:
    logging.getLogger("caromlab").warning(text)
