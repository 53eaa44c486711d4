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
import numpy as np

from caromlab.agents.agent import Agent, Decision
from caromlab.agents.data.analysis import get_analysis
from caromlab.agents.loading.checked import WrongTaskError, adapt, declared_env
from caromlab.agents.loading.fit_format import is_fit_file, load_fit
from caromlab.agents.loading.names import is_address
from caromlab.agents.loading.parameters import build_params, dotted, keyword_params
from caromlab.envs.arrays import Observation
from caromlab.envs.draws import fingerprint
from caromlab.envs.errors import InputError
from caromlab.envs.plugins import suggest
from caromlab.envs.task import get_task, task_names, task_of_env

PLUGIN_GROUP = "caromlab.agents"

_ANY_TASK = {"random": "caromlab.agents.registry:Random"}


class AgentSpec(NamedTuple):
    """What a name stands for: code, and the parameters to give it."""

    name: str
    """The name of the code itself, which for a fit file is the agent that was fitted."""
    task: str
    source: Any
    params: Any


def builtin_agents(task: str) -> Mapping[str, str]:
    """Each built-in name of a task, with the `module:class` behind it."""
    return {**get_analysis(task).agents, **_ANY_TASK}


def is_builtin(name: str) -> bool:
    return any(name in builtin_agents(task) for task in task_names())


def is_outside(name: str) -> bool:
    """Whether the name is that of outside code, which even to import is to run."""
    return not is_fit_file(name) and not is_builtin(name) and (":" in name or name in _plugins())


def agent_tasks(name: str) -> tuple[str, ...]:
    """The tasks that an agent plays. Outside code narrows them with the attribute `env_id`."""
    if is_fit_file(name):
        return (load_fit(name).task,)
    if tasks := tuple(task for task in task_names() if name in builtin_agents(task)):
        return tasks
    env_id = declared_env(_import_source(name, task_names()))
    return (task_of_env(env_id).name,) if env_id else task_names()


def find_agent(name: str, task: str, settings: Mapping[str, Any] | None = None) -> AgentSpec:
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
        return AgentSpec(code, task, source, build_params(_params_type(source), values))
    except InputError as error:
        if str(error).startswith((f"{name}: ", f"there is no agent {name!r}")):
            raise
        raise InputError(f"{name}: {error}") from None


def make_agent(name: str, task: str, settings: Mapping[str, Any] | None = None) -> Agent:
    """Make the agent `name` for a task."""
    return build_agent(find_agent(name, task, settings))


def build_agent(recipe: AgentSpec) -> Agent:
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


def resolve_agent(name: str, task: str, settings: Mapping[str, Any] | None = None) -> "Agent":
    """Make an agent from a built-in name, `module:callable`, plug-in, fit file or address."""
    from caromlab.agents.registry import make_agent

    if not is_address(name):
        return make_agent(name, task, settings)
    from caromlab.agents.loading.remote import RemoteAgent

    remote = RemoteAgent(name, get_task(task).env_id, settings or {})
    try:
        if (own := task_of_env(str(declared_env(remote))).name) != task:
            raise WrongTaskError(name, own, task)
        return adapt(remote, remote.act, task)
    except InputError:
        remote.close()
        raise


_ACTIONS = 3


class Random:
    """Takes each action with equal probability."""

    class Params(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
        pass

    simulations = 0.0

    def __init__(self, params: Params) -> None:
        self._seed = 0

    def reset(self, seed: int) -> None:
        self._seed = seed

    def act(self, observation: Observation) -> Decision:
        random = np.random.default_rng([self._seed, fingerprint(observation)])
        return Decision(int(random.integers(_ACTIONS)), np.full(_ACTIONS, 1 / _ACTIONS))
