"""Read rig and study files, which are TOML that people type. Errors name the key at fault."""

import re
import tomllib
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from msgspec import inspect

from caromlab.envs.errors import InputError
from caromlab.envs.files.documents import check_version
from caromlab.envs.files.text import decode_text
from caromlab.envs.plugins import suggest
from caromlab.envs.task import task_names

T = TypeVar("T")

Tables = Callable[[], Iterable[tuple[type, str]]]
"""A function that lists a file's tables, so that an error can say where a misplaced key belongs.

Each item is a table's class and its place, such as "tracker.". A place in another file starts with
a name for that file and a colon.
"""

MAX_FILE_BYTES = 2**20
# tomllib's time and memory grow with the square of the parts in a dotted key.
_DEEP_KEY = re.compile(r"""(?:\.[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+){32}""")
_PATH_HINT = "; write a Windows path in single quotes, or with /"


def read_text(file: Path, kind: str) -> str:
    """Read a file of at most 1 MiB. `kind`, such as "rig", names the file in errors."""
    with file.open("rb") as opened:
        content = opened.read(MAX_FILE_BYTES + 1)
    if len(content) > MAX_FILE_BYTES:
        raise InputError(f"larger than the 1 MiB that a {kind} file may have")
    return decode_text(content)


def parse_toml(text: str, kind: str, newest: int) -> dict[str, Any]:
    """Parse a file, and refuse it if its `version` is missing or above `newest`."""
    too_deep = InputError(f"nested too deeply to be a {kind} file")
    if _DEEP_KEY.search(text):
        raise too_deep
    try:
        document = tomllib.loads(text)
    except RecursionError:
        raise too_deep from None
    except ValueError as error:
        found = re.search(r"at line (\d+)", str(error))
        line = text.split("\n")[int(found[1]) - 1][:80] if found else ""
        # Shown with escapes, since the cause is often a curly quote or a no-break space.
        shown = f": {line!a}" if line else ""
        raise InputError(f"not valid TOML: {error}{shown}" + _PATH_HINT * ("\\" in line)) from None
    if "version" not in document:
        raise InputError(f"it needs version = {newest}, above the first table")
    check_version(document["version"], kind, newest)
    return document


def task_name(document: Mapping[str, Any]) -> str:
    if not isinstance(task := document.get("task"), str):
        example = f'task = "{task_names()[0]}"'
        raise InputError(f"it needs a task, as in {example}, above the first table")
    return task


def convert_table(value: Any, kind: type[T], where: str, tables: Tables) -> T:
    """Convert a value to `kind`. Errors name `where`, its place in the file, such as "tracker."."""
    check_names(value, inspect.type_info(kind), where, tables)
    try:
        return msgspec.convert(value, kind)
    except msgspec.ValidationError as error:
        cause, _, inner = str(error).partition(" - at `$")
        place = (where + inner.strip(".`")).strip(".")
        raise InputError(f"{cause} - at `{place}`" if place else cause) from None


def check_names(value: Any, kind: inspect.Type, where: str, tables: Tables) -> None:
    """Refuse an unknown key or word, and suggest the nearest valid one, which msgspec does not."""
    if isinstance(kind, inspect.StructType) and isinstance(value, Mapping):
        types = {field.name: field.type for field in kind.fields}
        for key, inner in value.items():
            if key not in types:
                raise unknown_key(key, where, types, tables)
            check_names(inner, types[key], f"{where}{key}.", tables)
    elif isinstance(kind, inspect.VarTupleType) and isinstance(value, list):
        for item in value:
            check_names(item, kind.item_type, where, tables)
    elif isinstance(kind, inspect.VarTupleType) and isinstance(value, Mapping):
        if isinstance(kind.item_type, inspect.StructType):
            raise InputError(f"{where[:-1]} is a list of tables, so it needs another [ ] around it")
    elif isinstance(kind, inspect.UnionType) and isinstance(value, Mapping | list):
        for option in (o for o in kind.types if not isinstance(o, inspect.LiteralType)):
            check_names(value, option, where, tables)
    elif isinstance(kind, inspect.LiteralType) and value not in kind.values:
        words = [str(word) for word in kind.values]
        hint = "leave the quotes out" if value in words else suggest(str(value), words)
        raise InputError(f"{where[:-1]} cannot be {value!r:.80}; {hint}")


def unknown_key(key: str, where: str, known: Collection[str], tables: Tables) -> InputError:
    hint = suggest(key, known).replace("mean '", f"mean '{where}")
    keys = (found for kind, at in tables() for found in _all_keys(inspect.type_info(kind), at))
    if homes := [home for home, name in keys if name == key]:
        file, _, table = homes[0][:-1].rpartition(":")
        hint = f"it belongs in {file}[{table}]" if table else "it belongs above the tables"
    return InputError(f"unknown key {(where + key)[:80]!r}; {hint}")


def anchored_paths(paths: Any, folder: Path) -> Any:
    """Resolve one path or several against the folder of the file. An empty value stays empty."""
    if isinstance(paths, str):
        if re.search(r"[\x00-\x1f]", paths):  # TOML has read a backslash as an escape.
            raise InputError(f"the path {paths!r} holds a control character{_PATH_HINT}")
        return paths and str(folder / Path(paths).expanduser())
    return paths and tuple(anchored_paths(path, folder) for path in paths)


def _all_keys(kind: inspect.Type, where: str) -> Iterator[tuple[str, str]]:
    for field in kind.fields if isinstance(kind, inspect.StructType) else ():
        yield where, field.name
        yield from _all_keys(field.type, f"{where}{field.name}.")
