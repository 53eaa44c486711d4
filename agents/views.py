"""Show outside code the environment that it was made for.

It says which with the attributes `env_id` and `obs_type`, as given to `gymnasium.make`. Wrapped
here, it takes state observations like any other agent, and so runs wherever they do.
"""

from collections.abc import Callable
from typing import Any

from caromlab.agents.adapters import CheckedAgent
from caromlab.agents.agent import Agent
from caromlab.agents.parameters import suggest
from caromlab.envs import ENVIRONMENTS
from caromlab.envs.errors import InputError
from caromlab.envs.task import get_task

OBS_TYPES = ("state", "pixels")
SEARCH_ID = "caromlab/PlinkoSearch-v0"


def declared_env(source: Any) -> str | None:
    """The id of the only environment that outside code plays, if it names one."""
    if (declared := getattr(source, "env_id", None)) is None:
        return None
    env_id = str(declared).removeprefix("caromlab.envs:")
    if env_id not in ENVIRONMENTS:
        raise InputError(f"there is no env_id {declared!r}; {suggest(env_id, ENVIRONMENTS)}")
    return env_id


def task_of(env_id: str) -> str:
    """The task whose package holds an environment."""
    return ENVIRONMENTS[env_id].split(".")[2]


def adapt(source: Any, act: Callable[[Any], Any], task_name: str) -> Agent:
    """An agent that takes the task's state observations, made from outside code."""
    task, obs_type = get_task(task_name), getattr(source, "obs_type", "state")
    actions = len(task.actions)
    if obs_type not in OBS_TYPES:
        raise InputError(f"there is no obs_type {obs_type!r}; {suggest(str(obs_type), OBS_TYPES)}")
    # Each wrapper loads kernels that other agents need not wait for.
    if declared_env(source) == SEARCH_ID:
        from caromlab.agents.searcher import Searcher

        return Searcher(source, act, obs_type)
    if obs_type == "pixels":
        from caromlab.envs.pixels import to_pixels

        return CheckedAgent(source, lambda row: act(to_pixels(task.name, [row])[0]), actions)
    return CheckedAgent(source, act, actions)
