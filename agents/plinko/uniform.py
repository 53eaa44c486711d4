"""The uniform sampler: the same number of simulations from each hole, then Bayes' rule."""

import math
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from msgspec import Meta

from caromlab.agents.agent import Decision, Free, Output
from caromlab.agents.fitting.plan import Plan
from caromlab.agents.plinko.kde import kernel_table, pixel_of
from caromlab.agents.plinko.params import NOISE_FIELDS, Bandwidth, PhysicsParams, Seeded
from caromlab.agents.plinko.replay import Replay
from caromlab.agents.plinko.trace import GRID_PX, DropTrace
from caromlab.envs.arrays import Floats, Observation
from caromlab.envs.draws import fingerprint, run_key
from caromlab.envs.plinko.difficulty import FLOOR_DENSITY, Estimator, likelihood, match
from caromlab.envs.plinko.observation import checked
from caromlab.envs.task import Episode


class UniformParams(PhysicsParams, frozen=True, kw_only=True):
    """The parameters of `uniform`. The defaults are the authors' fitted values."""

    samples: Annotated[int, Meta(ge=1, le=100_000)] = 40
    """The number of drops that are simulated from each hole."""
    bandwidth: Annotated[Bandwidth, Free(10, 100)] = 50.0
    """The SD of the kernel around each landing, in pixels of the paper's picture."""


@dataclass(frozen=True, eq=False)
class UniformTrace(DropTrace):
    estimator: Estimator

    def _course(self) -> tuple[Floats, Floats]:
        shape = len(self.order) + 1, 3
        bumps, matches, counts = np.zeros((*shape, len(GRID_PX))), np.zeros(shape), np.zeros(shape)
        table, columns = kernel_table(self.estimator.bandwidth_px), np.arange(len(GRID_PX))
        for step, drop in enumerate(self.simulations, start=1):
            at = step, drop.hole - 1
            bumps[at] = table[columns - pixel_of(drop.final_x) + len(GRID_PX)]
            matches[at] = match(
                self.replay.observation, drop.final_x, len(drop.collisions), self.estimator
            )
            counts[at] = 1
        so_far = np.maximum(counts.cumsum(axis=0), 1)
        likelihoods = matches.cumsum(axis=0) / so_far + FLOOR_DENSITY
        beliefs = likelihoods / likelihoods.sum(axis=1, keepdims=True)
        return bumps.cumsum(axis=0) / so_far[:, :, None], beliefs


def _decide(params: UniformParams, row: Observation, seed: int) -> Decision:
    """Equation 1, with a uniform prior."""
    estimator = Estimator(params.samples, float(params.bandwidth), float(params.count_bandwidth))
    run, noise = np.uint64(run_key(seed, fingerprint(row), 0)), params.noise()
    found = [likelihood(row, hole, run, estimator, noise.packed) for hole in range(3)]
    likelihoods, collisions = np.array(found).T
    order, used = np.tile(np.arange(3), params.samples), np.full((1, 3), params.samples)
    trace = UniformTrace(Replay(row, seed, noise, noise), order, used, estimator)
    belief = likelihoods / likelihoods.sum()
    return Decision(int(belief.argmax()), belief, math.log(max(collisions.sum(), 1)), trace)


def _simulate(params: UniformParams, episode: Episode, seed: int) -> Decision:
    return _decide(params, checked(episode.observations[0]), seed)


def _stack(params: UniformParams, decisions: list[Decision]) -> Output:
    _, beliefs, efforts, traces = zip(*decisions, strict=True)
    return Output(np.array(beliefs), np.array(efforts), traces)


class UniformSampler(Seeded[UniformParams]):
    """Its belief is the posterior of a single run, and its action the likeliest hole."""

    Params = UniformParams
    fitting = Plan(
        simulate=_simulate,
        decide=_stack,
        held=NOISE_FIELDS,
        grid={"samples": range(10, 101, 10), "bandwidth": [10.0 * k for k in range(1, 11)]},
    )

    def act(self, observation: Observation) -> Decision:
        self.simulations = 3.0 * self.params.samples
        return _decide(self.params, checked(observation), self.seed)
