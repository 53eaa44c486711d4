"""Benchmark agents: how well they do, and how closely they behave like people."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from caromlab.agents.bench.arena import Arena, Match, Stopped, maker
from caromlab.agents.bench.benchmark import Benchmark, Failure, Standings
from caromlab.agents.bench.boards import Standing, make_standing
from caromlab.agents.bench.playing import Finished, Outcome, open_referee
from caromlab.agents.bench.predictions_file import PredictionsFile
from caromlab.agents.bench.results import score_entry, yardsticks
from caromlab.agents.bench.suites import (
    Loaded,
    choose_suites,
    load_suite,
    short_version,
    split_version,
)
from caromlab.agents.bench.tuning import (
    cross_validated_entries,
    declared,
    fitted_to,
    unknown_studies,
)
from caromlab.agents.data.analysis import Suite, get_analysis
from caromlab.agents.fitting.workers import Compute
from caromlab.agents.loading.names import is_address, is_language_model
from caromlab.agents.loading.parameters import dotted, settings_by_agent
from caromlab.agents.registry import (
    AgentLike,
    agent_tasks,
    find_agent,
    is_builtin,
    is_outside,
    label_agents,
)
from caromlab.envs.draws import check_seed
from caromlab.envs.errors import InputError
from caromlab.envs.plugins import suggest
from caromlab.envs.task import get_task, task_names

_MISTAKEN_FORM = 0.2  # So large a share of invalid answers is no slip.

Outcomes = dict[Match, Outcome]


def benchmark(
    agents: Any,
    settings: Mapping[str, Any] | None = None,
    *,
    suites: Sequence[str | Suite] = (),
    short: bool = False,
    limit: int | None = None,
    files: Sequence[PredictionsFile] = (),
    tuned_on: Sequence[str] = (),
    baselines: bool = True,
    against: str | None = None,
    runs: int = 1,
    seed: int = 0,
    timeout_s: float = 60.0,
    compute: Compute | None = None,
    announce: Callable[[str], None] | None = None,
) -> Benchmark:
    """Play each agent on each suite of its tasks, beside the baselines and the papers' models.

    An agent that fails is reported in `failures`, and all other results are kept.
    """
    agents = list(agents) if isinstance(agents, Iterator) else agents
    offered = [short_version(suite) if short else suite for suite in choose_suites(suites)]
    others = {suite.task: _references(suite.task) if baselines else () for suite in offered}
    labelled = label_agents(agents, {name for each in others.values() for name in each})
    named = (*labelled, *(file.label for file in files))
    _check(named, runs, seed, timeout_s)
    given = settings_by_agent(labelled, dotted(settings or {}))
    tasks = {name: _tasks_of(agent, given[name]) for name, agent in labelled.items()}
    chosen = [s for s in offered if any(s.task in each for each in tasks.values())]
    known = [*named, *(n for suite in (offered if files else chosen) for n in others[suite.task])]
    if against not in (None, *known):
        raise InputError(f"{against!r} is not among the agents; {suggest(str(against), known)}")
    loaded, notes = _load(chosen, suites, seed, limit)
    outcomes: Outcomes = {}
    for file in files:
        found, outcome, remarks = file.read(offered, seed, limit)
        loaded[found.suite.name] = found
        outcomes[Match(file.label, found.suite.name, found.suite.task)] = outcome
        notes += remarks
    seeds, compute = tuple(range(seed, seed + runs)), compute or Compute()
    makers = {(n, t): maker(n, t, {}) for t, names in others.items() for n in names} | {
        (n, t): maker(labelled[n], t, given[n]) for n in labelled for t in others if t in tasks[n]
    }

    def its_suites(name: str) -> list[Loaded]:
        return [each for each in loaded.values() if each.suite.task in tasks[name]]

    # An agent behind an address is one process, so it plays one episode at a time, from here.
    servers = [name for name, agent in labelled.items() if is_address(agent)]
    alone = replace(compute, jobs=1, scheduler=None)
    with open_referee(Arena(makers, timeout_s, compute.journal), alone, seeds) as referee:
        for name in servers:
            outcomes |= referee.play(name, its_suites(name), announce)
    with open_referee(Arena(makers, timeout_s, compute.journal), compute, seeds) as referee:
        for name in (name for name in labelled if name not in servers):
            outcomes |= referee.play(name, its_suites(name), announce)
        # A language model is told each task's form, so its invalid answers are its own.
        untold = {m: o for m, o in outcomes.items() if not is_language_model(labelled.get(m.agent))}
        for match in _of_another_form(untold) if not suites else ():
            del outcomes[match]
            notes.append(f"{match.agent}: not run on {match.suite}, which takes other actions")
        finished = {match.suite for match, each in outcomes.items() if isinstance(each, Finished)}
        played = [each for name, each in loaded.items() if name in finished]
        for name in dict.fromkeys(n for names in others.values() for n in names if n not in named):
            outcomes |= referee.play(name, [s for s in played if name in others[s.suite.task]])
    tuning = {name: [*tuned_on, *fitted_to(agents, labelled.get(name))] for name in named}
    as_shipped = [n for n, a in labelled.items() if isinstance(a, str) and a == n and not given[n]]
    stored = None if baselines else as_shipped
    standings = Standings(
        (each.suite.name, _standing(each, outcomes, tuning, stored, against)) for each in played
    )
    notes += [*_idle(named, outcomes), *_invalid(outcomes), *unknown_studies(standings.values())]
    settings_of = {name: given.get(name, {}) for name in named}
    return Benchmark(named, settings_of, seeds, standings, _failures(outcomes, loaded), notes)


def _check(agents: Sequence[str], runs: int, seed: int, timeout_s: float) -> None:
    if not agents:
        raise InputError("name at least one agent, or a file of predictions")
    if twice := [name for name in agents if agents.count(name) > 1]:
        raise InputError(f"{twice[0]} is given twice")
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
    chosen: Sequence[Suite], asked: Sequence[str | Suite], seed: int, limit: int | None
) -> tuple[dict[str, Loaded], list[str]]:
    """A study that is not on this machine is skipped with a note, unless it was asked for."""
    loaded, notes = {}, []
    names = [each for each in asked if isinstance(each, str)]
    for suite in chosen:
        stem, version = split_version(suite.name)
        notes += [
            f"{name} is now {suite.name}, whose scoring differs"
            for name in names
            if split_version(name)[0] == stem and 0 < split_version(name)[1] < version
        ]
        try:
            loaded[suite.name] = load_suite(suite, seed, limit)
        except InputError as error:
            if not suite.study or suite in asked or any(n.startswith(suite.study) for n in names):
                raise
            notes.append(f"{suite.name} was skipped: {error}")
    return loaded, notes


def _standing(
    loaded: Loaded,
    outcomes: Outcomes,
    tuning: Mapping[str, Sequence[str]],
    stored: Sequence[str] | None,
    against: str | None,
) -> Standing:
    """`stored` are the built-in agents whose cross-validated scores are added. None is all."""
    entries, sticks = {}, yardsticks(loaded)
    for (agent, suite, _), outcome in outcomes.items():
        if suite == loaded.suite.name and isinstance(outcome, Finished):
            entries[agent] = declared(outcome.entry, tuning.get(agent, ()))
    entries |= cross_validated_entries(loaded, stored)
    scores = {agent: score_entry(loaded, entry, sticks) for agent, entry in entries.items()}
    return make_standing(loaded, scores, sticks, against)


def _invalid_rate(outcome: Outcome) -> float:
    if isinstance(outcome, Stopped):
        return float(outcome.scene == 0)
    return float(outcome.entry.answers.invalid.mean()) if outcome.entry.answers else 0.0


def _of_another_form(outcomes: Outcomes) -> list[Match]:
    """Return the matches that failed because the task takes another kind of action.

    The agent must have played a task with a different action space. It may still have given some
    valid answers by chance, since the choices 0 and 1 are also ratings.
    """
    spaces = {match: get_task(match.task).response.space() for match in outcomes}
    unable = [match for match, each in outcomes.items() if _invalid_rate(each) > _MISTAKEN_FORM]
    able = [m for m, each in outcomes.items() if isinstance(each, Finished) and m not in unable]
    return [
        match
        for match in unable
        if (own := [spaces[other] for other in able if other.agent == match.agent])
        and spaces[match] not in own
    ]


def _idle(named: Sequence[str], outcomes: Outcomes) -> Iterator[str]:
    if idle := ", ".join(n for n in named if all(match.agent != n for match in outcomes)):
        if not outcomes:
            raise InputError(f"{idle}: none of these suites is of its task")
        yield f"{idle}: not run, since none of these suites is of its task"


def _invalid(outcomes: Outcomes) -> Iterator[str]:
    for (agent, suite, task), outcome in outcomes.items():
        if isinstance(outcome, Finished) and (rate := _invalid_rate(outcome)):
            default = "no key" if get_task(task).response.no_input else "an even guess"
            yield (
                f"{agent}: {100 * rate:.3g}% of its answers on {suite} were invalid, and count as "
                f"{default}; the first: {' '.join(outcome.complaint.split())}"
            )


def _failures(outcomes: Outcomes, loaded: Mapping[str, Loaded]) -> list[Failure]:
    failures = []
    for (agent, suite, _), outcome in outcomes.items():
        if isinstance(outcome, Stopped):
            kind, message, traceback = outcome.fault
            scene = loaded[suite].title(outcome.scene) if outcome.scene >= 0 else None
            failures.append(Failure(agent, suite, kind, message, scene, traceback))
    return failures
