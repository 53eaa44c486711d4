"""Give outside code the shape of an agent, and check what it answers."""

import math
import pkgutil
from collections.abc import Callable
from typing import Any

import numpy as np

from caromlab.agents.agent import Agent, Decision
from caromlab.agents.data.analysis import get_analysis
from caromlab.envs import ENVIRONMENTS
from caromlab.envs.arrays import Floats, Observation
from caromlab.envs.draws import fingerprint
from caromlab.envs.errors import InputError
from caromlab.envs.plugins import suggest
from caromlab.envs.task import get_task


class AgentError(InputError):
    """An agent gave no answer, or one that cannot be used."""


class WrongTaskError(InputError):
    """An agent was asked to play a task that is not its own."""

    def __init__(self, name: str, own: str, needed: str) -> None:
        super().__init__(name, own, needed)

    def __str__(self) -> str:
        return "{} is a {} agent, where a {} agent is needed".format(*self.args)


class CheckedAgent:
    """Outside code that answers with an action, the probability of each, or a `Decision`."""

    def __init__(self, source: Any, act: Callable[[Any], Any], actions: int) -> None:
        self._source = source
        self._act = act
        self._actions = actions
        self._seed = 0
        self._random: np.random.Generator | None = None

    def __getattr__(self, name: str) -> Any:
        """Optional parts, such as `close` and `simulations`, are those of the outside object."""
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(self._source, name)

    def reset(self, seed: int) -> None:
        self._seed, self._random = seed, None

    def act(self, observation: Observation) -> Decision:
        if self._random is None:
            # All episodes share one seed. Outside code gets another for each scene, or its first
            # random draw would be the same on all of them.
            random = np.random.default_rng([self._seed, fingerprint(observation)])
            if hasattr(self._source, "reset"):
                self._source.reset(int(random.integers(2**31)))
            self._random = random  # Only now, so that a reset that failed is tried again.
        answer = self._act(observation.copy())  # An agent may write on what it is given.
        action, belief, log_effort, trace = (
            answer if isinstance(answer, Decision) else _split(answer)
        )
        if belief is None:
            belief = np.eye(self._actions)[self._action(action)]
        belief = self._belief(belief)
        if action is None:
            action = self._random.choice(self._actions, p=belief)
        return Decision(self._action(action), belief, _effort(log_effort), trace)

    def _action(self, answer: Any) -> int:
        action = answer.item() if hasattr(answer, "item") else answer
        if type(action) not in (int, float) or action not in range(self._actions):
            raise AgentError(
                f"an action is a whole number from 0 to {self._actions - 1}, not {answer!r:.80}"
            )
        return int(action)

    def _belief(self, answer: Any) -> Floats:
        try:
            belief = np.array(answer, dtype=np.float64)
        except (TypeError, ValueError):
            belief = np.empty(0)
        if belief.shape != (self._actions,) or not (
            belief.min() >= 0 and abs(belief.sum() - 1) < 1e-3
        ):
            raise AgentError(
                f"a belief is {self._actions} probabilities that sum to 1, not {answer!r:.80}"
            )
        return belief / float(belief.sum())


def _split(answer: Any) -> tuple[Any, Any, float, None]:
    """A bare answer, as the fields of a decision."""
    if isinstance(answer, list | tuple) or math.prod(getattr(answer, "shape", ())) != 1:
        return None, answer, math.nan, None
    return answer, None, math.nan, None


def _effort(value: Any) -> float:
    if not isinstance(value, int | float | np.number) or math.isinf(value):
        raise AgentError(f"log_effort is a finite number, or NaN for none, not {value!r:.80}")
    return float(value)


OBS_TYPES = ("state", "pixels")


def declared_env(source: Any) -> str | None:
    """The id of the only environment that outside code plays, if it names one."""
    if (declared := getattr(source, "env_id", None)) is None:
        return None
    env_id = str(declared).removeprefix("caromlab.envs:")
    if env_id not in ENVIRONMENTS:
        raise InputError(f"there is no env_id {declared!r}; {suggest(env_id, ENVIRONMENTS)}")
    return env_id


def adapt(source: Any, act: Callable[[Any], Any], task_name: str) -> Agent:
    """An agent that takes the task's state observations, made from outside code."""
    task, obs_type = get_task(task_name), getattr(source, "obs_type", "state")
    actions = len(task.response.outcomes)
    if obs_type not in OBS_TYPES:
        raise InputError(f"there is no obs_type {obs_type!r}; {suggest(str(obs_type), OBS_TYPES)}")
    # Each wrapper loads kernels that other agents need not wait for.
    if adapter := get_analysis(task_name).env_adapters.get(str(declared_env(source))):
        agent: Agent = pkgutil.resolve_name(adapter)(source, act, obs_type)
        return agent
    if obs_type == "pixels":
        from caromlab.envs.pixels import to_pixels

        return CheckedAgent(source, lambda row: act(to_pixels(task.name, [row])[0]), actions)
    return CheckedAgent(source, act, actions)
