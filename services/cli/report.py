"""`caromlab report`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from caromlab.services.cli.output import Json, OverwriteFlag, print_json, print_notices


def report(
    *files: Path,
    out: Path | None = None,
    by: Annotated[Sequence[str], Parameter(negative="")] = (),
    overwrite: OverwriteFlag = False,
    json: Json = False,
) -> int:
    """Write an HTML report on recordings, and print its tables.

    The report shows the quality of the data, and how well each live model predicted the person.
    The exit code is 1 if a file is damaged or was left out.

    Parameters
    ----------
    files
        Recordings, or folders of them.
    out
        The HTML page to write. The default is the recording's name with .html, or report.html for
        a folder or several recordings.
    by
        Add results for each value of a label, a question, `block` or `condition`. Repeat it to get
        every combination.
    """
    from caromlab.services.cli.tables import print_table
    from caromlab.services.pages.json_tables import json_tables
    from caromlab.services.pages.page import Heading, Notice, ResultTable
    from caromlab.services.records.report import write_report

    single = len(files) == 1 and files[0].is_file()
    out = out or (Path(f"{files[0].with_suffix('')}.html") if single else Path("report.html"))
    blocks, errors = write_report(files, out, overwrite, by=by)
    if json:
        notices = [block.text for block in blocks if isinstance(block, Notice)]
        tables = json_tables(blocks)
        print_json({"report": str(out), "errors": errors, "notices": notices, "tables": tables})
    else:
        for block in blocks:
            if isinstance(block, ResultTable):
                print_table(block._replace(caption=""))
                print()
            elif isinstance(block, Heading | Notice):
                print(block.text)
        print(f"Wrote {out}")
    print_notices(*(" ".join(error.splitlines()) for error in errors))
    return 1 if errors else 0
