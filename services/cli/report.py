"""`caromlab report`."""

import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Parameter

from caromlab.services.cli.output import Json, OverwriteFlag, print_json

if TYPE_CHECKING:
    from caromlab.services.pages.page import Block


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
    from caromlab.services.pages.page import Heading, Notice, ResultTable
    from caromlab.services.records.report import write_report

    single = len(files) == 1 and files[0].is_file()
    out = out or (Path(f"{files[0].with_suffix('')}.html") if single else Path("report.html"))
    blocks, errors = write_report(files, out, overwrite, by=by)
    if json:
        notices = [block.text for block in blocks if isinstance(block, Notice)]
        tables = list(_tables(blocks))
        print_json({"report": str(out), "errors": errors, "notices": notices, "tables": tables})
    else:
        for block in blocks:
            if isinstance(block, ResultTable):
                print_table(block._replace(caption=""))
                print()
            elif isinstance(block, Heading | Notice):
                print(block.text)
        print(f"Wrote {out}")
    for line in errors:
        print("caromlab:", *line.splitlines(), file=sys.stderr)
    return 1 if errors else 0


def _tables(blocks: Sequence["Block"]) -> Iterator[dict[str, Any]]:
    """Each table as JSON holds it, with the heading that it stands under."""
    from caromlab.agents.stats.bootstrap import Estimate
    from caromlab.services.pages.page import Heading, ResultTable

    section = ""
    for block in blocks:
        if isinstance(block, Heading):
            section = block.text
        elif isinstance(block, ResultTable):
            rows = [
                {
                    name: cell.as_dict() if isinstance(cell, Estimate) else cell
                    for name, cell in zip(block.columns, row, strict=True)
                }
                for row in block.rows
            ]
            yield {"section": section, "rows": rows}
