"""`caromlab reproduce`: a paper's analyses."""

import os
import shutil
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from caromlab.services.cli.data_options import Conditions, Exclude, GazeFile, Scenes, open_data
from caromlab.services.cli.output import Json, OverwriteFlag, print_json

if TYPE_CHECKING:
    from caromlab.services.pages.page import Block
    from caromlab.services.reports.reproduce.verdicts import Verdict

_WIDE_COLUMNS = 110


def reproduce(
    *sources: Annotated[str, Parameter(name="DATA", required=True)],
    out: Path | None = None,
    scenes: Scenes = (),
    gaze: GazeFile = None,
    exclude: Exclude = (),
    conditions: Conditions = (),
    seed: int = 0,
    overwrite: OverwriteFlag = False,
    json: Json = False,
) -> None:
    """Run a paper's analyses on a data set, and show the results beside the published ones.

    Parameters
    ----------
    sources
        The name of a public study, such as plinko2022, a CSV file of responses, or recordings or
        their folder. The task of the data decides which paper is used.
    out
        The folder for report.html, results.csv and the figures. The default is reproduce-DATA.
    seed
        The random seed for the models' simulations and for the folds.
    """
    from caromlab.envs.files.outputs import check_outputs, protecting
    from caromlab.services.datasets import data_files
    from caromlab.services.pages.json_tables import json_tables
    from caromlab.services.reports.reproduce.report import PAGE, RESULTS
    from caromlab.services.reports.reproduce.run import reproduce as analyse

    for backend in ("PYTORCH", "JAX", "TENSORFLOW"):  # POT would spend seconds importing these.
        os.environ.setdefault(f"POT_BACKEND_DISABLE_{backend}", "1")
    data = open_data(sources, scenes, gaze, exclude, conditions)
    folder = out or Path(f"reproduce-{Path(data.name).stem}")
    permission = protecting(overwrite, *data_files(sources, *scenes, gaze))
    check_outputs([folder / PAGE, folder / RESULTS], permission)
    report = analyse(data, seed)
    page = report.write(folder, permission)
    if json:
        results = {
            "verdicts": [verdict.as_dict() for verdict in report.verdicts],
            "results": report.records(),
            "not_reproduced": report.limits,
            "tables": json_tables(report.blocks),
        }
        print_json({"data": data.name, "seed": seed, "report": str(page)} | results)
        return
    _print_tables(report.blocks)
    print(*report.limits, *_verdict_lines(report.verdicts), f"Report: {page}", sep="\n")


def _verdict_lines(verdicts: Sequence["Verdict"]) -> Iterator[str]:
    """They come last, where a terminal still shows them."""
    if verdicts:
        yield "\nTHE PAPER'S FINDINGS"
    for each in verdicts:
        yield f"[{each.verdict}] {each.finding}"
        yield from (f"    {line}" for line in (each.reason, *each.figures()) if line)
    yield ""


def _print_tables(blocks: Sequence["Block"]) -> None:
    """Each table under its section's heading. A narrow terminal has no room for whole intervals."""
    from caromlab.agents.stats.bootstrap import Estimate
    from caromlab.services.cli.tables import print_table
    from caromlab.services.pages.page import Heading, ResultTable, format_briefly

    narrow = sys.stdout.isatty() and shutil.get_terminal_size().columns < _WIDE_COLUMNS
    heading = ""
    for block in blocks:
        if isinstance(block, Heading):
            heading = f"{block.text.upper()}\n"
        elif isinstance(block, ResultTable):
            rows = [
                [format_briefly(c) if narrow and isinstance(c, Estimate) else c for c in row]
                for row in block.rows
            ]
            print(heading, end="")
            heading = ""
            print_table(ResultTable(block.columns, rows))
            print()
    if narrow:
        print("\N{PLUS-MINUS SIGN} is half a 95% interval's width.")
