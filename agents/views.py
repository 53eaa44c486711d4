"""Show an outside agent the task in the form that it asks for."""

from collections.abc import Callable
from typing import Any

from caromlab.agents.adapters import CheckedAgent
from caromlab.agents.agent import Agent
from caromlab.envs.task import get_task


def adapt(source: Any, act: Callable[[Any], Any], task: str) -> Agent:
    """An agent that takes the task's state observations, made from outside code."""
    return CheckedAgent(source, act, len(get_task(task).actions))
