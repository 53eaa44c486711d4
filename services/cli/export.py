"""`caromlab export`."""

from pathlib import Path
from typing import Literal

from caromlab.services.cli.output import Json, OverwriteFlag, print_fields


def export(
    file: Path,
    /,
    *,
    out: Path,
    format: Literal["csv", "parquet"] = "csv",
    overwrite: OverwriteFlag = False,
    json: Json = False,
) -> None:
    """Write a recording as tidy tables, and print how many rows each has.

    Parameters
    ----------
    file
        The recording.
    out
        The folder to write to.
    format
        The tables' format.
    """
    from caromlab.services.records.export import export_recording

    print_fields(export_recording(file, out, format, overwrite), json)
