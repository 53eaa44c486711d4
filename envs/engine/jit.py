"""How every kernel is compiled: cached on disk, and free of the GIL."""

import contextlib
import gc
import logging
import multiprocessing
from collections.abc import Callable, Iterator
from typing import Any, TypeVar, cast

import numba
import numba.cpython.hashing  # It defines symbols that a stored kernel with a set or dict links to.
import numpy as np
from numba.core import event
from numba.core.compiler_lock import global_compiler_lock
from numba.core.runtime import rtsys

from caromlab.envs.engine.callee import Callee, connect_environments
from caromlab.envs.engine.kernel_cache import KernelStore
from caromlab.envs.engine.pipeline import Compiler

F = TypeVar("F", bound=Callable[..., Any])

# NumPy's error model drops the zero test before each division, which would block vector lanes.
_OPTIONS = {"cache": True, "nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: F) -> F:
    """Compile a function that Python calls."""
    return cast(F, _dispatcher(function))


def inline(function: F) -> F:
    """Compile a small function that kernels call, and have LLVM fold it into each of them."""
    return cast(F, _dispatcher(function, forceinline=True))


def _dispatcher(function: Callable[..., Any], **options: bool) -> Any:
    """numba has no public hooks for these changes, so pyproject.toml caps its version."""
    if numba.config.DISABLE_JIT:
        return np.errstate(all="ignore")(function)  # As compiled code is, when integers wrap.
    dispatcher = numba.njit(**_OPTIONS, **options, pipeline_class=Compiler)(function)
    store = dispatcher._cache._cache_file = KernelStore(dispatcher, "")
    load_or_compile, save = dispatcher.compile, dispatcher._cache.save_overload

    def in_turn(signature: Any) -> Any:
        # The compiler's lock comes first, or two threads could each hold what the other needs.
        with global_compiler_lock, store.turn(), _without_collections():
            return load_or_compile(signature)

    def without_the_compiler(signature: Any, context: Any) -> Any:
        """Stored code needs only numba's runtime. Importing all its compiler takes far longer."""
        rtsys.initialize(context)
        return dispatcher._cache._load_overload(signature, context)

    def connect_and_save(signature: Any, compiled: Any) -> None:
        connect_environments(compiled)
        save(signature, compiled)

    dispatcher.compile, dispatcher._cache.load_overload = in_turn, without_the_compiler
    dispatcher._cache.save_overload = connect_and_save
    callee = Callee(dispatcher)
    dispatcher.get_call_template = callee.get_call_template
    dispatcher.get_overload = callee.get_overload
    return dispatcher


@contextlib.contextmanager
def _without_collections() -> Iterator[None]:
    """The compiler makes so many objects that Python's garbage collector would keep running."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


class _CompileNotice(event.Listener):  # type: ignore[misc]
    """Says why the first run is slow. Loading a cached kernel raises no compile event."""

    said = False

    def on_start(self, started: Any) -> None:
        ours = started.data["dispatcher"].py_func.__module__.startswith("caromlab.")
        log = logging.getLogger("caromlab")
        # A pool's workers keep quiet, or each of them would say it.
        if ours and not self.said and (log.hasHandlers() or not multiprocessing.parent_process()):
            self.said = True
            log.warning("caromlab: compiling a part of the engine; each part is compiled once")

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _CompileNotice())
