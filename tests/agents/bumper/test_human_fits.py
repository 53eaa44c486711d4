"""The shipped parameters against people. Cross-validation is `caromlab compare`'s job."""

import pytest

from caromlab.agents.data.studies import load_study
from caromlab.agents.predict import predict
from caromlab.agents.scoring.scores import score

pytestmark = pytest.mark.usefixtures("data")


def scores(agent, study, **settings):
    people = load_study(study)
    return score(people, predict(agent, people.task, people.scenes, settings=settings).belief)


def test_online_fits_the_2016_study_as_the_papers_model_does():
    found = scores("online", "bumper2016")
    assert found["any_r"] >= 0.87
    assert found["choice_r"] >= 0.94
    assert found["score_r2"] >= 0.78


def test_the_particle_filter_follows_people_better_than_online_behind_occluders():
    online, particle = (scores(agent, "jtap2025") for agent in ("online", "particle"))
    blind = scores("particle", "jtap2025", tracks=False)
    assert particle["choice_r_hidden"] > online["choice_r_hidden"]
    assert particle["choice_r_hidden"] > blind["choice_r_hidden"] + 0.05


def test_one_set_of_parameters_of_bumper_best_serves_both_studies():
    found = scores("bumper-best", "bumper2016")
    assert found["deviation"] <= 0.090
    assert found["any_r_late"] >= 0.80
    assert found["score_r2"] >= 0.88
    found = scores("bumper-best", "jtap2025")
    assert found["choice_r"] >= 0.91
    assert found["choice_r_occluded"] >= 0.78
