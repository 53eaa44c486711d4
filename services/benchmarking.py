"""The library behind `caromlab bench`."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from caromlab.agents.bench.answers import UNKNOWN
from caromlab.agents.bench.benchmark import Benchmark
from caromlab.agents.bench.predictions_file import PredictionsFile
from caromlab.agents.bench.run import benchmark
from caromlab.agents.data.analysis import Suite
from caromlab.envs.checks import as_list
from caromlab.envs.errors import InputError
from caromlab.envs.files.outputs import PathLike
from caromlab.services.leaderboard.merging import merge_results
from caromlab.services.modelling import Agents, Progress, compute


def bench(
    agents: Agents = (),
    suites: str | Suite | Sequence[str | Suite] = (),
    *,
    settings: Mapping[str, Any] | None = None,
    short: bool = False,
    limit: int | None = None,
    predictions: PathLike | Sequence[PathLike] = (),
    saw: str = UNKNOWN,
    tuned_on: str | Sequence[str] = (),
    merge: Benchmark | PathLike | Sequence[Benchmark | PathLike] = (),
    baselines: bool = True,
    against: str | None = None,
    runs: int = 1,
    seed: int = 0,
    timeout_s: float = 60.0,
    jobs: int | None = None,
    scheduler: str | None = None,
    journal: PathLike | None = None,
    progress: Progress | None = None,
    announce: Callable[[str], None] | None = None,
) -> Benchmark:
    """Rank agents by skill and by likeness to people. Each plays in a process of its own.

    Parameters
    ----------
    agents
        One agent, a list of them, or a mapping from label to agent.
    suites
        The names of suites or of tasks, or your own `Suite` objects. The default is all.
    settings
        Values for parameters. `"key"` is for all of `agents`, and `"LABEL:key"` is for one.
    short
        Use each suite's short version, which asks at a few fixed moments.
    limit
        Use only this many scenes of each suite.
    predictions
        CSV files with answers that were made elsewhere, each for one suite.
    saw
        What the models behind `predictions` saw: `"state"`, `"vision"` or `"pixels"`.
    tuned_on
        Studies that all of `agents` and `predictions` were tuned on, beside any that they declare.
    merge
        Earlier results to put on the same boards: objects, `results.json` files or their folders.
    baselines
        Add the task's baselines and published models.
    against
        The label that paired differences are taken from. The default is the published model.
    runs
        How often each scene is played. Raise it for an agent that samples its actions.
    seed
        Seeds the agents and the colour swaps. The scenes never change.
    timeout_s
        The seconds that an agent may take to load, or to answer one call.
    jobs, scheduler, progress
        As for `fit`.
    journal
        A folder that keeps answers as they come, so that a run that was stopped can resume.
    announce
        A function, such as `print`, that is told how many calls an agent will get before its first.

    Returns
    -------
    Benchmark
        Its `to_frame()` has every figure with a 95% interval, and `places()` has the boards. An
        agent that failed is listed in its `failures`, and all other results are kept.

    Examples
    --------
    >>> few = cl.Suite("few-v1", "Ten worlds.", size=10, task="plinko")
    >>> cl.bench({"middle": lambda observation: 1}, few, baselines=False, jobs=1)
    <Benchmark of middle on few-v1>
    """
    files = [PredictionsFile(Path(path), saw) for path in _several(predictions)]
    plays = bool(files) or not merge or agents not in ((), [])
    results = [merge_results(_several(merge), None if plays else against)] if merge else []
    if plays:
        played = benchmark(
            agents,
            settings,
            suites=[suites] if isinstance(suites, Suite) else as_list(suites),
            short=short,
            limit=limit,
            files=files,
            tuned_on=as_list(tuned_on),
            baselines=baselines,
            against=None if results else against,
            runs=runs,
            seed=seed,
            timeout_s=timeout_s,
            compute=compute(jobs, scheduler, journal, progress),
            announce=announce,
        )
        results = [merge_results([*results, played], against) if results else played]
    elif suites or short or limit or settings or tuned_on:
        raise InputError("saved results are merged as they are: other options need an agent")
    return results[0]


def _several(given: Any) -> list[Any]:
    return list(given) if isinstance(given, list | tuple) else [given]
