"""The bumper-table paper's Tables 1 and 2: what makes a trial hard."""

from collections.abc import Mapping, Sequence

from caromlab.agents.analysis.regression import Regression
from caromlab.agents.analysis.trial_features import FEATURES, trial_features
from caromlab.agents.data.dataset import Dataset
from caromlab.envs.arrays import Floats
from caromlab.services.reports.page import Text
from caromlab.services.reports.reproduce.bumper_figures import feature_scatters
from caromlab.services.reports.reproduce.report import Finding, Report

MIN_TABLES = 20

_MODEL = "model_score"
_LABELS: Mapping[str, str] = {_MODEL: "model score", **FEATURES}
_TABLE_1 = ("distance_ratio", "bounces", "direction_deviation", "nearest_to_incorrect")
_TABLE_2 = ("direction_deviation", "distance_ratio")


def analyse_features(report: Report, data: Dataset, people: Floats, model: Floats) -> None:
    """`people` and `model` are the scores of each table."""
    report.section(
        "Trial features",
        "People's mean score on a table is regressed on eight surface features, and then on the "
        "model's score too. Distances run from the ball's centre to a target's nearest point; "
        "ratios are of the correct target to the incorrect one.",
    )
    features = trial_features(data.scenes)
    caption = "People's score against each feature. Each point is a table."
    report.plot("trial_features", feature_scatters(data, features, people), caption)
    if len(people) < MIN_TABLES:
        report.cannot(f"The regressions on trial features need at least {MIN_TABLES} tables.")
        return
    regression = Regression({_MODEL: model, **features}, people)
    report.find(
        _table(regression, "features", list(FEATURES), _TABLE_1),
        "Like Table 1. The regression has the paper's four predictors, and each partial r is given "
        "the rest of those four.",
    )
    _say_selected(report, "Alone", regression.select(list(FEATURES)))
    both = "online + features"
    f, freedom, p = regression.f_test(_TABLE_2, [_MODEL])
    report.find(
        [
            *_table(regression, both, [_MODEL], [_MODEL, *_TABLE_2]),
            Finding("added_f", f"F(2, {freedom}) for adding (4) and (7) to the model", both, f),
            Finding("added_p", "p of that F", both, p),
        ],
        "Like Table 2. The regression has the model's score and the paper's two remaining "
        "predictors, and each partial r is given the rest of those three.",
    )
    _say_selected(report, "Beside the model", regression.select(list(FEATURES), keep=[_MODEL]))


def _table(
    regression: Regression, model: str, new: Sequence[str], predictors: Sequence[str]
) -> list[Finding]:
    """The plain r of what is `new` to the reader, and the partial r of every feature."""
    everything = list(dict.fromkeys([*new, *FEATURES]))
    r2 = "R\N{SUPERSCRIPT TWO}"
    return [
        *(Finding(f"r:{name}", f"r, {_LABELS[name]}", model, regression.r(name)) for name in new),
        *(
            Finding(
                f"partial_r:{n}", f"partial r, {_LABELS[n]}", model, regression.r(n, predictors)
            )
            for n in everything
        ),
        Finding("r2", f"{r2}, the paper's predictors", model, regression.r2(predictors)),
        Finding("r2_all", f"{r2}, with all eight features", model, regression.r2(everything)),
    ]


def _say_selected(report: Report, setting: str, selected: Sequence[str]) -> None:
    names = ", ".join(FEATURES[name] for name in selected) or "none"
    text = f"{setting}, the features that survive backward elimination here (p < 0.05): {names}."
    report.blocks.append(Text(text))
