"""What the bumper-table paper found, and whether it holds in a data set."""

import math
from collections.abc import Iterator

from caromlab.agents.bumper.trial_features import FEATURES
from caromlab.agents.stats.bootstrap import Estimate
from caromlab.services.reports.reproduce.report import Reproduction
from caromlab.services.reports.reproduce.verdicts import (
    STRONG,
    Measurement,
    Verdict,
    above,
    below,
    judge,
)
from caromlab.services.tasks.bumper.features import MIN_TABLES, TABLE_1

PAPER = {
    ("mean_score", "people"): "56.0",
    ("score_sd", "people"): "5.1",
    ("split_half_r", "people"): "0.96",
    ("any_r", "online"): "0.84",
    ("choice_r_unweighted", "online"): "0.92",
    ("score_r2", "online"): "0.675",
    ("r:distance_ratio", "features"): "-0.51",
    ("r:bounces", "features"): "-0.25",
    ("r:direction_deviation", "features"): "-0.21",
    ("r:nearest_to_incorrect", "features"): "0.42",
    ("partial_r:distance_ratio", "features"): "-0.24",
    ("partial_r:bounces", "features"): "-0.19",
    ("partial_r:direction_deviation", "features"): "-0.14",
    ("partial_r:nearest_to_incorrect", "features"): "0.09",
    ("r2", "features"): "0.319",
    ("r:model_score", "online + features"): "0.82",
    ("partial_r:model_score", "online + features"): "0.65",
    ("partial_r:direction_deviation", "online + features"): "-0.17",
    ("partial_r:distance_ratio", "online + features"): "-0.15",
    ("r2", "online + features"): "0.695",
    ("added_f", "online + features"): "12.9",
}
_MANY_TABLES = f"at least {MIN_TABLES} tables, which differ in their scores and features"


def verdicts(report: Reproduction) -> Iterator[Verdict]:
    return (each(report) for each in (_when, _which, _difficulty, _features, _fit, _qualitative))


def _when(report: Reproduction) -> Verdict:
    """Judge whether simulation explains when people hold a key.

    This is stricter than the paper: a high r is no evidence for simulation if the elapsed time
    alone gives a higher one.
    """
    model, clock = (_held_out(report, "any_r", name) for name in ("online", "clock"))
    beaten = "The clock, a baseline that knows only the elapsed time, beats the model."
    return judge(
        "Simulation explains when people hold a key.",
        f"r of the model {PAPER['any_r', 'online']}, with no baseline to compare it with",
        [
            Measurement("r of the model", model, STRONG, "The model predicts it poorly."),
            Measurement("r of the clock", clock),
            Measurement("model minus clock", model - clock, above(0), beaten),
        ],
        "keys that are held at some times and not at others",
    )


def _which(report: Reproduction) -> Verdict:
    r = _held_out(report, "choice_r_unweighted", "online")
    return judge(
        "Simulation predicts which key people hold.",
        f"r {PAPER['choice_r_unweighted', 'online']}",
        [Measurement("r", r, STRONG, "The model predicts it poorly.")],
        "presses of both keys",
    )


def _difficulty(report: Reproduction) -> Verdict:
    """Judge whether the model beats the features. As in the paper, both use all tables."""
    model, features = report.ours("score_r2", "online"), report.ours("r2", "features")
    names = [f"R\N{SUPERSCRIPT TWO} of the {what}" for what in ("model", "features")]
    return judge(
        "The model predicts how hard a table is better than four surface features do.",
        f"{names[0]} {PAPER['score_r2', 'online']}; {names[1]} {PAPER['r2', 'features']}",
        [
            Measurement(names[0], model),
            Measurement(names[1], features),
            Measurement(
                "model minus features", model - features, above(0), "The features do better."
            ),
            Measurement(
                "r of the model", report.ours("r:model_score", "online + features"), above(0)
            ),
        ],
        _MANY_TABLES,
    )


def _features(report: Reproduction) -> Verdict:
    published = {name: PAPER[f"r:{name}", "features"] for name in TABLE_1}
    labels = {name: f"r of {FEATURES[name].partition(') ')[2]}" for name in TABLE_1}
    return judge(
        "Each of those four features goes with people's scores, in the paper's direction.",
        "; ".join(f"{labels[name]} {r}" for name, r in published.items()),
        [
            Measurement(
                labels[name],
                report.ours(f"r:{name}", "features"),
                above(0) if float(r) > 0 else below(0),
                f"The {labels[name]} has the opposite sign.",
            )
            for name, r in published.items()
        ],
        _MANY_TABLES,
    )


def _fit(report: Reproduction) -> Verdict:
    r = report.ours("deviation_score_r", "online")
    return judge(
        "The model fits people better on easy tables than on hard ones.",
        "shown in its Figure 4, with no number",
        [Measurement("r of deviation with people's score", r, below(0), "It fits them worse.")],
        "tables that differ in their scores",
    )


def _qualitative(report: Reproduction) -> Verdict:
    people, model = (report.ours("qualitative_score", who) for who in ("people", "online"))
    return judge(
        "The qualitative effect: where one target cannot be reached, people score higher than "
        "the model, as they would if they were sure of the other target sooner.",
        "described for five tables (see its Figures 4 and 7), with no number",
        [
            Measurement("people's score", people),
            Measurement("the model's score", model),
            Measurement("people minus model", people - model, above(0), "The model scores higher."),
        ],
        "tables with a target that the ball cannot reach",
        "unrelated tables of this kind",
    )


def _held_out(report: Reproduction, measure: str, model: str) -> Estimate:
    """Return the cross-validated value, or the fitted one if there were too few tables."""
    held_out = report.ours(measure, f"{model}, CV")
    return report.ours(measure, model) if math.isnan(held_out.value) else held_out
