"""Joints, narrow gaps and thin walls, in both engines."""

import math

import numpy as np
import pytest

from caromlab.envs.bumper import Ball, Box, Noise, simulate_paths, true_trajectory
from caromlab.envs.bumper.table import GREEN, RED
from caromlab.envs.checks import ENGINES
from tests.envs.bumper.awkward import KINDS, awkward_table, compare_paths, compare_trajectories
from tests.envs.bumper.tables import table

each_engine = pytest.mark.parametrize("engine", ENGINES)
ENDS = {"red": Box(700, 0, 1000, 620), "green": Box(0, 0, 500, 620)}


def aimed_at(y, vx, vy):
    """A ball that reaches the face x = 600 at this height."""
    return Ball(550, y - 30 * vy / vx, vx, vy, 20)


@each_engine
@pytest.mark.parametrize(
    "parts",
    [
        {"walls": (Box(600, 0, 640, 300), Box(600, 300, 660, 620))},
        {"walls": (Box(600, 290, 640, 620), Box(600, 0, 660, 300))},
        {"walls": (Box(600, 0, 640, 620), Box(600.05, 300, 660, 320))},
        {"polygons": (((600, 0), (650, 0), (600, 300)), ((600, 300), (650, 620), (600, 620)))},
    ],
)
def test_walls_that_share_a_face_bounce_the_ball_as_one_wall_does(parts, engine):
    for y in np.linspace(296, 304, 9):
        for vx, vy in [(241, -180), (241, 180), (2900, 1300)]:
            ball = aimed_at(y, vx, vy)
            whole = true_trajectory(table(ball=ball, walls=(Box(600, 0, 640, 620),), **ENDS))
            joined = true_trajectory(table(ball=ball, **parts, **ENDS), engine)
            assert joined.at(9.0)[2:4] == pytest.approx((-vx, vy))
            assert joined.at(9.0)[:2] == pytest.approx(whole.at(9.0)[:2])


@each_engine
@pytest.mark.parametrize("speed", [300, 1700, 3999])
@pytest.mark.parametrize(("gap", "outcome"), [(30, GREEN), (38, GREEN), (39.9, GREEN), (41, RED)])
def test_a_ball_passes_a_gap_only_if_it_fits(gap, outcome, speed, engine):
    walls = (Box(600, 0, 601, 310 - gap / 2), Box(600, 310 + gap / 2, 601, 620))
    for x in (550, 551, 552, 553):
        played = true_trajectory(
            table(ball=Ball(x, 310, speed, 0, 20), walls=walls, **ENDS), engine
        )
        assert played.outcome == outcome
        assert math.hypot(*played.at(9.0)[2:4]) == pytest.approx(speed)


@each_engine
def test_a_step_that_ends_exactly_at_a_wall_bounces_there(engine):
    played = true_trajectory(table(walls=(Box(600, 200, 650, 400),)), engine)
    assert played.duration_s == math.ceil((180 + 460) / 0.3) / 1000


@each_engine
@pytest.mark.parametrize("wall", [Box(699.9, 0, 700, 620), Box(700, 0, 700, 620)])
def test_no_ball_reaches_a_target_behind_a_thin_wall(wall, engine):
    sealed = table(ball=Ball(675, 310, 2900, 500, 20), walls=(wall,), **ENDS)
    assert true_trajectory(sealed, engine).outcome == GREEN
    assert simulate_paths(sealed, 0.0, 100, engine=engine).shares[0] == 0


@each_engine
@pytest.mark.parametrize("gap", [0, 38])
def test_no_noisy_path_starts_beyond_a_fence(gap, engine):
    fence = (Box(600, 0, 601, 291), Box(600, 291 + gap, 601, 620))
    fenced = table(ball=Ball(579, 310, 300, 0, 20), walls=fence, **ENDS)
    assert simulate_paths(fenced, 0.0, 100, noise=Noise(3.0), engine=engine).shares[0] == 0


@pytest.mark.parametrize("kind", KINDS)
def test_the_engines_agree_on_awkward_tables_and_neither_leaks(kind):
    for seed in range(15):
        awkward = awkward_table(kind, seed)
        true = compare_trajectories(awkward)
        assert (true.parted_s, true.same_outcome, true.leaks) == (None, True, 0)
        assert compare_paths(awkward, 4).leaks == 0
