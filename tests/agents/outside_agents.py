"""Agents as users write them, well and badly."""

import os
import time
from pathlib import Path
from typing import Annotated

import msgspec
import numpy as np

from caromlab.agents.agent import Decision, Free, Output
from caromlab.agents.fitting.plan import Plan

HOLE_X = np.array([-0.571, 0.0, 0.571])


def plays(env_id, obs_type="state"):
    def declare(agent):
        agent.env_id, agent.obs_type = f"caromlab/{env_id}", obs_type
        return agent

    return declare


def soft_choice(x, sharpness, shift):
    odds = np.exp(-sharpness * np.abs(np.asarray(x)[..., None] + shift - HOLE_X))
    return odds / odds.sum(axis=-1, keepdims=True)


@plays("Plinko-v0")
def near_hole(
    observation,
    sharpness: Annotated[float, Free(0.5, 20, log=True)] = 3.0,
    shift: Annotated[float, Free(-0.3, 0.3)] = 0.0,
):
    return soft_choice(observation[0], sharpness, shift)


def constant(observation, action=1):
    return action


def guesses(observation):
    print("thinking aloud")
    return np.random.randint(3)


def raises(observation):
    return 1 // 0


def exits(observation):
    os._exit(7)


def hangs(observation):
    time.sleep(1000)


def out_of_range(observation):
    return 3


@plays("PlinkoSearch-v0")
def two_looks(observation):
    """Simulates the outer holes once each, and takes the better match."""
    tried, match = observation[26:29], observation[29:32]
    return 3 if not tried[0] else 5 if not tried[2] else 2 * int(match[2] > match[0])


@plays("PlinkoSearch-v0")
def never_answers(observation):
    return 4


class StagedParams(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    shift: Annotated[float, Free(-0.3, 0.3)] = 0.0
    sharpness: Annotated[float, Free(0.5, 20, log=True)] = 3.0
    lapse: Annotated[float, Free(0, 0.6)] = 0.1


def _simulate(params, episode, seed):
    return float(episode.observations[0, 0]) + params.shift


def _gather(places):
    """Logs each simulation, and waits while a test holds the gate shut."""
    if folder := os.environ.get("STAGED_LOG"):
        with Path(folder, "log").open("a") as log:
            log.write(f"{os.getpid()}\n")
        while len(Path(folder, "log").read_text().split()) > 8 and Path(folder, "gate").exists():
            time.sleep(0.02)
    return np.array(places)


def _decide(params, places):
    return Output(params.lapse / 3 + (1 - params.lapse) * soft_choice(places, params.sharpness, 0))


@plays("Plinko-v0")
class Staged:
    """`shift` stands for a costly parameter."""

    Params = StagedParams
    fitting = Plan(
        _simulate,
        _decide,
        _gather,
        policy=("sharpness", "lapse"),
        mechanisms={"lapses": {"lapse": 0.0}, "shift": {"shift": 0.0}},
    )

    def __init__(self, params):
        self.params = params

    def act(self, observation):
        belief = _decide(self.params, float(observation[0]) + self.params.shift).belief
        return Decision(belief.argmax(), belief)
