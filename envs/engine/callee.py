"""Compile a function for other kernels to call.

numba would turn each such function into machine code of its own, which nothing ever runs: a caller
takes a copy of the function's LLVM code, and compiles that as a part of itself. So this stops at
the LLVM code, and stores it for other processes.
"""

import dis
from typing import Any, NamedTuple

import llvmlite.binding as llvm
from numba.core import compiler, event, typing
from numba.core.codegen import JITCodeLibrary
from numba.core.types.misc import unliteral

from caromlab.envs.engine.kernel_cache import KernelStore
from caromlab.envs.engine.pipeline import Compiler


class _Code(NamedTuple):
    """What is stored for one set of argument types."""

    signature: Any
    descriptor: Any
    bitcode: bytes
    environments: list[Any]
    """The Python objects that the code needs at run time, as `print` does."""
    is_portable: bool
    """False if the code holds an address in this process."""


class _Library(JITCodeLibrary):  # type: ignore[misc]
    """LLVM code that is only ever linked into other code."""

    fills_arrays = False

    def _optimize_final_module(self) -> None:
        """Plain arithmetic is left to the caller. Work on arrays gains from an earlier round."""
        if any(function.name == "NRT_decref" for function in self._final_module.functions):
            super()._optimize_final_module()
        if self.fills_arrays:
            # This reshapes the code too. Without it, the caller gets masked stores, which are slow.
            self._codegen._tm.emit_object(self._final_module)

    def _finalize_final_module(self) -> None:
        self._finalize_dynamic_globals()
        self._finalized = True


class Callee:
    """Stands in for a dispatcher's two methods that numba calls while it compiles a caller."""

    def __init__(self, dispatcher: Any) -> None:
        self._dispatcher, self._store = dispatcher, KernelStore(dispatcher, "-callee")
        self._known: dict[Any, _Code] = {}

    def get_call_template(self, arguments: Any, keywords: Any) -> Any:
        # With literals, `f(x, 0)` and `f(x, 1)` would each compile `f`. LLVM still sees constants.
        plain = tuple(map(unliteral, arguments))
        parameters, folded = self._dispatcher._compiler.fold_argument_types(plain, keywords)
        name, code = self._dispatcher.__name__, self._known.get(folded) or self._add(folded)
        return typing.make_concrete_template(name, name, [code.signature]), parameters, folded, {}

    def get_overload(self, arguments: Any) -> Any:
        return self, tuple(arguments)

    def _add(self, arguments: Any) -> _Code:
        context = self._dispatcher.targetctx
        key = arguments, context.codegen().magic_tuple()
        with self._store.turn():
            if (code := self._store.load(key)) is None:
                code = self._compile(arguments)
                if code.is_portable:
                    self._store.save(key, code)
        library = _Library(context.codegen(), self._dispatcher.__name__)
        library._shared_module, library._finalized = llvm.parse_bitcode(code.bitcode), True
        context.insert_user_function(self.get_overload(arguments), code.descriptor, [library])
        return self._known.setdefault(arguments, code)

    def _compile(self, arguments: Any) -> _Code:
        it, flags = self._dispatcher, compiler.Flags()
        it.targetdescr.options.parse_as_flags(flags, it.targetoptions)
        flags.no_compile = flags.no_cpython_wrapper = True
        library = _Library(it.targetctx.codegen(), it.__name__)
        library.fills_arrays = dis.opmap["STORE_SUBSCR"] in it.py_func.__code__.co_code[::2]
        start: Any = it.typingctx, it.targetctx, library, arguments, None, flags, {}
        with it._compiling_counter, event.trigger_event("numba:compile", {"dispatcher": it}):
            done = Compiler(*start).compile_extra(it.py_func)
        bitcode = library._get_module_for_linking().as_bitcode()
        done.fndesc.typemap = done.fndesc.calltypes = None  # They cannot be pickled.
        environments = done._find_referenced_environments()
        portable = not library.has_dynamic_globals
        return _Code(done.signature, done.fndesc, bitcode, environments, portable)


def connect_environments(compiled: Any) -> None:
    """Give the callees in new machine code their Python objects. Loading stored code does so."""
    for environment in compiled._find_referenced_environments():
        compiled.codegen.set_env(environment.env_name, environment)
