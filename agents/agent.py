"""What an agent is, the optional hooks that it may have, and the one loop that runs it.

Each hook is a Protocol. An agent has the hook if it has the attribute, and need inherit nothing.
The hooks for fitting are in `caromlab.agents.fitting.plan`.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol, runtime_checkable

from caromlab.envs.arrays import Floats, Ints, Observation
from caromlab.envs.responses.base import Action

SCENE_ONLY = "scene only"
"""The end of the `note` of an agent that reads gaze, when gaze had no part in its decision."""


class Decision(NamedTuple):
    """An agent's answer to one observation.

    Return a `Decision` when your agent has more to report than an action or a belief alone.

    Attributes
    ----------
    action
        The answer, as a member of the task's action space. If your agent gives None, the action is
        drawn from the belief.
    belief
        The probability of each possible response. This is what is compared with people. If your
        agent gives None, it is taken to be certain of its action.
    log_effort
        The log of the amount of thinking, such as the number of simulated collisions. It is
        compared with people's response times. For several runs, give the mean of the logs.
    trace
        A record of the agent's thinking, such as its simulated paths, for the monitor and films.

    Examples
    --------
    >>> cl.Decision(2, np.array([0.1, 0.2, 0.7]), log_effort=1.5).action
    2
    """

    action: Action
    belief: Floats
    log_effort: float = math.nan
    trace: Any = None


class Agent(Protocol):
    """The interface of the agents that `make_agent` returns.

    Your own agent does not have to implement this interface. It may be a function of the
    observation, or a class or object with the method `act`. It may return an action, a belief or a
    `Decision`. Its keyword arguments are its parameters.

    A class may declare its parameters in the attribute `Params` instead. That must be a frozen
    msgspec Struct whose fields all have defaults. The class then takes a `Params` as its only
    argument. The manual's page "Agents" lists the other optional attributes.

    Examples
    --------
    >>> agent = cl.make_agent(lambda observation: [0.0, 1.0, 0.0], "plinko")
    >>> agent.reset(seed=0)
    >>> agent.act(np.zeros(21, np.float32)).action
    1
    """

    def reset(self, seed: int) -> None:
        """Start an episode. The same seed and observations give the same decisions."""

    def act(self, observation: Observation) -> Decision:
        """Answer the next observation of the episode."""


@runtime_checkable
class ReadsGaze(Protocol):
    """An agent that is given the participant's gaze in a live session."""

    def look(self, time_s: Floats, x: Floats, y: Floats, now_s: float | None = None) -> None:
        """Receive new gaze, in seconds from the onset and in scene units. Missing gaze is NaN."""


Estimates = Mapping[str, tuple[float, float]]
"""The mean and the SD of the estimate of each of a person's traits, as z-scores among people."""


@runtime_checkable
class Learns(Protocol):
    """An agent that adapts to one person, live and in `forecast`. Each person gets a new agent."""

    def learn(self, observations: Observation, outcomes: Ints, rt_s: float) -> Estimates | None:
        """Take in a finished trial. What this returns is shown in the monitor.

        `outcomes` has the person's outcome for each of the `observations`, as an index into the
        belief, or -1 if it is unknown. `rt_s` is NaN if there is no response time.
        """


@runtime_checkable
class HasNote(Protocol):
    """An agent that comments on its last decision, for the monitor and the recording."""

    note: str


@runtime_checkable
class CountsSimulations(Protocol):
    """An agent that says how many simulations its last decision took."""

    simulations: float


@runtime_checkable
class Closable(Protocol):
    """An agent that holds something to release, such as a socket."""

    def close(self) -> None:
        """Called once, after the last decision."""


@runtime_checkable
class PlaysOneEnv(Protocol):
    """An agent for one environment. An agent without `env_id` is run on every task."""

    env_id: str


@runtime_checkable
class ChoosesObservations(Protocol):
    """An agent that says what it observes: `"state"`, the default, `"vision"` or `"pixels"`.

    With `"vision"`, it may also have the attributes `size`, `history` and `interval_s`.
    """

    obs_type: str


@runtime_checkable
class TakesBatches(Protocol):
    """An agent without memory, which can answer several scenes in one call.

    It needs no `act`. Its attribute `batch_size`, by default 32, limits the size of a batch.
    """

    def act_batch(self, observations: Any) -> Sequence[Any]:
        """Answer each of the stacked observations. Each comes from a different scene."""


class Cue(NamedTuple):
    """What a participant knows at a decision, beside what they see."""

    task: str
    condition: str
    """One of the task's conditions, such as the question that is asked, or empty."""
    time_s: float
    """The time from the onset at which the answer is read."""


@runtime_checkable
class TakesInstructions(Protocol):
    """An agent, such as a language model, that must be told what it is being asked."""

    def instruct(self, cues: Sequence[Cue]) -> None:
        """Called before each `act` or `act_batch`, with a cue for each observation."""


@runtime_checkable
class DeclaresTuning(Protocol):
    """An agent that names the studies on whose data it was fitted, trained or chosen."""

    tuned_on: Sequence[str]


@dataclass(frozen=True)
class Free:
    """Marks an agent's parameter as one that `fit` may change, and gives its range.

    Attributes
    ----------
    low
        The smallest value to try.
    high
        The largest value to try.
    log
        Whether to search on a logarithmic scale.

    Examples
    --------
    >>> from typing import Annotated
    >>> def act(observation, edge: Annotated[float, cl.Free(0.1, 0.5)] = 0.29):
    ...     return int(observation[0] > -edge) + int(observation[0] > edge)
    """

    low: float
    high: float
    log: bool = False


def run_episode(agent: Agent, observations: Iterable[Observation], seed: int) -> list[Decision]:
    """Show an agent one episode."""
    agent.reset(seed)
    return [agent.act(observation) for observation in observations]


class Output(NamedTuple):
    """An agent's decisions on several episodes, one row for each decision."""

    belief: Floats
    log_effort: Floats | None = None
    traces: Sequence[Any] | None = None
    """Each row's trace, when gaze is to be predicted."""
