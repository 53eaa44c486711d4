"""Make an agent from its name: built-in, `module:callable`, a plug-in, or a fit file."""

import functools
import importlib
import pkgutil
import sys
from collections.abc import Mapping
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from caromlab.agents.adapters import WrongTaskError
from caromlab.agents.agent import Agent
from caromlab.agents.fitting.fit_file import is_fit_file, load_fit
from caromlab.agents.parameters import build_params, dotted, keyword_params, suggest
from caromlab.agents.views import adapt, declared_env, task_of
from caromlab.envs.errors import InputError
from caromlab.envs.task import TASK_NAMES, get_task

PLUGIN_GROUP = "caromlab.agents"

_ANY_TASK = {"random": "caromlab.agents.baselines:Random"}


class Recipe(NamedTuple):
    """What a name stands for: code, and the parameters to give it."""

    name: str
    """The name of the code itself, which for a fit file is the agent that was fitted."""
    task: str
    source: Any
    params: Any


def builtin_agents(task: str) -> Mapping[str, str]:
    """Each built-in name of a task, with the `module:class` behind it."""
    return {**importlib.import_module(f"caromlab.agents.{task}.catalog").AGENTS, **_ANY_TASK}


def is_builtin(name: str) -> bool:
    return any(name in builtin_agents(task) for task in TASK_NAMES)


def is_outside(name: str) -> bool:
    """Whether the name is that of outside code, which even to import is to run."""
    return not is_fit_file(name) and not is_builtin(name) and (":" in name or name in _plugins())


def agent_tasks(name: str) -> tuple[str, ...]:
    """The tasks that an agent plays. Outside code narrows them with the attribute `env_id`."""
    if is_fit_file(name):
        return (load_fit(name).task,)
    if tasks := tuple(task for task in TASK_NAMES if name in builtin_agents(task)):
        return tasks
    env_id = declared_env(_import_source(name, TASK_NAMES))
    return (task_of(env_id),) if env_id else TASK_NAMES


def find_agent(name: str, task: str, settings: Mapping[str, Any] | None = None) -> Recipe:
    """Look a name up and validate its settings, which may be text, as `--set` gives them."""
    code, values, task = name, dotted(settings or {}), get_task(task).name
    builtin = builtin_agents(task)
    if name not in builtin and _is_known(name) and task not in (tasks := agent_tasks(name)):
        raise WrongTaskError(name, tasks[0], task)
    if is_fit_file(name):
        fit = load_fit(name)
        code, values = fit.agent, dotted(fit.params) | values
    try:
        known = builtin.get(code)
        source = pkgutil.resolve_name(known) if known else _import_source(code, (task,))
        return Recipe(code, task, source, build_params(_params_type(source), values))
    except InputError as error:
        if str(error).startswith((f"{name}: ", f"there is no agent {name!r}")):
            raise
        raise InputError(f"{name}: {error}") from None


def make_agent(name: str, task: str, settings: Mapping[str, Any] | None = None) -> Agent:
    """Make the agent `name` for a task."""
    return build_agent(find_agent(name, task, settings))


def build_agent(recipe: Recipe) -> Agent:
    """Make an agent from its recipe. What outside code answers is checked."""
    source, keywords = recipe.source, msgspec.structs.asdict(recipe.params)
    if isinstance(source, type):
        source = source(recipe.params) if hasattr(source, "Params") else source(**keywords)
        keywords = {}
    if recipe.name in builtin_agents(recipe.task) and not declared_env(source):
        agent: Agent = source
        return agent
    act = getattr(source, "act", source)
    if not callable(act):
        raise InputError(f"{recipe.name}: an agent is a function, or has the method act")
    return adapt(source, functools.partial(act, **keywords), recipe.task)


def _params_type(source: Any) -> type[Any]:
    if isinstance(source, type):
        return getattr(source, "Params", None) or keyword_params(source)
    return keyword_params(getattr(source, "act", source))


def _is_known(name: str) -> bool:
    return is_builtin(name) or is_fit_file(name) or is_outside(name)


def _plugins() -> dict[str, str]:
    return {point.name: point.value for point in entry_points(group=PLUGIN_GROUP)}


def _import_source(name: str, tasks: tuple[str, ...]) -> Any:
    target = name if ":" in name else _plugins().get(name)
    if target is None:
        known = dict.fromkeys(known for task in tasks for known in builtin_agents(task))
        raise InputError(
            f"there is no agent {name!r}; {suggest(name, [*known, *_plugins()])} "
            "(your own agent is module:callable, or a fit file that ends in .json)"
        )
    module, _, attribute = target.partition(":")
    # Last on the path, so that a file in the user's folder cannot shadow an installed package.
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    importlib.invalidate_caches()
    try:
        source = pkgutil.resolve_name(f"{module.removesuffix('.py')}:{attribute}")
    except Exception as error:
        raise InputError(f"{name}: cannot be imported: {type(error).__name__}: {error}") from error
    if not callable(getattr(source, "act", source)):
        raise InputError(f"{name}: an agent is a function, or has the method act")
    return source
