"""The bumper-table paper's Tables 1 and 2: what makes a trial hard."""

from collections.abc import Mapping, Sequence
from functools import partial

from caromlab.agents.bumper.trial_features import FEATURES, trial_features
from caromlab.agents.data.dataset import Dataset
from caromlab.agents.data.folds import scene_groups
from caromlab.agents.stats.regression import Regression
from caromlab.envs.arrays import Floats
from caromlab.services.pages.page import Text
from caromlab.services.reports.reproduce.report import Finding, Reproduction
from caromlab.services.tasks.bumper.figures import feature_scatters

MIN_TABLES = 20

_MODEL = "model_score"
_LABELS: Mapping[str, str] = {_MODEL: "model score", **FEATURES}
TABLE_1 = ("distance_ratio", "bounces", "direction_deviation", "nearest_to_incorrect")
_TABLE_2 = ("direction_deviation", "distance_ratio")


def analyse_features(report: Reproduction, data: Dataset, people: Floats, model: Floats) -> None:
    """Report how well the tables' surface features predict people's scores.

    `people` and `model` hold the score of each table.
    """
    report.section(
        "Trial features",
        "People's mean score on a table is regressed on eight surface features, and then on the "
        "model's score too. Distances run from the ball's centre to a target's nearest point; "
        "ratios are of the correct target to the incorrect one.",
    )
    features = trial_features(data.scenes)
    caption = "People's score against each feature. Each point is a table."
    report.plot("trial_features", partial(feature_scatters, data, features, people), caption)
    if len(people) < MIN_TABLES:
        report.cannot(f"The regressions on trial features need at least {MIN_TABLES} tables.")
        return
    regression = Regression({_MODEL: model, **features}, people, scene_groups(data))
    report.find_across(
        "Predictor",
        _correlations(regression, "features", list(FEATURES), TABLE_1),
        "Like Table 1. A partial r is given the paper's predictors: (3), (4), (7) and (8).",
    )
    report.find(_explained(regression, "features", TABLE_1, "(3), (4), (7) and (8)"))
    _say_selected(report, "Alone", regression.select(list(FEATURES)))
    both, predictors = "online + features", [_MODEL, *_TABLE_2]
    report.find_across(
        "Predictor",
        _correlations(regression, both, [_MODEL], predictors),
        "Like Table 2. A partial r is given the paper's predictors: the model, (4) and (7).",
    )
    f, freedom, p = regression.f_test(_TABLE_2, [_MODEL])
    report.find(
        [
            *_explained(regression, both, predictors, "the model, (4) and (7)"),
            Finding("added_f", f"F(2, {freedom}) for adding (4) and (7) to the model", both, f),
            Finding("added_p", "p of that F", both, p),
        ]
    )
    _say_selected(report, "Beside the model", regression.select(list(FEATURES), keep=[_MODEL]))


def _correlations(
    regression: Regression, model: str, new: Sequence[str], predictors: Sequence[str]
) -> dict[str, list[Finding]]:
    """Compute every feature's partial r, and the plain r of the features in `new`."""
    return {
        "r": [Finding(f"r:{name}", _LABELS[name], model, regression.r(name)) for name in new],
        "Partial r": [
            Finding(f"partial_r:{name}", _LABELS[name], model, regression.r(name, predictors))
            for name in dict.fromkeys([*new, *FEATURES])
        ],
    }


def _explained(
    regression: Regression, model: str, predictors: Sequence[str], named: str
) -> list[Finding]:
    r2, everything = "R\N{SUPERSCRIPT TWO}", list(dict.fromkeys([*predictors, *FEATURES]))
    return [
        Finding("r2", f"{r2} of {named}", model, regression.r2(predictors)),
        Finding("r2_all", f"{r2} with all eight features", model, regression.r2(everything)),
    ]


def _say_selected(report: Reproduction, setting: str, selected: Sequence[str]) -> None:
    names = ", ".join(FEATURES[name] for name in selected) or "none"
    text = f"{setting}, the features that survive backward elimination here (p < 0.05): {names}."
    report.blocks.append(Text(text))
