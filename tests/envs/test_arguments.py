"""The slips of someone new to the Python API."""

import gymnasium
import numpy as np
import pytest
from msgspec.structs import replace

from caromlab.envs import bumper, plinko
from caromlab.envs.errors import InputError
from caromlab.envs.splits import split_scenes
from tests.envs.bumper.tables import table
from tests.envs.playing import SEARCH

EMPTY = plinko.World("empty", (), 2, 350.0)


def test_numpy_s_numbers_serve_as_python_s():
    two, speed = np.int64(2), np.float64(200)
    assert plinko.generate(two, two, jitter=two) == plinko.generate(2, 2, jitter=2)
    assert bumper.generate(two, two, speed=speed) == bumper.generate(2, 2, speed=200)
    assert split_scenes("bumper", "test", two) == split_scenes("bumper", "test", 2)
    ours, theirs = (
        gymnasium.make_vec(SEARCH, 2, noise={"drop_sd": sd}).reset(seed=seed)[0]
        for sd, seed in [(np.float64(0.1), np.arange(2)), (0.1, [0, 1])]
    )
    assert np.array_equal(ours, theirs)


def test_a_world_made_from_a_data_frame_s_row_is_frozen_and_plays():
    world = plinko.World("a", [plinko.Obstacle(4.0, 180.0, 300.0)], 2.0, 350.0)
    assert {world} == {plinko.World("a", (plinko.Obstacle(4, 180, 300),), 2, 350)}
    assert len(world.obstacles[0].vertices) == 4
    assert plinko.observe(world, "sound")[2] == pytest.approx(0.1)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: plinko.simulate_drops([EMPTY], 1, 5), "one World, not \\[World"),
        (lambda: plinko.simulate_drops(EMPTY, 1, 5, noise=bumper.Noise()), "Plinko's DropNoise"),
        (lambda: plinko.make_world("a", [(3, 300, 300)], 1), "an Obstacle"),
        (lambda: plinko.generate(10**9), "1 to 1,000,000"),
        (lambda: plinko.generate(1, first=-1), "first scene"),
        (lambda: bumper.generate(1, first=0.5), "first scene"),
        (lambda: bumper.simulate_paths([table()], 0, 5), "one Table"),
        (lambda: bumper.simulate_paths(table(), np.arange(2), 5), "one time"),
        (lambda: bumper.simulate_paths(table(), 0, 5, noise={"drift_deg": 1}), "table's Noise"),
        (lambda: replace(table(), walls=[(1, 2, 3, 4)]), "a Box as wall 1"),
    ],
)
def test_a_slip_is_named(call, cause):
    with pytest.raises(InputError, match=cause):
        call()
