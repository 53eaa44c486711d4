import math

import numpy as np
import pytest

from caromlab.envs.bumper import Ball, Box, generate, true_trajectory
from caromlab.envs.bumper.layout import layout_of
from caromlab.envs.bumper.observation import (
    HIGH,
    LOW,
    MOTION,
    observe,
    read_observation,
)
from caromlab.envs.bumper.task import TASK
from caromlab.envs.errors import InputError
from tests.envs.bumper.tables import TRIANGLE, scaled, table

SCREEN = Box(450, 100, 800, 500)
CROWDED = table(
    walls=tuple(Box(60 * i, 0, 60 * i + 30, 40) for i in range(14)),
    polygons=(TRIANGLE,),
    occluders=(SCREEN, Box(-1e9, 600, 1e9, 1e9)),
)


@pytest.mark.parametrize("each", [CROWDED, scaled(table(), 0.0123), *generate(2, occluders=2)])
def test_the_table_and_the_ball_are_rebuilt_from_an_observation(each):
    observation = observe(each, 1.25, 0.5 * each.width, 0.3 * each.height, -each.width, 0.0)
    assert observation.dtype == np.float32
    assert LOW <= observation.min() <= observation.max() <= HIGH
    view, layout = read_observation(observation), layout_of(each)
    assert view.time_s == 1.25
    assert view.ball == pytest.approx((0.5 * each.width, 0.3 * each.height, -each.width, 0))
    assert view.layout[:3] == pytest.approx(layout[:3])
    assert view.layout.shapes == pytest.approx(layout.shapes)


def test_live_observations_equal_those_of_an_episode():
    (each,) = generate(1, occluders=2)
    played = true_trajectory(each)
    for step, shown in enumerate(TASK.episode(each).observations):
        x, y, vx, vy, hidden, _ = played.at(step * 0.1)
        assert np.array_equal(
            observe(each, step * 0.1, math.nan if hidden else x, y, vx, vy), shown
        )


def test_nothing_tells_where_a_hidden_ball_is_or_where_it_will_end():
    one, other = (
        TASK.episode(table(ball=Ball(400, 310, 300, vy, 20), occluders=(SCREEN,))).observations
        for vy in (0, 90)
    )
    assert np.array_equal(one[4:12], other[4:12])
    assert read_observation(one[4]).ball is None
    assert np.array_equal(one[0, MOTION:], other[-1, MOTION:])


def test_too_few_slots_and_other_arrays_are_refused():
    with pytest.raises(InputError, match="needs 19 slots"):
        observe(CROWDED, 0, 1, 2, 3, 4, slots=12)
    with pytest.raises(InputError, match="not a state observation"):
        read_observation(np.zeros((84, 84, 3), dtype=np.uint8))
