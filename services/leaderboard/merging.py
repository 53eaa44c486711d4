"""Read saved results, and put those of separate runs on one board."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import numpy as np

from caromlab.agents.bench.answers import TRACKS, UNKNOWN, Answers, CopyCheck, Profile, Submission
from caromlab.agents.bench.benchmark import Benchmark, Failure, Standings
from caromlab.agents.bench.boards import Standing, make_standing
from caromlab.agents.bench.results import AgentScores, Figures, Yardsticks, score_entry, yardsticks
from caromlab.agents.bench.suites import Loaded, choose_suites, load_suite, split_version
from caromlab.agents.data.analysis import Suite, get_analysis
from caromlab.agents.registry import is_builtin
from caromlab.agents.stats.bootstrap import RESAMPLES, Estimate
from caromlab.envs.errors import InputError, naming
from caromlab.envs.files.documents import check_version, read_document
from caromlab.envs.files.outputs import PathLike
from caromlab.envs.numbering import numbered
from caromlab.envs.plugins import suggest
from caromlab.services.leaderboard.document import FORMAT, FORMAT_VERSION, to_document

MAX_FILE_BYTES = 2**30

_Intervals = dict[str, dict[str, float | None]]


class _SavedAgent(msgspec.Struct):
    skill: _Intervals
    by_difficulty: dict[str, _Intervals]
    likeness: _Intervals
    share_of_ceiling: _Intervals
    track: str | None = None
    frames: str = ""
    tuned_on: tuple[str, ...] = ()
    cross_validated: bool = False
    version: str = ""
    altered_copies: dict[str, float | bool] | None = None
    predictions: dict[str, dict[str, list[Any]]] | None = None


class _SavedSuite(msgspec.Struct):
    agents: dict[str, _SavedAgent]
    limit: int | None = None
    definition: dict[str, Any] | None = None


class _SavedRun(msgspec.Struct):
    seeds: tuple[int, ...]
    agents: dict[str, dict[str, Any]]
    suites: dict[str, _SavedSuite]
    failures: list[dict[str, Any]]
    notes: list[str]


class _Run(NamedTuple):
    source: str
    saved: _SavedRun
    labels: dict[str, str]
    """What each named agent is called on the merged board."""


def merge_results(results: Sequence[Benchmark | PathLike], against: str | None = None) -> Benchmark:
    """Merge several benchmarks, each given as a result, a `results.json` file or its folder.

    The saved predictions are scored again, so that all agents can be compared in pairs.
    """
    runs: list[_Run] = []
    for result in results:
        source, saved = _read(result)
        runs.append(_Run(source, saved, {a: _label(a, saved, runs) for a in saved.agents}))
    by_stem = defaultdict(list)
    for run in runs:
        for name in run.saved.suites:
            by_stem[split_version(name)[0]].append((name, run))
    standings = Standings((each[0][0], _standing(each, against)) for each in by_stem.values())
    known = [*dict.fromkeys(agent for each in standings.values() for agent in each.entries)]
    if against not in (None, *known):
        raise InputError(f"{against!r} is not among the agents; {suggest(str(against), known)}")
    settings = {run.labels[a]: each for run in runs for a, each in run.saved.agents.items()}
    failures = [f for run in runs for f in _failures(run) if not _has_since_succeeded(f, standings)]
    seeds = tuple(sorted({seed for run in runs for seed in run.saved.seeds}))
    notes = [*dict.fromkeys(note for run in runs for note in run.saved.notes)]
    return Benchmark(tuple(settings), settings, seeds, standings, failures, notes)


def results_file(path: PathLike) -> Path:
    return Path(path, "results.json") if Path(path).is_dir() else Path(path)


def _read(result: Benchmark | PathLike) -> tuple[str, _SavedRun]:
    if isinstance(result, Benchmark):
        text = msgspec.json.encode(to_document(result))
        return "this run", msgspec.json.decode(text, type=_SavedRun)
    with naming(file := results_file(result)):
        document = read_document(file, "results file", MAX_FILE_BYTES)
        if document.get("format") != FORMAT:
            raise InputError(f"not the results of bench: it lacks 'format': '{FORMAT}'")
        check_version(document.get("version"), "results", FORMAT_VERSION)
        try:
            return str(file), msgspec.convert(document, _SavedRun)
        except msgspec.ValidationError as error:
            raise InputError(str(error)) from None


def _label(agent: str, saved: _SavedRun, earlier: Sequence[_Run]) -> str:
    """Return an agent's name, numbered if an earlier run has a different agent of that name."""
    taken = {
        run.labels[name]
        for run in earlier
        for name in run.labels
        if name != agent or _differ(agent, saved, run.saved)
    }
    if saved.agents[agent] and is_builtin(agent):  # The name may stand for the default one, too.
        taken.add(agent)
    return next(name for name in numbered(agent, "{} ({})") if name not in taken)


def _differ(agent: str, one: _SavedRun, other: _SavedRun) -> bool:
    shared = one.suites.keys() & other.suites.keys()
    pairs = [[run.suites[suite].agents.get(agent) for run in (one, other)] for suite in shared]
    return one.agents[agent] != other.agents[agent] or any(a and b and a != b for a, b in pairs)


def _standing(parts: Sequence[tuple[str, _Run]], against: str | None) -> Standing:
    name, first = parts[0]
    saved = first.saved.suites[name]
    for other_name, run in parts:
        _check_alike((name, first), (other_name, run))
    with naming(first.source):
        loaded = load_suite(_suite(name, saved), 0, saved.limit)
    sticks = yardsticks(loaded)
    scores: dict[str, AgentScores] = {}
    for _, run in parts:
        for agent, each in run.saved.suites[name].agents.items():
            label = run.labels.get(agent, agent)
            if label not in scores or (each.predictions and not scores[label].entry.answers):
                with naming(f"{run.source}: {agent} on {name}"):
                    scores[label] = _scores(loaded, sticks, agent, each)
    if not scores:
        raise InputError(f"{first.source}: {name} has no agents")
    return make_standing(loaded, scores, sticks, against)


def _check_alike(*parts: tuple[str, _Run]) -> None:
    said, definitions = [], []
    for name, run in parts:
        saved = run.saved.suites[name]
        said.append(name + f" with a limit of {saved.limit}" * bool(saved.limit))
        with naming(run.source):
            definitions.append(_suite(name, saved)._replace(summary=""))
    if said[0] != said[1] or definitions[0] != definitions[1]:
        other = said[1] if said[0] != said[1] else "other scenes under that name"
        raise InputError(
            f"{parts[0][1].source} has {said[0]}, but {parts[1][1].source} has {other}; "
            "their scores cannot be compared, so run one of them again"
        )


def _suite(name: str, saved: _SavedSuite) -> Suite:
    """Return a saved suite. Format 1 stored only its name, and no suite has changed since then."""
    if saved.definition is None:
        return choose_suites([name])[0]._replace(name=name)
    try:
        return msgspec.convert([saved.definition.get(key) for key in Suite._fields], Suite)
    except msgspec.ValidationError as error:
        raise InputError(f"the definition of {name} is damaged: {error}") from None


def _scores(loaded: Loaded, sticks: Yardsticks, agent: str, saved: _SavedAgent) -> AgentScores:
    track, tuned_on, study = saved.track, saved.tuned_on, loaded.suite.study or ""
    if track is None:
        track = "state" if is_builtin(agent) else UNKNOWN
        tuned_on = (study,) * (agent in get_analysis(loaded.suite.task).tuned.get(study, ()))
    if track not in TRACKS:
        raise InputError(f"there is no track {track!r}")
    profile = Profile(track, saved.frames, tuned_on, saved.cross_validated, saved.version)
    try:
        copied: Any = saved.altered_copies
        copies = CopyCheck(**copied)._replace(scenes=int(copied["scenes"])) if copied else None
        if saved.predictions is not None:
            entry = Submission(profile, _answers(loaded, saved.predictions), copies)
            return score_entry(loaded, entry, sticks)
        by_level = {level: _figures(each) for level, each in saved.by_difficulty.items()}
        skill, likeness, shares = map(
            _figures, (saved.skill, saved.likeness, saved.share_of_ceiling)
        )
        return AgentScores(skill, by_level, likeness, shares, Submission(profile, None, copies))
    except (KeyError, TypeError, ValueError, IndexError) as error:
        raise InputError(f"the saved results do not fit the suite's scenes: {error}") from None


def _answers(loaded: Loaded, predictions: Mapping[str, Mapping[str, list[Any]]]) -> Answers:
    scenes = [predictions[loaded.title(index)] for index in range(len(loaded.episodes))]
    kinds: list[Any] = [float, loaded.data.answers.dtype, float, float, bool]
    answers = Answers(
        *(
            np.concatenate([np.array(scene[name], kind) for scene in scenes], axis=1)
            for name, kind in zip(Answers._fields, kinds, strict=True)
        )
    )
    if {each.shape[:2] for each in answers} != {(len(answers.belief), len(loaded.data.time_s))}:
        raise ValueError("the number of decisions differs")
    return answers


def _figures(saved: _Intervals) -> Figures:
    """Rebuild saved figures. Their resamples were not saved, so the interval's ends stand in."""
    numbers = {k: np.array([v["value"], v["low"], v["high"]], float) for k, v in saved.items()}
    return {k: Estimate(float(v[0]), v[1:].repeat(RESAMPLES // 2)) for k, v in numbers.items()}


def _failures(run: _Run) -> Iterable[Failure]:
    for each in run.saved.failures:
        failure = Failure(*(str(each.get(key) or "") for key in Failure._fields))
        agent = run.labels.get(failure.agent, failure.agent)
        yield failure._replace(agent=agent, scene=failure.scene or None)


def _has_since_succeeded(failure: Failure, standings: Standings) -> bool:
    return failure.suite in standings and failure.agent in standings[failure.suite].entries
