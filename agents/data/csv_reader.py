"""Read CSV files by column name, in the forms in which spreadsheets save them."""

import csv
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from caromlab.agents.data.csv_numbers import UnclearNumberError, parse_numbers, shown
from caromlab.agents.data.csv_writer import FORMULA_START
from caromlab.envs.arrays import Bools, Floats, Ints
from caromlab.envs.errors import InputError, naming
from caromlab.envs.files.text import decode_text

MAX_FILE_BYTES = 2 * 2**30
MAX_COLUMNS = 2000
_TITLE_LINES = 50
_MAX_HEADER_CHARACTERS = 100_000
_LINE = "line number"  # No header's key has a space, so this cannot clash with one.
_RAGGED = "cell past the header"
REASON = "why it does not count"
"""The name of a sheet's column that is null for the rows that count."""
_LABEL = "label "
_PLAIN_NUMBER = r"^-?(0|[1-9]\d{0,14})(\.\d+)?$"

TableSource = str | os.PathLike[str] | pl.DataFrame


class Column(NamedTuple):
    """A column to read. Headers match whatever their case, spaces and punctuation."""

    name: str
    aliases: tuple[str, ...] = ()
    """Other names. Of several in one file, the earliest here wins."""
    numeric: bool = False
    required: bool = True
    seconds: bool = False
    """Whether it holds seconds within a trial, so that 1,452 cannot mean thousands."""
    is_label: bool = False
    """Whether it is also among a sheet's further columns."""


@dataclass(frozen=True)
class Sheet:
    """The wanted columns of a file, without its empty rows.

    A row that does not count may hold anything.
    """

    path: Path
    frame: pl.DataFrame
    headers: Mapping[str, str]
    """What the file calls each column."""
    separator: str

    def __contains__(self, name: str) -> bool:
        return name in self.headers

    @property
    def counted(self) -> Bools:
        return self.frame[REASON].is_null().to_numpy()

    def not_counting(self, rows: Bools, reason: str) -> "Sheet":
        """Give a reason to those of these rows that have none."""
        reasons = pl.col(REASON).fill_null(pl.when(pl.Series(rows)).then(pl.lit(reason)))
        return replace(self, frame=self.frame.with_columns(reasons))

    def further_columns(self) -> pl.DataFrame:
        """Return the columns that were not asked for. Plain numbers become numbers."""
        columns = []
        for cells in self.frame.select(pl.selectors.starts_with(_LABEL)):
            label = cells.replace("", None).alias(cells.name.removeprefix(_LABEL))
            if label.count() and label.is_in(["true", "false"]).all():
                label = label == "true"
            elif label.count() and label.str.contains(_PLAIN_NUMBER).all():
                if not label.str.contains(r"\.").any():
                    label = label.cast(int)
                elif self.separator != ";":
                    label = label.cast(float)
            columns.append(label)
        return pl.DataFrame(columns)

    def numbers(self, name: str) -> Floats:
        """A numeric column, with NaN where a cell is empty."""
        return self.frame[name].to_numpy()

    def labels(self, name: str) -> tuple[list[str], Ints]:
        """A text column's distinct values in order of appearance, and each row's index in them."""
        column = self.frame[name]
        labels = column.unique(maintain_order=True)
        return labels.to_list(), column.cast(pl.Enum(labels)).to_physical().to_numpy().astype(int)

    def require(self, name: str, valid: Bools, expected: str) -> None:
        """Refuse the file at the first row that counts and is not valid."""
        if not (valid := valid | ~self.counted).all():
            row = int(np.argmin(valid))
            cell = self.frame[name][row]
            raise self.error(row, f"{self.headers[name]} is {shown(cell)}, but must be {expected}")

    def error(self, row: int, cause: str) -> InputError:
        return InputError(f"{self.path}, line {self.frame[_LINE][row]}: {cause}")

    def where(self, keep: Bools) -> "Sheet":
        return replace(self, frame=self.frame.filter(keep))

    def with_numbers(self, columns: Sequence[Column]) -> "Sheet":
        """Turn the text of the numeric columns into numbers."""
        numeric = [column.name for column in columns if column.numeric and column.name in self]
        seconds = [column.name for column in columns if column.seconds]
        try:
            cells, strict = self.frame.select(numeric), pl.Series(self.counted)
            numbers = parse_numbers(cells, self.separator, seconds, strict) if numeric else []
        except UnclearNumberError as error:
            raise self.error(error.row, f"{self.headers[error.column]} {error}") from None
        return replace(self, frame=self.frame.with_columns(numbers))


class _Header(NamedTuple):
    line: int
    separator: str
    cells: list[str]
    end: int
    """Where its line ends in the text."""


def read_csv(path: str | os.PathLike[str], columns: Sequence[Column]) -> Sheet:
    """Read a table with any usual separator and decimal mark, and perhaps a title above it."""
    return read_cells(path, columns).with_numbers(columns)


def read_cells(source: TableSource, columns: Sequence[Column], further: bool = False) -> Sheet:
    """As `read_csv`, but with numbers still as text, for a caller that marks rows first.

    `further` also reads each other column that has a header of its own.
    """
    if isinstance(source, pl.DataFrame):
        file, text = Path(source_name(source)), source.select(~pl.selectors.nested()).write_csv()
    else:
        file, text = Path(source), _read_text(Path(source))
    header = _find_header(file, text, columns)
    places = _place_columns(file, header, columns)
    headers = {name: header.cells[place] for name, place in places.items()}
    taken = {places.get(column.name) for column in columns if not column.is_label}
    labels = {
        _LABEL + cell: place
        for place, cell in enumerate(header.cells if further else ())
        if place not in taken and header_key(cell) and header.cells.count(cell) == 1
    }
    words = [c.name for c in columns if c.name in places and not c.numeric]
    frame = _split_rows(file, text, header, places, labels).with_columns(
        pl.col([*words, *labels]).str.replace(f"^'({FORMULA_START})", "${1}"),
        pl.lit(None, pl.String).alias(REASON),
    )
    sheet = Sheet(file, frame, headers, header.separator)
    if frame.is_empty():
        raise InputError(f"{file}: there are no rows below the header")
    if frame[_RAGGED].any():
        row = frame[_RAGGED].arg_true()[0]
        raise sheet.error(row, f"more cells than the header's {len(header.cells)}")
    return sheet


def source_name(source: TableSource) -> str:
    return "the data frame" if isinstance(source, pl.DataFrame) else Path(source).name


def _read_text(file: Path) -> str:
    if file.stat().st_size > MAX_FILE_BYTES:
        raise InputError(f"{file}: larger than the {MAX_FILE_BYTES >> 30} GiB that a CSV may have")
    with naming(file):
        return decode_text(file.read_bytes())


def header_key(header: str) -> str:
    """Headers that differ only in case, spaces or punctuation have the same key."""
    return re.sub(r"[\W_]", "", header).casefold()


def _match(column: Column, keys: Sequence[str]) -> str | None:
    return next(
        (key for key in map(header_key, (column.name, *column.aliases)) if key in keys), None
    )


def _find_header(file: Path, text: str, columns: Sequence[Column]) -> _Header:
    """Read up to the first line that names every required column."""
    fewest_missing = required = [column for column in columns if column.required]
    lines = re.finditer(rf"(?m)^.{{0,{_MAX_HEADER_CHARACTERS}}}", text)
    for number, found in zip(range(1, _TITLE_LINES + 1), lines, strict=False):
        if len(line := found[0]) == _MAX_HEADER_CHARACTERS:
            raise InputError(f"{file}, line {number}: too long to be a title or a header")
        for separator in ",;\t|":
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
            if len(cells) > MAX_COLUMNS:
                raise InputError(f"{file}, line {number}: more than {MAX_COLUMNS} columns")
            keys = [header_key(cell) for cell in cells]
            missing = [column for column in required if _match(column, keys) is None]
            if not missing:
                return _Header(number, separator, [cell.strip() for cell in cells], found.end())
            fewest_missing = min(fewest_missing, missing, key=len)
    names = ", ".join(
        f"{c.name} (or {', '.join(c.aliases)})" if c.aliases else c.name for c in fewest_missing
    )
    raise InputError(f"{file}: the header lacks these columns: {names}")


def _place_columns(file: Path, header: _Header, columns: Sequence[Column]) -> dict[str, int]:
    keys = [header_key(cell) for cell in header.cells]
    places = {}
    for column in columns:
        if (key := _match(column, keys)) is not None:
            places[column.name] = keys.index(key)
            if keys.count(key) > 1:
                name = header.cells[keys.index(key)]
                raise InputError(f"{file}, line {header.line}: two columns are called {name}")
    return places


def _split_rows(
    file: Path, text: str, header: _Header, places: dict[str, int], labels: dict[str, int]
) -> pl.DataFrame:
    """The wanted cells as trimmed text. One more is read, to notice a row that is too long."""
    width = len(header.cells)
    names = header.separator.join(map(str, range(width + 1)))
    rows = pl.scan_csv(
        _quote_strictly(file, header, names + text[header.end :]).encode(),
        separator=header.separator,
        infer_schema=False,
        truncate_ragged_lines=True,
        row_index_name=_LINE,
        row_index_offset=header.line + 1,
    )
    trimmed = {
        name: pl.col(str(i)).fill_null("").str.strip_chars()
        for name, i in (places | labels).items()
    }
    ragged = pl.col(str(width)).fill_null("").str.contains(r"\S").alias(_RAGGED)
    empty = pl.all_horizontal(pl.col(name) == "" for name in places)
    repeats_header = pl.all_horizontal(pl.col(n) == header.cells[i] for n, i in places.items())
    cells = rows.select(_LINE, ragged, **trimmed).filter(~empty, ~repeats_header)
    return cells.collect(engine="streaming")


def _quote_strictly(file: Path, header: _Header, text: str) -> str:
    """Rewrite CSV to RFC 4180, for stray quotation marks such as the one in 24" screen.

    polars would join the rows between two of them. The text starts at the header's line.
    """
    ends = re.escape(header.separator) + r"\n"
    cell = rf'(?:"(?:[^"]|"")*"|[^"{ends}]*)'
    if '"' not in text or pl.Series([text]).str.contains(rf"\A(?:{cell}[{ends}])*{cell}\z").item():
        return text

    def quoted(found: re.Match[str]) -> str:
        if found["quoted"]:
            return found["quoted"]
        if found[0].startswith('"') and found[0].count('"') == 1:
            line = header.line + text.count("\n", 0, found.start())
            raise InputError(f"{file}, line {line}: a quotation mark is not closed")
        return '"' + found[0].replace('"', '""') + '"'

    enclosed = rf' *+(?P<quoted>"(?:[^"]++|"")*+") *+(?![^{ends}])'
    stray = rf'[^"{ends}]*+"[^{ends}]*+'
    return re.sub(rf"(?<![^{ends}])(?:{enclosed}|{stray})", quoted, text)
