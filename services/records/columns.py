"""Build table columns from messages, and from the names and values that users chose."""

import base64
import itertools
import json
import operator
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import Any

import polars as pl

from caromlab.envs.numbering import numbered
from caromlab.envs.responses.base import ResponseType, Value
from caromlab.streaming.messages.base import Message

MOST_COLUMNS = 1000
OTHER = "other_fields"
"""The column that holds, as JSON, the values of all names beyond the first `MOST_COLUMNS`."""

_DEEPEST = 100
_PLAIN_TYPES: dict[Any, set[type]] = {bool: {bool}, int: {int}, float: {int, float}}

Field = tuple[str, str]
"""Where a value comes from, such as "label", and the name that the user gave it."""
Derived = Mapping[str, Callable[..., float | None]]


class UniqueNames:
    """Gives each key a name of its own, and the same one each time. Letter case is ignored."""

    def __init__(self, taken: Iterable[str] = ()) -> None:
        self.given: dict[Any, str] = {}
        self._taken = {"", *(name.casefold() for name in taken)}

    def of(self, key: Hashable, *wishes: str, joint: str = "_") -> str:
        """Return the key's name.

        A new key gets the first free wish, or the last wish with a number.
        """
        if key not in self.given:
            names = itertools.chain(wishes[:-1], numbered(wishes[-1], f"{{}}{joint}{{}}"))
            self.given[key] = next(name for name in names if name.casefold() not in self._taken)
            self._taken.add(self.given[key].casefold())
        return self.given[key]


def column_name(field: Field, names: UniqueNames) -> str:
    """Name a field's column. If the user's name is taken, the field's origin goes in front."""
    return names.of(field, *(text.replace("\0", "") for text in (field[1], "_".join(field))))


def user_columns(rows: Sequence[Mapping[Field, Any]], names: UniqueNames) -> list[pl.Series]:
    """A column for each field, up to `MOST_COLUMNS`."""
    columns, others = [], []
    for field in dict.fromkeys(itertools.chain.from_iterable(rows)):
        if field in names.given or len(names.given) < MOST_COLUMNS:
            columns.append(_column(column_name(field, names), [row.get(field) for row in rows]))
        else:
            others.append(field)
    if left := set(others):
        rest = [{"_".join(k): v for k, v in row.items() if k in left} or None for row in rows]
        columns.append(_column(OTHER, rest))
    return columns


def _column(name: str, values: Sequence[Any]) -> pl.Series:
    """Make a column of booleans, integers or floats if all values fit, or else of text."""
    kinds = {type(v) if type(v) is not int or abs(v) < 2**63 else str for v in values}
    for kind, allowed in _PLAIN_TYPES.items():
        if kinds <= {*allowed, type(None)}:
            return pl.Series(name, [v if v is None else kind(v) for v in values], kind)
    return pl.Series(name, list(map(as_text, values)), pl.String)


def as_text(value: Any) -> str | None:
    """Return text as it is, and any other value as JSON, with bytes in Base64."""
    if isinstance(value, str | None):
        return value
    return json.dumps(_plain(value), ensure_ascii=False, default=str)


def _plain(value: Any, depth: int = 0) -> Any:
    if depth > _DEEPEST:
        return "..."
    if isinstance(value, dict):
        return {str(_plain(key)): _plain(item, depth + 1) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item, depth + 1) for item in value]
    return base64.b64encode(value).decode() if isinstance(value, bytes) else value


def shared_schema(schemas: Iterable[Mapping[str, pl.DataType]]) -> dict[str, pl.DataType]:
    """Merge the schemas of several frames. A column whose types differ becomes float or text."""
    shared: dict[str, pl.DataType] = {}
    for name, kind in itertools.chain.from_iterable(schema.items() for schema in schemas):
        if (known := shared.setdefault(name, kind)) != kind:
            numeric = known.is_numeric() and kind.is_numeric()
            shared[name] = pl.Float64() if numeric else pl.String()
    return shared


def conformed(frame: pl.DataFrame, schema: Mapping[str, pl.DataType]) -> pl.DataFrame:
    """Give a frame exactly the columns of `schema`. Missing columns and NaN become null."""
    # An expression would take a user's name such as "*" for a pattern.
    own, nothing = frame.to_dict(), pl.repeat(None, len(frame), eager=True)
    columns = {name: own.get(name, nothing).cast(kind) for name, kind in schema.items()}
    return pl.DataFrame(
        {k: c.fill_nan(None) if c.dtype.is_float() else c for k, c in columns.items()}
    )


def joined(parts: Iterable[pl.DataFrame]) -> pl.DataFrame:
    """Join the parts of a table, which may differ in their columns."""
    frames = list(parts)
    schema = shared_schema(frame.schema for frame in frames)
    return pl.concat(conformed(frame, schema) for frame in frames)


def message_columns(
    batches: Iterable[Sequence[Message]],
    columns: Mapping[str, type],
    derived: Derived | None = None,
) -> pl.DataFrame:
    """Make a table from messages, with a column for each field in `columns` and each function."""
    schema = dict(columns) | dict.fromkeys(derived or (), float)
    getters = {name: operator.attrgetter(name) for name in schema} | dict(derived or {})
    values: dict[str, list[Any]] = {name: [] for name in schema}
    for batch in batches:
        for name, getter in getters.items():
            values[name] += map(getter, batch)
    return pl.DataFrame(values, schema)


def action_columns(kind: ResponseType | None, **named: Sequence[Value | None]) -> pl.DataFrame:
    """Put actions into the columns of their response type, or into text if it is not known."""
    columns = []
    for name, values in named.items():
        if kind:
            types: Mapping[str, Any] = kind.column_types(name)
            columns += [pl.Series(k, v, types[k]) for k, v in kind.columns(name, values).items()]
        else:
            columns.append(pl.Series(name, list(map(as_text, values)), pl.String))
    return pl.DataFrame(columns)
