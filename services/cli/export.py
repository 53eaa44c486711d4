"""`caromlab export`."""

from pathlib import Path
from typing import Literal

from caromlab.services.cli.output import Flag, Json, OverwriteFlag, print_fields


def export(
    *files: Path,
    out: Path,
    format: Literal["csv", "parquet", "bids"] = "csv",
    anonymous: Flag = False,
    overwrite: OverwriteFlag = False,
    json: Json = False,
) -> None:
    """Write recordings as tables or as a BIDS data set, and print each table's number of rows.

    Parameters
    ----------
    files
        Recordings, or folders of them. They all go into one set of tables.
    out
        The folder to write to.
    format
        The file format of the tables, or bids for a BIDS eye-tracking data set.
    anonymous
        Replace the ids by random codes, and leave out dates, paths, host names and typed text.
    """
    from caromlab.services.records.export import export_recording

    print_fields(export_recording(files, out, format, overwrite, anonymous=anonymous), json)
