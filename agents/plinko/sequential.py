"""The sequential sampler: simulations chosen one by one, by an upper confidence bound."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, NamedTuple

import numpy as np
from msgspec import Meta

from caromlab.agents.agent import Decision, Free, Output
from caromlab.agents.fitting.plan import Plan
from caromlab.agents.plinko import bandit
from caromlab.agents.plinko.kde import bump_entropies, grid_entropy, kernel_table, pixel_of
from caromlab.agents.plinko.params import NOISE_FIELDS, Bandwidth, PhysicsParams, Seeded
from caromlab.agents.plinko.replay import Replay
from caromlab.agents.plinko.trace import DropTrace
from caromlab.envs.arrays import Floats, Observation
from caromlab.envs.draws import fingerprint
from caromlab.envs.plinko.noise import DropNoise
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


def _rules(params: SequentialParams) -> bandit.Rules:
    return bandit.Rules(*map(float, (params.weight, params.tradeoff, params.count_bandwidth)))


class SamplerRun:
    """One run, a step at a time, for a caller that simulates the drops. Holes are 0-2."""

    def __init__(self, params: SequentialParams, observation: Observation) -> None:
        self._row, self._threshold = checked(observation), params.threshold
        self.rules = _rules(params)
        self.table = kernel_table(float(params.bandwidth))
        self.masses = bandit.prior_masses(float(params.bandwidth)).copy()
        self.tally = bandit.first_tallies(self._row[None], float(params.bandwidth))[0]

    def next_hole(self) -> int | None:
        """The hole to simulate, or None when it is time to answer."""
        if bandit.posterior_entropy(self.tally) > self._threshold:
            return bandit.best_hole(self.tally, self.rules.tradeoff)
        return None

    def update(self, hole: int, final_x: float, collisions: int) -> None:
        """Take in how a simulated drop ended."""
        hole, column, tally = range(3)[hole], pixel_of(float(final_x)), self.tally
        bandit.count_drop(tally, self.table, self.rules, self._row, hole, column, int(collisions))
        bandit.add_mass(self.masses[hole], self.table, self.rules.weight, column)
        tally[bandit.UNCERTAINTY, hole] = grid_entropy(
            self.masses[hole], tally[bandit.WEIGHT, hole]
        )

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

    def _history(self) -> tuple[Floats, Floats]:
        run = SamplerRun(self.params, self.replay.observation)
        densities, beliefs = [run.densities], [run.belief]
        for drop in self.simulations:
            run.update(drop.hole - 1, drop.final_x, len(drop.collisions))
            densities.append(run.densities)
            beliefs.append(run.belief)
        return np.array(densities), np.array(beliefs)


class _Case(NamedTuple):
    """A world, and all that decides which drops are imagined in it."""

    row: Observation
    seed: int
    noise: DropNoise
    runs: int


class _Imagined:
    """The drops of several worlds. Each is simulated when a policy first asks for it."""

    def __init__(self, cases: list[_Case]) -> None:
        rows, (_, seed, noise, runs) = np.array([case.row for case in cases]), cases[0]
        pool = np.zeros((len(rows), runs, 3, MAX_SIMULATIONS), np.int32)
        self.worlds = bandit.Worlds(
            rows, np.array([*map(fingerprint, rows)]), seed, noise.packed, pool
        )
        self.replays = [Replay(row, seed, noise, noise) for row in rows]
        self._latest = threading.local()

    def entropies(self, params: SequentialParams) -> Floats:
        """Return this thread's cache of entropies. It serves every value of the tradeoff."""
        latest, key = self._latest, (params.weight, params.bandwidth)
        if getattr(latest, "key", None) != key:
            latest.key, latest.known = key, np.zeros(self.worlds.pool.shape)
        return np.asarray(latest.known)


def _play(params: SequentialParams, imagined: _Imagined, falling: Floats) -> bandit.Outcomes:
    worlds, bandwidth_px = imagined.worlds, float(params.bandwidth)
    shape = len(falling), *worlds.pool.shape[:2]
    shapes = shape, shape, (*shape, 3), (len(worlds.rows), MAX_SIMULATIONS)
    out = bandit.Outcomes(*(np.empty(it, np.int64) for it in shapes))
    start = bandit.first_tallies(worlds.rows, bandwidth_px), bandit.prior_masses(bandwidth_px)
    scratch, table = (start[0][0].copy(), start[1].copy()), kernel_table(bandwidth_px)
    known, kernel = imagined.entropies(params), (table, bump_entropies(table))
    bandit.run_all(worlds, known, _rules(params), *kernel, start, scratch, falling, out)
    return out


def _summarise(out: bandit.Outcomes) -> tuple[Floats, Floats]:
    """For each threshold and world, the choice shares and the mean log collisions; none is 0."""
    shares = np.stack([(out.answers == hole).mean(axis=-1) for hole in range(3)], axis=-1)
    return shares, np.log(np.maximum(out.collisions, 1)).mean(axis=-1)


def _traces(
    params: SequentialParams, imagined: _Imagined, out: bandit.Outcomes, level: int
) -> list[DropTrace]:
    played = zip(imagined.replays, out.order, out.used[level], strict=True)
    return [SequentialTrace(it, order[: used[0].sum()], used, params) for it, order, used in played]


def _simulate(params: SequentialParams, episode: Episode, seed: int) -> _Case:
    return _Case(checked(episode.observations[0]), seed, params.noise(), params.runs)


def _sweep(
    params: SequentialParams, thresholds: Sequence[float], imagined: _Imagined, traces: bool
) -> list[Output]:
    falling = sorted(thresholds, reverse=True)
    out = _play(params, imagined, np.array(falling, float))
    shares, efforts = _summarise(out)
    return [
        Output(shares[at], efforts[at], _traces(params, imagined, out, at) if traces else None)
        for at in map(falling.index, thresholds)
    ]


def _decide(params: SequentialParams, imagined: _Imagined) -> Output:
    return _sweep(params, [params.threshold], imagined, traces=False)[0]


_PAPER_GRID = {
    "weight": [float(weight) for weight in range(450, 1101, 50)],
    "bandwidth": [10.0, 20.0, 30.0, 40.0],
    "tradeoff": [0.001, 0.003, 0.01, 0.03, 0.1],
    "threshold": [hundredths / 100 for hundredths in range(75, 111, 5)],
}


class SequentialSampler(Seeded[SequentialParams]):
    """The paper's sequential sampler.

    Its belief is the share of runs that chose each hole. Its action and trace are those of run 0.
    """

    Params = SequentialParams
    fitting = Plan(
        simulate=_simulate,
        gather=_Imagined,
        decide=_decide,
        policy=(*_PAPER_GRID, "count_bandwidth"),
        held=NOISE_FIELDS,
        grid=_PAPER_GRID,
        sweep=_sweep,
    )

    def act(self, observation: Observation) -> Decision:
        params = self.params
        imagined = _Imagined([_Case(checked(observation), self.seed, params.noise(), params.runs)])
        out = _play(params, imagined, np.array([params.threshold], float))
        (shares, efforts), (trace,) = _summarise(out), _traces(params, imagined, out, 0)
        self.simulations = float(out.used.sum() / params.runs)
        return Decision(int(out.answers[0, 0, 0]), shares[0, 0], float(efforts[0, 0]), trace)
