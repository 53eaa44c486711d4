"""How every kernel is compiled: cached on disk, and free of the GIL."""

import logging
import multiprocessing
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import event

F = TypeVar("F", bound=Callable[..., Any])

# NumPy's error model drops the zero test before each division, which would block vector lanes.
_OPTIONS = {"cache": True, "nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: F) -> F:
    """Compile a function that Python calls."""
    return cast(F, numba.njit(**_OPTIONS)(function))


def inline(function: F) -> F:
    """Compile a small function that kernels call, and have LLVM fold it into each of them."""
    return cast(F, numba.njit(forceinline=True, **_OPTIONS)(function))


class _CompileNotice(event.Listener):  # type: ignore[misc]
    """Says why the first run is slow. Loading a cached kernel raises no compile event."""

    said = False

    def on_start(self, started: Any) -> None:
        ours = started.data["dispatcher"].py_func.__module__.startswith("caromlab.")
        log = logging.getLogger("caromlab")
        # A pool's workers keep quiet, or each of them would say it.
        if ours and not self.said and (log.hasHandlers() or not multiprocessing.parent_process()):
            self.said = True
            log.warning("caromlab: compiling the engine; later runs skip this")

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _CompileNotice())
