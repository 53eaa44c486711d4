"""Run an agent over scenes."""

import random
import threading
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from typing import Any, NamedTuple, Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from caromlab.agents.agent import Agent, Decision, run_episode
from caromlab.agents.loading.checked import (
    AgentError,
    CheckedAgent,
    InvalidAnswerError,
    Shown,
    raise_if_invalid,
)
from caromlab.agents.loading.names import is_address
from caromlab.agents.registry import AgentLike, build_agent, find_agent, make_agent
from caromlab.envs.arrays import Floats, Ints, Observation
from caromlab.envs.draws import check_seed, fingerprint
from caromlab.envs.engine.threads import usable_cores
from caromlab.envs.task import Episode, Task

_ALONE = threading.RLock()


@runtime_checkable
class ActsThrough(Protocol):
    """A built-in model that takes an episode in one call. Outside code never sees what is ahead."""

    def act_through(self, observations: Observation) -> tuple[list[Decision], Floats]:
        """After `reset`, give each decision of `act` and its `simulations`. Traces may be None."""


class Predictions(NamedTuple):
    """One row for each decision, scene after scene."""

    belief: Floats
    log_effort: Floats
    action: NDArray[Any]
    scene_of_row: Ints
    time_s: Floats
    traces: list[Any] | None = None


def predict(
    agent: AgentLike,
    task: Task[Any],
    scenes: Sequence[Any],
    seed: int = 0,
    traces: bool = False,
    settings: Mapping[str, Any] | None = None,
    episodes: Sequence[Episode] | None = None,
    conditions: Sequence[str] = (),
) -> Predictions:
    """An agent's decisions. `episodes` and `conditions` are the scenes', if not the default."""
    check_seed(seed)
    episodes = episodes or [task.episode(scene) for scene in scenes]
    shown = [*map(Shown.whole, scenes, conditions or [""] * len(scenes), episodes)]
    if is_address(agent):
        remote: Any = make_agent(agent, task.name, settings)
        with closing(remote):
            return _predict_alone(remote, shown, seed, traces)
    if isinstance(agent, CheckedAgent) and not settings:  # It is made already.
        return _predict_alone(agent, shown, seed, traces)
    spec = find_agent(agent, task.name, settings)
    if not spec.trusted:
        return _predict_alone(build_agent(spec), shown, seed, traces)
    # Episodes of many short steps run slower on threads, which pass the GIL at each.
    at_once = len(shown[0].time_s) == 1 or (isinstance(spec.source, ActsThrough) and not traces)
    with ThreadPoolExecutor(usable_cores() if at_once else 1) as threads:
        return join(
            [*threads.map(lambda each: play(build_agent(spec), each, seed, traces), episodes)]
        )


def _predict_alone(agent: Agent, shown: Sequence[Shown], seed: int, traces: bool) -> Predictions:
    parts = []
    for each in shown:
        try:
            with seeded_alone(seed, each.observations[0]):
                agent.reset(seed)
                answers = (ask(agent, [each.at([i])])[0] for i in range(len(each.steps)))
                parts.append(_rows([*map(raise_if_invalid, answers)], each.time_s, traces))
        except AgentError as error:
            raise AgentError(f"on the scene {each.scene.name}: {error}") from None
    return join(parts)


def ask(agent: Agent, moments: Sequence[Shown]) -> Sequence[Decision | InvalidAnswerError]:
    """Make one call to an agent. An invalid answer is returned, not raised."""
    try:
        if isinstance(agent, CheckedAgent):
            return agent.act_on(moments)
        return [agent.act(moment.observations[0]) for moment in moments]
    except InvalidAnswerError as error:
        return [error] * len(moments)


def play(agent: Agent, episode: Episode, seed: int, traces: bool = False) -> Predictions:
    """An agent's decisions on one episode."""
    run = run_episode if traces else run_untraced
    return _rows(run(agent, episode.observations, seed), episode.time_s, traces)


def run_untraced(agent: Agent, observations: Observation, seed: int) -> list[Decision]:
    """As `run_episode`, but faster, since the decisions may lack their traces."""
    if not isinstance(agent, ActsThrough):
        return run_episode(agent, observations, seed)
    agent.reset(seed)
    return agent.act_through(observations)[0]


def _rows(decisions: Sequence[Decision], time_s: Floats, traces: bool) -> Predictions:
    return Predictions(
        np.array([decision.belief for decision in decisions], dtype=np.float64),
        np.array([decision.log_effort for decision in decisions], dtype=np.float64),
        np.array([decision.action for decision in decisions]),
        np.zeros(len(decisions), dtype=np.int64),
        time_s,
        [decision.trace for decision in decisions] if traces else None,
    )


def play_alone(agent: Agent, episode: Episode, seed: int, traces: bool = False) -> Predictions:
    """As `play`, for outside code."""
    with seeded_alone(seed, episode.observations[0]):
        return play(agent, episode, seed, traces)


@contextmanager
def seeded_alone(seed: int, first: Observation) -> Iterator[None]:
    """Run outside code, which may keep global state and draw from global generators.

    It has the process to itself meanwhile, and the generators are seeded, then put back.
    """
    with _ALONE:
        states = random.getstate(), np.random.get_state()
        own_seed = (seed + fingerprint(first)) % 2**32
        random.seed(own_seed)
        np.random.seed(own_seed)
        try:
            yield
        finally:
            random.setstate(states[0])
            np.random.set_state(states[1])


def join(parts: Sequence[Predictions]) -> Predictions:
    """The predictions for single scenes, one after another."""
    return Predictions(
        np.concatenate([part.belief for part in parts]),
        np.concatenate([part.log_effort for part in parts]),
        np.concatenate([part.action for part in parts]),
        np.repeat(np.arange(len(parts)), [len(part.action) for part in parts]),
        np.concatenate([part.time_s for part in parts]),
        [trace for part in parts for trace in part.traces or ()] or None,
    )
