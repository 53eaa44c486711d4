"""Format tables, labels and column names as BIDS requires."""

import re
import unicodedata

import polars as pl

from caromlab.agents.data.csv_writer import spreadsheet_safe
from caromlab.services.records.columns import UniqueNames

_LONGEST_LABEL = 40


def tsv(frame: pl.DataFrame, header: bool) -> bytes:
    """Format a table.

    Tabs and line breaks in text become spaces, since BIDS readers split at them.
    """
    text, number = pl.selectors.string(), pl.selectors.float()
    frame = frame.with_columns(
        text.str.replace_all(r"[\t\r\n]", " ").replace("", None),
        pl.when(number.is_finite()).then(number),
    )
    content = spreadsheet_safe(frame).write_csv(
        separator="\t", include_header=header, null_value="n/a"
    )
    return content.encode()


def label(text: str) -> str:
    """Reduce a name to ASCII letters and digits, which is all that a BIDS label allows."""
    return re.sub("[^0-9A-Za-z]", "", unicodedata.normalize("NFKD", text))[:_LONGEST_LABEL] or "x"


def title(names: UniqueNames, column: str) -> str:
    """Return a column name that has no special characters, and that BIDS does not reserve."""
    plain = re.sub(r"\W", "_", column)
    return names.of(column, plain, f"own_{plain}")
