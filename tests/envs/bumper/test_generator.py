from collections import Counter

import numpy as np
import pytest

from caromlab.envs.bumper import Ball, Box, Recipe, generate, simulate_paths, true_trajectory
from caromlab.envs.bumper.episodes import table_episodes
from caromlab.envs.bumper.generator import Refiller, generate_episodes
from caromlab.envs.bumper.reach import is_qualitative
from caromlab.envs.bumper.stimuli import default_tables
from caromlab.envs.bumper.table import RED
from caromlab.envs.bumper.task import load_tables
from caromlab.envs.errors import InputError
from tests.envs.bumper.tables import table


def test_a_table_depends_only_on_its_seed_and_number():
    assert generate(10, seed=3)[7:] == generate(3, seed=3, first=7)
    assert {each.ball for each in generate(10, seed=3)}.isdisjoint(e.ball for e in generate(10))


def test_random_tables_last_as_long_as_the_papers_and_start_in_any_direction():
    tables = generate(600, seed=1)
    durations_s = [true_trajectory(each).duration_s for each in tables]
    assert 2.0 <= min(durations_s) < 2.1
    assert 10.0 < max(durations_s) <= 10.2
    quadrants = Counter((each.ball.vx > 0, each.ball.vy > 0) for each in tables)
    walls = Counter(len(each.walls) for each in tables)
    assert (len(quadrants), sorted(walls)) == (4, [1, 2, 3, 4, 5])
    assert min(quadrants.values()) > 120
    assert min(walls.values()) > 90


@pytest.mark.parametrize("options", [{}, {"occluders": 2}, {"qualitative": True}])
def test_generated_episodes_are_those_of_the_generated_tables(options):
    direct = generate_episodes(30, 4, first=9, recipe=Recipe(**options))
    via_tables = table_episodes(generate(30, 4, first=9, **options))
    assert np.array_equal(direct.answers, via_tables.answers)
    for index in range(30):
        assert np.array_equal(direct.observations(index), via_tables.observations(index))


def test_a_refilled_episode_keeps_nothing_of_the_one_before():
    episodes = generate_episodes(20, 1)
    Refiller(Recipe(), 2)(episodes, np.arange(20), np.arange(20))
    assert np.array_equal(episodes.layouts, generate_episodes(20, 2).layouts)


def test_an_occluded_table_hides_the_ball_for_half_a_second_but_not_at_either_end():
    for each in generate(30, occluders=1):
        played = true_trajectory(each)
        hidden = played.at(np.append(0, played.poll_times_s)).hidden
        assert not hidden[[0, -1]].any()
        assert np.convolve(hidden, np.ones(6)).max() == 6


def test_no_path_reaches_the_far_target_of_a_qualitative_table():
    for each in generate(15, qualitative=True):
        assert is_qualitative(each)
        shares = simulate_paths(each, 0.0, 300, horizon_s=60.0).shares
        assert shares[1 if true_trajectory(each).outcome == RED else 0] < 0.01


@pytest.mark.parametrize(("gap", "closed"), [(34, True), (41, False)])
def test_a_gap_closes_off_a_target_only_if_the_ball_is_too_wide(gap, closed):
    fence = (Box(200, 0, 220, 300), Box(200, 300 + gap, 220, 620))
    assert is_qualitative(table(walls=fence)) == closed


def test_polygons_and_the_other_target_close_off_a_target_too():
    assert is_qualitative(table(polygons=(((150, -5), (300, 625), (250, 625)),)))
    assert is_qualitative(table(red=Box(200, 0, 220, 620), ball=Ball(400, 310, -300, 0, 20)))


def test_the_published_tables_with_a_sealed_target_are_found(data):
    found = [each.name for each in load_tables(data / "bumper2016/tables") if is_qualitative(each)]
    assert found == ["QTr1", "QTr2", "QTr3", "QTr4"]  # In QTr5 a corner of green pokes through.


def test_the_default_stimuli_are_as_many_as_the_papers_and_their_order_tells_nothing():
    tables = default_tables()
    kinds = Counter(each.name.split("_")[0] for each in tables)
    assert (len({each.name for each in tables}), kinds["random"]) == (400, 370)
    assert sum(is_qualitative(each) for each in tables if "random" not in each.name) == 5
    played = [true_trajectory(each) for each in tables]
    assert all(2.0 <= each.duration_s <= 10.2 for each in played)
    red = np.array([each.outcome == RED for each in played])
    assert abs(red.mean() - 0.5) < 0.06
    for clue, answer in [(np.arange(400), red), *((red[:-lag], red[lag:]) for lag in (1, 2, 3))]:
        assert abs(np.corrcoef(clue, answer)[0, 1]) < 0.13


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"wall": 3}, "no option 'wall'; choose min_walls"),
        ({"min_walls": 6}, "min_walls <= max_walls"),
        ({"speed": "fast"}, "speed"),
        ({"max_bounces": 0, "min_duration_s": 9}, "no table met these options"),
    ],
)
def test_options_that_cannot_work_are_refused(options, cause):
    with pytest.raises(InputError, match=cause):
        generate(1, **options)
