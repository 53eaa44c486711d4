"""Make an agent from a name, a fit, a function, a class or an object."""

import functools
import inspect
import os
import pkgutil
from collections.abc import Collection, Iterable, Mapping
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import numpy as np

from caromlab.agents.agent import Agent, Decision
from caromlab.agents.data.analysis import analyses, get_analysis
from caromlab.agents.loading.checked import WrongTaskError, adapt, declared_env
from caromlab.agents.loading.fit_format import is_fit_file, load_fit
from caromlab.agents.loading.names import is_address, is_language_model
from caromlab.agents.loading.parameters import (
    RATE,
    build_params,
    dotted,
    flatten,
    keyword_params,
    split_rates,
)
from caromlab.agents.loading.shipping import import_name
from caromlab.envs.arrays import Observation
from caromlab.envs.draws import scene_generator
from caromlab.envs.errors import InputError
from caromlab.envs.numbering import numbered
from caromlab.envs.plugins import import_target, suggest
from caromlab.envs.responses.base import Rates, ResponseType
from caromlab.envs.task import get_task, task_names, task_of_env

PLUGIN_GROUP = "caromlab.agents"

AgentLike = Any
"""A name or a path, a `Fit`, a function, a class, or an object with the method `act`."""

_ANY_TASK = {"random": "caromlab.agents.registry:Random"}


class AgentSpec(NamedTuple):
    """A recipe for an agent: its code, and the parameters to give that code."""

    name: str
    """The name by which the code can be looked up, or else a description in angle brackets."""
    task: str
    source: Any
    params: Any
    by_name: bool = True
    """Whether it was looked up by name. If so, another process can look it up too."""
    rates: Rates = ResponseType.rates
    """The parameters of its likelihood, which settings call `response.lapse` and so on."""

    @property
    def settings(self) -> dict[str, Any]:
        """The value of every parameter and rate, by its name in settings."""
        return flatten(self.params) | {RATE + name: rate for name, rate in self.rates.items()}

    @property
    def trusted(self) -> bool:
        """Whether it is a built-in class with `Params`. The answers of these are not checked."""
        builtin = self.name in builtin_agents(self.task)
        return builtin and hasattr(self.source, "Params") and not declared_env(self.source)

    def __reduce__(self) -> tuple[Any, ...]:
        if self.by_name:
            return find_agent, (self.name, self.task, self.settings)
        return AgentSpec, tuple(self)


def make_agent(agent: AgentLike, task: str, settings: Mapping[str, Any] | None = None) -> Agent:
    """Make an agent that is ready to play a task.

    Use this to call an agent step by step yourself. `predict`, `fit` and `bench` do it for you.

    Parameters
    ----------
    agent
        A function, a class, an object with the method `act`, a `Fit`, or a name. A name may be a
        built-in agent, a plug-in, `module:callable`, a fit file, `tcp://HOST:PORT`, or a language
        model as `inspect:PROVIDER/MODEL`.
    task
        The task's name.
    settings
        Values for the agent's parameters, by name.

    Returns
    -------
    Agent
        An object with the methods `reset` and `act`. Its `act` always returns a `Decision`.

    Raises
    ------
    InputError
        If the agent does not exist, plays another task, or has no parameter of a given name.

    Examples
    --------
    >>> task = cl.get_task("plinko")
    >>> agent = cl.make_agent("nearest", "plinko")
    >>> agent.reset(seed=0)
    >>> agent.act(task.episode(task.generate(1)[0]).observations[0]).belief.shape
    (3,)
    """
    if not is_address(agent):
        return build_agent(find_agent(agent, task, settings))
    from caromlab.agents.loading.remote import RemoteAgent  # Only this needs ZeroMQ.

    remote = RemoteAgent(agent, get_task(task).env_id, settings or {})
    try:
        _require_task(agent, _declared_tasks(remote), task)
        return adapt(remote, remote.act, task)
    except InputError:
        remote.close()
        raise


def find_agent(agent: AgentLike, task: str, settings: Mapping[str, Any] | None = None) -> AgentSpec:
    """Look an agent up and check its settings. Their values may be text, as from `--set`."""
    agent, task = _simplest(agent), get_task(task).name
    name, builtin = agent_name(agent), builtin_agents(task)
    if is_address(agent):
        raise InputError(f"{name}: an agent in another process declares no parameters to fit")
    if not isinstance(agent, str) or (name not in builtin and _is_known(name)):
        _require_task(name, agent_tasks(agent), task)
    code, source, values, kind = name, agent, {}, None
    if isinstance(agent, AgentSpec):
        source, values, kind = agent.source, agent.settings, type(agent.params)
    elif is_fit_file(name):
        fit = load_fit(name)
        code, values = fit.agent, dotted(fit.params)
    try:
        if isinstance(agent, str):
            source = _import_source(code, (task,))
        values, rates = split_rates(get_task(task).response, values | dotted(settings or {}))
        params = build_params(kind or _params_type(source), values)
    except InputError as error:
        if str(error).startswith((f"{name}: ", f"there is no agent {name!r}")):
            raise
        raise InputError(f"{name}: {error}") from None
    by_name = agent.by_name if isinstance(agent, AgentSpec) else isinstance(agent, str)
    return AgentSpec(code, task, source, params, by_name, rates)


def build_agent(spec: AgentSpec) -> Agent:
    """Make the agent that a spec describes. A user's code is wrapped, to check its answers."""
    made, keywords = spec.source, msgspec.structs.asdict(spec.params)
    if made is Random:
        made = Random(get_task(spec.task).response)
    elif is_language_model(spec.name):
        made, keywords = made(spec.name, spec.task, spec.params), {}
    elif isinstance(made, type):
        made, keywords = made(spec.params) if hasattr(made, "Params") else made(**keywords), {}
    if not spec.trusted:
        act, batch = _act(made, spec.name), getattr(made, "act_batch", None)
        batch = batch and functools.partial(batch, **keywords)
        made = adapt(made, functools.partial(act, **keywords), spec.task, batch)
    made.agent_spec = spec
    agent: Agent = made
    return agent


def builtin_agents(task: str) -> Mapping[str, str]:
    """Map the name of each of a task's built-in agents to its `module:attribute`."""
    return {**get_analysis(task).agents, **_ANY_TASK}


def is_builtin(name: str) -> bool:
    return bool(_builtin_tasks(name))


def is_outside(agent: AgentLike) -> bool:
    """Whether this names a plug-in or a user's code. Merely importing such code runs it."""
    if not isinstance(agent, str) or is_fit_file(agent) or is_builtin(agent):
        return False
    return ":" in agent or agent in _plugins()


def agent_tasks(agent: AgentLike) -> tuple[str, ...]:
    """Return the tasks that an agent plays. A user's agent plays all, unless it sets `env_id`."""
    if isinstance(agent := _simplest(agent), AgentSpec):
        return (agent.task,)
    if not isinstance(agent, str):
        _act(agent, f"{agent!r:.60}")
        return _declared_tasks(agent)
    if is_fit_file(agent):
        return (load_fit(agent).task,)
    return _builtin_tasks(agent) or _declared_tasks(_import_source(agent, task_names()))


def agent_name(agent: AgentLike) -> str:
    """Return the name by which an agent can be looked up, or a description in angle brackets."""
    if isinstance(agent := _simplest(agent), str | AgentSpec):
        return agent if isinstance(agent, str) else agent.name
    own = getattr(agent, "__name__", type(agent).__name__)
    return import_name(agent) or f"<{own.strip('<>')}>"


def label_agents(agents: Any, taken: Collection[str] = ()) -> dict[str, AgentLike]:
    """Give each agent a unique label. If `agents` is a mapping, its keys are the labels.

    `taken` are the names of built-in agents that will be shown together with these.
    """
    if isinstance(agents, Mapping):
        for label, agent in agents.items():
            if label in taken and not (isinstance(agent, str) and agent == label):
                raise InputError(f"the label {label!r} is that of a built-in agent; choose another")
        return {str(label): _simplest(agent) for label, agent in agents.items()}
    several = isinstance(agents, Iterable) and not (isinstance(agents, str) or callable(agents))
    given = [_simplest(agent) for agent in (agents if several else [agents])]
    used = {*taken, *(agent for agent in given if isinstance(agent, str))}
    labelled = {}
    for agent in given:
        label = agent_name(agent)
        if not isinstance(agent, str):
            short = label.strip("<>").rpartition(":")[2]
            label = next(name for name in numbered(short, "{} {}") if name not in used)
            used.add(label)
        labelled[label] = agent
    return labelled


class Random:
    """An agent that chooses every outcome with equal probability."""

    class Params(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
        pass

    simulations = 0.0

    def __init__(self, response: ResponseType) -> None:
        self._response, self._seed = response, 0

    def reset(self, seed: int) -> None:
        self._seed = seed

    def act(self, observation: Observation) -> Decision:
        count = len(self._response.outcomes)
        outcome = scene_generator(self._seed, observation).integers(count)
        return Decision(self._response.action_of(int(outcome)), np.full(count, 1 / count))


def _simplest(agent: AgentLike) -> AgentLike:
    """Reduce the ways to give one agent to a single form.

    A path becomes text, a `Fit` or a finished agent becomes its spec, and built-in code becomes its
    name.
    """
    if isinstance(agent, os.PathLike):
        return os.fspath(agent)
    # Not `getattr`, by which a wrapper that passes attributes on would be taken for what it wraps.
    if spec := inspect.getattr_static(agent, "agent_spec", None):
        return spec
    if target := import_name(agent):
        names = (name for each in analyses() for name, at in each.agents.items() if at == target)
        return next(names, agent)
    return agent


def _act(source: Any, name: str) -> Any:
    if hasattr(source, "act_batch") and not (hasattr(source, "act") or inspect.isroutine(source)):
        return lambda observation, **keywords: source.act_batch(observation[None], **keywords)[0]
    if not callable(act := getattr(source, "act", source)):
        raise InputError(f"{name}: an agent is a function, or has the method act")
    return act


def _params_type(source: Any) -> type[Any]:
    if isinstance(source, type):
        return getattr(source, "Params", None) or keyword_params(source)
    return keyword_params(
        getattr(source, "act", source if callable(source) else getattr(source, "act_batch", source))
    )


def _builtin_tasks(name: str) -> tuple[str, ...]:
    return tuple(each.task.name for each in analyses() if name in {**each.agents, **_ANY_TASK})


def _declared_tasks(source: Any) -> tuple[str, ...]:
    env_id = declared_env(source)
    return (task_of_env(env_id).name,) if env_id else task_names()


def _require_task(name: str, own: tuple[str, ...], needed: str) -> None:
    if needed not in own:
        raise WrongTaskError(name, own[0], needed)


def _is_known(name: str) -> bool:
    return is_builtin(name) or is_fit_file(name) or is_outside(name)


def _plugins() -> dict[str, str]:
    return {point.name: point.value for point in entry_points(group=PLUGIN_GROUP)}


def _import_source(name: str, tasks: tuple[str, ...]) -> Any:
    if is_language_model(name):
        from caromlab.agents.language.agent import LanguageModel

        return LanguageModel
    known = {key: at for task in tasks for key, at in builtin_agents(task).items()}
    target = name if ":" in name else known.get(name) or _plugins().get(name)
    if target is None:
        raise InputError(f"there is no agent {name!r}; {_advice(name, [*known, *_plugins()])}")
    source = pkgutil.resolve_name(target) if name in known else import_target(target)
    _act(source, name)
    return source


def _advice(name: str, known: list[str]) -> str:
    module = name.removesuffix(".py")
    if module.isidentifier() and Path(f"{module}.py").is_file():
        return f"add the name of the function or class in {module}.py, as in {module}:act"
    return (
        f"{suggest(name, known)} "
        "(your own agent is module:callable, or a fit file that ends in .json)"
    )
