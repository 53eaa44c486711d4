import numpy as np
import pytest
from scipy import stats

from caromlab.services.power.sessions import Pool
from caromlab.services.power.studies import (
    between_people,
    draw_studies,
    monte_carlo,
    person_scores,
    t_test,
    verdicts,
)


def pool_of(value, cell):
    cell, people = np.broadcast_to(cell, value.shape), np.arange(len(value))
    return Pool(people, np.full(len(value), value.shape[1]), value, cell, 0 * cell, [])


def outcome(pool, labels):
    scores = person_scores(pool, 1, labels, between_people(pool, labels))
    return [each.item() for each in t_test(scores, pool.number, [len(pool.number)])]


def test_the_tests_are_scipys_paired_and_welch():
    group = np.arange(11)[:, None] % 2
    value = np.random.default_rng(0).normal(0, 1 + 2 * group, (11, 2))
    gain, means, second = value[:, 1] - value[:, 0], value.mean(axis=1), group[:, 0] == 1
    assert outcome(pool_of(value, [0, 1]), 1) == pytest.approx(
        [gain.mean(), stats.ttest_rel(*value.T).pvalue]
    )
    for own, cell, labels in (means, group, 1), (gain, group + np.array([0, 2]), 2):
        welch = stats.ttest_ind(own[second], own[~second], equal_var=False)
        expected = own[second].mean() - own[~second].mean(), welch.pvalue
        assert outcome(pool_of(value, cell), labels) == pytest.approx(expected)


def test_a_person_who_lacks_a_level_is_left_out():
    value = np.random.default_rng(0).normal(size=(6, 2))
    value[0, 1] = np.nan
    assert outcome(pool_of(value, [0, 1]), 1)[1] == pytest.approx(stats.ttest_rel(*value[1:].T)[1])


@pytest.mark.parametrize("effect", [0.0, 0.5])
def test_the_intervals_hold_the_exact_power_of_gaussian_people(effect):
    sizes, random, found = np.array([5, 20]), np.random.default_rng(1), []
    limit, shift = stats.t.ppf(0.975, sizes - 1), effect * np.sqrt(sizes)
    exact = stats.nct.sf(limit, sizes - 1, shift) + stats.nct.sf(limit, sizes - 1, -shift)
    for _ in range(15):
        pool = pool_of(random.normal(effect, 1, (400, 1)), 0)
        studies = draw_studies(pool, 1, 20, random)
        above, below, _ = verdicts(person_scores(pool, 1, 0, ()), studies, sizes, 0.05)
        found.append([[*it.as_dict().values()] for it in monte_carlo(above + below, sizes, 400)])
    value, low, high = np.transpose(found, (2, 0, 1))
    assert value.mean(axis=0) == pytest.approx(exact, abs=0.04 if effect else 0.01)
    assert np.mean((low <= exact) & (exact <= high)) >= 0.9


def test_each_study_is_balanced_whoever_was_dismissed_and_has_no_one_twice():
    random, pool = np.random.default_rng(0), pool_of(np.zeros((500, 1)), 0)
    pool = pool._replace(number=np.array([n for n in range(1000) if n % 2 or n % 3 == 0])[:500])
    studies = draw_studies(pool, 2, 8, random)
    assert (pool.number[studies] % 2 == [0, 1] * 4).all()
    assert np.diff(np.sort(studies), axis=-1).all()
    assert draw_studies(pool, 2, 260, random) is None
