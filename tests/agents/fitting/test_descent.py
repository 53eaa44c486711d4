import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import least_squares, minimize
from scipy.stats import rankdata

from caromlab.agents.fitting.descent import Schedule, loss, minimise, spread_points
from caromlab.agents.fitting.grid import mean_ranks

FULL = Schedule(rounds=40)


@given(st.integers(0, 2**32), st.integers(1, 6))
def test_it_matches_scipy_on_bounded_linear_problems(seed, dimensions):
    random = np.random.default_rng(seed)
    matrix = random.normal(size=(30, dimensions))
    target = matrix @ random.uniform(-0.3, 1.3, dimensions) + random.normal(size=30)

    def residuals(point):
        return matrix @ point - target

    _, found = minimise(residuals, spread_points(1, dimensions), FULL)
    reference = least_squares(residuals, np.full(dimensions, 0.5), bounds=(0, 1))
    assert loss(found) <= loss(reference.fun) * 1.001


def test_it_descends_a_staircase_whose_slope_is_zero_everywhere():
    best = np.array([0.83, 0.21])
    point, _ = minimise(lambda at: np.round(at * 40) / 40 - best, spread_points(1, 2), FULL)
    assert np.abs(point - best).max() < 0.03


def test_it_finds_the_least_sum_of_distances_as_exactly_as_scipy():
    random = np.random.default_rng(0)
    matrix = random.normal(size=(2, 200, 5))
    target = matrix @ random.uniform(0.2, 0.8, 5) + 0.1 * random.normal(size=(2, 200))

    def residuals(point):
        errors = matrix @ point - target
        return (errors / np.sqrt(np.hypot(*errors))).ravel()

    reference = minimize(lambda point: loss(residuals(point)), np.full(5, 0.5))
    for start in spread_points(4, 5):
        assert loss(minimise(residuals, [start], FULL)[1]) <= reference.fun * 1.0001


def test_rounds_that_keep_their_slopes_reach_the_same_place_with_fewer_points():
    best, costs = np.array([0.43, 0.81, 0.35]), []
    for narrowest_stencil in (0.0, 1 / 8):
        seen = set()

        def residuals(point, seen=seen):
            seen.add(tuple(point))
            return np.expm1(point - best)

        schedule = Schedule(5, lattice=True, narrowest_stencil=narrowest_stencil)
        assert np.abs(minimise(residuals, spread_points(1, 3), schedule)[0] - best).max() < 0.01
        costs.append(len(seen))
    assert costs[1] < 0.6 * costs[0]


def test_one_sided_stencils_reach_the_same_point_with_fewer_tries():
    best, tries = np.array([0.125, 0.75, 1.0]), []

    def residuals(point):
        tries[-1].add(tuple(point))
        return np.exp(point) - np.exp(best)

    for one_sided in False, True:
        tries.append(set())
        schedule = Schedule(rounds=5, lattice=True, one_sided=one_sided)
        assert (minimise(residuals, spread_points(1, 3), schedule)[0] == best).all()
    assert len(tries[1]) < len(tries[0])
    assert all(0 <= share <= 1 for point in tries[1] for share in point)


def test_it_keeps_out_of_a_region_without_residuals():
    def residuals(point):
        return point - 0.9 if point[0] < 0.7 else np.empty(0)

    point, _ = minimise(residuals, spread_points(1, 1), FULL)
    assert 0.68 < point[0] < 0.7


def test_ties_share_a_rank_and_a_missing_error_is_last():
    errors = np.array([[1.0, 900.0], [1.0, np.nan], [5.0, 100.0]])
    assert mean_ranks(errors).tolist() == [1.75, 2.25, 2.0]
    errors = np.random.default_rng(0).integers(0, 9, (40, 3)).astype(float)
    assert (mean_ranks(errors) == rankdata(errors, axis=0).mean(axis=1)).all()
