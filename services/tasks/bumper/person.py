"""A simulated person at the bumper table: the paper's model, with eyes."""

import numpy as np

from caromlab.agents.agent import Decision, run_episode
from caromlab.agents.registry import make_agent
from caromlab.envs.arrays import Floats
from caromlab.envs.bumper.table import POLL_S, Table
from caromlab.envs.bumper.task import TASK
from caromlab.envs.bumper.trajectory import true_trajectory
from caromlab.services.live.screen.person import Behaviour
from caromlab.services.live.screen.trials import HeldKeysTrial

_PATHS = 40
"""One person imagines far fewer paths than the 500 that stand for a whole group."""
_PURSUIT_EVERY_S = 0.02
_GLANCE_EVERY_S = (0.6, 1.3)
_GLANCE_S = 0.3
_AHEAD_S = (0.6, 2.0)
_INTENT_STEPS = 8
"""How many polls before a key goes down the eyes are drawn to paths that favour it."""


def behave(table: Table, seed: int) -> Behaviour:
    """Hold the model's key. Follow the ball, and now and then look along an imagined path."""
    agent, episode = make_agent("online", TASK.name, {"paths": _PATHS}), TASK.episode(table)
    decisions = run_episode(agent, episode.observations, seed)
    actions = [decision.action for decision in decisions]
    keys = HeldKeysTrial.enact(TASK.response, actions, episode.time_s, 0.0, seed)
    return Behaviour(keys, _looks(table, decisions, np.random.default_rng([seed, 1])))


def _looks(
    table: Table, decisions: list[Decision], rng: np.random.Generator
) -> list[tuple[float, float, float]]:
    path = true_trajectory(table)
    times_s = np.arange(0.0, path.duration_s, _PURSUIT_EVERY_S)
    ball = path.at(times_s)
    looks = np.column_stack([times_s, ball.x, ball.y])
    kept = ~ball.hidden
    start_s = rng.uniform(*_GLANCE_EVERY_S) / 2
    while start_s < path.duration_s - POLL_S:
        step = int(start_s / POLL_S)
        intent = decisions[min(step + _INTENT_STEPS, len(decisions) - 1)].action
        if decisions[step].trace is not None:
            during = (times_s >= start_s) & (times_s < start_s + _GLANCE_S)
            looks[during, 1:] = _ahead(decisions[step], intent, start_s, rng)
            kept |= during
        start_s += rng.uniform(*_GLANCE_EVERY_S)
    return [(time_s, x, y) for time_s, x, y in looks[kept].tolist()]


def _ahead(decision: Decision, intent: int, now_s: float, rng: np.random.Generator) -> Floats:
    paths = decision.trace.paths(_PATHS)
    path = next((path for path in paths if path.outcome == intent), paths[0])
    time_s = now_s + rng.uniform(*_AHEAD_S)
    return np.array([np.interp(time_s, path.time_s, axis) for axis in path.points.T])
