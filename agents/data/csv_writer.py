"""Write CSV files that are safe to open in a spreadsheet."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import polars as pl

FORMULA_START = r"'*(?:\s*[=+\-@]|[\t\r])"
"""What a spreadsheet would run. Leading apostrophes count, so that a reader can undo the escape."""


def write_csv(
    path: str | os.PathLike[str], columns: Mapping[str, Any] | pl.DataFrame, append: bool = False
) -> None:
    """Write columns as UTF-8, with NaN as an empty cell. Appending writes no header.

    Text that a spreadsheet would take for a formula gets an apostrophe in front.
    """
    frame = columns if isinstance(columns, pl.DataFrame) else pl.DataFrame(columns, strict=False)
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    with Path(path).open("ab" if append else "wb") as file:
        spreadsheet_safe(frame).write_csv(file, include_header=not append)


def spreadsheet_safe(frame: pl.DataFrame) -> pl.DataFrame:
    """With null for NaN, and an apostrophe before text that a spreadsheet would run."""
    frame = frame.with_columns(
        _as_text(pl.selectors.string(include_categorical=True) | pl.selectors.enum()),
        pl.selectors.float().fill_nan(None),
    )
    frame.columns = pl.select(_as_text(pl.lit(pl.Series(frame.columns)))).to_series().to_list()
    return frame


def _as_text(text: pl.Expr) -> pl.Expr:
    return text.cast(pl.String).str.replace(f"^({FORMULA_START})", "'${1}")
