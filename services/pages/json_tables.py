"""Every table of a page as plain values, which a command prints with `--json`."""

import math
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from caromlab.agents.stats.bootstrap import Estimate
from caromlab.services.pages.names import distinct
from caromlab.services.pages.page import Block, Details, Formatted, Heading, ResultTable


def json_tables(blocks: Iterable[Block]) -> list[dict[str, Any]]:
    """Return each table's `section`, `caption`, `columns` and `rows`, without drawing any figure.

    A row maps each column to its value. The section of a folded table is "heading / summary".
    """
    return list(_tables(blocks, ""))


def _plain(cell: object) -> object:
    """Convert a cell for JSON. Numbers are not rounded, and an empty or NaN cell becomes None."""
    if isinstance(cell, Formatted):
        return _plain(cell.value)
    if isinstance(cell, Estimate):
        return _plain(cell.as_dict())
    if isinstance(cell, dict):
        return {key: _plain(value) for key, value in cell.items()}
    if isinstance(cell, np.generic):
        return _plain(cell.item())
    return None if cell == "" or (isinstance(cell, float) and math.isnan(cell)) else cell


def _tables(blocks: Iterable[Block], section: str) -> Iterator[dict[str, Any]]:
    for block in blocks:
        if isinstance(block, Heading):
            section = block.text
        elif isinstance(block, Details):
            yield from _tables(block.blocks, " / ".join(filter(None, [section, block.summary])))
        elif isinstance(block, ResultTable):
            columns = distinct(block.columns)
            rows = [dict(zip(columns, map(_plain, row), strict=True)) for row in block.rows]
            yield {"section": section, "caption": block.caption, "columns": columns, "rows": rows}
