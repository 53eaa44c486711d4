"""`caromlab bench`."""

import shutil
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from cyclopts import Parameter

from caromlab.services.cli.long_work import Cores, Scheduler, show_progress
from caromlab.services.cli.output import (
    Flag,
    Json,
    OverwriteFlag,
    Settings,
    parse_settings,
    print_json,
)

if TYPE_CHECKING:
    from caromlab.agents.bench.benchmark import Benchmark

Names = Annotated[Sequence[str], Parameter(negative="", show_default=False)]
Files = Annotated[Sequence[Path], Parameter(negative="", show_default=False, consume_multiple=True)]


def bench(
    *agents: str,
    suite: Names = (),
    short: Flag = False,
    limit: int | None = None,
    predictions: Files = (),
    saw: Literal["state", "vision", "pixels", "unknown"] = "unknown",
    tuned_on: Names = (),
    merge: Files = (),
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

    Answers are saved as they come. If a run stops, the same command resumes it.

    Parameters
    ----------
    agents
        Built-in names, module:callable, plug-ins, fit files, or tcp://HOST:PORT. With several,
        --set takes AGENT:key=value for one of them.
    suite
        A suite, or a task for all of its suites. Repeatable. The default is all.
    short
        Use each suite's short version, which asks at a few fixed moments.
    limit
        Use only this many scenes of each suite.
    predictions
        CSV files with answers that were made elsewhere, each for one suite.
    saw
        What the models behind --predictions saw, which decides their board.
    tuned_on
        A study that the agents or predictions were tuned on. Repeatable.
    merge
        The results.json files of earlier runs, or their folders, to put on the same boards.
    out
        A folder for leaderboard.html and results.json.
    baselines
        Add the baselines and the papers' models.
    against
        The agent that paired differences are taken from. The default is the paper's model.
    runs
        How often each scene is played. Raise it for an agent that samples its actions.
    timeout
        Seconds that an agent may take to load, or to answer one call.
    seed
        Seeds the agents and the colour swaps. The scenes never change.
    """
    from caromlab.agents.fitting.journal import Journal, resume_folder
    from caromlab.agents.loading.names import agent_files
    from caromlab.envs.files.outputs import check_outputs, protecting
    from caromlab.services import benchmarking
    from caromlab.services.leaderboard import benchmark_files, save_benchmark, tables
    from caromlab.services.leaderboard.merging import results_file

    permission = protecting(
        overwrite, *agent_files(*agents), *predictions, *map(results_file, merge)
    )
    if out:
        check_outputs(benchmark_files(out), permission)
        out.mkdir(parents=True, exist_ok=True)
    identity = agents, suite, short, limit, settings, runs, seed
    journal = resume_folder(out or Path(), "bench", *identity)
    with show_progress() as progress:
        result = benchmarking.bench(
            agents,
            suite,
            settings=parse_settings(settings),
            short=short,
            limit=limit,
            predictions=predictions,
            saw=saw,
            tuned_on=tuned_on,
            merge=merge,
            baselines=baselines,
            against=against,
            runs=runs,
            seed=seed,
            timeout_s=timeout,
            jobs=jobs,
            scheduler=scheduler,
            journal=journal,
            progress=progress,
            announce=_say,
        )
    _show(result, json, bool(out))
    flags = [line for each in result.standings.values() for line in tables.warnings(each)]
    _say(*result.notes, *flags, *tables.failure_lines(result))
    stopped = bool(result.failures and len(Journal(journal)))
    if out and (result.standings or not stopped):
        _say("wrote " + " and ".join(map(str, save_benchmark(result, out, permission))))
    if stopped:
        again = ", with --overwrite," * bool(out and result.standings)
        _say(f"answers are kept in {journal}; the same command{again} resumes")
    else:
        shutil.rmtree(journal, ignore_errors=True)
    return 1 if result.failures else 0


def _show(result: "Benchmark", json: bool, saved: bool) -> None:
    from caromlab.services.cli.tables import print_table
    from caromlab.services.leaderboard import tables
    from caromlab.services.leaderboard.document import to_document

    if json:
        print_json(to_document(result))
        return
    for name, standing in result.standings.items():
        for board in standing.boards:
            table = tables.board_table(standing, board)
            place, title, *figures = table.columns
            print(f"{name}, {tables.size(standing)}. {title}")
            print_table(table._replace(columns=[place, "agent", *figures]))
            print()
    if result.standings:
        print(tables.LEGEND + ("" if saved else "\n--out DIR writes the full leaderboard."))


def _say(*lines: str) -> None:
    for line in lines:
        print("caromlab:", line, file=sys.stderr, flush=True)
