import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import ks_2samp

from caromlab.envs.errors import InputError
from caromlab.envs.plinko import (
    DropNoise,
    Obstacle,
    World,
    generate,
    load_worlds,
    make_world,
    observe,
    simulate_drops,
    true_drop,
)
from caromlab.envs.plinko.batches import keys_of_run
from caromlab.envs.plinko.drops import imagine, sample_drops
from caromlab.envs.plinko.noise import NO_NOISE
from caromlab.envs.plinko.world import HOLE_X, MAX_DROP_S, REST_Y, START_Y
from tests.envs.plinko.worlds import LEVEL_SQUARE, TRAP

HOLES = (1, 2, 3)


@pytest.mark.parametrize("engine", ["compiled", "pymunk"])
def test_the_recorded_drops_are_replayed(data, engine):
    folder, misses, same_events = data / "plinko2022" / "worlds", [], 0
    for world in load_worlds(folder):
        recorded = json.loads((folder / f"{world.name}.json").read_text())["simulation"]
        for hole, theirs in zip(HOLES, recorded, strict=True):
            ours = true_drop(world, hole, engine)
            misses.append(abs(ours.final_x - theirs["ball"]["position"][-1]["x"]))
            same_events += (len(ours.collisions), len(ours.path) - 1) == (
                len(theirs["collisions"]),
                len(theirs["ball"]["position"]),
            )
    assert len(misses) == 450
    assert (np.array(misses) < 1).sum() >= 440
    assert same_events >= 430


def random_worlds(n):
    """Any shape and size anywhere, overlaps included."""
    draw = np.random.default_rng(5).uniform
    for _ in range(n):
        shapes = [(int(draw(3, 7)), draw(10, 100)) for _ in range(3)]
        obstacles = tuple(
            Obstacle(sides, draw(50 + r, 650 - r), draw(100 + r, 548 - r), draw(0, 6), r)
            for sides, r in shapes
        )
        yield World("random", obstacles, 1, 350)


def same_drop(ours, theirs):
    return (
        ours.path.shape == theirs.path.shape
        and np.allclose(ours.path, theirs.path, atol=0.05)
        and [hit[:2] for hit in ours.collisions] == [hit[:2] for hit in theirs.collisions]
        and np.allclose(ours.looks, theirs.looks, atol=0.05)
    )


def test_paths_and_collisions_equal_pymunks_on_generated_worlds():
    pairs = [(world, hole) for world in generate(150, seed=4) for hole in HOLES]
    same = [same_drop(true_drop(*pair), true_drop(*pair, "pymunk")) for pair in pairs]
    assert np.mean(same) >= 0.99


def test_landings_equal_pymunks_among_any_obstacles():
    pairs = [(world, hole) for world in random_worlds(150) for hole in HOLES]
    misses = [true_drop(*it).final_x - true_drop(*it, "pymunk").final_x for it in pairs]
    assert np.mean(np.abs(misses) < 1) >= 0.98


@pytest.mark.parametrize(
    "noise", [DropNoise(), DropNoise(0.3, 0.1, 0.7), DropNoise(position_sd=8, rotation_sd=0.3)]
)
def test_noisy_drops_are_distributed_as_pymunks(noise):
    worlds = [it for it in generate(20, seed=9) if len(true_drop(it).collisions) > 1][:8]
    ranks, more_collisions = [], []
    for seed, world in enumerate(worlds):
        ours = simulate_drops(world, world.hole, 5000, seed, noise)
        theirs = simulate_drops(world, world.hole, 120, seed, noise, engine="pymunk")
        assert ks_2samp(ours.final_x, theirs.final_x).pvalue > 1e-3
        ranks += [np.searchsorted(np.sort(ours.final_x), theirs.final_x) / 5000]
        more_collisions += [theirs.collisions - ours.collisions.mean()]
    # Pooled, and folded so that a wrong spread shows too.
    folded = np.abs(2 * np.concatenate(ranks) - 1)
    assert ks_2samp(folded, np.linspace(0, 1, 5000)).pvalue > 1e-3
    assert abs(np.mean(more_collisions)) < 0.05


def test_a_free_fall_takes_the_time_that_gravity_gives():
    drop = true_drop(make_world("empty", [], 1))
    fall_s = (np.sqrt(100**2 + 2 * 1500 * (START_Y - REST_Y)) - 100) / 1500
    (landing,) = drop.collisions
    assert landing.kind == "ground"
    assert landing.time_s == pytest.approx(fall_s, abs=0.01)
    assert drop.path[[0, -1]].tolist() == [[HOLE_X[0], START_Y], [HOLE_X[0], REST_Y]]


@pytest.mark.parametrize("obstacles", [TRAP, (LEVEL_SQUARE,)])
@pytest.mark.parametrize("engine", ["compiled", "pymunk"])
def test_a_stuck_ball_ends_by_simulated_time(obstacles, engine):
    drop = true_drop(World("stuck", obstacles, 1, HOLE_X[0]), 2, engine)
    assert drop.time_s[-1] == pytest.approx(MAX_DROP_S)
    assert drop.path[-1, 1] > 300
    assert "ground" not in {hit.kind for hit in drop.collisions}


def test_drops_depend_on_the_seed_but_not_on_threads_batch_size_or_name():
    (world,) = generate(1, seed=2)
    many = simulate_drops(world, 2, 20_000, seed=3, threads=2).final_x
    assert (many == simulate_drops(world, 2, 20_000, seed=3, threads=1).final_x).all()
    renamed = World("other", world.obstacles, 1, 100)
    assert (many[:10] == simulate_drops(renamed, 2, 10, seed=3).final_x).all()
    assert (many[:10] != simulate_drops(world, 2, 10, seed=4).final_x).all()
    assert len(simulate_drops(world, 2, 0).final_x) == 0


@given(st.integers(0, 10**6))
def test_recording_a_path_does_not_change_where_it_ends(seed):
    (world,) = generate(1, seed)
    for hole in HOLES:
        drop, (final_x, collisions) = (
            true_drop(world, hole),
            simulate_drops(world, hole, 1, 0, NO_NOISE),
        )
        assert (drop.final_x, len(drop.collisions)) == pytest.approx(
            (*final_x, *collisions), abs=0.1
        )


def test_many_paths_come_back_whole_and_in_order():
    drops = sample_drops(observe(generate(1)[0]), 100)
    assert [drop.hole for drop in drops] == [hole for hole in HOLES for _ in range(100)]
    assert all(np.allclose(np.diff(drop.time_s), 1 / 60) for drop in drops)
    assert all(drop.path[0, 0] == HOLE_X[drop.hole - 1] for drop in drops)


def test_runs_spread_their_draws_more_evenly_than_independent_ones():
    row, zeros = observe(make_world("empty", [], 1)), np.zeros(30, np.int64)
    keys = [keys_of_run(seed, 0, np.arange(30), zeros, zeros) for seed in range(40)]
    landings = np.array(
        [[it.final_x for it in imagine(row, zeros, run, DropNoise())] for run in keys]
    )
    assert landings.mean(axis=1).std() < 0.6 * landings.std() / np.sqrt(30)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((0, 5), "no hole 0"),
        ((1, -1), "n must be"),
        ((1, 2.5), "n must be"),
        ((1, 5, -1), "seed"),
        ((1, 5, 0, DropNoise(), "box2d"), "no engine"),
    ],
)
def test_bad_arguments_are_named(arguments, cause):
    with pytest.raises(InputError, match=cause):
        simulate_drops(generate(1)[0], *arguments)


def test_noise_that_cannot_work_is_refused():
    with pytest.raises(InputError, match="collision_mean"):
        DropNoise(collision_mean=-1)
