"""What an agent is, and the one loop that runs it."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

from caromlab.envs.arrays import Floats, Observation


class Decision(NamedTuple):
    """An agent's answer to one observation."""

    action: int
    belief: Floats
    """The probability that the agent takes each action, by index: what is compared with people."""
    log_effort: float = math.nan
    """The mean log of the thinking spent, from which response times are predicted."""
    trace: Any = None
    """The thinking behind `action`, in the task's own trace type."""


class Agent(Protocol):
    """The same object plays an environment, is scored on a data set and runs live.

    An agent class takes one argument, `params`: a frozen msgspec Struct whose fields all have
    defaults. Its class attribute `Params` is that type.
    """

    def reset(self, seed: int) -> None:
        """Start an episode. Equal seeds and observations give equal decisions."""

    def act(self, observation: Observation) -> Decision: ...


@dataclass(frozen=True)
class Free:
    """Marks a parameter as one to fit: `bandwidth: Annotated[float, Free(10, 40)] = 30.0`."""

    low: float
    high: float
    log: bool = False
    """Whether to search on a logarithmic scale."""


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
