import csv
import math

import numpy as np
import pytest
from scipy import stats

from caromlab.envs.bumper import Ball, Box, Noise, generate, load_tables, simulate_paths
from caromlab.envs.bumper.flight import (
    DX,
    DY,
    LEGS,
    NO_TRAILS,
    PATH_COLUMNS,
    X,
    Y,
    fly,
    scatter,
    spread_of,
)
from caromlab.envs.bumper.layout import layout_of
from caromlab.envs.bumper.reference import fly_in_pymunk
from caromlab.envs.bumper.trajectory import true_trajectory
from caromlab.envs.draws import Key
from caromlab.envs.errors import InputError
from tests.envs.bumper.tables import TRIANGLE, scaled, table

OPEN = table(width=20_000, height=20_000, ball=Ball(5000, 10_000, 300, 0, 20))


def flown(each, noise, horizon_s, n=20_000, trails=NO_TRAILS):
    layout, ball, spread = layout_of(each), each.ball, spread_of(noise)
    paths = np.empty((n, PATH_COLUMNS), dtype=np.float32)
    state = tuple(map(float, (ball.x, ball.y, ball.vx, ball.vy)))
    scatter(layout, state, spread, Key(1), 0, paths)
    fly(layout, ball.speed, horizon_s, spread, Key(1), 0, paths, trails)
    return paths


@pytest.mark.parametrize(
    "each",
    [*generate(3, seed=8), *generate(1, min_walls=12, max_walls=12), table(polygons=(TRIANGLE,))],
)
def test_paths_match_pymunks_in_distribution(each):
    ours, ball = simulate_paths(each, 0.0, 20_000, horizon_s=4.0), each.ball
    state = (ball.x, ball.y, ball.vx, ball.vy)
    outcomes, durations_s, bounces = fly_in_pymunk(each, state, 400, 0, Noise(), 4.0)
    for mine, theirs in (
        (ours.outcomes == 1, outcomes == 1),
        (ours.outcomes == 2, outcomes == 2),
        (ours.durations_s, durations_s),
        (ours.bounces, bounces),
    ):
        assert abs(mine.mean() - theirs.mean()) <= 3.5 * mine.std() / 20


def test_the_pymunk_engine_can_be_chosen():
    ours, theirs = (simulate_paths(table(), 0.5, 200, engine=e) for e in ("compiled", "pymunk"))
    assert theirs.shares == pytest.approx(ours.shares, abs=0.1)


def test_red_shares_follow_the_authors_stored_counts(data):
    with (data / "bumper2016/ModelFits.csv").open() as file:
        rows = list(csv.DictReader(file))[::10]
    tables = {each.name: each for each in load_tables(data / "bumper2016/tables")}
    red, green, _ = np.transpose(
        [
            simulate_paths(tables[row["Trial"]], float(row["Time"]), 200, horizon_s=50.0).shares
            for row in rows
        ]
    )
    ours = red / (red + green)  # The author redrew paths that ran out of time.
    assert np.corrcoef(ours, [float(row["RSims"]) for row in rows])[0, 1] > 0.96


@pytest.mark.parametrize("degrees", [6.0, 25.0])
@pytest.mark.parametrize("source", ["heading_deg", "bounce_deg"])
def test_angles_are_von_mises(source, degrees):
    quiet = dict.fromkeys(Noise.__struct_fields__, 0.0)
    bounces = source == "bounce_deg"
    each = table(ball=Ball(400, 25, 0, -300, 20)) if bounces else table()
    ends = flown(each, Noise(**quiet | {source: degrees}), 0.1)
    angles = np.arctan2(*(ends[:, [DX, DY]] if bounces else ends[:, [DY, DX]]).T)
    assert stats.kstest(angles, stats.vonmises(math.radians(degrees) ** -2).cdf).statistic < 0.012


def test_drift_spreads_paths_as_a_continuous_random_walk_of_the_heading():
    ends, per_root_s = flown(OPEN, Noise(0, 0, 4.0, 0), 3.0), math.radians(4.0)
    assert np.arcsin(ends[:, DY]).std() == pytest.approx(per_root_s * math.sqrt(3), rel=0.02)
    assert ends[:, Y].std() == pytest.approx(300 * per_root_s * math.sqrt(3**3 / 3), rel=0.02)


def test_starting_places_have_the_authors_spread_and_avoid_walls():
    noise = Noise(heading_deg=0, drift_deg=0)
    assert flown(table(), noise, 1e-6)[:, [X, Y]].std(axis=0) == pytest.approx(10.814, rel=0.02)
    assert flown(table(walls=(Box(300, 335, 500, 400),)), noise, 1e-6)[:, Y].max() <= 315


def test_no_path_enters_a_wall_or_leaves_the_table():
    for each in generate(5, min_walls=10, max_walls=10):
        trails = np.full((500, 400, 3), np.nan, dtype=np.float32)
        flown(each, Noise(bounce_deg=30), 10.0, 500, trails)
        x, y = trails[..., 1], trails[..., 2]
        assert min(np.nanmin(side) for side in (x, y, 1000 - x, 620 - y)) > 19.5
        for wall in each.walls:
            near_x, near_y = x.clip(wall.left, wall.right), y.clip(wall.top, wall.bottom)
            assert np.nanmin(np.hypot(x - near_x, y - near_y)) > 19.5


def test_a_wedged_ball_ends_by_simulated_time():
    slot = (Box(0, 0, 1000, 290), Box(0, 330, 1000, 620))
    ends = flown(table(walls=slot, ball=Ball(400, 310, 0, 300, 20)), Noise(0, 0, 0, 0), 10.0, 4)
    assert 1000 < ends[:, LEGS].max() < 10_000


def test_without_noise_paths_take_the_true_course():
    tables = generate(100, seed=2, max_bounces=3)
    paths = [simulate_paths(each, 0.0, 1, noise=Noise(0, 0, 0, 0)) for each in tables]
    errors_s = [
        abs(path.durations_s[0] - true_trajectory(each).duration_s)
        for path, each in zip(paths, tables, strict=True)
    ]
    assert np.quantile(errors_s, 0.9) < 0.02


def test_a_path_depends_on_its_seed_but_not_on_batch_threads_colours_or_units():
    (each,) = generate(1, seed=6)
    many = simulate_paths(each, 1.0, 20_000, seed=4)
    assert np.array_equal(many, simulate_paths(each, 1.0, 20_000, seed=4, threads=1))
    few = simulate_paths(each, 1.0, 77, seed=4)
    assert np.array_equal(few, np.array(many)[:, :77])
    assert not np.array_equal(few, simulate_paths(each, 1.0, 77, seed=5))
    assert np.array_equal(few.outcomes, simulate_paths(scaled(each, 4), 1.0, 77, seed=4).outcomes)
    swapped = simulate_paths(each.swap_colours(), 1.0, 77, seed=4)
    assert np.array_equal(few.shares[[1, 0, 2]], swapped.shares)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"time_s": 5.0}, "has no time 5 s"),
        ({"time_s": math.nan}, "has no time"),
        ({"n": 0}, "number of paths"),
        ({"n": 10**12}, "number of paths"),
        ({"seed": -1}, "seed"),
        ({"engine": "box2d"}, "no engine"),
    ],
)
def test_bad_requests_are_refused(changes, cause):
    with pytest.raises(InputError, match=cause):
        simulate_paths(table(), **{"time_s": 0.0, "n": 10} | changes)
