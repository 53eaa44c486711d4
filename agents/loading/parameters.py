"""Read, list and change an agent's parameters by their dotted names."""

import inspect
import math
import typing
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import msgspec

from caromlab.agents.agent import Free
from caromlab.envs.checks import plain
from caromlab.envs.errors import InputError
from caromlab.envs.plugins import suggest
from caromlab.envs.responses.base import Rates, ResponseType

RATE = "response."
"""The prefix of the names of a likelihood's parameters."""

_HINTS: dict[type, Any] = {bool: bool, int: int | float, float: float, str: str, type(None): Any}


def flatten(params: Any) -> dict[str, Any]:
    """Every parameter's value, by dotted name."""
    flat: dict[str, Any] = {}
    for key, value in msgspec.structs.asdict(params).items():
        if isinstance(value, msgspec.Struct):
            flat |= {f"{key}.{inner}": item for inner, item in flatten(value).items()}
        else:
            flat[key] = value
    return flat


def replace(params: Any, values: Mapping[str, Any]) -> Any:
    """A copy with some values changed. The values are trusted to have the right types."""
    changes: dict[str, Any] = {}
    for name, value in values.items():
        key, dot, inner = name.partition(".")
        if dot:
            value = replace(changes.get(key, getattr(params, key)), {inner: value})
        changes[key] = value
    return msgspec.structs.replace(params, **changes)


def build_params(kind: type[Any], settings: Mapping[str, Any]) -> Any:
    """The defaults, changed by settings that may be text or nested tables, and validated."""
    defaults = kind()
    known = flatten(defaults)
    document = msgspec.to_builtins(defaults)
    for name, value in dotted(settings).items():
        if name not in known:
            raise InputError(f"there is no parameter {name!r}; {suggest(name, known)}")
        *parents, key = name.split(".")
        table = document
        for parent in parents:
            table = table[parent]
        table[key] = plain(value)
    try:
        params = msgspec.convert(document, kind, strict=False)
    except msgspec.ValidationError as error:
        raise InputError(str(error).replace("`$.", "`")) from None
    for name, value in flatten(params).items():
        if isinstance(value, float) and math.isnan(value):
            raise InputError(f"the parameter {name!r} must be a number, not NaN")
    return params


def dotted(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Settings without nesting: `{"noise": {"sd": 1}}` becomes `{"noise.sd": 1}`."""
    flat: dict[str, Any] = {}
    for key, value in settings.items():
        if isinstance(value, Mapping):
            flat |= {f"{key}.{inner}": item for inner, item in dotted(value).items()}
        else:
            flat[key] = value
    return flat


def free_parameters(kind: type[Any]) -> dict[str, tuple[Free, type[Any]]]:
    """The range and the number type of each parameter marked `Free`."""
    free: dict[str, tuple[Free, type[Any]]] = {}
    for key, hint in typing.get_type_hints(kind, include_extras=True).items():
        base, *marks = typing.get_args(hint) if hasattr(hint, "__metadata__") else (hint,)
        if isinstance(base, type) and issubclass(base, msgspec.Struct):
            free |= {f"{key}.{inner}": item for inner, item in free_parameters(base).items()}
        for mark in marks:
            if isinstance(mark, Free):
                free[key] = mark, base
    return free


def free_rates(response: ResponseType) -> dict[str, tuple[Free, type[Any]]]:
    """As `free_parameters`, for the rates of a response type's likelihood."""
    spans = dict.fromkeys(response.rare_rates, Free(0.001, 1.0, log=True))
    return {RATE + name: (spans.get(name, Free(0.0, 1.0)), float) for name in response.rates}


def split_rates(
    response: ResponseType, settings: Mapping[str, Any]
) -> tuple[dict[str, Any], Rates]:
    """Split settings into the agent's own and the likelihood's rates."""
    own = dict(settings)
    rates = {name: own.pop(RATE + name, default) for name, default in response.rates.items()}
    return own, {name: response.check_rate(name, rate) for name, rate in rates.items()}


def keyword_params(function: Callable[..., Any]) -> type[Any]:
    """A parameter type made of the arguments whose defaults are numbers, text or None."""
    try:
        signature = inspect.signature(function, eval_str=True)
    except NameError:  # An annotation names something that is imported only for type checkers.
        signature = inspect.signature(function)
    arguments = list(signature.parameters.values())
    fields = []
    for argument in arguments if isinstance(function, type) else arguments[1:]:
        if (guess := _HINTS.get(type(argument.default))) is not None:
            hint = argument.annotation
            known = hint is not argument.empty and not isinstance(hint, str)
            fields.append((argument.name, hint if known else guess, argument.default))
    return msgspec.defstruct("Params", fields, frozen=True, forbid_unknown_fields=True)


def settings_by_agent(
    names: Iterable[str], settings: Mapping[str, Any]
) -> dict[str, dict[str, Any]]:
    """Share settings out among several agents: `key` is for all, and `AGENT:key` for one."""
    shared: dict[str, dict[str, Any]] = {name: {} for name in names}
    for key, value in sorted(settings.items(), key=lambda item: ":" in item[0]):
        agent, _, parameter = key.rpartition(":")
        if agent and agent not in shared:
            raise InputError(f"the setting {key!r} names no given agent; {suggest(agent, shared)}")
        if not shared:
            raise InputError(f"the setting {key!r} needs an agent to apply to")
        for name in [agent] if agent else shared:
            shared[name][parameter] = value
    return shared
