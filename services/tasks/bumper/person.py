"""A simulated person at the bumper table, with the gaze model's eyes."""

import functools

import numpy as np

from caromlab.agents.agent import Agent, run_episode
from caromlab.agents.bumper.gaze_reader import CANDIDATES, BumperParams, table_targets
from caromlab.agents.gaze_model.movements import simulate_looks
from caromlab.agents.gaze_model.params import fitted_eye
from caromlab.agents.gaze_model.spots import Spots
from caromlab.agents.gaze_model.targets import RATE_HZ
from caromlab.agents.gaze_reader.inference import answer_shares, answer_spots
from caromlab.agents.registry import make_agent
from caromlab.envs.arrays import Floats
from caromlab.envs.bumper.table import POLL_S, Table
from caromlab.envs.bumper.task import TASK
from caromlab.services.live.screen.held_keys_trial import HeldKeysTrial
from caromlab.services.live.screen.person import Behaviour
from caromlab.services.live.simulated import simulated_response

_PATHS = 40
"""One person imagines far fewer paths than the 500 that stand for a whole group."""
_INTENT_STEPS = 8
"""How many polls before a key goes down the eyes are drawn to paths that favour it."""
_FRAMES_A_POLL = round(POLL_S * RATE_HZ)


def behave(
    table: Table, seed: int, agent: Agent | None = None, person: int | None = None
) -> Behaviour:
    """Follow the ball, and now and then look along one of an agent's imagined paths.

    The keys are those of the population's `person`, or else the agent's.
    """
    episode, params = TASK.episode(table), BumperParams()
    # This comes first, so that its own kernels compile while the live models compile the physics.
    given = simulated_response(TASK, episode, person, seed)
    agent = agent or make_agent("online", TASK.name, {"paths": _PATHS})
    decisions = run_episode(agent, episode.observations, seed)
    actions = given.actions if given else [decision.action for decision in decisions]
    first = next(step for step, decision in enumerate(decisions) if decision.trace)

    @functools.cache
    def expect(step: int) -> tuple[Spots, Floats]:
        step = max(step, first)  # The ball may start behind an occluder.
        targets = table_targets(
            episode.observations[step], decisions[step].trace, params.units_per_deg
        )
        intent = actions[min(step + _INTENT_STEPS, len(actions) - 1)]
        meant = [action == intent or intent not in CANDIDATES for action in CANDIDATES]
        shares = answer_shares(params, targets)[meant].mean(axis=0)
        shares[-1] = 0  # The reader's allowance for stray gaze is no part of the person.
        return answer_spots(params, targets), shares

    rng, duration_s = np.random.default_rng([seed, 1]), (len(decisions) - 0.1) * POLL_S
    looks = simulate_looks(
        fitted_eye(), lambda frame: expect(frame // _FRAMES_A_POLL), duration_s, rng
    )
    return Behaviour(HeldKeysTrial.enact(TASK.response, actions, episode.time_s, 0.0, seed), looks)
