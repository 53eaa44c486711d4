"""Numbers as spreadsheets write them, with a decimal point or comma. Nothing is guessed."""

from collections.abc import Collection

import polars as pl

_MISSING = ["", ".", "-", "na", "n/a", "#n/a", "nan", "none", "null", "[]"]
_COULD_BE_GROUPED = r"^[-+]?[1-9]\d{0,2}[.,]\d{3}$"


class UnclearNumberError(ValueError):
    """A cell that is no number, or that could be two."""

    def __init__(self, cells: pl.Series, bad: pl.Series, cause: str) -> None:
        self.column, self.row = cells.name, int(bad.arg_true()[0])
        super().__init__(f"is {shown(cells[self.row])}, {cause}")


def shown(cell: str | float | None) -> str:
    """A cell for a one-line message, in which no control character may reach the terminal."""
    if isinstance(cell, float):
        return f"{cell:g}"
    return "empty" if not cell else cell[:60] if cell.isprintable() else repr(cell[:60])


def parse_numbers(
    cells: pl.DataFrame, separator: str, seconds: Collection[str], strict: pl.Series
) -> list[pl.Series]:
    """Each column of text as floats, with null for a missing value.

    The columns named in `seconds` hold times within a trial, which never run into thousands.
    Only the `strict` rows decide the decimal mark, and must hold numbers.
    """
    plain = [column.cast(pl.Float64, strict=False) for column in cells]
    all_plain = all(
        is_missing(column.filter(numbers.is_null() & strict)).all()
        for column, numbers in zip(cells, plain, strict=True)
    )
    if all_plain and separator != ";":
        return plain
    mark = _decimal_mark(
        cells.select(pl.when(strict).then(pl.all()).fill_null("")), separator, seconds
    )
    return [_parse(column, mark, strict) for column in cells]


def is_missing(cells: pl.Series) -> pl.Series:
    """Which cells are empty, or hold what some program writes for no value."""
    return cells.str.to_lowercase().is_in(_MISSING)


def _decimal_mark(cells: pl.DataFrame, separator: str, seconds: Collection[str]) -> str:
    """Return the decimal mark, if a cell such as 0,5 or 1,234.5 leaves no choice.

    A cell such as 1,234 settles it only in a column of seconds. Elsewhere it is ambiguous.
    """
    proofs = {
        ".": r"\.\d+([eE][-+]?\d+)?$|,\d{3},\d{3}$",
        ",": r",\d+([eE][-+]?\d+)?$|\.\d{3}\.\d{3}$",
    }
    unclear = [column.str.contains(_COULD_BE_GROUPED) for column in cells]
    for mark, proof in proofs.items():
        proven = (
            column.filter(~ambiguous & ~column.str.contains(rf"\{mark}.*\{mark}"))
            .str.contains(proof)
            .any()
            for column, ambiguous in zip(cells, unclear, strict=True)
        )
        if any(proven):
            return mark
    for column, ambiguous in zip(cells, unclear, strict=True):
        if column.name in seconds and ambiguous.any():
            return "," if "," in column.filter(ambiguous)[0] else "."
    for column, ambiguous in zip(cells, unclear, strict=True):
        if separator != ";":  # Semicolons come from the countries where a point groups thousands.
            ambiguous &= column.str.contains(",")
        if ambiguous.any():
            cause = "which could be decimals or thousands; save it without a thousands separator"
            raise UnclearNumberError(
                column, ambiguous, cause + " or with other than three decimals"
            )
    return "."


def _parse(cells: pl.Series, mark: str, strict: pl.Series) -> pl.Series:
    group = rf"[{',' if mark == '.' else '.'}'\s\u2019]"
    text = cells.str.replace("\N{MINUS SIGN}", "-")
    grouped = text.str.contains(rf"^[-+]?[1-9]\d{{0,2}}({group}\d{{3}})+(\{mark}\d*)?$")
    text = text.str.replace_all(group, "").zip_with(grouped, text)
    numbers = text.str.replace(mark, ".", literal=True).cast(pl.Float64, strict=False)
    bad = numbers.is_null() & ~is_missing(cells) & strict
    if bad.any():
        raise UnclearNumberError(cells, bad, "which is not a number")
    return numbers
