from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import chi2_contingency, chisquare, kstest

from caromlab.envs.errors import InputError
from caromlab.envs.plinko import generate, make_world, observe, true_drop
from caromlab.envs.plinko import observation as columns
from caromlab.envs.plinko.difficulty import difficulty
from caromlab.envs.plinko.generator import CELL_Y, Options, default_worlds, fill_worlds
from caromlab.envs.plinko.world import BANDS, CONDITIONS, HOLE_X, World


def nearest(values, value):
    return min(values, key=lambda it: abs(it - value))


def test_worlds_follow_the_papers_recipe():
    worlds = generate(3000, seed=1)
    cells, offsets = Counter(), Counter()
    for world in worlds:
        own = [(nearest(HOLE_X, it.x), nearest(CELL_Y, it.y)) for it in world.obstacles]
        assert len(set(own)) == 3
        assert [it.sides for it in world.obstacles] == [3, 4, 5]
        cells.update(enumerate(own))
        for it, (x, y) in zip(world.obstacles, own, strict=True):
            offsets.update([round(it.x - x, 6), it.y - y])
    assert len(cells) == 27
    assert sorted(offsets) == list(range(-10, 11))
    for counts in (cells, offsets, Counter(it.hole for it in worlds)):
        assert chisquare(list(counts.values())).pvalue > 0.001
    turns = [it.rotation_rad / (2 * np.pi) for world in worlds for it in world.obstacles]
    assert kstest(turns, "uniform").pvalue > 0.001


def test_a_world_depends_only_on_its_seed_and_number():
    assert generate(5, seed=1)[3:] == generate(2, seed=1, first=3)
    assert generate(1, seed=1)[0].obstacles != generate(1, seed=2)[0].obstacles


@given(st.integers(0, 2**63 - 1), st.integers(0, 50), st.floats(10, 70))
def test_the_ball_lies_where_the_true_drop_leaves_it(seed, jitter, radius):
    (world,) = generate(1, seed, jitter=jitter, radius=radius)
    assert world == make_world(world.name, world.obstacles, world.hole)


@pytest.mark.parametrize("condition", CONDITIONS)
def test_the_kernel_writes_the_observations_of_the_same_worlds(condition):
    rows, holes = np.zeros((20, columns.WIDTH), np.float32), np.zeros(20, np.int64)
    numbers, index = np.arange(20), columns.condition_index(condition)
    assert fill_worlds(7, numbers, numbers, Options().packed, index, rows, holes)
    worlds = generate(20, seed=7)
    assert (rows == [observe(world, condition) for world in worlds]).all()
    assert holes.tolist() == [world.hole - 1 for world in worlds]


def test_worlds_can_be_chosen_by_difficulty():
    hard, easy = generate(20, min_entropy="0.9"), generate(20, max_entropy=0.05)
    assert min(map(difficulty, hard)) >= 0.9
    assert max(map(difficulty, easy)) <= 0.05


def test_a_range_that_no_world_meets_is_refused():
    with pytest.raises(InputError, match="widen the range"):
        generate(1, min_entropy=0.5, max_entropy=0.5 + 1e-12)
    with pytest.raises(InputError, match="min_entropy < max_entropy"):
        generate(1, min_entropy=0.8, max_entropy=0.2)


def test_the_default_stimuli_span_difficulty_in_an_order_that_tells_nothing():
    worlds = default_worlds()
    assert [it.name for it in worlds[:3]] == ["practice-1", "practice-2", "world-1"]
    bands = np.searchsorted([high for _, high in BANDS], [difficulty(it) for it in worlds[2:]])
    assert np.bincount(bands).tolist() == [50, 50, 50]
    holes, places = np.array([it.hole - 1 for it in worlds[2:]]), np.arange(150)
    assert chisquare(np.bincount(holes)).pvalue > 0.01
    for clue in (np.roll(holes, 1), places % 3, places // 50):
        for secret in (holes, bands):
            table = np.bincount(3 * clue + secret, minlength=9).reshape(3, 3)
            assert chi2_contingency(table).pvalue > 0.01


@given(st.integers(0, 10**6), st.sampled_from(CONDITIONS))
def test_an_observation_gives_back_what_can_be_seen_and_heard(seed, condition):
    (world,) = generate(1, seed, jitter=50, radius=70)
    row = observe(world, condition)
    seen = columns.read(row)
    for slot, (ours, true) in enumerate(zip(seen.obstacles, world.obstacles, strict=True)):
        assert np.allclose(ours.vertices, true.vertices, atol=0.01)
        corners = [columns.vertex(row, slot, k) for k in range(true.sides)]
        assert np.allclose(corners, true.vertices, atol=0.01)
    hidden = condition == "sound-occluded"
    assert seen.ball_x == (None if hidden else pytest.approx(world.ball_x, abs=1e-3))
    assert seen.heard == (None if condition == "vision" else len(true_drop(world).collisions))


def test_an_observation_shows_neither_the_hole_nor_a_hidden_ball():
    left, right = make_world("a", [], 1), make_world("b", [], 3)
    assert (observe(left) == observe(World("c", (), 3, left.ball_x))).all()
    assert (observe(left, "sound-occluded") == observe(right, "sound-occluded")).all()
