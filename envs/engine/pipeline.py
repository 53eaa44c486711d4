"""numba's compiler, with a shortcut for `min`, `max` and `int`.

numba compiles each of these as a function of its own, for each set of argument types and in each
process. Here a call becomes the same few instructions at once.
"""

import functools
import importlib
import operator
from typing import Any

from numba.core import compiler, ir, types
from numba.core.compiler_machinery import FunctionPass, register_pass
from numba.core.types.misc import unliteral
from numba.core.untyped_passes import IRProcessing
from numba.extending import intrinsic


def _extreme(is_better: Any) -> Any:
    """As in Python, the second number is taken only if it is better."""

    def lower(target: Any, builder: Any, signature: Any, values: Any) -> Any:
        kind = signature.return_type
        compare = target.get_function(is_better, types.boolean(kind, kind))
        return builder.select(compare(builder, values[::-1]), values[1], values[0])

    def extreme(context: Any, first: Any, second: Any) -> Any:
        kind = context.unify_types(unliteral(first), unliteral(second))
        return (kind(kind, kind), lower) if isinstance(kind, _NUMBERS) else None

    return intrinsic(extreme)


@intrinsic  # type: ignore[untyped-decorator]
def _whole(context: Any, number: Any) -> Any:
    def lower(target: Any, builder: Any, signature: Any, values: Any) -> Any:
        return target.cast(builder, values[0], signature.args[0], signature.return_type)

    given = unliteral(number)
    kind = given if isinstance(given, types.Integer) else types.intp
    return (kind(given), lower) if isinstance(given, _NUMBERS) else None


_NUMBERS = types.Integer, types.Float, types.Boolean
_SHORTCUTS = [(min, 2, _extreme(operator.lt)), (max, 2, _extreme(operator.gt)), (int, 1, _whole)]
"""A function, the number of its arguments, and what takes its place."""


def _take_shortcut(called: Any, call: Any) -> None:
    # A temporary variable serves only this call.
    if isinstance(called, ir.Global) and call.func.is_temp and not (call.kws or call.vararg):
        for function, count, shortcut in _SHORTCUTS:
            if called.value is function and len(call.args) == count:
                called.value = shortcut


@register_pass(mutates_CFG=False, analysis_only=False)
class _TakeShortcuts(FunctionPass):  # type: ignore[misc]
    _name = "caromlab_shortcuts"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        for block in state.func_ir.blocks.values():
            loaded = {step.target.name: step.value for step in block.find_insts(ir.Assign)}
            for call in block.find_exprs("call"):
                _take_shortcut(loaded.get(call.func.name), call)
        return True


class Compiler(compiler.CompilerBase):  # type: ignore[misc]
    """What every kernel is compiled with."""

    def __init__(self, *arguments: Any) -> None:
        _import_compiler()
        _remember_types_of_arithmetic()
        super().__init__(*arguments)

    def define_pipelines(self) -> list[Any]:
        passes = compiler.DefaultPassBuilder.define_nopython_pipeline(self.state)
        passes.add_pass_after(_TakeShortcuts, IRProcessing)
        passes.finalize()
        return [passes]


@functools.cache
def _import_compiler() -> None:
    """Spare the import of SciPy's linear algebra, by which numba only checks that it is there."""
    from numba.np import linalg

    check, linalg.ensure_blas = linalg.ensure_blas, lambda: None
    try:
        importlib.import_module("numba.np.arraymath")
    finally:
        linalg.ensure_blas = check


@functools.cache
def _remember_types_of_arithmetic() -> None:
    """numba would search all its rules again for each `a + b`, several times over."""
    search, found = types.Function.get_call_type, {}

    def look_up(function: Any, context: Any, arguments: Any, keywords: Any) -> Any:
        is_operator = getattr(function.typing_key, "__module__", None) == "_operator"
        if not (is_operator and all(isinstance(it, _NUMBERS) for it in arguments)):
            return search(function, context, arguments, keywords)
        if (key := (function, context, *arguments)) not in found:
            found[key] = search(function, context, arguments, keywords)
        return found[key]

    types.Function.get_call_type = look_up  # type: ignore[method-assign, assignment]
