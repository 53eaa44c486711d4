"""The analyses of the Plinko paper, in its order."""

from collections.abc import Iterator, Mapping
from functools import partial
from typing import NamedTuple

import numpy as np

from caromlab.agents.data.analysis import measure_label
from caromlab.agents.data.dataset import Dataset
from caromlab.agents.data.folds import scene_groups
from caromlab.agents.predict import Predictions, predict
from caromlab.agents.scoring.ceilings import noise_ceilings
from caromlab.agents.scoring.scores import estimate
from caromlab.agents.stats.bootstrap import Estimate, Statistic, mean_estimate, r_estimate
from caromlab.agents.stats.moments import Moments
from caromlab.envs.arrays import Floats
from caromlab.services.reports.reproduce.report import Finding, Published, Reproduction, measured
from caromlab.services.tasks.plinko import figures, pictures
from caromlab.services.tasks.plinko.figures import FAST_LOG_EFFORT
from caromlab.services.tasks.plinko.findings import OUTPUTS, PAPER, verdicts
from caromlab.services.tasks.plinko.gaze_analysis import analyse_eye_data

TITLE = "Mental simulation in Plinko"
CITATION = "Beller, Xu, Linderman and Gerstenberg (2022)"
CONDITIONS = ("vision",)


class _Comparison(NamedTuple):
    """The predictions of both samplers for one data set, beside people's responses."""

    models: Mapping[str, Predictions]
    scores: Mapping[str, Mapping[str, Estimate]]
    ceilings: Mapping[str, float]

    def findings(self, *measures: str) -> Iterator[Finding]:
        for name in measures:
            yield from measured([name], self.scores, self.ceilings)
            difference = self.scores["sequential"][name] - self.scores["uniform"][name]
            yield Finding(name, measure_label(name), "difference", difference)


def analyse(report: Reproduction, data: Dataset, seed: int) -> None:
    models = {
        name: predict(name, data.task, data.scenes, seed, traces=True)
        for name in ("sequential", "uniform")
    }
    traces = {name: model.traces or [] for name, model in models.items()}
    scores = {name: estimate(data, m.belief, m.log_effort) for name, m in models.items()}
    examples = pictures.choose_examples(data)
    report.section(
        "The task and the models",
        "People say which hole the ball fell from. The uniform sampler imagines 40 noisy drops "
        "from each hole. The sequential sampler imagines one at a time until it is sure enough, "
        "and is run 30 times on each world. Both have the authors' parameters: nothing is fitted "
        "here. The authors' parameter search is “caromlab fit sequential DATA”.",
    )
    report.plot(
        "stimuli",
        partial(pictures.stimuli, data, examples, traces["uniform"]),
        "Like Figure 1, A to C. The first pictures show the share of people who chose each hole. "
        "The others show the uniform sampler's drops, where they landed, and its belief.",
    )
    report.plot(
        "sequential_run",
        partial(pictures.sequential_run, data, traces["sequential"]),
        "Like Figure 2. The sequential sampler's landing densities and belief in one run, "
        "at first and after each imagined drop.",
    )
    comparison = _Comparison(models, scores, noise_ceilings(data))
    _judgments(report, data, comparison)
    _response_times(report, data, comparison)
    analyse_eye_data(report, data, traces, examples)
    report.verdicts += verdicts(report)


def _judgments(report: Reproduction, data: Dataset, comparison: _Comparison) -> None:
    beliefs = {name: model.belief for name, model in comparison.models.items()}
    groups = scene_groups(data)
    correct = {"people": data.shares[data.scene_of_row, data.answers]}
    correct |= {name: model.action == data.answers for name, model in comparison.models.items()}
    between = r_estimate(beliefs["sequential"], beliefs["uniform"], groups)
    report.section("Judgments", "Each hole of each world is one point.")
    extreme = f"predictions at 0 or 1, of {data.shares.size}"
    report.find(
        [
            *(
                Finding("accuracy", "accuracy", name, mean_estimate(each, groups))
                for name, each in correct.items()
            ),
            *measured(["p_correct"], comparison.scores, {}),
            *comparison.findings("judgment_r", "judgment_rmse"),
            *(
                Finding("extreme_judgments", extreme, n, extreme_count(b))
                for n, b in beliefs.items()
            ),
            Finding("between_models_r", "r between models", "both", between),
        ],
        "Accuracy is the share of answers that were right; the other measures are of beliefs. "
        "The paper gives r and RMSE only inside a figure, so those shown were computed by the "
        "authors' method from their published model outputs. A difference is sequential minus "
        "uniform, with a paired interval.",
    )
    caption = "Like Figure 3A. Each point is a hole of a world; a perfect model lies on the line."
    report.plot("judgments", partial(figures.judgments, data, beliefs), caption)


def _response_times(report: Reproduction, data: Dataset, comparison: _Comparison) -> None:
    report.section(
        "Response times",
        "People's mean log response time (ms) on each world is regressed on the mean log number "
        "of collisions that a model imagined.",
    )
    if data.rt_ms is None:
        report.cannot("These data have no response times.")
        return
    efforts = {name: model.log_effort for name, model in comparison.models.items()}
    findings, groups = list(comparison.findings("rt_r", "rt_rmse")), scene_groups(data)
    for term, formula in (("intercept", Moments.intercept), ("slope", Moments.slope)):
        for name, effort in efforts.items():
            fitted = Statistic(formula, effort, data.mean_log_rt, data.scene_of_row)
            findings.append(
                Finding(f"rt_{term}", f"{term} of the line", name, fitted.estimate(groups))
            )
    slow = int(np.count_nonzero(efforts["sequential"] > FAST_LOG_EFFORT))
    r_slow = {name: rt_r_when_slow(data, efforts["sequential"], it) for name, it in efforts.items()}
    report.find(
        [
            *findings,
            *(Finding("rt_r_slow", "r without the fast cluster", *each) for each in r_slow.items()),
            Finding("slow_worlds", f"worlds outside it, of {len(data.scenes)}", "sequential", slow),
        ],
        "The fast cluster is the worlds on which the sequential sampler's mean log number of "
        f"collisions is {FAST_LOG_EFFORT} or less.",
    )
    caption = "Like Figure 3B. Each point is a world; open points are the fast cluster."
    report.plot("response_times", partial(figures.response_times, data, efforts), caption)


def extreme_count(belief: Floats) -> int:
    """Count the predictions that are 0 or 1, to the five decimals of the authors' outputs."""
    return int(np.isin(belief.round(5), (0, 1)).sum())


def rt_r_when_slow(data: Dataset, sequential: Floats, log_effort: Floats) -> Estimate:
    """Return a model's r with response times, without the sequential sampler's fast worlds."""
    slow = np.where(sequential > FAST_LOG_EFFORT, log_effort, np.nan)
    return r_estimate(slow, data.mean_log_rt, scene_groups(data))


def published(name: str) -> Published:
    other = "" if name == "plinko2022" else " (another data set)"
    return {f"2022 paper{other}": PAPER, f"Authors' outputs{other}": OUTPUTS}
