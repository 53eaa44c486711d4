"""How every kernel is compiled: cached on disk, and free of the GIL."""

import logging
import multiprocessing
from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar, cast

import numba
import numba.cpython.hashing  # It defines symbols that a stored kernel with a set or dict links to.
import numpy as np
from numba.core import event
from numba.core.compiler_lock import global_compiler_lock
from numba.core.runtime import rtsys

from caromlab.envs.engine.kernel_cache import KernelStore

F = TypeVar("F", bound=Callable[..., Any])

# NumPy's error model drops the zero test before each division, which would block vector lanes.
_OPTIONS = {"cache": True, "nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
_FOR_KERNELS = {"no_cpython_wrapper": True}


def kernel(function: F) -> F:
    """Compile a function that Python calls."""
    return cast(F, _dispatcher(function))


def inline(function: F) -> F:
    """Compile a small function that kernels call, and have LLVM fold it into each of them."""
    dispatcher = _dispatcher(function, forceinline=True)
    if not numba.config.DISABLE_JIT:
        # Kernels get a twin that Python cannot call, since that way in is slow to compile.
        twin = cache(lambda: _dispatcher(function, "-twin", forceinline=True, **_FOR_KERNELS))
        dispatcher.get_call_template = lambda *call: twin().get_call_template(*call)
        dispatcher.get_overload = lambda signature: twin().get_overload(signature)
    return cast(F, dispatcher)


def _dispatcher(function: Callable[..., Any], suffix: str = "", **options: bool) -> Any:
    """numba has no public hooks for these four changes, so pyproject.toml caps its version."""
    if numba.config.DISABLE_JIT:
        return np.errstate(all="ignore")(function)  # As compiled code is, when integers wrap.
    dispatcher = numba.njit(**_OPTIONS, **options)(function)
    store = dispatcher._cache._cache_file = KernelStore(dispatcher, suffix)
    load_or_compile, template = dispatcher.compile, dispatcher.get_call_template

    def in_turn(signature: Any) -> Any:
        # The compiler's lock comes first, or two threads could each hold what the other needs.
        with global_compiler_lock, store.turn():
            return load_or_compile(signature)

    def without_the_compiler(signature: Any, context: Any) -> Any:
        """Stored code needs only numba's runtime. Importing all its compiler takes far longer."""
        rtsys.initialize(context)
        return dispatcher._cache._load_overload(signature, context)

    def without_literals(arguments: Any, keywords: Any) -> Any:
        """Or `f(x, 0)` and `f(x, 1)` would each compile `f`. LLVM still sees the constants."""
        return template(tuple(map(numba.types.unliteral, arguments)), keywords)

    dispatcher.compile, dispatcher.get_call_template = in_turn, without_literals
    dispatcher._cache.load_overload = without_the_compiler
    return dispatcher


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
