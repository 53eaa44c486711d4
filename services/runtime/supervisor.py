"""Runs the processes of a live session: starts them, restarts them, and stops them in order."""

import contextlib
import os
import time
from collections.abc import Callable, Mapping
from typing import Any, Literal, Self

from caromlab.services.runtime.child import Child
from caromlab.services.runtime.signals import STOP_SIGNALS, interrupted_once, signals_ignored
from caromlab.services.runtime.worker import Worker, settle
from caromlab.streaming.bus import Bus
from caromlab.streaming.client import HubError
from caromlab.streaming.errors import StreamingError
from caromlab.streaming.hub import Hub
from caromlab.streaming.messages.system import END_NOTE, Note

_ROUND_S = 0.02
_SILENT_S = 1.2
_MAX_BACKOFF_S = 10.0
_SETTLED_S = 30.0  # A worker that has run this long is restarted at once.


def run_hub(worker: Worker, path: str, settings: Mapping[str, Any], options: Any) -> None:
    settle(urgent=True)  # The window and the gaze process, which are raised too, wait for it.
    hub = Hub(path, settings, **options)
    worker.ready((hub.address, hub.place))
    hub.run(worker.running)


class Supervisor:
    """A session's hub and workers. Use it in a `with` block, which leaves no process behind.

    Workers are spawned, so a script that uses this needs `if __name__ == "__main__":`. With
    `fork`, they first start as copies of this process where that is safe, and so need not import
    anything again. That is only for a process that has run no one else's code.
    """

    def __init__(
        self,
        recording: str | os.PathLike[str],
        settings: Mapping[str, Any],
        *,
        port: int = 0,
        listen: str = "127.0.0.1",
        key: str | os.PathLike[str] | None = None,
        resume: bool = False,
        fork: bool = False,
    ) -> None:
        self._fork = fork
        self.key = None if key is None else os.fspath(key)
        self.address = ""
        self._options = {"port": port, "listen": listen, "key": self.key, "resume": resume}
        arguments = (os.fspath(recording), settings, self._options)
        # If we die, the hub outlasts the workers, to save their last messages.
        self._hub = Child("hub", f"{__name__}:run_hub", arguments, True, 10, 15, linger_s=1.5)
        self._hub.on_log = lambda text: self._note("recording", text, self._hub, "alarm")
        self._children = {"hub": self._hub}
        self._down_since: dict[str, float] = {}
        self._silent: set[str] = set()
        self._backoff: dict[str, tuple[float, float]] = {}
        self._stack = contextlib.ExitStack()

    def __enter__(self) -> Self:
        with contextlib.ExitStack() as stack:
            stack.enter_context(interrupted_once(*STOP_SIGNALS))
            stack.callback(self._stop)
            self._hub.launch("", self.key, self._fork)
            self.address, self._options["place"] = self.wait_ready()["hub"]
            self.bus = Bus(self.address, "supervisor", key=self.key)
            self._note("process", "hub started", self._hub)
            self._stack = stack.pop_all()
        return self

    def __exit__(self, kind: type[BaseException] | None, error: object, _: object) -> None:
        with self._stack:
            failure = str(error) if isinstance(error, Exception) else ""
            text = f"the session has failed: {failure}" if failure else "the session has ended"
            self.bus.send(Note(kind=END_NOTE, text=text, level="alarm" if failure else "info"))
        if self._hub.failure and kind in (None, KeyboardInterrupt):
            raise StreamingError(f"the recorder did not close in good order: {self._hub.failure}")

    def start(
        self,
        name: str,
        target: str,
        *arguments: Any,
        restart: bool = True,
        stall_s: float | None = 10,
        stop_s: float = 5,
    ) -> None:
        """Run `function(worker, *arguments)` in a new process; `target` is "module:function".

        A worker that dies or stalls is restarted. The session stops instead if `restart` is off,
        or if the worker has never been ready.
        """
        if name in self._children:
            raise StreamingError(f"two processes of the session are both named {name!r}")
        child = self._children[name] = Child(name, target, arguments, restart, stall_s, stop_s)
        child.launch(self.address, self.key, self._fork)
        self._note("process", f"{name} started", child)

    def wait_ready(self, *names: str) -> dict[str, Any]:
        """Wait for these workers, or for all. Gives what each passed to `Worker.ready`."""
        children = [self._children[name] for name in names or self._children]
        self._until(lambda: all(child.was_ready or child.done for child in children))
        return {child.name: child.ready_value for child in children}

    def wait(self, name: str | None = None) -> Any:
        """Supervise until this worker returns, and give its result. With no name, until Ctrl-C."""
        self._until(lambda: name is not None and self._children[name].done)
        return self._children[name or "hub"].result

    def check(self, timeout_s: float = 0.0) -> None:
        """One round of supervision, then a pause."""
        for child in self._children.values():
            if child.process is None:
                self._relaunch_when_due(child)
            elif not child.listen():
                self._ended(child)
            elif child.ready and child.name in self._down_since:
                gap_s = time.monotonic() - self._down_since.pop(child.name)
                text = f"{child.name} is back after {gap_s:.2f} s"
                self._note("restart", text, child, "warning", gap_s=gap_s)
            elif child.ready and child.stall_s:
                self._report_silence(child)
        if hasattr(self, "bus"):
            self.bus.poll()
        time.sleep(timeout_s)

    def pids(self) -> dict[str, int]:
        """The process id of each worker that is running."""
        children = self._children.values()
        return {c.name: c.process.pid for c in children if c.process and c.process.pid}

    def _until(self, done: Callable[[], bool]) -> None:
        self.check()
        while not done():
            time.sleep(_ROUND_S)
            self.check()

    def _report_silence(self, child: Child) -> None:
        """Say that a worker hangs long before it is given up on, and say when it goes on."""
        silent = child.heartbeat.silence_s() > _SILENT_S
        if silent and child.name not in self._silent:
            self._silent.add(child.name)
            self._note("silent", f"{child.name} does not answer", child, "warning")
        elif not silent and child.name in self._silent:
            self._silent.remove(child.name)
            self._note("recovered", f"{child.name} answers again", child)

    def _ended(self, child: Child) -> None:
        self._silent.discard(child.name)
        child.reap(grace_s=1.0 if child.done else 0.0)
        if child.done:
            return
        # When the hub itself says that it cannot go on, as on a full disk, nothing can be saved.
        fatal = not (child.restart and child.was_ready) or (
            child is self._hub and not child.crashed
        )
        self._note("crash", f"{child.name} stopped: {child.failure}", child, "alarm")
        if fatal:
            raise StreamingError(f"{child.name}: {child.failure}")
        now = time.monotonic()
        self._down_since.setdefault(child.name, now)
        due, wait_s = self._backoff.get(child.name, (-_SETTLED_S, 0.0))
        wait_s = 0.0 if now - due > _SETTLED_S else min(2 * wait_s + 0.1, _MAX_BACKOFF_S)
        self._backoff[child.name] = (now + wait_s, wait_s)

    def _relaunch_when_due(self, child: Child) -> None:
        if child.name in self._down_since and time.monotonic() >= self._backoff[child.name][0]:
            child.restarts += 1
            child.launch(self.address, self.key)
            self._note("process", f"{child.name} started again", child)

    def _note(
        self,
        kind: str,
        text: str,
        child: Child,
        level: Literal["info", "warning", "alarm"] = "info",
        **data: float,
    ) -> None:
        if hasattr(self, "bus"):
            about = {"worker": child.name, "pid": child.process and child.process.pid}
            self.bus.send(Note(kind=kind, text=text, level=level, data=about | data))

    def _stop(self) -> None:
        with signals_ignored(*STOP_SIGNALS):  # A second Ctrl-C must not cost the recording.
            for child in reversed([c for c in self._children.values() if c is not self._hub]):
                if child.process is not None:
                    child.stop(self._keep_hub)
                    if child.failure:
                        self._note(
                            "crash", f"{child.name} stopped: {child.failure}", child, "alarm"
                        )
            if hasattr(self, "bus"):
                self._keep_hub()
                self.bus.timeout_s = 5 if self._hub.process else 0
                with contextlib.suppress(HubError):  # The hub's own failure is the one to report.
                    self.bus.close()
                del self.bus
            self._hub.stop()

    def _keep_hub(self) -> None:
        """While workers finish, keep a hub there to save their last messages, if one can be."""
        with contextlib.suppress(StreamingError):
            if self._hub.process is not None and not self._hub.listen():
                self._ended(self._hub)
        if self._hub.process is None and self._hub.crashed:
            self._relaunch_when_due(self._hub)
