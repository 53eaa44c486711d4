"""`caromlab reproduce`: a paper's analyses."""

import os
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from caromlab.services.cli.data_options import Exclude, GazeFile, Scenes, open_data
from caromlab.services.cli.output import Json, print_json


def reproduce(
    *sources: Annotated[str, Parameter(name="DATA", required=True)],
    out: Path | None = None,
    scenes: Scenes = (),
    gaze: GazeFile = None,
    exclude: Exclude = (),
    seed: int = 0,
    json: Json = False,
) -> None:
    """Run every analysis of a paper, and set the results beside the published ones.

    Parameters
    ----------
    sources
        plinko2022, bumper2016 or jtap2025; or a CSV of responses; or recordings or their folder.
    out
        The folder for report.html, results.csv and the figures. By default, reproduce-DATA.
    seed
        Seeds the models' simulations and the folds.
    """
    from caromlab.services.cli.tables import print_table
    from caromlab.services.reports.page import Heading, Table
    from caromlab.services.reports.reproduce.run import reproduce as analyse

    for backend in ("PYTORCH", "JAX", "TENSORFLOW"):  # POT would spend seconds importing these.
        os.environ.setdefault(f"POT_BACKEND_DISABLE_{backend}", "1")
    data = open_data(sources, scenes, gaze, exclude)
    report = analyse(data, seed)
    page = report.write(out or Path(f"reproduce-{Path(data.name).stem}"))
    if json:
        results = {"results": report.records(), "not_reproduced": report.limits}
        print_json({"data": data.name, "seed": seed, "report": str(page)} | results)
        return
    heading = ""
    for block in report.blocks:
        if isinstance(block, Heading):
            heading = f"{block.text.upper()}\n"
        elif isinstance(block, Table):
            print(heading, end="")  # Once, and only if the section has a table.
            heading = ""
            print_table(block._replace(caption=""))
            print()
    print(*report.limits, f"Report: {page}", sep="\n")
