"""Handle the signals that stop a command, such as Ctrl-C."""

import contextlib
import math
import signal
import threading
import time
from collections.abc import Iterator
from typing import Any

STOP_SIGNALS = ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")

_SAME_STOP_S = 2.0


def interrupted_once(*names: str) -> contextlib.AbstractContextManager[None]:
    """Let these signals raise `KeyboardInterrupt`, but only once for those that come together.

    A closing terminal sends two, and so does a launcher that passes Ctrl-C on. The second would
    interrupt the clean-up that the first began.
    """
    raised_s = -math.inf

    def interrupt(*_: object) -> None:
        nonlocal raised_s
        if (now_s := time.monotonic()) - raised_s > _SAME_STOP_S:
            raised_s = now_s
            raise KeyboardInterrupt

    return _handled(interrupt, names)


def signals_ignored(*names: str) -> contextlib.AbstractContextManager[None]:
    return _handled(signal.SIG_IGN, names)


@contextlib.contextmanager
def _handled(handler: Any, names: tuple[str, ...]) -> Iterator[None]:
    """Set a handler for those of the signals that this system has, on the main thread only."""
    on_main = threading.current_thread() is threading.main_thread()
    numbers = [getattr(signal, name) for name in names if on_main and hasattr(signal, name)]
    before = [signal.signal(number, handler) for number in numbers]
    try:
        yield
    finally:
        for number, old in zip(numbers, before, strict=True):
            signal.signal(number, old)
