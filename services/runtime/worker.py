"""The worker's side of a supervised process: its link to the hub and to the supervisor."""

import contextlib
import ctypes
import gc
import logging
import os
import pickle
import pkgutil
import signal
import threading
import time
import traceback
from multiprocessing.connection import Connection
from typing import Any

from caromlab.envs.errors import InputError
from caromlab.services.runtime.pipes import outlive_readers
from caromlab.services.runtime.priority import set_priority
from caromlab.services.runtime.signals import STOP_SIGNALS
from caromlab.services.runtime.start_up import pause_briefly, start_quickly
from caromlab.streaming.bus import Bus
from caromlab.streaming.errors import StreamingError


class Worker:
    """What a worker function is handed: its link to the hub and to the supervisor."""

    def __init__(
        self,
        pipe: Connection,
        beats: ctypes.c_uint32,
        name: str,
        address: str,
        key: str | None,
        restarts: int,
    ) -> None:
        self.name, self.address, self.key, self.restarts = name, address, key, restarts
        self._pipe, self._beats = pipe, beats
        self._telling = threading.Lock()
        self._stop = threading.Event()
        self._buses = contextlib.ExitStack()

    def connect(self, topics: Any = (), *, display: bool = False) -> Bus:
        """Join the session. The bus is flushed and closed when the worker's function ends."""
        bus = Bus(self.address, self.name, topics, key=self.key, display=display, timeout_s=30)
        return self._buses.enter_context(bus)

    def ready(self, value: Any = None) -> None:
        """Say that start-up is over. `Supervisor.wait_ready` gives the value."""
        pause_briefly()
        self._tell("ready", value)

    def running(self) -> bool:
        """Whether to go on. Calling this is also the sign of life."""
        self._beats.value += 1  # Shared memory: a pipe would fill while the supervisor is busy.
        return not self._stop.is_set()

    def _tell(self, kind: str, value: Any = None) -> None:
        # On an OSError the supervisor is gone, and `_obey` knows it.
        with self._telling, contextlib.suppress(OSError):
            self._pipe.send((kind, value))

    def _obey(self, orders: Connection, linger_s: float, stop_s: float) -> None:
        try:
            orders.recv()
        except (EOFError, OSError):
            time.sleep(linger_s)
        self._stop.set()
        time.sleep(stop_s)  # If the supervisor has died, no one else will end a stuck worker.
        os._exit(1)


class _Relay(logging.Handler):
    """Hands a worker's log to the supervisor, which prints what several workers say only once."""

    def __init__(self, worker: Worker) -> None:
        super().__init__(logging.WARNING)
        self._worker = worker

    def emit(self, record: logging.LogRecord) -> None:
        self._worker._tell("log", self.format(record))


def work(
    worker_arguments: tuple[Any, ...],
    orders: Connection,
    target: str,
    arguments: bytes,
    linger_s: float,
    stop_s: float,
) -> None:
    """The main function of a worker process."""
    # A terminal sends these to every process. Only the supervisor knows the order to stop in.
    for name in STOP_SIGNALS:
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), signal.SIG_IGN)
    start_quickly()
    outlive_readers()
    worker = Worker(*worker_arguments)
    logging.getLogger("caromlab").addHandler(_Relay(worker))
    threading.Thread(target=worker._obey, args=(orders, linger_s, stop_s), daemon=True).start()
    try:
        with worker._buses:
            result = pkgutil.resolve_name(target)(worker, *pickle.loads(arguments))
    except EXPECTED_ERRORS as error:
        worker._tell("failed", str(error))
    except Exception as error:
        traceback.print_exc()
        worker._tell("failed", f"{type(error).__name__}: {error}")
    else:
        worker._tell("done", result)
    finally:
        gc.unfreeze()  # Or a file that a hook or an agent left open would lose its last lines.


EXPECTED_ERRORS = (InputError, StreamingError, OSError, ModuleNotFoundError)
"""Errors whose message is enough for the user. Any other is a bug, and keeps its traceback."""


def settle(urgent: bool) -> None:
    """Get ready for steady work. An urgent process, such as the window, goes before the others."""
    gc.freeze()  # A full collection over all that numba has loaded takes several frames.
    set_priority(urgent)
