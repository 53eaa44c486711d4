"""Load a hook by its name, and check its settings before the session starts."""

import inspect
import os
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import msgspec

from caromlab.envs.checks import plain
from caromlab.envs.errors import InputError, naming
from caromlab.envs.plugins import import_target, load_plugin, plugins, suggest
from caromlab.services.hooks.frame import HookFrame

GROUP = "caromlab.hooks"
HookLike = str | Callable[..., Any]
"""An installed hook's name, `module:name`, a function, or a class whose objects can be called."""

_HINTS: dict[type, Any] = {bool: bool, int: int | float, float: float, str: str}


class Hook(NamedTuple):
    """A hook with its checked settings."""

    name: str
    source: Callable[..., Any]
    settings: Mapping[str, Any]

    def start(self) -> Callable[[HookFrame], object]:
        """Return the function to call before each frame of one trial.

        If the hook is a class, each trial gets a new instance.
        """
        if isinstance(self.source, type):
            made: Callable[[HookFrame], object] = self.source(**self.settings)
            return made
        return lambda frame: self.source(frame, **self.settings)


def find_hook(
    hook: HookLike,
    settings: Mapping[str, Any],
    *,
    models: Sequence[str],
    has_gaze: bool,
    folder: str | os.PathLike[str] = ".",
) -> Hook:
    """Load a hook, and check its settings against the rig.

    `models` are the names of the rig's models. A hook's module is also looked for in `folder`.
    """
    name = hook_name(hook)
    source = _load(hook, folder) if isinstance(hook, str) else hook
    with naming(f"hook {name}"):
        found = Hook(name, source, _with_model(_checked(_parameters(source), settings), models))
        if getattr(source, "needs_gaze", False) and not has_gaze:
            raise InputError("it needs gaze, and the rig's [tracker] gives none")
        try:
            started = found.start()
        except Exception as error:
            raise InputError(f"{type(error).__name__}: {error}") from error
        if not callable(started):
            raise InputError("its class needs a method __call__(self, frame)")
    return found


def hook_name(hook: HookLike) -> str:
    return hook if isinstance(hook, str) else getattr(hook, "__name__", type(hook).__name__)


def _load(name: str, folder: str | os.PathLike[str]) -> Any:
    if ":" in name:
        return import_target(name, folder)
    if name not in plugins(GROUP):
        hint = suggest(name, plugins(GROUP))
        raise InputError(f"there is no hook {name!r}; {hint} (your own is module:name)")
    return load_plugin(GROUP, name, object)


def _parameters(source: Any) -> list[inspect.Parameter]:
    """List the parameters that `set` can give. A function's first one takes the frame."""
    try:
        try:
            signature = inspect.signature(source, eval_str=True)
        except NameError:  # An annotation names something that is imported only for type checkers.
            signature = inspect.signature(source)
        if not isinstance(source, type):
            signature.bind_partial(None)
    except (TypeError, ValueError):
        raise InputError("a hook is a function that takes the frame, or a class") from None
    return list(signature.parameters.values())[not isinstance(source, type) :]


def _checked(parameters: list[inspect.Parameter], given: Mapping[str, Any]) -> dict[str, Any]:
    named = {p.name: p for p in parameters if p.kind in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY)}
    unknown = {key: value for key, value in given.items() if key not in named}
    if unknown and not any(p.kind is p.VAR_KEYWORD for p in parameters):
        key = next(iter(unknown))
        raise InputError(f"set.{key}: there is no such setting; {suggest(key, named)}")
    return unknown | {key: _value(parameter, given) for key, parameter in named.items()}


def _value(parameter: inspect.Parameter, given: Mapping[str, Any]) -> Any:
    key, hint = parameter.name, parameter.annotation
    if key not in given:
        if parameter.default is parameter.empty:
            raise InputError(f"set.{key} is missing")
        return parameter.default
    if hint is parameter.empty or isinstance(hint, str):
        hint = _HINTS.get(type(parameter.default), Any)
    try:
        return msgspec.convert(plain(given[key]), hint)
    except (msgspec.ValidationError, TypeError) as error:
        raise InputError(f"set.{key} cannot be {given[key]!r:.80}: {error}") from None


def _with_model(settings: dict[str, Any], models: Sequence[str]) -> dict[str, Any]:
    """Check that a setting called `model` names a model of the rig. Empty means the first."""
    if not isinstance(name := settings.get("model"), str):
        return settings
    if not models:
        raise InputError("it needs a model, and the rig has no [[models]]")
    if name and name not in models:
        raise InputError(f"set.model: the rig has no model {name!r}; {suggest(name, models)}")
    return settings | {"model": name or models[0]}
