"""The sequential sampler: simulations chosen one by one, by an upper confidence bound."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, NamedTuple

import numpy as np
from msgspec import Meta

from caromlab.agents.agent import Decision, Free, Output
from caromlab.agents.fitting.plan import Plan
from caromlab.agents.plinko import bandit
from caromlab.agents.plinko.kde import kernel_table, pixel_of
from caromlab.agents.plinko.params import NOISE_FIELDS, Bandwidth, PhysicsParams, Seeded
from caromlab.agents.plinko.replay import Replay
from caromlab.agents.plinko.trace import DropTrace
from caromlab.envs.arrays import Floats, Observation
from caromlab.envs.draws import fingerprint
from caromlab.envs.plinko.observation import checked
from caromlab.envs.plinko.search import MAX_SIMULATIONS
from caromlab.envs.task import Episode


class SequentialParams(PhysicsParams, frozen=True, kw_only=True):
    """The parameters of `sequential`. The defaults are the authors' fitted values."""

    threshold: Annotated[float, Meta(ge=0, le=2), Free(0.75, 1.1)] = 0.95
    """The model answers once the entropy of its posterior has fallen to this many nats."""
    tradeoff: Annotated[float, Meta(ge=0, le=1000), Free(0.001, 0.1, log=True)] = 0.003
    """How strongly the next drop favours a hole whose landings are uncertain (equation 2)."""
    bandwidth: Annotated[Bandwidth, Free(10, 40)] = 30.0
    """The SD of the kernel around each landing, in pixels of the paper's picture."""
    weight: Annotated[float, Meta(gt=0, le=1e6), Free(450, 1100)] = 950.0
    """The weight of each simulated drop in the landing density. The prior has a weight of 570."""
    runs: Annotated[int, Meta(ge=1, le=10_000)] = 30
    """The number of runs over which the choices and the effort are averaged."""


class SamplerRun:
    """One run, a step at a time, for a caller that simulates the drops. Holes are 0-2."""

    def __init__(self, params: SequentialParams, observation: Observation) -> None:
        self._row, self._threshold = checked(observation), params.threshold
        self.rules = bandit.Rules(
            *map(float, (params.weight, params.tradeoff, params.count_bandwidth))
        )
        self.table = kernel_table(float(params.bandwidth))
        self.masses = bandit.prior_masses(float(params.bandwidth)).copy()
        self.tally = bandit.first_tally(self._row, self.masses)

    def next_hole(self) -> int | None:
        """The hole to simulate, or None when it is time to answer."""
        if bandit.posterior_entropy(self.tally) > self._threshold:
            return bandit.best_hole(self.tally, self.rules.tradeoff)
        return None

    def update(self, hole: int, final_x: float, collisions: int) -> None:
        """Take in how a simulated drop ended."""
        drop = range(3)[hole], pixel_of(float(final_x)), int(collisions), 0.0
        bandit.add_drop(self.tally, self.masses, self.table, self.rules, self._row, *drop)

    @property
    def answer(self) -> int:
        return bandit.best_hole(self.tally, 0.0)

    @property
    def belief(self) -> Floats:
        rewards = np.array([bandit.reward(self.tally, hole) for hole in range(3)])
        return np.asarray(rewards / rewards.sum())

    @property
    def densities(self) -> Floats:
        return np.asarray(self.masses / self.tally[bandit.WEIGHT, :, None])


@dataclass(frozen=True, eq=False)
class SequentialTrace(DropTrace):
    params: SequentialParams

    def _course(self) -> tuple[Floats, Floats]:
        run = SamplerRun(self.params, self.replay.observation)
        densities, beliefs = [run.densities], [run.belief]
        for drop in self.simulations:
            run.update(drop.hole - 1, drop.final_x, len(drop.collisions))
            densities.append(run.densities)
            beliefs.append(run.belief)
        return np.array(densities), np.array(beliefs)


class _Case(NamedTuple):
    """A world, and the drops imagined in it so far. They serve any policy with the same noise."""

    row: Observation
    seed: int
    pool: bandit.Pool
    replay: Replay
    entropies: dict[tuple[float, float], Floats]
    """For the latest weight and bandwidth. They are most of the work, and serve every tradeoff."""


def _new_case(params: SequentialParams, observation: Observation, seed: int) -> _Case:
    row, noise = checked(observation), params.noise()
    return _Case(row, seed, bandit.new_pool(params.runs), Replay(row, seed, noise, noise), {})


def _known_entropies(params: SequentialParams, case: _Case) -> Floats:
    if (known := case.entropies.get(key := (params.weight, params.bandwidth))) is None:
        case.entropies.clear()
        case.entropies[key] = known = np.zeros(case.pool.shape[:-1])
    return known


def _play(params: SequentialParams, case: _Case, falling: Floats) -> bandit.Outcomes:
    row, seed, pool, *_ = case
    run, shape = SamplerRun(params, row), (len(falling), len(pool))
    shapes = shape, shape, (*shape, 3), MAX_SIMULATIONS
    out = bandit.Outcomes(*(np.empty(it, np.int64) for it in shapes))
    start, scratch = (run.tally, run.masses), (run.tally.copy(), run.masses.copy())
    drops = row, seed, fingerprint(row), params.noise().packed, pool, _known_entropies(params, case)
    bandit.run_all(*drops, run.rules, run.table, start, scratch, falling, out)
    return out


def _summarise(out: bandit.Outcomes) -> tuple[Floats, Floats]:
    """For each threshold, the choice shares and the mean log collisions; none is scored 0."""
    shares = (out.answers[..., None] == np.arange(3)).mean(axis=-2)
    return shares, np.log(np.maximum(out.collisions, 1)).mean(axis=-1)


def _trace(params: SequentialParams, case: _Case, out: bandit.Outcomes, level: int) -> DropTrace:
    order = out.order[: out.used[level, 0].sum()]
    return SequentialTrace(case.replay, order, out.used[level], params)


def _simulate(params: SequentialParams, episode: Episode, seed: int) -> _Case:
    case = _new_case(params, episode.observations[0], seed)
    bandit.fill_pool(case.row, seed, fingerprint(case.row), params.noise().packed, case.pool)
    return case


def _sweep(
    params: SequentialParams, thresholds: Sequence[float], cases: list[_Case], traces: bool
) -> list[Output]:
    falling = np.array(sorted(thresholds, reverse=True), float)
    outs = [_play(params, case, falling) for case in cases]
    shares, efforts = _summarise(bandit.Outcomes(*map(np.array, zip(*outs, strict=True))))
    played = list(zip(cases, outs, strict=True))
    return [
        Output(
            shares[:, level],
            efforts[:, level],
            [_trace(params, case, out, level) for case, out in played] if traces else None,
        )
        for level in map(falling.tolist().index, thresholds)
    ]


def _decide(params: SequentialParams, cases: list[_Case]) -> Output:
    return _sweep(params, [params.threshold], cases, traces=False)[0]


_PAPER_GRID = {
    "weight": [float(weight) for weight in range(450, 1101, 50)],
    "bandwidth": [10.0, 20.0, 30.0, 40.0],
    "tradeoff": [0.001, 0.003, 0.01, 0.03, 0.1],
    "threshold": [hundredths / 100 for hundredths in range(75, 111, 5)],
}


class SequentialSampler(Seeded[SequentialParams]):
    """Its belief is the share of runs that chose each hole. Its action and trace are run 0's."""

    Params = SequentialParams
    fitting = Plan(
        simulate=_simulate,
        decide=_decide,
        policy=(*_PAPER_GRID, "count_bandwidth"),
        held=NOISE_FIELDS,
        grid=_PAPER_GRID,
        sweep=_sweep,
    )

    def act(self, observation: Observation) -> Decision:
        params = self.params
        case = _new_case(params, observation, self.seed)
        out = _play(params, case, np.array([params.threshold], float))
        shares, efforts = _summarise(out)
        self.simulations = float(out.used.sum() / params.runs)
        trace = _trace(params, case, out, 0)
        return Decision(int(out.answers[0, 0]), shares[0], float(efforts[0]), trace)
