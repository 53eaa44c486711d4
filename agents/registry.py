"""Make an agent from its name."""

import difflib
import importlib
import pkgutil
from collections.abc import Mapping
from typing import Any

import msgspec

from caromlab.agents.agent import Agent
from caromlab.envs.errors import InputError


def builtin_agents(task: str) -> Mapping[str, str]:
    """Each built-in name of a task, with the `module:class` behind it."""
    catalog: Mapping[str, str] = importlib.import_module(f"caromlab.agents.{task}.catalog").AGENTS
    return catalog


def make_agent(name: str, task: str, settings: Mapping[str, Any] | None = None) -> Agent:
    """Make the agent `name` for a task. Settings may be text, as `--set` gives them."""
    catalog = builtin_agents(task)
    if name not in catalog:
        near = difflib.get_close_matches(name, catalog, n=1)
        hint = f"did you mean {near[0]!r}?" if near else f"choose from {', '.join(catalog)}"
        raise InputError(f"there is no {task} agent {name!r}; {hint}")
    cls = pkgutil.resolve_name(catalog[name])
    try:
        params = msgspec.convert(dict(settings or {}), cls.Params, strict=False)
    except msgspec.ValidationError as error:
        raise InputError(f"{name}: {error}") from None
    agent: Agent = cls(params)
    return agent
