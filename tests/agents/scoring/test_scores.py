"""The measures give the known values on the authors' own stored model outputs."""

import numpy as np
import polars as pl
import pytest

from caromlab.agents.bumper.measures import clock_belief, held_out_clock_belief, trial_scores
from caromlab.agents.data.analysis import get_analysis
from caromlab.agents.data.dataset import from_actions
from caromlab.agents.data.folds import scene_folds
from caromlab.agents.scoring.ceilings import noise_ceilings, split_half
from caromlab.agents.scoring.scores import estimate, score
from caromlab.agents.stats.measures import line_fit, pearson
from caromlab.envs.task import get_task
from caromlab.services.tasks.plinko.paper import extreme_count, rt_r_when_slow
from tests.studies import study

pytestmark = pytest.mark.usefixtures("data")


def assert_close(found, within=6e-4, **expected):
    assert {name: found[name] for name in expected} == pytest.approx(expected, abs=within)


@pytest.fixture(scope="module")
def authors(data):
    """Each sampler's beliefs and log efforts. Worlds are in the order of their numbers."""
    runs = pl.read_csv(data / "plinko2022/reference/authors_sequential_runs.csv").sort("world")
    holes, collisions = (runs[name].to_numpy().reshape(150, 30) for name in ("hole", "num_cols"))
    uniform = pl.read_csv(data / "plinko2022/reference/authors_uniform.csv").sort("world")
    return {
        "sequential": (np.eye(3)[holes - 1].mean(1), np.log(np.maximum(collisions, 1)).mean(1)),
        "uniform": (uniform["p1", "p2", "p3"].to_numpy(), np.log(uniform["num_cols"].to_numpy())),
    }


def test_plinko_measures_on_the_authors_outputs(authors):
    plinko = study("plinko2022")
    sequential, uniform = (score(plinko, *output) for output in authors.values())
    assert_close(sequential, judgment_r=0.918, judgment_rmse=0.184, rt_r=0.754, rt_rmse=0.229)
    assert_close(uniform, judgment_r=0.909, judgment_rmse=0.154, rt_r=0.226, rt_rmse=0.340)
    beliefs, efforts = zip(*authors.values(), strict=True)
    assert [extreme_count(belief) for belief in beliefs] == [358, 187]
    assert pearson(*beliefs) == pytest.approx(0.90, abs=5e-3)
    assert rt_r_when_slow(plinko, efforts[0], efforts[0]).value == pytest.approx(0.366, abs=6e-4)
    assert line_fit(efforts[0], plinko.mean_log_rt) == pytest.approx((7.433, 0.391), abs=6e-4)


def test_bumper_measures_on_the_authors_outputs(data):
    bumper = study("bumper2016")
    stored = pl.read_csv(data / "bumper2016/ModelFits.csv", infer_schema_length=None)
    parts = [stored.filter(Trial=table.name)["PNone", "PRed", "PGreen"] for table in bumper.scenes]
    found = score(bumper, pl.concat(parts).to_numpy())
    assert_close(found, any_r=0.967, choice_r=0.956, choice_r_unweighted=0.891, score_r2=0.838)
    assert_close(found, deviation=0.104, deviation_by_table=0.100)
    assert_close(found, within=5e-3, any_r_late=0.73)
    qualitative = trial_scores(bumper.shares, bumper.scene_of_row, bumper.answers)[:5]
    assert qualitative.mean() == pytest.approx(90, abs=0.5)


def test_the_clock_alone_predicts_pressing_but_not_choice():
    bumper, jtap = study("bumper2016"), study("jtap2025")
    found = score(bumper, clock_belief(bumper))
    assert_close(found, within=3e-3, any_r=0.945, any_r_late=0.50)
    assert np.isnan([found["choice_r"], found["score_r2"]]).all()
    assert_close(score(jtap, clock_belief(jtap)), any_r=0.951)
    held_out = score(bumper, held_out_clock_belief(bumper, scene_folds(bumper)))
    assert 0.93 < held_out["any_r"] < found["any_r"]


def test_split_halves_have_the_known_values():
    assert_close(split_half(study("plinko2022")), 0.01, judgment_r=0.95, rt_r=0.85)
    assert_close(noise_ceilings(study("plinko2022")), 0.002, judgment_rmse=0.058)
    from_counts = split_half(study("bumper2016"))
    assert_close(from_counts, 0.002, any_r=0.975, choice_r=0.983, deviation=0.071)
    assert "score_r2" not in from_counts
    jtap = split_half(study("jtap2025"))
    assert_close(jtap, 0.004, any_r=0.969, any_r_occluded=0.943, choice_r_occluded=0.854)
    assert set(jtap) < set(get_analysis("bumper").measures)


def test_the_model_that_made_the_people_scores_at_the_ceiling():
    plinko, rng = study("plinko2022"), np.random.default_rng(0)
    truth = rng.dirichlet([1, 1, 1], 150)
    holes = rng.multinomial(1, truth, (10, 150)).argmax(axis=2)
    made = from_actions("made", plinko.task, plinko.scenes, "abcdefghij", holes)
    found, ceilings = score(made, truth), noise_ceilings(made)
    assert_close(found, 0.025, **ceilings)
    assert found["judgment_r"] > split_half(made)["judgment_r"] + 0.1


def test_one_person_gives_no_ceiling():
    assert noise_ceilings(study("plinko2022").select_people(["1"])) == {}


def test_intervals_surround_the_scores(authors):
    plinko = study("plinko2022")
    found = score(plinko, *authors["uniform"])
    for name, each in estimate(plinko, *authors["uniform"]).items():
        assert each.low < each.value == found[name] < each.high


def test_showing_each_world_twice_does_not_narrow_an_interval(authors):
    plinko, twice = study("plinko2022"), np.repeat(np.arange(150), 2)
    once = estimate(plinko, *authors["uniform"])
    again = estimate(plinko.select_scenes(twice), *(each[twice] for each in authors["uniform"]))
    for name, each in again.items():
        assert (each.low, each.high) == pytest.approx((once[name].low, once[name].high))


def test_a_ceiling_splits_people_and_not_their_repeated_viewings():
    task, random = get_task("plinko"), np.random.default_rng(0)
    worlds = task.generate(20, seed=0)
    holes = random.integers(3, size=(8, 20))
    once = from_actions("once", task, worlds, "abcdefgh", holes)
    twice = once.with_table(once.table.vstack(once.table))
    assert twice.counts.sum() == 2 * once.counts.sum()
    assert split_half(twice) == pytest.approx(split_half(once))
