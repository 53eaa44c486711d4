"""What the tests of the environments share."""

import gymnasium
import numpy as np
import pytest

from caromlab.envs import ENVIRONMENTS

PLINKO, SEARCH = "caromlab/Plinko-v0", "caromlab/PlinkoSearch-v0"
BUMPER = "caromlab/BumperTable-v0"
COLLISION = "caromlab/Collision-v0"
BUILT_IN = [env_id for env_id, home in ENVIRONMENTS.items() if home.startswith("caromlab.")]
each_id = pytest.mark.parametrize("env_id", BUILT_IN)
each_obs_type = pytest.mark.parametrize("obs_type", ["state", "pixels"])


def make(env_id, **settings):
    return gymnasium.make(env_id, **settings).unwrapped


def action(env, index):
    """The action that stands for one of the outcomes of the environment's response."""
    response = env.unwrapped.game.response
    return response.action_of(index % len(response.outcomes))


def random_action(env, random):
    return action(env, random.integers(len(env.unwrapped.game.response.outcomes)))


def finish(env, choose):
    """All steps to the end of the episode."""
    steps = [env.step(choose())]
    while not steps[-1][2]:
        steps.append(env.step(choose()))
    return steps


def play(env, episodes, seed=0):
    """Resets and steps of some episodes, with seeded actions."""
    random, history = np.random.default_rng(seed), []
    for _ in range(episodes):
        history += [env.reset(), *finish(env, lambda: random_action(env, random))]
    return history
