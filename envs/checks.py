"""Check the arguments that Python callers give. Compiled kernels check nothing themselves."""

from collections.abc import Iterable, Mapping
from typing import Any

import msgspec
import numpy as np

from caromlab.envs.errors import InputError

ENGINES = ("compiled", "pymunk")
MAX_GENERATED = 1_000_000


def check_engine(engine: str) -> None:
    if engine not in ENGINES:
        raise InputError(f"there is no engine {engine!r}; choose {' or '.join(ENGINES)}")


def check_type(value: object, kind: type, description: str) -> None:
    """`description` says what is wanted, as in "one World"."""
    if not isinstance(value, kind):
        raise InputError(f"expected {description}, not {value!r:.60}")


def check_whole(what: str, value: int, low: int, high: int) -> int:
    """Check that a value is a whole number in a range, and return it as a Python int."""
    if not isinstance(value, int | np.integer) or not low <= int(value) <= high:
        raise InputError(f"{what} must be a whole number from {low} to {high:,}, not {value!r}")
    return int(value)


def scene_numbers(n: int, first: int) -> range:
    """The numbers of the scenes that a generator is asked for."""
    n = check_whole("the number of scenes", n, 1, MAX_GENERATED)
    first = check_whole("the first scene's number", first, 0, 2**63 - 1 - n)
    return range(first, first + n)


def convert(values: Mapping[str, Any], kind: type[Any], source: str, text: bool = False) -> Any:
    """Validate keyword arguments as a Struct. With `text`, numbers may be given as text."""
    known = kind.__struct_fields__
    if unknown := [key for key in values if key not in known]:
        raise InputError(f"{source}: there is no option {unknown[0]!r}; choose {', '.join(known)}")
    try:
        return msgspec.convert(plain(values), kind, strict=not text)
    except msgspec.ValidationError as error:
        raise InputError(f"{source}: {error}") from None


def as_list(given: Any) -> list[Any]:
    """Turn one value, or several, into a list. A string counts as one value."""
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]


def plain(value: Any) -> Any:
    """Convert NumPy scalars, which msgspec refuses, to Python's. Mappings are searched too."""
    if isinstance(value, Mapping):
        return {key: plain(item) for key, item in value.items()}
    return value.item() if isinstance(value, np.generic) else value
