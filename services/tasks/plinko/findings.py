"""What the Plinko paper found, and whether it holds in a data set."""

from collections.abc import Iterator

from caromlab.agents.plinko.gaze_maps import BASELINE
from caromlab.services.reports.reproduce.report import Reproduction
from caromlab.services.reports.reproduce.verdicts import (
    STRONG,
    Measurement,
    Verdict,
    above,
    judge,
    within,
)

PAPER = {
    ("extreme_judgments", "sequential"): "358 of 450",
    ("extreme_judgments", "uniform"): "187 of 450",
    ("between_models_r", "both"): "0.90",
    ("rt_r_slow", "sequential"): "0.37",
    ("emd", "sequential"): "49.23 [46.93, 51.54]",
    ("emd", "uniform"): "65.05 [62.60, 67.65]",
    ("emd", "visual features"): "71.49 [69.08, 73.94]",
}
# Computed by the authors' method from the model outputs in cicl-stanford/tracking_inference.
OUTPUTS = {
    ("judgment_r", "sequential"): "0.918",
    ("judgment_r", "uniform"): "0.909",
    ("judgment_rmse", "sequential"): "0.184",
    ("judgment_rmse", "uniform"): "0.154",
    ("rt_r", "sequential"): "0.754",
    ("rt_r", "uniform"): "0.226",
    ("rt_rmse", "sequential"): "0.229",
    ("rt_rmse", "uniform"): "0.340",
    ("rt_intercept", "sequential"): "7.433",
    ("rt_intercept", "uniform"): "5.163",
    ("rt_slope", "sequential"): "0.391",
    ("rt_slope", "uniform"): "0.487",
    ("slow_worlds", "sequential"): "119 of 150",
}

_SAMPLERS = "sequential", "uniform"
_SIMILAR_R = 0.1
_TIE_PX = 1
"""A lead this small is a tie. A sampler's regression includes the baseline's predictors, so it
gains about this much even on gaze that only follows what is visible."""


def verdicts(report: Reproduction) -> Iterator[Verdict]:
    yield from _judgments(report)
    yield from _response_times(report)
    yield _gaze(report)


def _judgments(report: Reproduction) -> Iterator[Verdict]:
    r = {name: report.ours("judgment_r", name) for name in _SAMPLERS}
    needs = "judgments and beliefs that vary"
    yield judge(
        "Both samplers predict people's judgments well.",
        _from_outputs("judgment_r"),
        [
            Measurement(f"r of {name}", it, STRONG, f"The {name} sampler predicts them poorly.")
            for name, it in r.items()
        ],
        needs,
    )
    difference = r["sequential"] - r["uniform"]
    yield judge(
        "The two samplers correlate about equally well with people's judgments.",
        f"r between the samplers {PAPER['between_models_r', 'both']}",
        [
            Measurement("r between the samplers", report.ours("between_models_r", "both")),
            Measurement(
                "difference in r with people", difference, within(_SIMILAR_R), "One is better."
            ),
        ],
        needs,
    )


def _response_times(report: Reproduction) -> Iterator[Verdict]:
    yield judge(
        "The sequential sampler predicts response times better than the uniform sampler.",
        _from_outputs("rt_r"),
        _lead(report, "rt_r"),
        "response times that vary between worlds",
    )
    yield judge(
        "It still does so without the worlds in which it decides almost at once.",
        f"r of sequential {PAPER['rt_r_slow', 'sequential']}",
        _lead(report, "rt_r_slow"),
        "response times on several of the other worlds",
    )


def _lead(report: Reproduction, measure: str) -> list[Measurement]:
    sequential, uniform = (report.ours(measure, name) for name in _SAMPLERS)
    return [
        Measurement(
            "r of sequential", sequential, above(0), "People are faster where it is slower."
        ),
        Measurement("r of uniform", uniform),
        Measurement("difference", sequential - uniform, above(0), "The uniform sampler is better."),
    ]


def _gaze(report: Reproduction) -> Verdict:
    distances = {name: report.ours("emd", name) for name in (*_SAMPLERS, BASELINE)}
    leads = [
        Measurement(
            f"{name} minus sequential",
            distances[name] - distances["sequential"],
            above(_TIE_PX),
            f"The sequential sampler is no better than “{name}”.",
        )
        for name in ("uniform", BASELINE)
    ]
    published = ", ".join(f"{name} {PAPER['emd', name].split()[0]}" for name in distances)
    return judge(
        "The sequential sampler predicts where people look better than the other two models.",
        f"earth mover's distance in pixels: {published}",
        [*(Measurement(f"distance of {name}", it) for name, it in distances.items()), *leads],
        "people's gaze, and the library POT to analyse it",
    )


def _from_outputs(measure: str) -> str:
    figures = "; ".join(f"r of {name} {OUTPUTS[measure, name]}" for name in _SAMPLERS)
    return f"{figures} (from the authors' outputs)"
