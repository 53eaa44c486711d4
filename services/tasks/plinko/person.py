"""A simulated person at Plinko: one run of the paper's sequential sampler, with eyes."""

import numpy as np

from caromlab.agents.agent import Agent
from caromlab.agents.registry import make_agent
from caromlab.envs.plinko.observation import observe, read
from caromlab.envs.plinko.task import TASK
from caromlab.envs.plinko.world import HOLE_X, REST_Y, TOP, World
from caromlab.services.live.experiment.person import Behaviour

_LOOK_S, _LOOK_SPREAD = 0.22, 0.25
"""The median of a look's duration, and the spread of its logarithm."""
_FIRST_LOOK_S = 0.2
_PRESS_S = 0.1
_MOST_FOLLOWED = 5
"""Of a long run, only the last simulations are followed, which keeps a trial to seconds."""


def behave(world: World, condition: str, seed: int, agent: Agent | None = None) -> Behaviour:
    """Look at the ball, along each simulation and at the chosen hole. Then press its key."""
    agent, observation = agent or make_agent("sequential", "plinko"), observe(world, condition)
    agent.reset(seed)
    decision, ball_x = agent.act(observation), read(observation).ball_x
    places = [] if ball_x is None else [[ball_x, REST_Y]]
    for drop in decision.trace.simulations[-_MOST_FOLLOWED:]:
        places += drop.looks.tolist()
    places.append([HOLE_X[decision.action], TOP])
    durations_s = np.random.default_rng(seed).lognormal(np.log(_LOOK_S), _LOOK_SPREAD, len(places))
    *times_s, rt_s = np.cumsum([_FIRST_LOOK_S, *durations_s]).tolist()
    action = TASK.response.outcomes[decision.action]
    return Behaviour(
        keys=[(rt_s, action, True), (rt_s + _PRESS_S, action, False)],
        looks=[(time_s, x, y) for time_s, (x, y) in zip(times_s, places, strict=True)],
    )
