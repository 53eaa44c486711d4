"""`caromlab bench`."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from caromlab.services.cli.long_work import Cores, Scheduler, show_progress
from caromlab.services.cli.output import Json, OverwriteFlag, Settings, parse_settings, print_json


def bench(
    *agents: str,
    suite: Annotated[Sequence[str], Parameter(negative="")] = (),
    out: Path | None = None,
    baselines: bool = True,
    against: str | None = None,
    runs: int = 1,
    timeout: float = 60.0,
    settings: Settings = (),
    seed: int = 0,
    jobs: Cores = None,
    scheduler: Scheduler = None,
    overwrite: OverwriteFlag = False,
    json: Json = False,
) -> int:
    """Rank agents by skill and by likeness to people. The exit code is 1 if an agent failed.

    Parameters
    ----------
    agents
        Built-in names, module:callable, plug-ins, fit files, or tcp://HOST:PORT. With several,
        --set takes AGENT:key=value for one of them.
    suite
        A suite, or a task for all of its suites. Repeatable. The default is all.
    out
        A folder for leaderboard.html and results.json.
    baselines
        Add the baselines and the papers' models.
    against
        The agent that paired differences are taken from. The default is the paper's model.
    runs
        How often each scene is played. Raise it for an agent that samples its actions.
    timeout
        Seconds that an agent may take to load, or to make one decision.
    seed
        Seeds the agents and the colour swaps. The scenes never change.
    """
    from caromlab.agents.loading.names import agent_files
    from caromlab.envs.files.outputs import check_outputs, protecting
    from caromlab.services import modelling
    from caromlab.services.cli.tables import print_table
    from caromlab.services.leaderboard import benchmark_files, save_benchmark, tables
    from caromlab.services.leaderboard.document import to_document

    permission = protecting(overwrite, *agent_files(*agents))
    if out:
        check_outputs(benchmark_files(out), permission)
        out.mkdir(parents=True, exist_ok=True)
    with show_progress() as progress:
        result = modelling.bench(
            agents,
            suite,
            settings=parse_settings(settings),
            baselines=baselines,
            against=against,
            runs=runs,
            seed=seed,
            timeout_s=timeout,
            jobs=jobs,
            scheduler=scheduler,
            progress=progress,
        )
    if json:
        print_json(to_document(result))
    else:
        for name, standing in result.standings.items():
            print(f"{name}, {len(standing.loaded.episodes)} scenes")
            print_table(tables.overview(standing))
            print()
        if result.standings:
            print(tables.LEGEND + ("" if out else "\n--out DIR writes the full leaderboard."))
    lines = [*result.notes, *tables.failure_lines(result)]
    if out:
        lines.append("wrote " + " and ".join(map(str, save_benchmark(result, out, permission))))
    for line in lines:
        print("caromlab:", line, file=sys.stderr)
    return 1 if result.failures else 0
