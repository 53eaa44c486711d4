"""The kernels that fitting runs on many worlds at once, against plain references."""

from functools import cache

import numpy as np
import pytest
from msgspec.structs import replace
from scipy.special import expit, softmax

from caromlab.agents.plinko.best import PlinkoBest
from caromlab.agents.plinko.uniform import UniformSampler
from caromlab.envs.draws import fingerprint
from caromlab.envs.plinko import generate
from caromlab.envs.plinko.batches import keys_of_run
from caromlab.envs.plinko.drops import imagine
from caromlab.envs.plinko.observation import read
from caromlab.envs.plinko.task import TASK
from caromlab.envs.plinko.world import CONDITIONS, HOLE_X


@pytest.fixture(scope="module")
def episodes():
    return [TASK.episode(world, name) for world in generate(13, seed=5) for name in CONDITIONS]


def gathered(agent, episodes):
    plan = agent.fitting
    return plan.gather([plan.simulate(agent.params, each, 0) for each in episodes])


def fans(params, row, noise):
    """Each drop's landing, its collisions before the ground, and those with obstacles."""
    holes, runs = np.divmod(np.arange(3 * params.fan), params.fan)
    drops = imagine(row, holes, keys_of_run(0, fingerprint(row), runs, holes, 0 * holes), noise)
    kinds = [[hit.kind for hit in drop.collisions] for drop in drops]
    ends = [[it.final_x for it in drops], [len(it) - 1 for it in kinds]]
    return np.reshape([*ends, [it.count("obstacle") for it in kinds]], (3, 3, -1))


def by_the_manual(p, row):
    """The equations of docs/reference/plinko-models.md: three shares, and the log effort."""
    (_, ball_x, heard), both = read(row), [fans(p, row, noise) for noise in p.noises()]
    prior, said = np.zeros(3), np.zeros((2, 3))
    if ball_x is not None:
        prior += p.middle * np.array([0, 1, 0]) - p.nearness * abs(np.array(HOLE_X) - ball_x) / 100
        logs = [-0.5 * ((x - ball_x) / p.tolerance) ** 2 - p.simplicity * n for x, n, _ in both]
        said = np.log(np.exp(logs).mean(axis=-1) + 1.7e-5) - p.neutral
    if heard:
        likeness = np.exp(-0.5 * ((1 + both[0][1:] - heard) / p.count_bandwidth) ** 2).mean(-1)
        prior += p.sound_weight * np.array([p.walls_noticed, 1 - p.walls_noticed]) @ likeness

    @cache
    def expected(looks):
        n = np.array(looks)
        belief = softmax(prior + np.where(n > 1, *said[::-1]) * p.gain * n / (1 + n / p.saturation))
        likeliest = belief == belief.max()
        answer = belief if p.soft_choice else likeliest / likeliest.sum()
        here = np.append(answer, np.log(n @ (1 + both[1][1].mean(axis=-1)) or 1))
        if n.sum() == 12:
            return here
        stop = n.any() * expit((belief.max() - p.confidence) / 0.02)
        onward = [expected(tuple(n + look)) for look in np.eye(3, dtype=int)]
        return stop * here + (1 - stop) * belief @ onward

    return expected((0, 0, 0))


@pytest.mark.parametrize("settings", [{}, {"soft_choice": False, "confidence": 2.0}])
def test_plinko_best_follows_the_equations_of_the_manual(episodes, settings):
    agent = PlinkoBest(PlinkoBest.Params(fan=12, **settings))
    for each in episodes[:3]:
        decision = agent.act(row := each.observations[0])
        found = [*decision.belief, decision.log_effort]
        assert found == pytest.approx(by_the_manual(agent.params, row), abs=1e-4)


def test_a_world_gets_the_same_bits_alone_as_in_the_lanes_of_a_batch(episodes):
    agent = PlinkoBest(PlinkoBest.Params(fan=12))
    together = agent.fitting.decide(agent.params, gathered(agent, episodes))
    alone = [agent.act(each.observations[0]) for each in episodes]
    assert (together.belief == [it.belief for it in alone]).all()
    assert (together.log_effort == [it.log_effort for it in alone]).all()


def test_the_uniform_samplers_drops_serve_every_bandwidth_exactly(episodes):
    agent, bandwidths = UniformSampler(UniformSampler.Params(samples=7)), [80.0, 10.0]
    swept = agent.fitting.sweep(agent.params, bandwidths, gathered(agent, episodes), True)
    for bandwidth, output in zip(bandwidths, swept, strict=True):
        own = UniformSampler(replace(agent.params, bandwidth=bandwidth))
        alone = [own.act(each.observations[0]) for each in episodes]
        assert (output.belief == [it.belief for it in alone]).all()
        assert (output.log_effort == [it.log_effort for it in alone]).all()
        assert (output.traces[0].beliefs == alone[0].trace.beliefs).all()
