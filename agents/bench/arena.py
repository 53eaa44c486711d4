"""Run agents in sandboxes for the benchmark's workers, and save their answers as they come."""

import threading
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from caromlab.agents.bench.answers import Answers
from caromlab.agents.bench.sandbox import Declaration, Fault, Played, Request, Sandbox
from caromlab.agents.fitting.journal import Journal
from caromlab.agents.loading.checked import Shown
from caromlab.agents.loading.names import is_language_model
from caromlab.agents.loading.shipping import pack
from caromlab.agents.registry import AgentLike, find_agent, is_builtin, make_agent

_ON_A_SCENE = ("crashed", "bad answer")
_COMPILE_S = 600  # A built-in agent that is compiling has not hung, however short the timeout.
_RETRYING_S = 86_400  # Inspect AI times each request of a language model, and tries it again.


class Match(NamedTuple):
    """One agent on one suite."""

    agent: str
    suite: str
    task: str


class Stopped(NamedTuple):
    """The fault that ended a match, and the scene that it came on."""

    fault: Fault
    scene: int


class Turn(NamedTuple):
    """One request to an agent. Its answers are saved as soon as the request is complete."""

    scene: int
    """The index of its first scene."""
    shown: Sequence[Shown]
    seed: int
    key: str
    """The name under which its answers are saved, or empty if they are not."""


class Maker(NamedTuple):
    """How a sandbox makes one agent for one task."""

    packed: bytes
    builtin: bool
    grace_s: float
    """How long a call may take beyond the timeout."""


def maker(agent: AgentLike, task: str, settings: Mapping[str, Any]) -> Maker:
    """Pack an agent for a sandbox. A name is looked up there, and code is sent there."""
    named = isinstance(agent, str)
    sent = (agent, task, settings) if named else (find_agent(agent, task, settings), task)
    builtin = is_builtin(name := agent if named else sent[0].name)
    grace_s = _COMPILE_S * builtin + _RETRYING_S * is_language_model(name)
    return Maker(pack(partial(make_agent, *sent)), builtin, grace_s)


def saved(journal: Journal, turn: Turn) -> Played | None:
    """The answers that an earlier run got for this turn, if any."""
    if not (arrays := turn.key and journal.load(turn.key)):
        return None
    return Played(Answers(*(arrays[name] for name in Answers._fields)), str(arrays["complaint"]))


class Arena:
    """The agents' sandboxes, one for each thread. A pickled copy starts without any."""

    def __init__(
        self, makers: Mapping[tuple[str, str], Maker], timeout_s: float, journal: Journal
    ) -> None:
        """`makers` are by label and task."""
        self.makers, self._timeout_s, self._journal = makers, timeout_s, journal
        self._sandboxes: dict[int, tuple[str, Sandbox]] = {}
        self._stopped: dict[tuple[str, str], Stopped] = {}
        self._closed = False

    def __reduce__(self) -> tuple[Any, ...]:
        return Arena, (self.makers, self._timeout_s, self._journal)

    def describe(self, agent: str, tasks: list[str], seed: int) -> dict[str, Declaration | Fault]:
        """Load an agent for each task, and return what it declares."""
        return {task: self._request(agent, task, (), seed) for task in tasks}

    def play(self, match: Match, turns: Sequence[Turn]) -> list[Played] | Stopped:
        """Play these turns of a match. After a fault, its later scenes are not tried."""
        agent, suite, task = match
        played = []
        for turn in turns:
            stopped = self._stopped.get((agent, suite)) or self._stopped.get((agent, task))
            # Jobs come in any order, and the scene that is reported must not depend on it.
            if stopped and (stopped.scene <= turn.scene or stopped.fault.kind not in _ON_A_SCENE):
                return stopped
            reply = self._request(agent, task, turn.shown, turn.seed)
            if isinstance(reply, Fault):
                return self._stop(match, Stopped(reply, turn.scene))
            if turn.key:
                arrays = reply.answers._asdict() | {"complaint": np.array(reply.complaint)}
                self._journal.save(turn.key, arrays)
            played.append(reply)
        return played

    def close(self) -> None:
        self._closed = True
        for _, sandbox in list(self._sandboxes.values()):
            sandbox.close()

    def _request(self, agent: str, task: str, shown: Sequence[Shown], seed: int) -> Any:
        packed, builtin, grace_s = self.makers[agent, task]
        request = Request(agent, task, packed, shown, seed)
        timeout_s = self._timeout_s + grace_s
        return self._sandbox("" if builtin else agent).play(request, timeout_s)

    def _stop(self, match: Match, stopped: Stopped) -> Stopped:
        self._stopped[match.agent, match.suite] = stopped
        if stopped.fault.kind == "hung":  # Each further try would cost the whole timeout.
            fault = Fault("not run", f"it hung on {match.suite}")
            self._stopped[match.agent, match.task] = Stopped(fault, -1)
        return stopped

    def _sandbox(self, wanted: str) -> Sandbox:
        """Return this thread's sandbox. Only built-in agents share a process."""
        if self._closed:
            raise InterruptedError
        thread = threading.get_ident()
        holder, sandbox = self._sandboxes.get(thread, ("", None))
        if sandbox and (holder != wanted or not sandbox.alive):
            sandbox.close()
            sandbox = None
        self._sandboxes[thread] = wanted, (sandbox := sandbox or Sandbox())
        return sandbox
