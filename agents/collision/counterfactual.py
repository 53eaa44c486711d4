"""The counterfactual simulation model of Gerstenberg, Peterson, Goodman, Lagnado and Tenenbaum."""

import math
from collections.abc import Sequence
from typing import Annotated, NamedTuple

import numpy as np
from msgspec import Meta, Struct

from caromlab.agents.agent import Decision, Free, Output
from caromlab.agents.collision.ratings import rating_belief
from caromlab.agents.collision.simulation import CounterfactualTrace, simulate_without_a
from caromlab.agents.fitting.plan import Plan
from caromlab.envs.arrays import Bools, Floats, Observation
from caromlab.envs.collision.clip import B
from caromlab.envs.collision.observation import read
from caromlab.envs.collision.paths import clarity, goes_through
from caromlab.envs.collision.task import TASK
from caromlab.envs.draws import check_seed
from caromlab.envs.task import Episode

Share = Annotated[float, Meta(ge=0, le=1)]


class CounterfactualParams(Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    """The defaults are those of `caromlab fit counterfactual collision2017`, rounded."""

    noise_deg: Annotated[float, Meta(ge=0, le=20), Free(0.1, 3.0, log=True)] = 0.58
    """The SD of the turn in B's direction, in each frame after the collision."""
    samples: Annotated[int, Meta(ge=1, le=1_000_000)] = 1000
    lapse: Annotated[Share, Free(0.0, 0.5)] = 0.14
    """How far the mean rating stays from the end of the scale, when all simulations agree."""
    if_close: Annotated[Share, Free(0.0, 1.0)] = 0.39
    if_clear: Annotated[Share, Free(0.0, 1.0)] = 0.93
    """The mean outcome rating when B touches a post, and when it stays well away from both."""
    concentration: Annotated[float, Meta(ge=0.01, le=1000), Free(0.2, 20.0, log=True)] = 2.2
    """How closely ratings gather about their mean."""


class _Judgments(NamedTuple):
    support: Floats
    """How well each statement is supported, from 0 to 1."""
    of_outcome: Bools


class Judgment(NamedTuple):
    """The model's judgment of one observation, before it is turned into a rating."""

    support: float
    of_outcome: bool
    trace: CounterfactualTrace | None


def judge(params: CounterfactualParams, observation: Observation, seed: int) -> Judgment:
    """Return how well the statement is supported, from 0 to 1.

    For the counterfactual and causal questions, this is the share of simulations that agree with
    it.
    """
    seen = read(observation)
    paths = seen.paths
    actual = paths.together[:, B]
    if seen.question == "outcome":
        return Judgment(clarity(actual), True, None)
    trace = simulate_without_a(paths, params.noise_deg, params.samples, seed)
    supports = trace.through != goes_through(actual) if seen.question == "causal" else trace.through
    return Judgment(float(supports.mean()), False, trace)


def _simulate(params: CounterfactualParams, episode: Episode, seed: int) -> Judgment:
    return judge(params, episode.observations[0], seed)


def _gather(judgments: Sequence[Judgment]) -> _Judgments:
    support, of_outcome, _ = zip(*judgments, strict=True)
    return _Judgments(np.array(support), np.array(of_outcome))


def _rate(params: CounterfactualParams, judgments: _Judgments) -> Output:
    low = np.where(judgments.of_outcome, params.if_close, params.lapse)
    high = np.where(judgments.of_outcome, params.if_clear, 1 - params.lapse)
    return Output(rating_belief(low + (high - low) * judgments.support, params.concentration))


class CounterfactualSimulation:
    """Imagines where B would have gone without A, and rates by the share of those paths.

    The counterfactual rating rises with the share that go through the gate, and the causal rating
    with the share whose outcome is not the real one. The outcome question needs no simulation: its
    rating rises with B's gap to the nearer post. The action is the mean of the belief. Before a
    clip has ended, the engine stands in for the frames that are still to come.
    """

    Params = CounterfactualParams
    fitting = Plan(
        simulate=_simulate,
        gather=_gather,
        decide=_rate,
        policy=("lapse", "if_close", "if_clear", "concentration"),
        mechanisms={"noise": {"noise_deg": 0.0}},
    )

    def __init__(self, params: CounterfactualParams | None = None) -> None:
        self.params = params or CounterfactualParams()
        self.seed, self.simulations = 0, 0.0

    def reset(self, seed: int) -> None:
        self.seed = check_seed(seed)

    def act(self, observation: Observation) -> Decision:
        judgment = judge(self.params, observation, self.seed)
        belief = _rate(self.params, _gather([judgment])).belief[0]
        self.simulations = float(self.params.samples if judgment.trace else 0)
        return Decision(TASK.response.means(belief), belief, math.nan, judgment.trace)
