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
    """Write recordings as tidy tables, and print how many rows each has.

    Parameters
    ----------
    files
        Recordings, or folders of them.
    out
        The folder to write to.
    format
        The tables' format, or bids for a BIDS eye-tracking data set.
    anonymous
        Leave out dates, paths, host names and typed text, and recode the ids.
    """
    from caromlab.services.records.export import export_recording

    print_fields(export_recording(files, out, format, overwrite, anonymous=anonymous), json)
