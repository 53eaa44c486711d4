"""Play agents on suites: plan the calls, say how many they are, and put the answers together."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from caromlab.agents.bench.answers import Answers, Submission
from caromlab.agents.bench.arena import Arena, Match, Stopped, Turn, saved
from caromlab.agents.bench.copies import NO_COPIES, Copies, altered_copies, check_copies
from caromlab.agents.bench.sandbox import Declaration, Fault, Played
from caromlab.agents.bench.suites import Loaded
from caromlab.agents.fitting.journal import digest
from caromlab.agents.fitting.workers import Compute, Run, open_workers
from caromlab.agents.loading.checked import Shown
from caromlab.envs.arrays import Ints

_DECISIONS_PER_JOB = 250
_TURNS_PER_JOB = 25


class Finished(NamedTuple):
    entry: Submission
    complaint: str
    """What was wrong with the first invalid answer, if there was one."""


Outcome = Finished | Stopped


@dataclass
class _Schedule:
    """The turns of one match, run after run, and the answers that are there so far."""

    match: Match
    loaded: Loaded
    description: Declaration
    copies: Copies
    rows: Ints
    """The rows that one run's turns answer, in order. The copies' rows follow the suite's."""
    turns: list[Turn]
    played: list[Played | None]
    stops: list[Stopped] = field(default_factory=list)

    def waiting(self) -> list[int]:
        return [index for index, played in enumerate(self.played) if played is None]

    def calls(self, turns: Sequence[int]) -> int:
        return sum(len(self.turns[index].shown[0].steps) for index in turns)

    def jobs(self) -> list[list[int]]:
        decisions = sum(len(shown.steps) for shown in self.turns[0].shown)
        size, waiting = min(_TURNS_PER_JOB, _DECISIONS_PER_JOB // decisions or 1), self.waiting()
        return [waiting[first : first + size] for first in range(0, len(waiting), size)]

    def outcome(self) -> Outcome:
        """Of several faults, that on the earliest scene is given."""
        if self.stops:
            fault, scene = min(self.stops, key=lambda stop: (stop.scene < 0, stop.scene))
            count = len(self.loaded.episodes)
            if scene >= count:
                fault = fault._replace(message=f"{fault.message}, on an altered copy")
            return Stopped(fault, scene if scene < count else self.copies.scenes[scene - count])
        played = [each for each in self.played if each]
        complaint = next(filter(None, (each.complaint for each in played)), "")
        answers = Answers.joined([each.answers for each in played])
        if answers.invalid.all():
            return Stopped(Fault("bad answer", f"{complaint}, and no answer was valid"), 0)
        starts = np.arange(0, len(answers.action), len(self.rows))
        return Finished(self._entry(answers.at(starts[:, None] + np.argsort(self.rows))), complaint)

    def _entry(self, answers: Answers) -> Submission:
        loaded, data, copies = self.loaded, self.loaded.data, self.copies
        scenes = np.append(np.arange(len(data.scenes)), copies.scenes)
        swapped = np.repeat(loaded.swapped[scenes], np.diff(data.starts)[scenes])
        answers, count = answers.exchanged(data.task.swapped_outcomes(), swapped), len(data.time_s)
        own, copied = answers.at(np.s_[:, :count]), answers.at(np.s_[:, count:])
        checked = check_copies(loaded, copies, own, copied) if copies.episodes else None
        return Submission(self.description.profile, own, checked)


@dataclass(frozen=True)
class Referee:
    """Plays one agent after another on the same workers."""

    arena: Arena
    run: Run
    compute: Compute
    seeds: Sequence[int]

    def play(
        self, agent: str, suites: Sequence[Loaded], announce: Callable[[str], None] | None = None
    ) -> dict[Match, Outcome]:
        """The agent's outcome on each of these suites that is of a task which it plays."""
        if not suites:
            return {}
        tasks = list(dict.fromkeys(each.suite.task for each in suites))
        ((_, described),) = self.run([(Arena.describe, agent, tasks, self.seeds[0])])
        outcomes: dict[Match, Outcome] = {}
        schedules = []
        for loaded in suites:
            match = Match(agent, loaded.suite.name, loaded.suite.task)
            if isinstance(said := described[match.task], Declaration):
                schedules.append(self._schedule(match, loaded, said))
            elif said.kind != "other task":
                outcomes[match] = Stopped(said, -1)
        if announce and schedules:
            announce(_announcement(agent, schedules))
        self._work(agent, schedules)
        return outcomes | {each.match: each.outcome() for each in schedules}

    def _schedule(self, match: Match, loaded: Loaded, said: Declaration) -> _Schedule:
        """Plan a match. Built-in agents need no altered copies and no saved answers."""
        builtin, journal = self.arena.makers[match.agent, match.task].builtin, self.compute.journal
        copies = NO_COPIES if builtin else altered_copies(loaded)
        episodes = [*loaded.episodes, *copies.episodes]
        if said.profile.track != "vision" and not loaded.suite.moments_s:
            episodes = [each._replace(scene=None) for each in episodes]
        parts, turns = list(_parts(episodes, said.batch_size)), []
        for seed in self.seeds:
            for scene, shown, _ in parts:
                asked = (match, said.identity, seed, [each[1:] for each in shown])
                key = digest(*asked) if said.identity and not builtin else ""
                turns.append(Turn(scene, shown, seed, key))
        rows = np.concatenate([part[2] for part in parts])
        played = [saved(journal, turn) for turn in turns]
        if all(each.answers.invalid.all() for each in played if each):
            played = [None] * len(turns)  # The cause, such as a missing key, may have been mended.
        return _Schedule(match, loaded, said, copies, rows, turns, played)

    def _work(self, agent: str, schedules: Sequence[_Schedule]) -> None:
        parts = [(each, turns) for each in schedules for turns in each.jobs()]
        jobs = [(Arena.play, each.match, [each.turns[i] for i in turns]) for each, turns in parts]
        done, total = 0, sum(each.calls(turns) for each, turns in parts)
        for index, result in self.run(jobs) if jobs else ():
            schedule, turns = parts[index]
            if isinstance(result, Stopped):
                schedule.stops.append(result)
            else:
                for turn, played in zip(turns, result, strict=True):
                    schedule.played[turn] = played
            self.compute.progress(f"calls of {agent}", done := done + schedule.calls(turns), total)


@contextmanager
def open_referee(arena: Arena, compute: Compute, seeds: Sequence[int]) -> Iterator[Referee]:
    with open_workers(arena, compute, threads=True) as run:
        try:
            yield Referee(arena, run, compute, seeds)
        finally:
            arena.close()


def _parts(episodes: list[Shown], batch_size: int) -> Iterator[tuple[int, list[Shown], Ints]]:
    """For each turn: its first scene, what is shown, and the rows that it answers.

    A batch has one moment of each of its scenes, so that no agent can look ahead.
    """
    starts = np.cumsum([0, *(len(each.steps) for each in episodes)])
    for first in range(0, len(episodes), batch_size or 1):
        if not batch_size:
            yield first, [episodes[first]], np.arange(starts[first], starts[first + 1])
            continue
        lengths = np.diff(starts[first : first + batch_size + 1])
        for step in range(lengths.max()):
            scenes = first + np.flatnonzero(lengths > step)
            yield first, [episodes[i].at([step]) for i in scenes], starts[scenes] + step


def _announcement(agent: str, schedules: Sequence[_Schedule]) -> str:
    calls = {each.match.suite: each.calls(each.waiting()) for each in schedules}
    kept = sum(each.calls(range(len(each.turns))) for each in schedules) - sum(calls.values())
    where = ", ".join(f"{count:,} on {suite}" for suite, count in calls.items())
    total = sum(calls.values())
    parts = [f"{agent} will get {total:,} call{'s' * (total != 1)} ({where})"]
    if size := schedules[0].description.batch_size:
        parts.append(f"each has a batch of up to {size}")
    if copies := sum(len(each.copies.scenes) for each in schedules):
        parts.append(f"that includes {copies} altered copies of scenes")
    return "; ".join(parts + [f"resuming, with {kept:,} earlier calls kept"] * bool(kept))
