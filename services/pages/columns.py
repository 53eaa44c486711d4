"""Set a table in parts that each fit the width of an A4 page."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from caromlab.services.pages.names import width_em
from caromlab.services.pages.page import ResultTable, format_cell

# These go with page.css, which prints tables in 8 pt type on 186 mm.
_PAGE_EM, _PADDING_EM, _BOLD = 65.5, 0.9, 1.09
_WIDEST_EM = 36, 24, 16, 10
"""A column is at most as wide as the first of these that leaves room for the others."""
_PROSE_EM = 20
"""A wider cell may be broken into lines. Numbers are narrower, so they stay on one."""


class TableColumn(NamedTuple):
    heading: str
    cells: list[str]
    words: bool
    """Whether it is set flush left."""
    long: set[str]
    """The heading and the cells that may be broken: between words if that is enough."""
    width_em: float
    """The room that it needs."""


def parts(table: ResultTable) -> list[list[TableColumn]]:
    """Split a table into as few parts as fit the page. Each repeats the columns that name a row."""
    cells = [[format_cell(row[at]) for row in table.rows] for at in range(len(table.columns))]
    given = list(zip(table.columns, cells, table.text_columns(), strict=True))
    for widest_em in _WIDEST_EM:
        columns = [_column(*each, widest_em) for each in given]
        names, others = columns[: table.names], columns[table.names :]
        if all(_fits([*names, column]) for column in others):
            break
    found = [columns]
    while len(found) < len(others) and not all(map(_fits, found)):
        split = np.array_split(np.arange(len(others)), len(found) + 1)
        found = [[*names, *(others[at] for at in part)] for part in split]
    return found


def _fits(columns: Sequence[TableColumn]) -> bool:
    return sum(column.width_em + _PADDING_EM for column in columns) <= _PAGE_EM


def _column(heading: str, cells: list[str], words: bool, widest_em: float) -> TableColumn:
    line_em = min(widest_em, _PROSE_EM)
    needed = {text: max(min(width_em(text), line_em), _widest_word(text)) for text in set(cells)}
    heading_em = _BOLD * _widest_word(heading)
    long = {text for text in needed if width_em(text) > line_em}
    long |= {heading} if heading_em > line_em else set()
    return TableColumn(
        heading, cells, words, long, min(max([heading_em, *needed.values()]), widest_em)
    )


def _widest_word(text: str) -> float:
    return max(map(width_em, text.split()), default=0.0)
