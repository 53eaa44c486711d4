"""`caromlab report`."""

from pathlib import Path

from caromlab.services.cli.output import Json, print_json


def report(*files: Path, out: Path | None = None, json: Json = False) -> None:
    """Write an HTML report of data quality and model against person, and print its tables.

    Parameters
    ----------
    files
        Recordings, or folders of them.
    out
        The page to write. By default it is named after a single recording, or report.html.
    """
    from caromlab.agents.scoring.bootstrap import Estimate
    from caromlab.services.cli.tables import print_table
    from caromlab.services.records.report import write_report
    from caromlab.services.reports.page import Heading, Notice, Table

    single = len(files) == 1 and files[0].is_file()
    out = out or (Path(f"{files[0].with_suffix('')}.html") if single else Path("report.html"))
    blocks = write_report(files, out)
    if json:
        tables, section = [], ""
        for block in blocks:
            if isinstance(block, Heading):
                section = block.text
            elif isinstance(block, Table):
                rows = [
                    {
                        name: {"value": c.value, "low": c.low, "high": c.high}
                        if isinstance(c, Estimate)
                        else c
                        for name, c in zip(block.columns, row, strict=True)
                    }
                    for row in block.rows
                ]
                tables.append({"section": section, "rows": rows})
        notices = [block.text for block in blocks if isinstance(block, Notice)]
        print_json({"report": str(out), "notices": notices, "tables": tables})
        return
    for block in blocks:
        if isinstance(block, Table):
            print_table(block._replace(caption=""))
            print()
        elif isinstance(block, Heading | Notice):
            print(block.text)
    print(f"Wrote {out}")
