"""Find what installed packages offer through entry points. The built-in tasks come this way too."""

import atexit
import difflib
import functools
import gc
import importlib
import os
import pkgutil
import sys
from collections.abc import Iterable, Mapping
from importlib import metadata
from pathlib import Path
from typing import Any, TypeVar

from caromlab.envs.errors import InputError

T = TypeVar("T")

_entry_points = functools.cache(lambda: metadata.entry_points())


@functools.cache
def plugins(group: str) -> Mapping[str, metadata.EntryPoint]:
    """The entry points of a group by name, with caromlab's own first. None of them is imported."""
    points = sorted(_entry_points().select(group=group), key=_is_outside)
    found: dict[str, metadata.EntryPoint] = {}
    for point in points:
        found.setdefault(point.name, point)  # So no package can take a built-in name.
    return found


def load_plugin(group: str, name: str, kind: type[T]) -> T:
    """Import the object that an entry point names, and check that it is of this kind."""
    point = plugins(group)[name]
    _note_import(point.value)
    try:
        loaded = point.load()
    except (Exception, SystemExit) as error:
        cause = f"{type(error).__name__}: {error}"
        raise InputError(
            f"the plug-in {name} ({point.value}) cannot be imported: {cause}"
        ) from error
    if not isinstance(loaded, kind):
        raise InputError(f"the plug-in {name} ({point.value}) is not a {kind.__name__} object")
    return loaded


def import_target(target: str, folder: str | os.PathLike[str] = ".") -> Any:
    """Import what `module:name` names. The module may lie in this or the current folder."""
    module, _, attribute = target.partition(":")
    # Last on the path, so that a file in the user's folder cannot shadow an installed package.
    for place in str(Path(folder).resolve()), str(Path.cwd()):
        sys.path += [place] * (place not in sys.path)
    importlib.invalidate_caches()
    _note_import(target)
    try:
        return pkgutil.resolve_name(f"{module.removesuffix('.py')}:{attribute}")
    except (Exception, SystemExit) as error:
        cause = f"{type(error).__name__}: {error}"
        raise InputError(f"{target}: cannot be imported: {cause}") from error


def suggest(word: str, choices: Iterable[str]) -> str:
    """Return the end of an error message: the closest of the choices, or all of them."""
    known = list(choices)
    near = difflib.get_close_matches(word.lower(), known, n=1)
    if near:
        return f"did you mean {near[0]!r}?"
    return f"choose from {', '.join(known)}" if known else "there are none"


def _note_import(target: str) -> None:
    """A command skips Python's last garbage collection. Outside code needs it to close files."""
    if not target.startswith("caromlab."):
        atexit.unregister(gc.freeze)


def _is_outside(point: metadata.EntryPoint) -> bool:
    return not point.value.startswith("caromlab.")
