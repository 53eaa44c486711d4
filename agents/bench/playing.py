"""Play agents on suites, a few scenes to a job, each agent in a sandbox."""

import threading
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

from caromlab.agents.bench.sandbox import Fault, Played, Request, Sandbox
from caromlab.agents.bench.suites import Loaded
from caromlab.agents.fitting.workers import Compute, open_workers
from caromlab.agents.loading.shipping import pack
from caromlab.agents.registry import AgentLike, find_agent, is_builtin, make_agent
from caromlab.envs.task import Episode

_DECISIONS_PER_JOB = 250
_SCENES_PER_JOB = 25
_ON_A_SCENE = ("crashed", "bad answer")
_COMPILE_S = 600  # A built-in agent that is compiling has not hung, however short the timeout.


class Match(NamedTuple):
    """One agent on one suite."""

    agent: str
    suite: str
    task: str


class Stopped(NamedTuple):
    """The fault that ended a match, and the scene that it came on."""

    fault: Fault
    scene: int


Outcome = list[list[Played]] | Stopped
"""By scene and run."""


class Maker(NamedTuple):
    """How a sandbox makes one agent for one task."""

    packed: bytes
    builtin: bool


def maker(agent: AgentLike, task: str, settings: Mapping[str, Any]) -> Maker:
    """A name is looked up in the sandbox. Anything else is sent there."""
    named = isinstance(agent, str)
    sent = (agent, task, settings) if named else (find_agent(agent, task, settings), task)
    return Maker(pack(partial(make_agent, *sent)), is_builtin(agent if named else sent[0].name))


class Arena:
    """What workers share. It pickles as its arguments; each thread has a sandbox of its own."""

    def __init__(
        self, makers: Mapping[tuple[str, str], Maker], seeds: Sequence[int], timeout_s: float
    ) -> None:
        """`makers` are by label and task."""
        self._arguments = makers, seeds, timeout_s
        self._sandboxes: dict[int, tuple[str, Sandbox]] = {}
        self._stopped: dict[tuple[str, str], Stopped] = {}
        self._closed = False

    def __reduce__(self) -> tuple[Any, ...]:
        return Arena, self._arguments

    def play(self, match: Match, first: int, episodes: Sequence[Episode]) -> Outcome:
        """The job. After a fault, the later scenes of the match are not tried."""
        makers, seeds, timeout_s = self._arguments
        agent, suite, task = match
        packed, builtin = makers[agent, task]
        if builtin:
            timeout_s += _COMPILE_S
        played: list[list[Played]] = []
        stopped = self._stopped.get((agent, suite)) or self._stopped.get((agent, task))
        # Jobs come in any order, and the scene that is reported must not depend on it.
        if stopped and (stopped.scene < first or stopped.fault.kind not in _ON_A_SCENE):
            return stopped
        for scene, (observations, time_s, _) in enumerate(episodes, first):
            played.append([])
            for seed in seeds:
                request = Request(agent, task, packed, observations, time_s, seed)
                reply = self._sandbox("" if builtin else agent).play(request, timeout_s)
                if isinstance(reply, Fault):
                    return self._stop(match, Stopped(reply, scene))
                played[-1].append(reply)
        return played

    def close(self) -> None:
        self._closed = True
        for _, sandbox in list(self._sandboxes.values()):
            sandbox.close()

    def _stop(self, match: Match, stopped: Stopped) -> Stopped:
        self._stopped[match.agent, match.suite] = stopped
        if stopped.fault.kind == "hung":  # Each further try would cost the whole timeout.
            fault = Fault("not run", f"it hung on {match.suite}")
            self._stopped[match.agent, match.task] = Stopped(fault, -1)
        return stopped

    def _sandbox(self, wanted: str) -> Sandbox:
        """Built-in agents share a process. Any other has its own, whose state is all its own."""
        if self._closed:
            raise InterruptedError
        thread = threading.get_ident()
        holder, sandbox = self._sandboxes.get(thread, ("", None))
        if sandbox and (holder != wanted or not sandbox.alive):
            sandbox.close()
            sandbox = None
        self._sandboxes[thread] = wanted, (sandbox := sandbox or Sandbox())
        return sandbox


def play_matches(
    arena: Arena, matches: Sequence[Match], suites: Mapping[str, Loaded], compute: Compute
) -> dict[Match, Outcome]:
    """Each match's outcome. Of several faults, that on the earliest scene is given."""
    jobs = [
        (Arena.play, match, first, episodes)
        for match in matches
        for first, episodes in _shards(suites[match.suite].episodes)
    ]
    parts: dict[int, Outcome] = {}
    if jobs:
        with open_workers(arena, compute, threads=True) as run:
            try:
                for index, part in run(jobs):
                    parts[index] = part
                    compute.progress("playing", len(parts), len(jobs))
            finally:
                arena.close()
    by_match: dict[Match, list[Outcome]] = {match: [] for match in matches}
    for index, job in enumerate(jobs):
        by_match[job[1]].append(parts[index])
    return {match: _joined(each) for match, each in by_match.items()}


def _shards(episodes: list[Episode]) -> Iterator[tuple[int, list[Episode]]]:
    size = min(_SCENES_PER_JOB, max(1, _DECISIONS_PER_JOB // len(episodes[0].time_s)))
    for first in range(0, len(episodes), size):
        yield first, episodes[first : first + size]


def _joined(parts: list[Outcome]) -> Outcome:
    if stops := [part for part in parts if isinstance(part, Stopped)]:
        return min(stops, key=lambda stopped: (stopped.scene < 0, stopped.scene))
    return [scene for part in parts if isinstance(part, list) for scene in part]
