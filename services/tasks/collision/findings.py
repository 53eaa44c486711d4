"""What the collision paper found, and whether it holds in a data set."""

from collections.abc import Iterator

from caromlab.services.reports.reproduce.report import Reproduction
from caromlab.services.reports.reproduce.verdicts import STRONG, Measurement, Verdict, above, judge

HELD_OUT = "counterfactual, CV"

# These are not quoted from the paper. They come from the authors' method, run on the 30 people
# whom they kept in tobiasgerstenberg/eye_tracking_causality.
_RATINGS_R = {"counterfactual": "0.92", "causal": "0.93"}
_LOOKS = {"outcome": "0.06", "counterfactual": "0.22", "causal": "0.22"}
_SOURCE = "(recomputed from the authors' 30 people)"
_POOR = "It predicts them poorly."


def verdicts(report: Reproduction) -> Iterator[Verdict]:
    yield _looks(report, "causal", "whether A made the difference")
    yield _looks(report, "counterfactual", "what would have happened without A")
    yield _ratings(report, "causal")
    yield _ratings(report, "counterfactual")
    yield judge(
        "How far from the gate's centre B ends predicts the outcome ratings.",
        "its figure is not available here",
        [Measurement("r", report.ours("outcome_r", "final distance, CV"), STRONG, _POOR)],
        "ratings of the outcome question that vary over several clips",
    )


def _looks(report: Reproduction, question: str, judged: str) -> Verdict:
    own, outcome = (report.ours("counterfactual_looks", each) for each in (question, "outcome"))
    return judge(
        f"People who judge {judged} look more at where B would have gone than people who judge "
        "the outcome.",
        f"share of saccades {_LOOKS[question]} against {_LOOKS['outcome']} {_SOURCE}",
        [
            Measurement(f"share for the {question} question", own),
            Measurement("for the outcome question", outcome),
            Measurement("difference", own - outcome, above(0), "They look there less."),
        ],
        f"gaze for both the {question} and the outcome question",
        "people for each question",
    )


def _ratings(report: Reproduction, question: str) -> Verdict:
    return judge(
        f"Noisy simulation of B's path without A predicts the {question} ratings.",
        f"r {_RATINGS_R[question]} {_SOURCE}",
        [Measurement("r", report.ours(f"{question}_r", HELD_OUT), STRONG, _POOR)],
        f"ratings of the {question} question that vary over several clips",
    )
