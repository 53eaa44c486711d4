"""`bench`: run agents on the benchmark's suites, and merge the results with earlier ones."""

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
from caromlab.envs.progress import Progress
from caromlab.services.leaderboard.merging import merge_results
from caromlab.services.modelling import Agents, compute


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
    """Rank agents by how well they do a task, and by how closely they behave like people.

    This is the function behind `caromlab bench`. Each agent runs in a process of its own, so one
    that fails does not stop the others.

    Parameters
    ----------
    agents
        One agent, a list of agents, or a mapping from label to agent. `make_agent` lists the kinds.
    suites
        The names of suites or tasks, or your own `Suite` objects. The default is all suites.
    settings
        Values for the agents' parameters. The key `"name"` sets a parameter of all your agents,
        and `"LABEL:name"` sets it for one.
    short
        Whether to ask about a moving scene only at a few fixed moments.
    limit
        If given, only the first so many scenes of each suite are used.
    predictions
        CSV files with the answers of other programs. Each file answers one suite.
    saw
        What the programs behind `predictions` saw: `"state"`, `"vision"` or `"pixels"`.
    tuned_on
        The studies that your agents and `predictions` were fitted or trained on.
    merge
        Earlier results to rank with these: `Benchmark` objects, `results.json` files or folders.
    baselines
        Whether to add the task's baselines and published models.
    against
        The label of the agent that the others are compared with. The default is the paper's model.
    runs
        How many times each scene is played. Raise it for an agent that acts at random.
    seed
        The seed for the agents and the colour swaps. It does not change the scenes.
    timeout_s
        The seconds that an agent may take to load, or to answer one call.
    jobs
        The number of processes. The default is one for each core.
    scheduler
        The address of a Dask scheduler, to run on a cluster.
    journal
        A folder in which answers are saved as they arrive, so that a stopped run can resume.
    progress
        A function that is called with a stage, the work done and the total.
    announce
        A function, such as `print`, that is told in advance how many calls each agent will get.

    Returns
    -------
    Benchmark
        The results. `to_frame()` gives every figure with its 95% interval, `places()` gives the
        ranking, and `failures` lists any agent that failed.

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
