import numpy as np
import polars as pl
import pytest
from msgspec.structs import replace
from scipy import stats

from caromlab.agents.bumper.measures import margins, person_scores
from caromlab.agents.bumper.trial_features import trial_features
from caromlab.agents.stats.regression import Regression
from caromlab.envs.bumper.table import Box
from caromlab.envs.bumper.task import TASK
from tests.recordings import TABLE
from tests.studies import study


def test_features_of_a_table_that_can_be_worked_out():
    overlapping = Box(0, 500, 200, 600), Box(100, 500, 300, 600)
    triangle = (600, 400), (800, 400), (600, 600)
    table = replace(TABLE, walls=overlapping, polygons=(triangle,), green=Box(0, 0, 1000, 40))
    found = {name: value[0] for name, value in trial_features([table]).items()}
    assert found == pytest.approx(
        {
            "duration": 1.05,
            "blocks": 3,
            "bounces": 0,
            "direction_deviation": 0,
            "clear_share": 1 - (30_000 + 20_000 + 10_000 + 40_000) / 620_000,
            "area_ratio": 0.25,
            "distance_ratio": (335 + 20) / 2 / 260,
            "nearest_to_incorrect": 260 / 20,
        },
        abs=2e-3,
    )


def test_features_agree_with_the_authors_own_steps(data):
    bumper = study("bumper2016")
    steps = pl.read_csv(data / "bumper2016/reference/TrialByStepInfo.csv", infer_schema_length=None)
    theirs = [steps.filter(Trial=table.name) for table in bumper.scenes]
    ours = trial_features(bumper.scenes)
    offsets_deg = np.degrees([table["CardOffset"][0] for table in theirs])
    assert ours["direction_deviation"] == pytest.approx(offsets_deg, abs=0.01)
    # The author samples every 0.1 s, which gives the two ends of the path more weight.
    ratios = np.array([table["DistRed"].mean() / table["DistGreen"].mean() for table in theirs])
    assert ours["distance_ratio"] == pytest.approx(ratios ** (3 - 2 * bumper.answers), rel=0.08)
    assert np.mean(ours["bounces"] == [table["BounceSoFar"][-1] for table in theirs]) >= 0.95


def test_the_regression_agrees_with_explicit_residuals():
    a, b, noise, unrelated = np.random.default_rng(2).normal(size=(4, 80))
    b += a
    y = a - 2 * b + noise
    features = {"a": a, "b": b, "unrelated": unrelated, "constant": np.ones(80)}
    regression = Regression(features, y, np.arange(80))

    def left(values, *given):
        design = np.column_stack([np.ones(80), *given])
        return values - design @ np.linalg.lstsq(design, values)[0]

    partial = np.corrcoef(left(a, b), left(y, b))[0, 1]
    assert regression.r("a", ["a", "b", "constant"]).value == pytest.approx(partial)
    assert regression.r2(["a", "b"]).value == pytest.approx(1 - left(y, a, b).var() / y.var())
    simple = stats.linregress(unrelated, y)
    expected = (simple.slope / simple.stderr) ** 2, 78, simple.pvalue
    assert regression.f_test(["unrelated"], []) == pytest.approx(expected)
    assert regression.select(list(features)) == ["a", "b"]
    assert np.isnan(regression.r("constant").value)


def test_each_persons_score_is_the_one_that_the_task_pays(data):
    jtap = study("jtap2025").select_scenes([0, 1])
    scores = person_scores(jtap)
    assert scores[5, 1] == pytest.approx(
        TASK.response.score(jtap.actions[5, jtap.rows_of(1)], jtap.answers[1])
    )
    low, high = stats.ttest_1samp(scores[:, 0], 0).confidence_interval()
    assert margins(scores)[0] == pytest.approx((high - low) / 2)
