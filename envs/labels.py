"""Labels: the names and values by which a researcher sorts scenes and trials."""

import math
from typing import Any

import msgspec

from caromlab.envs.checks import plain
from caromlab.envs.errors import InputError

LabelValue = str | bool | int | float
Labels = dict[str, LabelValue]

MAX_LABELS = 100
MAX_LENGTH = 1000


def check_labels(given: Any) -> Labels:
    """Return labels that a file, a message and a table can all hold, or say why they cannot."""
    labels = plain(given)
    if not isinstance(labels, dict) or len(labels) > MAX_LABELS:
        raise InputError(f"labels must be up to {MAX_LABELS} names with values, not {given!r:.40}")
    for name, value in labels.items():
        if not (isinstance(name, str) and name.strip() and _fits(name)):
            raise InputError(f"labels: {name!r:.40} cannot be the name of a label")
        if not _fits(value):
            raise InputError(
                f"labels.{name}: a label is a short text, a number, true or false, "
                f"not {value!r:.40}"
            )
    return labels


def label_text(value: object) -> str:
    """A label's value as tables and file names show it."""
    if isinstance(value, bool):
        return str(value).lower()
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)


def read_label(text: str) -> LabelValue:
    """The number or truth value that typed text stands for. Text such as "007" stays text."""
    try:
        value: LabelValue = msgspec.json.decode(text, type=bool | int | float)
    except (msgspec.DecodeError, UnicodeError):
        return text
    return value if _fits(value) and text in (label_text(value), str(value)) else text


def _fits(value: object) -> bool:
    if isinstance(value, str):
        return len(value) <= MAX_LENGTH and value.encode(errors="replace").decode() == value
    if isinstance(value, int):
        return abs(value) < 2**63
    return isinstance(value, float) and math.isfinite(value)
