"""Run an agent over scenes."""

import random
import threading
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import numpy as np

from caromlab.agents.agent import Agent, run_episode
from caromlab.agents.data.analysis import get_analysis
from caromlab.agents.loading.checked import AgentError
from caromlab.agents.registry import build_agent, builtin_agents, find_agent
from caromlab.envs.arrays import Floats, Ints
from caromlab.envs.draws import check_seed, fingerprint
from caromlab.envs.engine.threads import usable_cores
from caromlab.envs.task import Episode, Task

_ALONE = threading.RLock()


class Predictions(NamedTuple):
    """One row for each decision, scene after scene."""

    belief: Floats
    log_effort: Floats
    action: Ints
    scene_of_row: Ints
    time_s: Floats
    traces: list[Any] | None = None


def predict(
    agent: str | Agent,
    task: Task[Any],
    scenes: Sequence[Any],
    seed: int = 0,
    traces: bool = False,
    settings: Mapping[str, Any] | None = None,
) -> Predictions:
    """An agent's decisions. `settings` go with a name."""
    check_seed(seed)

    def on_scene(how: Callable[..., Predictions], player: Agent, scene: Any) -> Predictions:
        try:
            return how(player, task.episode(scene), seed, traces)
        except AgentError as error:
            raise AgentError(f"on the scene {scene.name}: {error}") from None

    if isinstance(agent, str):
        recipe = find_agent(agent, task.name, settings)
        if recipe.name in builtin_agents(task.name):
            # Episodes of many short steps run slower on threads, which pass the GIL at each.
            one_step = all(len(task.episode(each).time_s) == 1 for each in scenes[:1])
            with ThreadPoolExecutor(usable_cores() if one_step else 1) as threads:
                parts = threads.map(lambda each: on_scene(play, build_agent(recipe), each), scenes)
                return join(list(parts))
        agent = build_agent(recipe)
    return join([on_scene(play_alone, agent, scene) for scene in scenes])


def play(agent: Agent, episode: Episode, seed: int, traces: bool = False) -> Predictions:
    """An agent's decisions on one episode."""
    decisions = run_episode(agent, episode.observations, seed)
    return Predictions(
        np.array([decision.belief for decision in decisions], dtype=np.float64),
        np.array([decision.log_effort for decision in decisions], dtype=np.float64),
        np.array([decision.action for decision in decisions], dtype=np.int64),
        np.zeros(len(decisions), dtype=np.int64),
        episode.time_s,
        [decision.trace for decision in decisions] if traces else None,
    )


def play_alone(agent: Agent, episode: Episode, seed: int, traces: bool = False) -> Predictions:
    """As `play`, for outside code, which may keep global state and draw from global generators.

    It has the process to itself meanwhile, and the generators are seeded, then put back.
    """
    with _ALONE:
        states = random.getstate(), np.random.get_state()
        own_seed = (seed + fingerprint(episode.observations[0])) % 2**32
        random.seed(own_seed)
        np.random.seed(own_seed)
        try:
            return play(agent, episode, seed, traces)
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


def prediction_columns(
    task: Task[Any], scenes: Sequence[Any], predictions: Predictions
) -> dict[str, Any]:
    """The table that `caromlab predict` writes."""
    names = [scenes[index].name for index in predictions.scene_of_row]
    belief, log_effort, time_s = predictions.belief, predictions.log_effort, predictions.time_s
    columns = get_analysis(task.name).prediction_columns(belief, log_effort, time_s)
    return {"scene": names, **columns}
