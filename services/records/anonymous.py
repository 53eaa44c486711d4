"""The rules of an anonymous export. Anything that is not allowed here is left empty."""

import re
import secrets
import string
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import polars as pl

from caromlab.envs.task import Document
from caromlab.services.records.collection import RecordingFile
from caromlab.services.records.details import LABEL, QUESTION
from caromlab.services.records.tables import Tables
from caromlab.streaming.messages.questions import Answer

_WORDS: Mapping[str, Sequence[str]] = {
    "trials": (
        *("block", "condition", "shown_model", "status", "response", "answer", "flags"),
        *("task", "gaze_source", "hook_and_limit"),
    ),
    "keys": ("action", "shown_action"),
    "key_series": ("response", "condition", "block", "hook_and_limit"),
    "clicks": (),
    "gaze": ("condition",),
    "fixations": ("eye", "detected_by"),
    "eye_events": ("kind", "eye", "detected_by"),
    "predictions": ("model", "action", "following", "question"),
    "flips": (),
    "ball": (),
    "notes": ("level",),
    "answers": ("block", "question", "kind", "text"),
    "hooks": ("hook",),
    "traits": ("model", "trait"),
}
"""The tables that are written, each with the text columns that it keeps besides `scene`."""
_ROWS = {
    # Between trials, keys may spell out what a person typed.
    "keys": pl.col("trial").is_not_null() & (pl.col("action") != ""),
}
_CLOCKS = ("tracker_time_s",)
"""Columns that are emptied, since they may count from 1970 or from the computer's start."""
_VERSIONS = ("caromlab", "python")
_LARGEST = 1e7
"""Greater numbers are removed, since they may be dates, clock readings or telephone numbers."""

_PLAIN = re.compile(r"[\w\s+\-.,:;%'’()?!=<>~#&°/]*")  # noqa: RUF001
_TELLING = re.compile(
    r"""(?:^|\s)[.~]*/\w | /.*/ | \w:/       # A path
    | \w\.[^\W\d]\w | \d+\.\d+\.\d+          # A file, a host, an address or a date
    | \d{4}[-/_]\d\d[-/_]\d\d | \d\d?[-/]\d\d?[-/]\d{4} | (?<![\d.])\d{7}
    | \(from\s                               # A client's name, in that of a model
    """,
    re.VERBOSE,
)
_SHORTEST_ID = 3
"""Shorter ids, such as 1, are not searched for in text, since they occur in unrelated words."""


class Anonymiser:
    """Replaces the participant ids of some recordings by random codes, which are stored nowhere."""

    tables = tuple(_WORDS)

    def __init__(self, members: Sequence[RecordingFile]) -> None:
        codes = {_person(member): _code() for member in members}
        ids = {m.participant for m in members if len(m.participant) >= _SHORTEST_ID}
        pattern = "|".join(map(_id_pattern, ids))
        self._ids = re.compile(pattern or "$^", re.IGNORECASE)
        self._recoded: dict[str, str] = {}
        self.members: list[RecordingFile] = []
        """The recordings under their new codes.

        They are sorted by code, since the order of the files could reveal who is who.
        """
        counts: Counter[str] = Counter()
        for member in sorted(members, key=lambda m: (codes[_person(m)], m.started)):
            counts[code := codes[_person(member)]] += 1
            name = member.name and f"{code}-{counts[code]}"
            self.members.append(RecordingFile(member.file, name, code, started=""))

    def word(self, text: str) -> str:
        """Return a name from the design as it is, or a random code if it could identify someone."""
        plain = _PLAIN.fullmatch(text) and not _TELLING.search(text)
        if not text or (plain and not self._ids.search(text)):
            return text
        return self._recoded.setdefault(text, _code())

    def document(self, scene: Document) -> Document:
        """Return a scene file with its names checked. Its labels are left to the table `trials`."""
        body = {key: self._value(item) for key, item in scene.items() if key != "labels"}
        return body | {"format": scene["format"]}

    def run(self, run: Mapping[str, Any]) -> dict[str, Any]:
        """Return the facts of one run, but not its settings, which hold paths and names."""
        versions = {name: run["versions"].get(name) for name in _VERSIONS}
        return {
            "format_version": run["format_version"],
            "versions": versions,
            "closed": run["closed"],
        }

    def table(
        self, name: str, part: pl.DataFrame, member: RecordingFile, tables: Tables
    ) -> pl.DataFrame:
        """Return some rows of a recording's table, with only what may be kept."""
        words = {"scene", *_WORDS[name], *(_design_columns(tables) if name == "trials" else ())}
        if name in _ROWS:
            part = part.filter(_ROWS[name])
        if name == "answers":
            part = part.with_columns(text=pl.when(kind="choice").then("text"))
        columns = {}
        for title, column in part.to_dict().items():
            if title in ("participant", "recording"):
                code = member.participant if title == "participant" else member.name
                columns[title] = pl.repeat(code, len(part), dtype=pl.String, eager=True)
            else:
                columns[self._title(title, tables)] = self._column(column, title in words)
        return pl.DataFrame(columns)

    def _value(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {key: self._value(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return list(map(self._value, value))
        return self.word(value) if isinstance(value, str) else value

    def _title(self, title: str, tables: Tables) -> str:
        """Return a column's name. A name that a user chose is checked like any other text."""
        named = (*tables.naming.trials.given.values(), *tables.naming.hooks.given.values())
        return self.word(title) if title in named or title.startswith("p_") else title

    def _column(self, column: pl.Series, is_words: bool) -> pl.Series:
        if column.dtype == pl.String and is_words:
            texts = column.drop_nulls().unique()
            return column.replace({text: self.word(text) for text in texts})
        if column.dtype.is_numeric() and column.name not in _CLOCKS:
            return column.set((column.abs() >= _LARGEST).fill_null(False), None)
        return column if column.dtype == pl.Boolean else column.clear(len(column))


def _design_columns(tables: Tables) -> list[str]:
    """List the columns of `trials` whose text the experimenter wrote: labels and chosen options."""
    typed = {a.name for a in tables.accepted.read(Answer) if a.response != "choice"}
    return [
        column
        for (origin, name), column in tables.naming.trials.given.items()
        if origin == LABEL or (origin == QUESTION and name not in typed)
    ]


def _id_pattern(name: str) -> str:
    """Return a pattern for an id. A short id must not be part of a longer word or number."""
    if len(name) >= 2 * _SHORTEST_ID:
        return re.escape(name)
    before, after = (r"\d" if end.isdigit() else r"[^\W\d_]" for end in (name[0], name[-1]))
    return f"(?<!{before}){re.escape(name)}(?!{after})"


def _person(member: RecordingFile) -> str | Path:
    return member.participant or member.file


def _code() -> str:
    return "".join(secrets.choice(string.ascii_lowercase) for _ in range(10))
