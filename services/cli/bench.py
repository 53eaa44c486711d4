"""`caromlab bench`."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from cyclopts import Parameter

from caromlab.services.cli.long_work import Cores, Scheduler, runner
from caromlab.services.cli.output import (
    Flag,
    Json,
    OverwriteFlag,
    Settings,
    parse_settings,
    print_json,
    print_notices,
)

if TYPE_CHECKING:
    from caromlab.agents.bench.benchmark import Benchmark

Names = Annotated[Sequence[str], Parameter(negative="")]
Files = Annotated[Sequence[Path], Parameter(negative="", consume_multiple=True)]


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
    """Rank agents by skill and by likeness to people.

    Answers are saved as they arrive. If a run stops, the same command resumes it. The exit code is
    1 if an agent failed.

    Parameters
    ----------
    agents
        The agents to rank: built-in names, module:callable, plug-ins, fit files, tcp://HOST:PORT or
        inspect:PROVIDER/MODEL. To set a parameter of only one of them, use --set AGENT:key=value.
    suite
        A suite of scenes, or a task's name for all of its suites. Repeat it for several. The
        default is all suites.
    short
        Ask about a moving scene only at a few fixed moments.
    limit
        Use only the first so many scenes of each suite.
    predictions
        CSV files with the answers of other programs. Each file answers one suite. You can leave
        out --suite if the rows fit only one.
    saw
        What the programs behind --predictions saw. Each kind of input is ranked separately.
    tuned_on
        A study that your agents or predictions were fitted or trained on. Repeat it for several.
    merge
        Earlier results to rank with these, as results.json files or their folders.
    out
        The folder to write leaderboard.html and results.json to.
    baselines
        Add the baselines and the papers' models.
    against
        The agent that the others are compared with. The default is the paper's model.
    runs
        How many times each scene is played. Raise it for an agent that acts at random.
    timeout
        The seconds that an agent may take to load, or to answer one call.
    seed
        The seed for the agents and the colour swaps. It does not change the scenes.
    """
    from caromlab.services.long_runs import run_bench

    result = run_bench(
        agents,
        suite,
        runner(jobs, scheduler),
        lambda result: _show(result, json, bool(out)),
        out=out,
        overwrite=overwrite,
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
    )
    return 1 if result.failures else 0


def _show(result: "Benchmark", json: bool, saved: bool) -> None:
    from caromlab.services.leaderboard import tables
    from caromlab.services.leaderboard.document import to_document

    if json:
        print_json(to_document(result))
    else:
        _print_boards(result, saved)
    flags = [line for each in result.standings.values() for line in tables.warnings(each)]
    print_notices(*result.notes, *flags, *tables.failure_lines(result))


def _print_boards(result: "Benchmark", saved: bool) -> None:
    from caromlab.services.cli.tables import print_table
    from caromlab.services.leaderboard import tables

    for name, standing in result.standings.items():
        for board in standing.boards:
            table = tables.board_table(standing, board)
            place, title, *figures = table.columns
            print(f"{name}, {tables.size(standing)}. {title}")
            print_table(table._replace(columns=[place, "agent", *figures]))
            print()
    if result.standings:
        print(tables.LEGEND + ("" if saved else "\n--out DIR writes the full leaderboard."))
