"""Run a small job as plain Python, which is done long before the compiler would be."""

import contextlib
import functools
import os
import time
from collections.abc import Callable, Iterator
from types import FunctionType
from typing import Any, TypeVar

import numpy as np

F = TypeVar("F", bound=Callable[..., Any])

_MOST_CALLS = 100_000
"""A job is small up to this many calls of a kernel's functions, which take about 0.3 s."""
_CALLS_PER_S = 10_000
"""The allowance grows back at this rate, so a small job at every frame stays small."""

_ALLOWED = "CAROMLAB_PYTHON_ALLOWED"
"""As an environment variable, the permission reaches other threads and child processes."""


@contextlib.contextmanager
def python_allowed() -> Iterator[None]:
    """Let kernels that are `same_in_python` skip the compiler for small jobs.

    A larger job compiles them whenever it comes, so this is not for work that must never wait.
    """
    os.environ[_ALLOWED] = "1"
    try:
        yield
    finally:
        os.environ.pop(_ALLOWED, None)


def same_in_python(kernel: F) -> F:
    """Mark a kernel that gives the same bits as plain Python, and that may be stopped and rerun.

    It must not mix float32 with other numbers, and must not add NumPy's booleans to each other.
    """
    if hasattr(kernel, "py_func"):
        kernel.compile = _Interpreter(kernel).compile  # type: ignore[attr-defined]
    return kernel


class _TooLargeError(Exception):
    pass


class _Interpreter:
    """numba asks `compile` for something to call whenever it has no machine code that fits."""

    def __init__(self, kernel: Any) -> None:
        self._kernel, self._compile = kernel, kernel.compile
        self._is_stored = functools.cache(kernel._cache._cache_file.has_code)
        self._as_python = functools.cache(self._translate)
        self._calls_left, self._counted_s = float(_MOST_CALLS), time.monotonic()

    def compile(self, signature: Any) -> Any:
        if _ALLOWED in os.environ and not self._is_stored():
            return functools.partial(self._run, signature)
        return self._compile(signature)

    def _run(self, signature: Any, *arguments: Any) -> Any:
        before_s, self._counted_s = self._counted_s, time.monotonic()
        regained = _CALLS_PER_S * (self._counted_s - before_s)
        self._calls_left = min(self._calls_left + regained, _MOST_CALLS)
        # Python raises where compiled code goes on with an infinity or a NaN.
        with (
            contextlib.suppress(_TooLargeError, ArithmeticError, ValueError),
            np.errstate(all="ignore"),
        ):
            return _as_numba_returns(self._as_python(self._kernel)(*arguments))
        return self._compile(signature)(*arguments)

    def _translate(self, kernel: Any) -> Callable[..., Any]:
        """A kernel's own source, calling that of other kernels."""
        code, names = kernel.py_func.__code__, dict(kernel.py_func.__globals__)
        for name in code.co_names:
            if hasattr(names.get(name), "py_func"):
                names[name] = self._as_python(names[name])
        function = FunctionType(code, names, argdefs=kernel.py_func.__defaults__)

        def counted(*arguments: Any) -> Any:
            self._calls_left -= 1
            if self._calls_left < 0:
                raise _TooLargeError
            return function(*arguments)

        return counted


def _as_numba_returns(value: Any) -> Any:
    if isinstance(value, tuple):
        return getattr(value, "_make", tuple)(map(_as_numba_returns, value))
    return value.item() if isinstance(value, np.generic) else value
