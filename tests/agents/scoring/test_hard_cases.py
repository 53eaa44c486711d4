"""No measure rewards a model for leaving cases out."""

import numpy as np
import pytest

from caromlab.agents.agent import Output
from caromlab.agents.bench.answers import Answers, Profile, Submission
from caromlab.agents.bench.results import score_entry, share_of_ceiling, yardsticks
from caromlab.agents.bench.suites import choose_suites, load_suite
from caromlab.agents.bumper.measures import occluded_rows
from caromlab.agents.data.analysis import get_analysis
from caromlab.agents.predict import predict
from caromlab.agents.registry import make_agent
from caromlab.agents.scoring.scores import score
from caromlab.agents.stats.bootstrap import Estimate
from tests.studies import study

pytestmark = pytest.mark.usefixtures("data")


def test_abstaining_on_close_calls_counts_as_having_no_preference():
    jtap = study("jtap2025")
    belief = predict("online", jtap.task, jtap.scenes, settings={"paths": 100}).belief
    close = np.abs(belief[:, 1] - belief[:, 2]) <= 0.8 * (1 - belief[:, 0])
    abstainer = np.where(close[:, None], [1, 0, 0], belief)
    whole, found = score(jtap, belief), score(jtap, abstainer)
    for name in ("choice_r", "choice_r_unweighted", "choice_r_occluded", "choice_r_hidden"):
        assert found[name] < whole[name]
    _, red, green = (jtap.counts * occluded_rows(jtap)[:, None]).T
    said = np.divide(belief[:, 1], 1 - belief[:, 0], out=np.full(len(red), 0.5), where=~close)
    people = red / np.maximum(red + green, 1)
    expected = np.corrcoef(np.repeat([said, people], red + green, axis=1))[0, 1]
    assert found["choice_r_occluded"] == pytest.approx(expected)


@pytest.mark.parametrize("reported", [2, 149])
def test_effort_on_only_some_worlds_earns_nothing(reported):
    plinko = study("plinko2022")
    partial = np.where(np.arange(150) < reported, plinko.mean_log_rt, np.nan)
    found = score(plinko, plinko.shares, partial)
    assert np.isnan([found["rt_r"], found["rt_rmse"]]).all()
    residuals = get_analysis("plinko").residuals(plinko, Output(plinko.shares, partial))
    assert residuals @ residuals == pytest.approx(1)


@pytest.mark.parametrize("name", ["plinko2022", "jtap2025"])
def test_a_missing_belief_leaves_every_measure_undefined(name):
    people = study(name)
    belief = people.shares.copy()
    belief[7] = np.nan
    assert np.isnan(list(score(people, belief).values())).all()


def test_simulations_that_are_reported_on_only_some_scenes_give_no_mean():
    loaded, agent = load_suite(*choose_suites(["plinko-ood"]), 0, 6), make_agent("random", "plinko")
    decisions = [agent.act(episode.observations[0]) for episode in loaded.episodes]

    def mean(simulations):
        entry = Submission(Profile(), Answers.stacked([Answers.of(decisions, simulations)]))
        return score_entry(loaded, entry, yardsticks(loaded)).skill["simulations"].value

    assert mean(1.0) == 1
    assert np.isnan(mean([1, 1, np.nan, 1, 1, 1]))


@pytest.mark.parametrize(
    ("measure", "figures", "shares"),
    [
        ("deviation", [0, 1e-18, 0.2, np.nan], [1, 1, 0.25, np.nan]),
        ("choice_r", [1, -0.4, 0.025, np.nan], [1, 0, 0.5, np.nan]),
    ],
)
def test_a_share_of_the_ceiling_lies_between_0_and_1(measure, figures, shares):
    measure = get_analysis("bumper").measures[measure]
    found = share_of_ceiling(measure, Estimate(figures[0], np.array(figures[1:])), 0.05)
    np.testing.assert_allclose([found.value, *found.resamples], shares)
