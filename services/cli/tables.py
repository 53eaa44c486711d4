"""Print a report's table in the terminal."""

import textwrap
from collections.abc import Iterable

import rich.box
import rich.console
import rich.table
from rich.text import Text

from caromlab.services.pages.page import ResultTable, format_cell

_NARROWEST_HEADING = 9
_PIPE_WIDTH = 240  # In a file or a pipe, each row keeps to one line.


def print_tables(tables: Iterable[ResultTable]) -> None:
    """Print tables, each followed by an empty line."""
    for table in tables:
        print_table(table)
        print()


def print_table(table: ResultTable) -> None:
    """Cells are printed as they are: none is read as markup, and none is cut short."""
    shown = rich.table.Table(box=rich.box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    rows = [[format_cell(cell) for cell in row] for row in table.rows]
    for at, (column, words) in enumerate(zip(table.columns, table.text_columns(), strict=True)):
        width = max([_NARROWEST_HEADING, *(len(row[at]) for row in rows)])
        heading = Text(textwrap.fill(column, width, break_long_words=False))
        shown.add_column(heading, justify="left" if words else "right", overflow="fold")
    for row in rows:
        shown.add_row(*map(Text, row))
    console = rich.console.Console()
    if not console.is_terminal:
        console.width = _PIPE_WIDTH
    console.print(shown)
    if table.caption:
        console.print(Text(table.caption, style="dim"))
