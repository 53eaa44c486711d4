"""The analyses of the bumper-table paper, in its order."""

import math
from collections.abc import Sequence
from functools import partial

import numpy as np

from caromlab.agents.bumper.measures import (
    clock_belief,
    deviations,
    held_out_clock_belief,
    hidden_rows,
    margins,
    person_scores,
    trial_scores,
)
from caromlab.agents.bumper.studies import QUALITATIVE
from caromlab.agents.data.dataset import Dataset
from caromlab.agents.data.folds import scene_folds, scene_groups
from caromlab.agents.fitting.fit import fit_agent
from caromlab.agents.scoring.ceilings import noise_ceilings, split_half
from caromlab.agents.scoring.scores import estimate
from caromlab.agents.stats.bootstrap import mean_estimate, r_estimate
from caromlab.agents.stats.measures import column_means, scene_means
from caromlab.envs.arrays import Floats
from caromlab.envs.bumper.reach import is_qualitative
from caromlab.envs.errors import listing
from caromlab.services.pages.page import Code, Details, Text
from caromlab.services.reports.reproduce.report import Finding, Published, Reproduction, measured
from caromlab.services.tasks.bumper import figures
from caromlab.services.tasks.bumper.features import analyse_features
from caromlab.services.tasks.bumper.findings import PAPER, verdicts
from caromlab.services.tasks.bumper.time_courses import KEY, time_courses

TITLE = "Physical predictions over time"
CITATION = "Smith, Dechter, Tenenbaum and Vul (2013)"
CONDITIONS = ()
FOLDS = 5

_PRESSING = ("any_r", "any_r_late", "deviation", "deviation_by_table")
_CHOOSING = ("choice_r", "choice_r_unweighted")
_TRIALS_PER_SHEET = 10
_EQUATIONS = """\
R, G, U: the shares of paths that end in red, in green, and in neither.

(1) score        = 20 + 100 (share of time correct - share of time wrong)
(2) P(any)       = ((R + G)^alpha + gamma) / ((R + G)^alpha + U^alpha + gamma)
(3) P(red | any) = R^beta / (R^beta + G^beta)
(4) loss         = sum over all steps of the distance between people's and the model's (red, green)
(5) model score  = 20 + 100 (mean over the trial of P(correct) - P(wrong))
(6) deviation    = mean of the distance in (4) over one trial\
"""


def analyse(report: Reproduction, data: Dataset, seed: int) -> None:
    _people(report, data)
    online, clock = _fit(report, data, seed)
    ours = {name: estimate(data, belief) for name, belief in online.items()}
    baseline = {name: estimate(data, belief) for name, belief in clock.items()}
    ceilings, belief = noise_ceilings(data), online["online"]
    report.section(
        "Predictions over time",
        "Elapsed time alone predicts who holds a key, since no one does at first and nearly "
        "everyone does later. So the model is compared with a baseline, the clock. The clock "
        "presses at people's mean rate for each time, and guesses the colour. Two measures favour "
        "it less: the r after 1.5 s, and the deviation, which counts the colour too.",
    )
    report.find(
        measured(_PRESSING, ours | baseline, ceilings) + measured(_CHOOSING, ours, ceilings),
        "The choice r is for red among those who hold a key; weighted, each step counts by their "
        "number. Where the model holds no key, it counts as even between red and green. The "
        "deviation is the distance in (red, green); by table, it is equation 6.",
    )
    if "any_r_occluded" in ours["online"]:
        report.find(
            measured(("any_r_occluded", "any_r_hidden"), ours | baseline, ceilings)
            + measured(("choice_r_occluded", "choice_r_hidden"), ours, ceilings),
            "Occluded steps are those on which any part of the ball is covered.",
        )
    report.plot(
        "joint_histograms",
        partial(figures.joint_histograms, data, belief),
        "Like Figure 2. Model against people at every time step, on a logarithmic colour scale.",
    )
    report.plot(
        "pressing_over_time",
        partial(figures.pressing_over_time, data, belief),
        "The share of people who hold a key at each time, over the tables that last that long. "
        "The grey line is at 1.5 s.",
    )
    people, model = (
        trial_scores(p, data.scene_of_row, data.answers) for p in (data.shares, belief)
    )
    report.section("Trial scores", "The model is scored like a person (equation 5).")
    report.find(measured(("score_r2", "mean_score"), ours, ceilings))
    report.plot(
        "trial_scores",
        partial(figures.trial_score_scatter, data, people, margins(person_scores(data)), model),
        "Like Figure 3. Each point is a table. Bars are 95% intervals over people, where the data "
        "have each person's keys.",
    )
    analyse_features(report, data, people, model)
    designed = QUALITATIVE.get(data.name, ())
    qualitative = [i for i, t in enumerate(data.scenes) if t.name in designed or is_qualitative(t)]
    _deviation(report, data, belief, people, qualitative)
    _qualitative(report, data, belief, qualitative)
    _every_trial(report, data, belief)
    report.verdicts += verdicts(report)


def _people(report: Reproduction, data: Dataset) -> None:
    report.section("People", "Each trial is scored by equation 1, below.")
    report.cannot(
        "The tables and responses of the 2013 study are not available, so none of its values can "
        "be reproduced exactly. They are from another data set, and are shown for comparison."
    )
    for source in list(report.published)[1:]:
        report.cannot(f"The column “{source}” quotes a later model, which is not run here.")
    mean = estimate(data, data.shares)["mean_score"]
    findings = [Finding("mean_score", "mean trial score", "people", mean)]
    if len(data.people) > 1:
        sd = float(np.std(column_means(person_scores(data).T), ddof=1))
        agreement = math.sqrt(split_half(data).get("score_r2", math.nan))
        findings += [
            Finding("score_sd", "SD of people's mean scores", "people", sd),
            Finding("split_half_r", "split-half r of trial scores", "people", agreement),
        ]
    else:
        report.cannot(
            "The spread of people's scores, and the split-half r, intervals and ceiling of trial "
            "scores, need the separate keys of several people, which these data do not have."
        )
    report.find(findings)


def _fit(
    report: Reproduction, data: Dataset, seed: int
) -> tuple[dict[str, Floats], dict[str, Floats]]:
    """Fit `online` and the clock baseline. Return their beliefs, by their names in the report."""
    report.section(
        "The model",
        "Every 0.1 s, the agent “online” simulates 500 noisy paths. Equation 2 (alpha, gamma) "
        "turns them into the probability of any key, and equation 3 (beta) into that of red, after "
        "a lag. These four parameters minimise equation 4. As in the paper, the noise is not "
        "fitted, and figures show the fit to all tables. Values marked CV are cross-validated in "
        f"{FOLDS} folds by table.",
    )
    report.blocks.append(Code(_EQUATIONS))
    if hidden_rows(data).any():
        text = "While the ball is hidden, the model simulates on from where it was last seen."
        report.blocks.append(Text(text))
    folds = FOLDS if scene_groups(data).max() + 1 >= FOLDS else 0
    fit = fit_agent("online", data, folds=folds, seed=seed)
    assert fit.output is not None
    loss = float(deviations(fit.output.belief, data.shares).sum())
    report.find(
        [Finding(name, name, "online", float(fit.params[name])) for name in fit.file.fitted]
        + [Finding("loss", "summed deviation (equation 4)", "online", loss)],
        "The paper does not report its fitted values.",
    )
    if fit.at_limit:
        report.blocks.append(Text(f"On an edge of the range searched: {', '.join(fit.at_limit)}."))
    if fit.held_out is None:
        report.cannot(f"Cross-validation needs at least {FOLDS} unrelated tables.")
        return {"online": fit.output.belief}, {"clock": clock_belief(data)}
    clock = held_out_clock_belief(data, scene_folds(data, FOLDS, seed))
    online = {"online": fit.output.belief, "online, CV": fit.held_out.belief}
    return online, {"clock": clock_belief(data), "clock, CV": clock}


def _deviation(
    report: Reproduction, data: Dataset, belief: Floats, people: Floats, qualitative: Sequence[int]
) -> None:
    deviation = scene_means(deviations(belief, data.shares), data.scene_of_row)
    ordinary = np.setdiff1d(np.arange(len(people)), qualitative)
    hard = ordinary[people[ordinary] <= np.median(people)]
    worst = hard[np.argsort(-deviation[hard])[:2]].tolist()
    rest = np.setdiff1d(ordinary, worst)
    typical = rest[np.argsort(np.abs(deviation[rest] - deviation.mean()))[:2]].tolist()
    report.section("Where model and people differ", "A table's deviation is that of equation 6.")
    r = r_estimate(people, deviation, scene_groups(data))
    report.find([Finding("deviation_score_r", "r of deviation with people's score", "online", r)])
    marked = {"average fit": typical, "hard, poor fit": worst, "qualitative": qualitative}
    report.plot(
        "deviation_by_difficulty",
        partial(figures.deviation_scatter, data, people, deviation, marked),
        "Like Figure 4. Each point is a table; the marked ones are shown below.",
    )
    for name, scenes, caption in (
        ("average_fit", typical, "Like Figure 5. The tables nearest to the mean deviation."),
        ("poor_fit", worst, "Like Figure 6. Of the harder half, the tables fitted worst."),
    ):
        if scenes:
            caption += f" {KEY}"
            report.plot(name, partial(time_courses, data, belief, scenes), caption)


def _qualitative(
    report: Reproduction, data: Dataset, belief: Floats, tables: Sequence[int]
) -> None:
    report.section(
        "Qualitative trials",
        "On these tables the ball cannot reach one target at all. In 2013, people saw this early, "
        "while the model, whose paths seldom reached either target, stayed uncertain.",
    )
    if not tables:
        report.cannot("These data have no table with an unreachable target.")
        return
    if doubtful := [data.scenes[i].name for i in tables if not is_qualitative(data.scenes[i])]:
        text = f"Designed so, though the ball can just touch either target: {listing(doubtful)}."
        report.blocks.append(Text(text))
    groups = scene_groups(data.select_scenes(tables))
    people, model = (
        mean_estimate(trial_scores(p, data.scene_of_row, data.answers)[list(tables)], groups)
        for p in (data.shares, belief)
    )
    label = f"mean score, qualitative tables (n = {len(tables)})"
    scores = {"people": people, "online": model, "difference": people - model}
    report.find(Finding("qualitative_score", label, who, value) for who, value in scores.items())
    shown = tables[:_TRIALS_PER_SHEET]
    caption = f"Like Figure 7. {KEY}"
    report.plot("qualitative", partial(time_courses, data, belief, shown), caption)


def _every_trial(report: Reproduction, data: Dataset, belief: Floats) -> None:
    report.section("Every trial", "Each table with its true path, and its time course.")
    for sheet, first in enumerate(range(0, len(data.scenes), _TRIALS_PER_SHEET), start=1):
        scenes = range(len(data.scenes))[first : first + _TRIALS_PER_SHEET]
        names = data.scene_names(scenes)
        plot = partial(time_courses, data, belief, scenes)
        chart = report.chart(f"time_courses_{sheet:02}", plot, KEY)
        report.blocks.append(Details(" to ".join(dict.fromkeys([names[0], names[-1]])), [chart]))


_LATER_MODELS = {
    "bumper2016": {
        "Smith's 2016 model (these data)": {
            ("choice_r", "online"): "0.956",
            ("choice_r_unweighted", "online"): "0.891",
        }
    },
    "jtap2025": {
        "JTAP's model (these data)": {
            ("any_r", "online"): "0.94",
            ("choice_r", "online"): "0.86",
            ("any_r_occluded", "online"): "0.93",
            ("choice_r_occluded", "online"): "0.65",
        }
    },
}


def published(name: str) -> Published:
    return {"2013 paper (another data set)": PAPER, **_LATER_MODELS.get(name, {})}
