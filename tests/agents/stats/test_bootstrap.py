import numpy as np
import pytest
from scipy import stats

from caromlab.agents.stats.bootstrap import Statistic, group_draws, mean_estimate
from caromlab.agents.stats.measures import line_fit, pearson, rmse
from caromlab.agents.stats.moments import Moments, moments

RNG = np.random.default_rng(0)
X = RNG.normal(5, 2, 120)
Y = X + RNG.normal(1, 2, 120)
APART = np.arange(120)


def test_measures_agree_with_numpy_and_skip_what_is_undefined():
    weights = np.arange(120) % 4
    repeated = np.repeat(X, weights), np.repeat(Y, weights)
    assert pearson(X, Y, weights) == pytest.approx(np.corrcoef(*repeated)[0, 1])
    assert rmse([*X, np.nan], [*Y, 9]) == pytest.approx(np.sqrt(np.mean((X - Y) ** 2)))
    (slope, intercept), (residual,), *_ = np.polyfit(X, Y, 1, full=True)
    assert line_fit(X, Y) == pytest.approx((intercept, slope))
    assert moments(X, Y).residual_rmse() == pytest.approx(np.sqrt(residual / 120))
    assert np.isnan([pearson(np.full(120, 0.1), Y), pearson([], [])]).all()


def test_a_resample_is_the_measure_on_whole_scenes_drawn_again():
    scene = np.arange(120) // 10
    drawn = group_draws(12)[7].astype(int)[scene]
    found = Statistic(Moments.r, X, Y, scene).estimate(np.arange(12)).resamples[7]
    assert found == pytest.approx(np.corrcoef(np.repeat(X, drawn), np.repeat(Y, drawn))[0, 1])


def test_the_interval_agrees_with_scipy():
    theirs = stats.bootstrap([X], np.mean, method="percentile", rng=0).confidence_interval
    assert (mean_estimate(X, APART).low, mean_estimate(X, APART).high) == pytest.approx(
        theirs, abs=0.04
    )


def test_a_difference_is_paired():
    difference = mean_estimate(X + 0.01, APART) - mean_estimate(X, APART)
    assert (difference.low, difference.high) == pytest.approx((0.01, 0.01))


def test_a_handful_of_scenes_gives_no_interval():
    few = mean_estimate([1, 2, 3], np.arange(3))
    assert few.value == 2
    assert np.isnan([few.low, few.high]).all()
    assert np.isnan(mean_estimate(np.where(APART < 3, X, np.nan), APART).low)
    assert np.isnan(mean_estimate(X, APART // 30).low)


def test_copies_of_a_scene_do_not_narrow_an_interval():
    once, copied = mean_estimate(X, APART), mean_estimate(np.repeat(X, 4), np.repeat(APART, 4))
    assert (copied.low, copied.high) == pytest.approx((once.low, once.high))
