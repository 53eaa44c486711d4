"""Runs a trial's hooks on a thread, so that a slow one delays no frame and no key."""

import ctypes
import math
import queue
import sys
import threading
import traceback
from collections.abc import Callable, Sequence
from pathlib import Path

from caromlab.services.hooks.frame import HookFrame

GIVE_UP_S = 1.0
"""How long a hook may keep failing, or fail to return, before it is dropped."""
_SWITCH_S = 0.0002
"""Python's thread switch interval during a trial. The default of 5 ms would delay frames."""


class HookThread:
    """Calls the hooks on one frame at a time. The answer is the changed frame, or an error text."""

    def __init__(
        self, hooks: Sequence[Callable[[HookFrame], object]], clock: Callable[[], float]
    ) -> None:
        self.busy = False
        self.called_t = math.inf
        """When the call that is under way began. A busy computer can put that off."""
        self._hooks, self._clock = hooks, clock
        self._frames: queue.SimpleQueue[HookFrame | None] = queue.SimpleQueue()
        self._answers: queue.SimpleQueue[HookFrame | str] = queue.SimpleQueue()
        self._usual_switch_s = sys.getswitchinterval()
        sys.setswitchinterval(_SWITCH_S)
        self._thread = threading.Thread(target=self._work, name="hook", daemon=True)
        self._thread.start()

    def ask(self, frame: HookFrame) -> None:
        self.busy, self.called_t = True, math.inf
        self._frames.put(frame)

    def answer(self, wait_s: float) -> HookFrame | str | None:
        try:
            answer = self._answers.get(timeout=wait_s)
        except queue.Empty:
            return None
        self.busy = False
        return answer

    def close(self) -> None:
        """Stop the thread. A call that is under way gets `GIVE_UP_S` to finish."""
        self._frames.put(None)
        sys.setswitchinterval(self._usual_switch_s)
        if self.busy:
            timer = threading.Timer(GIVE_UP_S, self.interrupt)
            timer.daemon = True
            timer.start()

    def interrupt(self) -> None:
        """Raise an exception in the hook, or an endless loop would slow the rest of the session."""
        if self._thread.is_alive() and self._thread.ident:
            thread, error = ctypes.c_ulong(self._thread.ident), ctypes.py_object(SystemExit)
            ctypes.pythonapi.PyThreadState_SetAsyncExc(thread, error)

    def _work(self) -> None:
        while frame := self._frames.get():
            self.called_t = self._clock()
            try:
                for hook in self._hooks:
                    if (returned := hook(frame)) is not None:
                        raise TypeError(f"a hook returns nothing, not {returned!r:.60}")
            except BaseException as error:
                self._answers.put(describe_failure(error))
            else:
                self._answers.put(frame)


def describe_failure(error: BaseException) -> str:
    """Describe an error in one line, with the last place in the user's own code."""
    stack = traceback.walk_tb(error.__traceback__)
    ours = str(Path(__file__).parents[2])
    places = [
        f" ({Path(file).name}, line {line})"
        for frame, line in stack
        if not (file := frame.f_code.co_filename).startswith((ours, sys.prefix, sys.base_prefix))
    ]
    cause = " ".join("".join(traceback.format_exception_only(error)).split())
    return f"{cause:.300}{''.join(places[-1:])}".encode(errors="replace").decode()
