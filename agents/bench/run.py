"""Benchmark agents: how well they do, and how closely they behave like people."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from caromlab.agents.bench.playing import Arena, Match, Outcome, Stopped, maker, play_matches
from caromlab.agents.bench.results import (
    AgentScores,
    Failure,
    Standing,
    means,
    peoples_skill,
    score_entry,
)
from caromlab.agents.bench.suites import Loaded, choose_suites, load_suite
from caromlab.agents.data.analysis import Suite, TaskAnalysis, get_analysis
from caromlab.agents.fitting.workers import Compute
from caromlab.agents.loading.names import is_address
from caromlab.agents.loading.parameters import dotted, settings_by_agent
from caromlab.agents.registry import (
    AgentLike,
    agent_tasks,
    find_agent,
    is_builtin,
    is_outside,
    label_agents,
)
from caromlab.agents.scoring.ceilings import noise_ceilings
from caromlab.agents.stats.frames import Tabular, estimate_frame
from caromlab.envs.draws import check_seed
from caromlab.envs.errors import InputError, listing
from caromlab.envs.plugins import suggest
from caromlab.envs.task import get_task, task_names

if TYPE_CHECKING:
    import polars as pl


@dataclass(frozen=True, repr=False)
class Benchmark(Tabular):
    """The standing of some agents on each suite that they played."""

    agents: tuple[str, ...]
    """Those that were named. The others in the standings are there for comparison."""
    settings: Mapping[str, Mapping[str, Any]]
    seeds: tuple[int, ...]
    standings: dict[str, Standing]
    failures: list[Failure]
    notes: list[str]

    def to_frame(self) -> "pl.DataFrame":
        """A row for each `suite`, `agent` and `measure`, with `value`, `low`, `high`, `ceiling`."""
        groups = (
            ((suite, agent), entry.figures, standing.ceilings)
            for suite, standing in self.standings.items()
            for agent, entry in standing.entries.items()
        )
        return estimate_frame(["suite", "agent"], groups)

    def __repr__(self) -> str:
        failed = listing([*dict.fromkeys(failure.agent for failure in self.failures)], 3)
        suites = listing(list(self.standings), 3) or "no suite"
        return (
            f"<Benchmark of {listing(self.agents, 3)} on {suites}{failed and '; failed: '}{failed}>"
        )


def benchmark(
    agents: Any,
    settings: Mapping[str, Any] | None = None,
    *,
    suites: Sequence[str | Suite] = (),
    baselines: bool = True,
    against: str | None = None,
    runs: int = 1,
    seed: int = 0,
    timeout_s: float = 60.0,
    compute: Compute | None = None,
) -> Benchmark:
    """Play each agent on each suite of its tasks, beside the baselines and the papers' models.

    An agent that fails is reported in `failures`, and all other results are kept.
    """
    offered, compute = choose_suites(suites), compute or Compute()
    others = {suite.task: _references(suite.task) if baselines else () for suite in offered}
    labelled = label_agents(agents, {name for each in others.values() for name in each})
    named = tuple(labelled)
    _check(named, runs, seed, timeout_s)
    given = settings_by_agent(named, dotted(settings or {}))
    tasks = {name: _tasks_of(agent, given[name]) for name, agent in labelled.items()}
    chosen = [s for s in offered if any(s.task in each for each in tasks.values())]
    if against not in (None, *(known := [*named, *(n for s in chosen for n in others[s.task])])):
        raise InputError(f"{against!r} is not among the agents; {suggest(str(against), known)}")
    loaded, notes = _load(chosen, suites, seed)
    seeds = tuple(range(seed, seed + runs))

    def play(matches: list[Match], where: Compute) -> dict[Match, Outcome]:
        makers = {
            (name, task): maker(labelled.get(name, name), task, given.get(name, {}))
            for name, task in {(match.agent, match.task) for match in matches}
        }
        return play_matches(Arena(makers, seeds, timeout_s), matches, loaded, where)

    places = [(each.suite.name, each.suite.task) for each in loaded.values()]
    matches = [Match(name, *place) for name in named for place in places if place[1] in tasks[name]]
    # An agent behind an address is one process, so it plays one episode at a time, from here.
    servers = {name for name, agent in labelled.items() if is_address(agent)}
    alone = replace(compute, jobs=1, scheduler=None)
    outcomes = play([match for match in matches if match.agent in servers], alone)
    outcomes |= play([match for match in matches if match.agent not in servers], compute)
    played = [p for p in places if any(isinstance(outcomes.get(Match(n, *p)), list) for n in named)]
    extra = [Match(name, *p) for p in played for name in others[p[1]] if name not in named]
    outcomes |= play(extra, compute)
    outcomes = {match: each for match, each in outcomes.items() if not _is_other_task(each)}
    if not suites:
        for match in _of_another_form(outcomes):
            del outcomes[match]
            notes.append(f"{match.agent}: not run on {match.suite}, which takes other actions")
    if idle := [name for name in named if all(match.agent != name for match in outcomes)]:
        if not outcomes:
            raise InputError(f"{', '.join(idle)}: none of these suites is of its task")
        notes.append(f"{', '.join(idle)}: not run, since none of these suites is of its task")
    standings = {suite: _standing(loaded[suite], outcomes, against) for suite, _ in played}
    return Benchmark(named, given, seeds, standings, _failures(outcomes, loaded), notes)


def _check(agents: Sequence[str], runs: int, seed: int, timeout_s: float) -> None:
    if not agents:
        raise InputError("name at least one agent")
    if not 1 <= runs <= 1000:
        raise InputError(f"runs must be from 1 to 1000, not {runs}")
    if not 0 < timeout_s <= 86_400:
        raise InputError(f"the timeout is above 0 s and at most a day, not {timeout_s}")
    check_seed(check_seed(seed) + runs - 1)


def _tasks_of(agent: AgentLike, settings: Mapping[str, Any]) -> tuple[str, ...]:
    """Outside code is not imported here, where its crash would end everything."""
    if is_outside(agent):
        return task_names()
    tasks = agent_tasks(agent)
    if isinstance(agent, str) and is_builtin(agent):
        for task in tasks:
            find_agent(agent, task, settings)
    return tasks


def _references(task: str) -> tuple[str, ...]:
    return get_analysis(task).paper_agents + get_analysis(task).baselines


def _load(
    chosen: Sequence[Suite], asked: Sequence[str | Suite], seed: int
) -> tuple[dict[str, Loaded], list[str]]:
    """A study that is not on this machine is skipped with a note, unless it was asked for."""
    loaded, notes = {}, []
    for suite in chosen:
        try:
            loaded[suite.name] = load_suite(suite, seed)
        except InputError as error:
            if not suite.study or any(each in (suite, suite.name, suite.study) for each in asked):
                raise
            notes.append(f"{suite.name} was skipped: {error}")
    return loaded, notes


def _standing(loaded: Loaded, outcomes: Mapping[Match, Outcome], against: str | None) -> Standing:
    suite, data = loaded.suite, loaded.data
    analysis = get_analysis(suite.task)
    ceilings = noise_ceilings(data) if suite.study else {}
    levels = {level: at for level, at in analysis.difficulty(data.scenes).items() if at.any()}
    entries = {
        match.agent: score_entry(loaded, outcome, levels, ceilings)
        for match, outcome in outcomes.items()
        if match.suite == suite.name and isinstance(outcome, list)
    }
    reference = next(n for n in (against, *analysis.paper_agents, *entries) if n in entries)
    ranked = sorted(entries.items(), key=lambda item: _badness(item[1], analysis))
    people = peoples_skill(data) if suite.study else {}
    by_level = {level: means(people, loaded.groups, at) for level, at in levels.items() if people}
    overall = means(people, loaded.groups)
    return Standing(loaded, dict(ranked), reference, ceilings, overall, by_level, levels)


def _badness(entry: AgentScores, analysis: TaskAnalysis) -> float:
    """A suite with people is ranked by likeness, and any other by its first task score."""
    value = -next(iter(entry.skill.values())).value
    if entry.likeness:
        measure = analysis.headline[0]
        value = entry.likeness[measure].value * (
            -1 if analysis.measures[measure].higher_is_better else 1
        )
    return math.inf if math.isnan(value) else value


def _is_other_task(outcome: Outcome) -> bool:
    return isinstance(outcome, Stopped) and outcome.fault.kind == "other task"


def _of_another_form(outcomes: Mapping[Match, Outcome]) -> list[Match]:
    """Where an agent could not give actions that are unlike all those that it does give.

    It may have got through some scenes by chance, since the choices 0 and 1 are also ratings.
    """
    spaces = {match: get_task(match.task).response.space() for match in outcomes}
    played = [match for match, outcome in outcomes.items() if isinstance(outcome, list)]
    return [
        match
        for match, outcome in outcomes.items()
        if isinstance(outcome, Stopped)
        if outcome.scene == 0 or outcome.fault.kind == "bad answer"
        if (own := [spaces[other] for other in played if other.agent == match.agent])
        and spaces[match] not in own
    ]


def _failures(outcomes: Mapping[Match, Outcome], loaded: Mapping[str, Loaded]) -> list[Failure]:
    failures = []
    for (agent, suite, _), outcome in outcomes.items():
        if isinstance(outcome, Stopped):
            kind, message, traceback = outcome.fault
            began = kind not in ("did not load", "not run")
            scene = loaded[suite].title(outcome.scene) if began else None
            failures.append(Failure(agent, suite, kind, message, scene, traceback))
    return failures
