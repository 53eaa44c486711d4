"""Wrap a user's code as an agent, and check its answers."""

import math
import pkgutil
from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from typing import Any, NamedTuple, Self, cast

import numpy as np

from caromlab.agents.agent import (
    Agent,
    ChoosesObservations,
    Cue,
    Decision,
    Estimates,
    Learns,
    PlaysOneEnv,
)
from caromlab.agents.data.analysis import get_analysis
from caromlab.envs import ENVIRONMENTS
from caromlab.envs.arrays import Floats, Ints, Observation
from caromlab.envs.draws import scene_generator
from caromlab.envs.errors import InputError
from caromlab.envs.plugins import suggest
from caromlab.envs.responses.base import ResponseType
from caromlab.envs.task import Episode, get_task, tasks

OBS_TYPES = ("state", "vision", "pixels")

_SCENES_KEPT = 64
_HOOKS = ("look", "note", "simulations", "close")


class AgentError(InputError):
    """An agent gave no answer, or one that cannot be used."""


class InvalidAnswerError(AgentError):
    """An agent answered, but with neither an action nor a belief."""


class Shown(NamedTuple):
    """Some of the moments at which an agent must decide in one scene, and what it sees at each."""

    scene: Any
    """The scene, which is used only to draw frames. The agent never gets it."""
    condition: str
    steps: Ints
    """The place of each decision in the scene's whole episode."""
    observations: Observation
    time_s: Floats

    @classmethod
    def whole(cls, scene: Any, condition: str, episode: Episode) -> Self:
        return cls(scene, condition, np.arange(len(episode.time_s)), *episode[:2])

    def at(self, places: Any) -> "Shown":
        """Return a copy with only the decisions at these places."""
        return Shown(self.scene, self.condition, *(each[places] for each in self[2:]))


class WrongTaskError(InputError):
    """An agent was asked to play a task that is not its own."""

    def __init__(self, name: str, own: str, needed: str) -> None:
        super().__init__(name, own, needed)

    def __str__(self) -> str:
        return "{} is a {} agent, where a {} agent is needed".format(*self.args)


class CheckedAgent:
    """Wraps a user's agent, and turns each of its answers into a checked `Decision`.

    The agent may answer with an action, a belief or a `Decision`.

    Plain numbers are read as an action if there are as many as in an action, or else as a belief.
    """

    def __init__(
        self,
        source: Any,
        act: Callable[[Any], Any],
        response: ResponseType,
        show: Callable[[Any], Any] = np.array,
    ) -> None:
        """`show` turns state observations into what the agent sees, as arrays it may change."""
        self.source, self._act, self._response, self._show = source, act, response, show
        self._action_size = np.size(response.action_of(0))
        self._seed, self._started = 0, False
        self.task = ""
        self.act_batch: Callable[[Any], Any] | None = None
        self.paint: Callable[[Shown], Any] = lambda shown: show(shown.observations)[0]
        self._take_hooks()
        if isinstance(source, Learns):
            self.learn = self._learn

    def reset(self, seed: int) -> None:
        self._seed, self._started = seed, False

    def act(self, observation: Observation) -> Decision:
        seen = self._show([observation])[0]
        self._start(observation)
        answer = self._act(seen)
        self._take_hooks()
        return raise_if_invalid(self._judged(answer, observation))

    def act_on(self, moments: Sequence[Shown]) -> list[Decision | InvalidAnswerError]:
        """Ask the agent about one moment of each scene. Several scenes need `act_batch`."""
        self._start(moments[0].observations[0])
        if hasattr(self.source, "instruct"):
            self.source.instruct([Cue(self.task, m.condition, float(m.time_s[0])) for m in moments])
        seen = [self.paint(moment) for moment in moments]
        answers = self.act_batch(np.stack(seen)) if self.act_batch else [self._act(*seen)]
        self._take_hooks()
        if not hasattr(answers, "__len__") or len(answers) != len(moments):
            raise AgentError(f"act_batch must give {len(moments)} answers, not {answers!r:.80}")
        return [self._judged(a, m.observations[0]) for a, m in zip(answers, moments, strict=True)]

    def _start(self, observation: Observation) -> None:
        # All episodes share one seed. Outside code gets another for each scene, or its first
        # random draw would be the same on all of them.
        if not self._started and hasattr(self.source, "reset"):
            self.source.reset(int(scene_generator(self._seed, observation).integers(2**31)))
        self._started = True  # Only now, so that a reset that failed is tried again.

    def _judged(self, answer: Any, observation: Observation) -> Decision | InvalidAnswerError:
        try:
            return self._checked(answer, observation)
        except (InputError, ValueError, TypeError) as error:
            return InvalidAnswerError(str(error))

    def _learn(self, observations: Observation, outcomes: Ints, rt_s: float) -> Estimates:
        told = self.source.learn(self._show(observations), outcomes.copy(), rt_s)
        try:
            return {
                str(name): (float(mean), float(sd)) for name, (mean, sd) in (told or {}).items()
            }
        except (AttributeError, TypeError, ValueError):
            needed = "None, or a mapping from each trait to its mean and SD"
            raise AgentError(f"learn returns {needed}, not {told!r:.80}") from None

    def _take_hooks(self) -> None:
        """Copy the agent's optional attributes onto this wrapper.

        From Python 3.12, a check against a Protocol does not see what `__getattr__` gives.
        """
        source = self.source
        vars(self).update({name: getattr(source, name) for name in _HOOKS if hasattr(source, name)})

    def _checked(self, answer: Any, observation: Observation) -> Decision:
        if isinstance(answer, InvalidAnswerError):  # In a batch it is returned, to spare the rest.
            raise answer
        if not isinstance(answer, Decision):
            bare: Any = (answer, None) if _size(answer) == self._action_size else (None, answer)
            answer = Decision(*bare)
        action, belief, log_effort, trace = answer
        response = self._response
        if action is not None or belief is None:
            action = response.check(_number(action) if _size(action) == 1 else action)
        belief = response.belief_from([action]) if belief is None else response.check_belief(belief)
        if action is None:
            action = drawn_decision(response, belief, self._seed, observation).action
        return Decision(action, belief, _effort(log_effort), trace)


def raise_if_invalid(answer: Decision | InvalidAnswerError) -> Decision:
    if isinstance(answer, InvalidAnswerError):
        raise answer
    return answer


def default_decision(response: ResponseType, seed: int, observation: Observation) -> Decision:
    """Return the decision that replaces an invalid answer.

    It is to do nothing, if the task allows that. Otherwise it is a guess among all outcomes.
    """
    count = len(response.outcomes)
    belief = np.full(count, 1 / count)
    if response.no_input is not None:
        belief = response.belief_from([response.decode(response.no_input)])
    return drawn_decision(response, belief, seed, observation)


def drawn_decision(
    response: ResponseType, belief: Floats, seed: int, observation: Observation
) -> Decision:
    """Draw an action from a belief. The draw does not depend on the order of the calls."""
    return Decision(response.sample(belief, scene_generator(seed, observation)), belief)


def _size(answer: Any) -> int:
    return len(answer) if isinstance(answer, list | tuple) else math.prod(np.shape(answer))


def _number(answer: Any) -> Any:
    """Turn a single number, even in an array or tensor, into a Python number. 2.0 becomes 2."""
    number = (answer if hasattr(answer, "item") else np.array(answer, object)).item()
    if isinstance(number, bool):
        raise InputError(f"an action is a number, not {number}")
    return int(number) if isinstance(number, float) and number.is_integer() else number


def _effort(value: Any) -> float:
    if not isinstance(value, int | float | np.number) or math.isinf(value):
        raise AgentError(f"log_effort is a finite number, or NaN for none, not {value!r:.80}")
    return float(value)


def declared_env(source: Any) -> str | None:
    """Return the id of the environment that a user's agent says it plays, or None."""
    if not isinstance(source, PlaysOneEnv) or not source.env_id:
        return None
    env_id = str(source.env_id).rpartition(":")[2]  # Gymnasium lets an id start with a module.
    if not any(env_id in (task.env_id, *task.other_env_ids) for task in tasks()):
        raise InputError(f"there is no env_id {source.env_id!r}; {suggest(env_id, ENVIRONMENTS)}")
    return env_id


def observation_type(source: Any) -> str:
    """Return the kind of observation that a user's agent asks for. The default is the state."""
    obs_type = source.obs_type if isinstance(source, ChoosesObservations) else "state"
    if obs_type not in OBS_TYPES:
        raise InputError(f"there is no obs_type {obs_type!r}; {suggest(str(obs_type), OBS_TYPES)}")
    return obs_type


def sight_of(source: Any, task_name: str) -> Any:
    """Return the frame size and history that a vision agent asks for, after checking them."""
    from caromlab.envs.vision import Sight

    return Sight.of(get_task(task_name), *(getattr(source, key, None) for key in Sight._fields))


def adapt(
    source: Any,
    act: Callable[[Any], Any],
    task_name: str,
    act_batch: Callable[[Any], Any] | None = None,
) -> Agent:
    """Wrap a user's agent, so that it takes state observations and its answers are checked."""
    obs_type = observation_type(source)
    # Each wrapper loads kernels that other agents need not wait for.
    if adapter := get_analysis(task_name).env_adapters.get(str(declared_env(source))):
        adapted = pkgutil.resolve_name(adapter)(source, act, obs_type)
        adapted.source = source
        return cast(Agent, adapted)
    show: dict[str, Callable[[Any], Any]] = {
        "state": np.array,
        "pixels": partial(_pixels, task_name),
        "vision": _needs_scenes,
    }
    agent = CheckedAgent(source, act, get_task(task_name).response, show[obs_type])
    agent.task, agent.act_batch = task_name, act_batch
    if obs_type == "vision":
        agent.paint = _painter(sight_of(source, task_name))
    return agent


def _pixels(task_name: str, rows: Observation) -> Any:
    from caromlab.envs.pixels import to_pixels

    return to_pixels(task_name, rows)


def _painter(sight: Any) -> Callable[[Shown], Any]:
    from caromlab.envs.vision import SceneVision

    vision = lru_cache(_SCENES_KEPT)(lambda *scene: SceneVision(*scene, *sight))
    return lambda shown: vision(shown.scene, shown.condition)[int(shown.steps[0])]


def _needs_scenes(rows: Observation) -> Any:
    raise InputError("a vision agent is shown frames only by bench, predict and the environments")
