"""Resolve any name that a user may give an agent, including the address of another process."""

from collections.abc import Mapping
from pathlib import PurePath
from typing import TYPE_CHECKING, Any

from caromlab.envs.errors import InputError

if TYPE_CHECKING:
    from caromlab.agents.agent import Agent


def is_address(name: str) -> bool:
    """Whether the name is that of a process that answers over ZeroMQ."""
    return "://" in name


def require_parameters(name: str) -> None:
    """Refuse to fit an agent whose parameters are out of our reach."""
    if is_address(name):
        raise InputError(f"{name}: an agent in another process declares no parameters to fit")


def agent_label(name: str) -> str:
    """A short name to show: a fit file loses its folder, and an address its scheme."""
    if is_address(name):
        return name.partition("://")[2]
    return PurePath(name).stem if name.lower().endswith(".json") else name


def agent_files(*names: str | None) -> list[str]:
    """The files that agents may be read from: a fit file, or a module in the current folder."""
    modules = (name.partition(":")[0].removesuffix(".py") for name in names if name)
    return [*filter(None, names), *(module.replace(".", "/") + ".py" for module in modules)]


def resolve_agent(name: str, task: str, settings: Mapping[str, Any] | None = None) -> "Agent":
    """Make an agent from a built-in name, `module:callable`, plug-in, fit file or address."""
    # These load numba, which a process that needs only a label should not wait for.
    from caromlab.agents.adapters import WrongTaskError
    from caromlab.agents.registry import make_agent
    from caromlab.agents.views import adapt, declared_env, task_of
    from caromlab.envs.task import get_task

    if not is_address(name):
        return make_agent(name, task, settings)
    from caromlab.services.remote_agent import RemoteAgent

    remote = RemoteAgent(name, get_task(task).env_id, settings or {})
    try:
        if (own := task_of(str(declared_env(remote)))) != task:
            raise WrongTaskError(name, own, task)
        return adapt(remote, remote.act, task)
    except InputError:
        remote.close()
        raise
