"""The baseline that sees only the time."""

from typing import Annotated

import msgspec
import numpy as np
from msgspec import Meta

from caromlab.agents.agent import Decision, Free, Output
from caromlab.agents.bumper.params import Exponent, Seconds
from caromlab.agents.bumper.simulator import draw_person, held_key
from caromlab.agents.fitting.plan import Plan
from caromlab.envs.arrays import Floats, Observation
from caromlab.envs.bumper.observation import read_observation
from caromlab.envs.bumper.paths import layout_fingerprint
from caromlab.envs.bumper.table import NONE, POLL_S
from caromlab.envs.draws import check_seed
from caromlab.envs.task import Episode


class ClockParams(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The defaults are from scripts/fit_bumper.py, on bumper2016."""

    ceiling: Annotated[float, Meta(ge=0, le=1), Free(0.5, 1.0)] = 0.915
    """The share of people who hold a key late in a trial."""
    half_time_s: Annotated[Seconds, Free(0.3, 4.0, log=True)] = 1.01
    """The time at which that share has reached half of `ceiling`."""
    steepness: Annotated[Exponent, Free(1.0, 10.0, log=True)] = 2.92
    """How sharply the share rises around that time."""


def _beliefs(params: ClockParams, time_s: Floats) -> Floats:
    p_any = params.ceiling / (1 + (params.half_time_s / (time_s + POLL_S)) ** params.steepness)
    return np.column_stack([1 - p_any, p_any / 2, p_any / 2])


def _times_s(params: ClockParams, episode: Episode, seed: int) -> Floats:
    return np.arange(len(episode.observations), dtype=np.float64) * POLL_S


class Clock:
    """Grows more likely to hold a key as time passes, and tosses a coin for which."""

    Params = ClockParams
    simulations = 0.0
    fitting = Plan(
        simulate=_times_s,
        gather=np.concatenate,
        decide=lambda params, time_s: Output(_beliefs(params, time_s)),
        policy=ClockParams.__struct_fields__,
        residuals=lambda data, output: output.belief[:, NONE] - data.shares[:, NONE],
    )

    def __init__(self, params: ClockParams) -> None:
        self.params = params
        self.reset(0)

    def reset(self, seed: int) -> None:
        self._seed, self._action = check_seed(seed), NONE

    def act(self, observation: Observation) -> Decision:
        view = read_observation(observation)
        belief = _beliefs(self.params, np.array([view.time_s]))[0]
        person = draw_person(self._seed, layout_fingerprint(view.layout))
        self._action = held_key(belief, person, self._action)
        return Decision(self._action, belief)
