"""Options and printing that commands share."""

import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import Annotated, Any

import msgspec
from cyclopts import Parameter

Flag = Annotated[bool, Parameter(negative="")]
Json = Annotated[bool, Parameter(name="--json", negative="", help="Print the result as JSON.")]
OverwriteFlag = Annotated[
    bool,
    Parameter(
        name="--overwrite",
        negative="",
        help="Replace files that exist. A recording or an input is never replaced.",
    ),
]
Settings = Annotated[
    Sequence[str],
    Parameter(name="--set", negative="", help="An agent parameter, as key=value. Repeatable."),
]


def parse_settings(pairs: Iterable[str], option: str = "--set") -> dict[str, str]:
    """Split each `key=value` of an option that can be repeated."""
    from caromlab.envs.errors import InputError

    settings = {}
    for pair in pairs:
        key, equals, value = pair.partition("=")
        if not equals:
            raise InputError(f"{option} takes key=value, not {pair!r}")
        settings[key.strip()] = value.strip()
    return settings


def print_notices(*lines: str) -> None:
    """Print lines for the user on stderr, so that they stay out of a result that is piped."""
    for line in lines:
        print("caromlab:", line, file=sys.stderr, flush=True)


def print_json(result: Any) -> None:
    """Print a result as JSON, with null for NaN."""
    print(msgspec.json.format(msgspec.json.encode(result)).decode())


def print_fields(result: Mapping[str, Any], json: bool) -> None:
    """Print a flat result, one field a line, or as JSON."""
    if json:
        print_json(result)
        return
    width = max(map(len, result))
    for key, value in result.items():
        shown = f"{value:.6g}" if type(value) is float else value
        print(f"{key:<{width}}  {shown}")
