"""Tables and names as BIDS spells them."""

import re
import unicodedata

import polars as pl

from caromlab.agents.data.csv_writer import spreadsheet_safe
from caromlab.services.records.columns import UniqueNames

_LONGEST_LABEL = 40


def tsv(frame: pl.DataFrame, header: bool) -> bytes:
    """Readers of BIDS split at every tab and line break, so those in text become spaces."""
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
    """BIDS allows only ASCII letters and digits."""
    return re.sub("[^0-9A-Za-z]", "", unicodedata.normalize("NFKD", text))[:_LONGEST_LABEL] or "x"


def title(names: UniqueNames, column: str) -> str:
    """A column's name, without odd characters, and apart from those that BIDS defines."""
    plain = re.sub(r"\W", "_", column)
    return names.of(column, plain, f"own_{plain}")
