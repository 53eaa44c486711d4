"""The uniform sampler: the same number of simulations from each hole, then Bayes' rule."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any, NamedTuple

import numpy as np
from msgspec import Meta
from msgspec.structs import replace

from caromlab.agents.agent import Decision, Free, Output
from caromlab.agents.fitting.plan import Plan
from caromlab.agents.plinko.kde import kernel_table, pixel_of
from caromlab.agents.plinko.params import NOISE_FIELDS, Bandwidth, PhysicsParams, Seeded
from caromlab.agents.plinko.replay import Replay
from caromlab.agents.plinko.trace import GRID_PX, DropTrace
from caromlab.envs.arrays import Floats, Ints, Observation
from caromlab.envs.draws import fingerprint, run_key
from caromlab.envs.engine.jit import kernel
from caromlab.envs.plinko.batches import land_all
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

    def _history(self) -> tuple[Floats, Floats]:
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


def _estimator(params: UniformParams) -> Estimator:
    return Estimator(params.samples, float(params.bandwidth), float(params.count_bandwidth))


def _trace(params: UniformParams, replay: Replay) -> UniformTrace:
    order, used = np.tile(np.arange(3), params.samples), np.full((1, 3), params.samples)
    return UniformTrace(replay, order, used, _estimator(params))


def _posterior(likelihoods: Floats, collisions: Floats) -> tuple[Floats, Floats]:
    """Equation 1, with a uniform prior, and the log effort. The holes are the last axis."""
    belief = likelihoods / likelihoods.sum(axis=-1, keepdims=True)
    return belief, np.log(np.maximum(collisions.sum(axis=-1), 1))


class _Drops(NamedTuple):
    """The drops of several worlds, along (worlds, 3, samples). They serve any bandwidth."""

    rows: Observation
    final_x: Floats
    collisions: Ints
    replays: Sequence[Replay]


def _simulate(params: UniformParams, episode: Episode, seed: int) -> tuple[Any, ...]:
    row, noise = checked(episode.observations[0]), params.noise()
    ends = [
        land_all(row, hole, params.samples, seed, fingerprint(row), noise, 1) for hole in range(3)
    ]
    return row, *zip(*ends, strict=True), Replay(row, seed, noise, noise)


def _gather(each: list[tuple[Any, ...]]) -> _Drops:
    rows, final_x, collisions, replays = zip(*each, strict=True)
    return _Drops(np.array(rows), np.array(final_x), np.array(collisions), replays)


@kernel
def _add_matches(
    rows: Observation, final_x: Floats, collisions: Ints, estimator: Estimator, totals: Floats
) -> None:
    for world in range(len(rows)):
        row = rows[world]
        for hole in range(3):
            for index in range(estimator.samples):
                drop = world, hole, index
                totals[world, hole] += match(row, final_x[drop], collisions[drop], estimator)


def _decide(params: UniformParams, drops: _Drops) -> Output:
    totals = np.zeros((len(drops.rows), 3))
    _add_matches(drops.rows, drops.final_x, drops.collisions, _estimator(params), totals)
    return Output(
        *_posterior(totals / params.samples + FLOOR_DENSITY, drops.collisions.sum(axis=-1))
    )


def _sweep(
    params: UniformParams, bandwidths: Sequence[float], drops: _Drops, traces: bool
) -> list[Output]:
    each = [replace(params, bandwidth=bandwidth) for bandwidth in bandwidths]
    return [
        _decide(it, drops)._replace(
            traces=[_trace(it, r) for r in drops.replays] if traces else None
        )
        for it in each
    ]


class UniformSampler(Seeded[UniformParams]):
    """The paper's uniform sampler. It answers with the likeliest hole of one posterior."""

    Params = UniformParams
    fitting = Plan(
        simulate=_simulate,
        gather=_gather,
        decide=_decide,
        policy=("bandwidth", "count_bandwidth"),
        held=NOISE_FIELDS,
        grid={"samples": range(10, 101, 10), "bandwidth": [10.0 * k for k in range(1, 11)]},
        sweep=_sweep,
    )

    def act(self, observation: Observation) -> Decision:
        params, row, noise = self.params, checked(observation), self.params.noise()
        self.simulations = 3.0 * params.samples
        run, estimator = np.uint64(run_key(self.seed, fingerprint(row), 0)), _estimator(params)
        found = [likelihood(row, hole, run, estimator, noise.packed) for hole in range(3)]
        belief, log_effort = _posterior(*np.array(found).T)
        trace = _trace(params, Replay(row, self.seed, noise, noise))
        return Decision(int(belief.argmax()), belief, float(log_effort), trace)
