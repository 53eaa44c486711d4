"""Give outside code the shape of an agent, and check what it answers."""

import math
import pkgutil
from collections.abc import Callable
from typing import Any

import numpy as np

from caromlab.agents.agent import (
    Agent,
    ChoosesObservations,
    Decision,
    Estimates,
    Learns,
    PlaysOneEnv,
)
from caromlab.agents.data.analysis import get_analysis
from caromlab.envs import ENVIRONMENTS
from caromlab.envs.arrays import Ints, Observation
from caromlab.envs.draws import fingerprint
from caromlab.envs.errors import InputError
from caromlab.envs.plugins import suggest
from caromlab.envs.responses.base import ResponseType
from caromlab.envs.task import get_task, tasks

OBS_TYPES = ("state", "pixels")

_HOOKS = ("look", "note", "simulations", "close")


class AgentError(InputError):
    """An agent gave no answer, or one that cannot be used."""


class WrongTaskError(InputError):
    """An agent was asked to play a task that is not its own."""

    def __init__(self, name: str, own: str, needed: str) -> None:
        super().__init__(name, own, needed)

    def __str__(self) -> str:
        return "{} is a {} agent, where a {} agent is needed".format(*self.args)


class CheckedAgent:
    """Outside code that answers with an action, a belief or a `Decision`.

    A bare answer that has as many numbers as an action has is an action. Any other is a belief.
    """

    def __init__(
        self,
        source: Any,
        act: Callable[[Any], Any],
        response: ResponseType,
        show: Callable[[Any], Any] = np.array,
    ) -> None:
        """`show` turns rows of state observations into new arrays, which the agent may write on."""
        self._source, self._act, self._response, self._show = source, act, response, show
        self._action_size = np.size(response.action_of(0))
        self._seed = 0
        self._random: np.random.Generator | None = None
        self._take_hooks()
        if isinstance(source, Learns):
            self.learn = self._learn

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
        answer = self._act(self._show([observation])[0])
        self._take_hooks()
        try:
            return self._checked(answer, self._random)
        except InputError as error:
            raise AgentError(str(error)) from None

    def _learn(self, observations: Observation, outcomes: Ints, rt_s: float) -> Estimates:
        told = self._source.learn(self._show(observations), outcomes.copy(), rt_s)
        try:
            return {
                str(name): (float(mean), float(sd)) for name, (mean, sd) in (told or {}).items()
            }
        except (AttributeError, TypeError, ValueError):
            needed = "None, or a mapping from each trait to its mean and SD"
            raise AgentError(f"learn returns {needed}, not {told!r:.80}") from None

    def _take_hooks(self) -> None:
        """They are copied, since from Python 3.12 a Protocol does not see through `__getattr__`."""
        source = self._source
        vars(self).update({name: getattr(source, name) for name in _HOOKS if hasattr(source, name)})

    def _checked(self, answer: Any, random: np.random.Generator) -> Decision:
        if not isinstance(answer, Decision):
            bare: Any = (answer, None) if _size(answer) == self._action_size else (None, answer)
            answer = Decision(*bare)
        action, belief, log_effort, trace = answer
        response = self._response
        if action is not None or belief is None:
            action = response.check(_number(action) if _size(action) == 1 else action)
        belief = response.belief_from([action]) if belief is None else response.check_belief(belief)
        if action is None:
            action = response.sample(belief, random)
        return Decision(action, belief, _effort(log_effort), trace)


def _size(answer: Any) -> int:
    return len(answer) if isinstance(answer, list | tuple) else math.prod(np.shape(answer))


def _number(answer: Any) -> Any:
    """One number in any wrapping, such as a tensor, as a plain one. 2.0 counts as whole."""
    number = (answer if hasattr(answer, "item") else np.array(answer, object)).item()
    if isinstance(number, bool):
        raise InputError(f"an action is a number, not {number}")
    return int(number) if isinstance(number, float) and number.is_integer() else number


def _effort(value: Any) -> float:
    if not isinstance(value, int | float | np.number) or math.isinf(value):
        raise AgentError(f"log_effort is a finite number, or NaN for none, not {value!r:.80}")
    return float(value)


def declared_env(source: Any) -> str | None:
    """The id of the only environment that outside code plays, if it names one."""
    if not isinstance(source, PlaysOneEnv) or not source.env_id:
        return None
    env_id = str(source.env_id).rpartition(":")[2]  # Gymnasium lets an id start with a module.
    if not any(env_id in (task.env_id, *task.other_env_ids) for task in tasks()):
        raise InputError(f"there is no env_id {source.env_id!r}; {suggest(env_id, ENVIRONMENTS)}")
    return env_id


def adapt(source: Any, act: Callable[[Any], Any], task_name: str) -> Agent:
    """An agent that takes the task's state observations, made from outside code."""
    response = get_task(task_name).response
    obs_type = source.obs_type if isinstance(source, ChoosesObservations) else "state"
    if obs_type not in OBS_TYPES:
        raise InputError(f"there is no obs_type {obs_type!r}; {suggest(str(obs_type), OBS_TYPES)}")
    # Each wrapper loads kernels that other agents need not wait for.
    if adapter := get_analysis(task_name).env_adapters.get(str(declared_env(source))):
        agent: Agent = pkgutil.resolve_name(adapter)(source, act, obs_type)
        return agent
    if obs_type == "pixels":
        from caromlab.envs.pixels import to_pixels

        return CheckedAgent(source, act, response, lambda rows: to_pixels(task_name, rows))
    return CheckedAgent(source, act, response)
