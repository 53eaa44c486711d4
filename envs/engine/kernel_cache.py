"""Where compiled kernels are kept between runs.

numba's own store can hand back the wrong machine code in two ways. It misses a change to a
function or constant that a kernel takes from another file, and processes that compile at once, as
a session's do, can file one signature's code under another's name. Here a file's name is a digest
of all that its content depends on, so neither can happen.

The digest follows the objects that a kernel's code names, as the compiler does. So it does not
matter how they were imported, or which package they come from.
"""

import contextlib
import functools
import hashlib
import inspect
import os
import pickle
import sqlite3
import sys
from collections.abc import Iterable, Iterator
from enum import Enum
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numba
import numpy as np
from numba.core.serialize import dumps

_TURN_S = 60
_VERSIONED = {"numba", "numpy", *sys.stdlib_module_names}
"""The packages whose functions are known by their names and the version."""


class KernelStore:
    """One kernel's files. numba's cache calls `load` and `save`."""

    def __init__(self, dispatcher: Any, suffix: str) -> None:
        function = dispatcher.py_func
        self._folder, self._dispatcher = Path(dispatcher.stats.cache_path), dispatcher
        self._stem = f"{Path(function.__code__.co_filename).stem}.{function.__name__}{suffix}"
        self._stamp = ""

    def load(self, key: Any) -> Any:
        # Not sooner, since a kernel may name what stands further down in its module.
        self._stamp = self._current_stamp()
        with contextlib.suppress(OSError, EOFError, pickle.UnpicklingError):
            return pickle.loads(self._file(key).read_bytes())

    def has_code(self) -> bool:
        """Whether the kernel is stored as it now is, for any types of arguments."""
        return any(self._folder.glob(f"{self._stem}.{self._current_stamp()}.*.kernel"))

    def save(self, key: Any, data: Any) -> None:
        file = self._file(key)
        part = file.with_suffix(f".{os.getpid()}")
        # A cache that cannot be written, as on a full disk, costs only time.
        with contextlib.suppress(OSError):
            for old in self._folder.glob(f"{self._stem}.*.kernel"):
                if self._stamp not in old.name:
                    old.unlink()
            part.write_bytes(dumps(data))
            part.replace(file)

    @contextlib.contextmanager
    def turn(self) -> Iterator[None]:
        """Let one process compile this kernel, while the others wait to load what it saves."""
        # SQLite's lock works on every system, and dies with its process.
        with contextlib.ExitStack() as stack:
            with contextlib.suppress(sqlite3.Error):  # At worst, two processes both compile.
                lock = sqlite3.connect(self._folder / f"{self._stem}.lock", timeout=_TURN_S)
                stack.callback(lock.close)
                lock.executescript("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE")
            yield

    def _current_stamp(self) -> str:
        return _digest([_our_compiler(), *_describe(self._dispatcher, set())])

    def _file(self, key: Any) -> Path:
        toolchain = numba.__version__, np.__version__, sys.version, numba.config.BOUNDSCHECK
        variant = _digest([key, toolchain, *_describe(key[0], set())])
        return self._folder / f"{self._stem}.{self._stamp}.{variant}.kernel"


@functools.cache
def _our_compiler() -> str:
    """A digest of this folder's modules, which change how numba compiles."""
    return _digest(file.read_bytes() for file in sorted(Path(__file__).parent.glob("[a-z]*.py")))


def _describe(value: Any, seen: set[int], names: Iterable[str] = ()) -> Iterator[object]:
    """All that compiled code can take from a value. Of a module, that is the `names` it uses."""
    if numba.extending.is_jitted(value):
        yield sorted(value.targetoptions.items())
        yield from _describe_function(value.py_func, seen)
    elif isinstance(value, FunctionType) and value.__module__.partition(".")[0] not in _VERSIONED:
        # numba compiles a plain function through an overload, which usually stands beside it.
        yield inspect.getsource(sys.modules[value.__module__])
        yield from _describe_function(value, seen)
    elif isinstance(value, ModuleType):
        yield value.__name__
        if value.__name__.partition(".")[0] not in _VERSIONED and id(value) not in seen:
            seen.add(id(value))
            yield from _describe_names(vars(value), names, seen)
            seen.remove(id(value))
    elif isinstance(value, numba.types.BaseTuple):
        yield from _describe((getattr(value, "instance_class", None), *value), seen)
    elif isinstance(value, tuple | list):
        yield from _describe(type(value), seen)
        for item in value:
            yield from _describe(item, seen, names)
        yield len(value)
    elif isinstance(value, type):
        yield value, getattr(value, "_fields", None), getattr(value, "_field_defaults", None)
        yield list(value) if issubclass(value, Enum) else None
    elif isinstance(value, np.ndarray):
        yield value.dtype, value.shape, hashlib.blake2b(value.tobytes()).digest()
    elif isinstance(value, CodeType):
        yield value.co_code, value.co_names, value.co_varnames, value.co_exceptiontable
        yield from _describe(value.co_consts, seen)
    elif isinstance(value, frozenset):
        yield sorted(map(repr, value))
    elif hasattr(value, "__wrapped__"):  # An intrinsic, or a vectorised function.
        yield from _describe(value.__wrapped__, seen)
    elif inspect.isroutine(value):  # Its repr may hold its address.
        yield value.__module__, value.__qualname__
    else:
        yield value


def _describe_function(function: Any, seen: set[int]) -> Iterator[object]:
    yield function.__module__, function.__qualname__
    if id(function) not in seen:
        seen.add(id(function))
        names = sorted(set(_names(function.__code__)))
        cells = [cell.cell_contents for cell in function.__closure__ or ()]
        yield from _describe((function.__code__, function.__defaults__, cells), seen, names)
        yield from _describe_names(function.__globals__, names, seen)


def _describe_names(
    namespace: dict[str, Any], names: Iterable[str], seen: set[int]
) -> Iterator[object]:
    for name in names:
        if name in namespace:
            yield name
            yield from _describe(namespace[name], seen, names)


def _names(code: CodeType) -> Iterator[str]:
    """The globals and attributes that code uses, with those of its inner functions."""
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)


def _digest(parts: Iterable[object]) -> str:
    return hashlib.blake2b(repr(list(parts)).encode(), digest_size=8).hexdigest()
