"""The analyses of the collision paper: ratings for three questions, and counterfactual looks."""

from functools import partial

import numpy as np
import polars as pl

from caromlab.agents.collision.studies import NAME, study_people
from caromlab.agents.data.dataset import Dataset
from caromlab.agents.data.folds import scene_groups
from caromlab.agents.data.studies import study_scenes
from caromlab.agents.scoring.ceilings import noise_ceilings
from caromlab.agents.stats.bootstrap import Estimate, Statistic, r_estimate
from caromlab.agents.stats.moments import Moments
from caromlab.envs.arrays import Floats
from caromlab.envs.collision.clip import QUESTIONS
from caromlab.services.reports.reproduce.report import Finding, Published, Reproduction
from caromlab.services.tasks.collision import figures, judgments, looks
from caromlab.services.tasks.collision.findings import HELD_OUT, verdicts

TITLE = "Eye-tracking causality"
CITATION = "Gerstenberg, Peterson, Goodman, Lagnado and Tenenbaum (2017)"
CONDITIONS = QUESTIONS

_FEWEST_CLIPS = 6


def analyse(report: Reproduction, data: Dataset, seed: int) -> None:
    report.section(
        "The clips",
        "The grey ball A and the red ball B come in from the right and collide. Each person rates "
        "one statement: how clearly B went through the gate or missed it (outcome), whether it "
        "would have gone through without A (counterfactual), or whether A made the difference "
        "(causal). Ratings run from 0 to 1.",
    )
    report.plot(
        "clips",
        partial(figures.clips, [*{clip.name: clip for clip in data.scenes}.values()]),
        "The balls as they collide, with their paths. The dashed line is B's path without A.",
    )
    _ratings(report, data, seed)
    _looks(report, data)
    report.verdicts += verdicts(report)


def _ratings(report: Reproduction, data: Dataset, seed: int) -> None:
    report.section(
        "Ratings",
        "The model removes A, and from the collision on turns B by Gaussian noise in each frame. "
        "The share of 1,000 paths that go through the gate predicts the counterfactual rating. The "
        "share whose outcome differs from the real one predicts the causal rating. The outcome "
        "rating is regressed on how far above or below the gate's centre B ends, with one line for "
        "hits and one for misses. CV means that each clip is predicted from a fit to the others.",
    )
    asked = [name for name in QUESTIONS if data.questions.count(name) >= _FEWEST_CLIPS]
    if not asked:
        report.cannot(f"The ratings cannot be modelled: no question has {_FEWEST_CLIPS} clips.")
        return
    people, groups, ceilings = (
        judgments.mean_ratings(data),
        scene_groups(data),
        noise_ceilings(data),
    )
    models, findings = _predictions(data, asked, seed)
    correlations = [
        Finding(measure, f"{question} r", name, r_estimate(x, people, groups), ceiling)
        for question, predictions in models.items()
        for measure, ceiling in [(f"{question}_r", ceilings.get(f"{question}_r", np.nan))]
        for name, x in predictions.items()
    ]
    report.find(
        [*correlations, *findings],
        "Each r is with the clips' mean ratings. One noise serves both simulated questions. The "
        "gap to a post is not in the paper: it is B's least distance from either side of the gate, "
        "and is what the agent “counterfactual” uses for the outcome question.",
    )
    first = {question: next(iter(each.values())) for question, each in models.items()}
    report.plot("ratings", partial(figures.ratings, data, people, first), "Each point is a clip.")


def _predictions(
    data: Dataset, asked: list[str], seed: int
) -> tuple[dict[str, dict[str, Floats]], list[Finding]]:
    """Return each model's predictions for each question, and the fitted noise.

    A prediction is NaN for the scenes of other questions.
    """
    models: dict[str, dict[str, Floats]] = {}
    questions, findings = np.array(data.questions), []
    if "outcome" in asked:
        used, people, models["outcome"] = questions == "outcome", judgments.mean_ratings(data), {}
        for name, terms in judgments.outcome_terms(data).items():
            models["outcome"][name] = judgments.regress(terms, people, used)
            models["outcome"][f"{name}, CV"] = judgments.regress_on_others(data, terms, used)
    if simulated := [question for question in asked if question != "outcome"]:
        fit = judgments.fit_noise(data, seed)
        findings = [Finding("noise_deg", "noise, degrees a frame", "counterfactual", fit.noise_deg)]
        models |= {q: {HELD_OUT: fit.held_out, "no noise": fit.noise_free} for q in simulated}
    return {
        question: {name: np.where(questions == question, x, np.nan) for name, x in each.items()}
        for question, each in models.items()
    }, findings


def _looks(report: Reproduction, data: Dataset) -> None:
    report.section(
        "Counterfactual looks",
        f"Of the saccades that end after frame {looks.FIRST_FRAME} and before the collision, in "
        f"both viewings, these are the ones that land within {looks.NEAR_PATH:g} pixels of the "
        f"line of B's path without A, and over {looks.LEFT_OF_COLLISION:g} pixels left of the "
        "collision.",
    )
    saccades, found_by = _saccades(data)
    if saccades.is_empty():
        report.cannot("Counterfactual looks need gaze with saccades before the collision.")
        return
    asked = [question for question in QUESTIONS if question in saccades["question"]]
    shares = {question: _share(saccades, question) for question in asked}
    report.find(
        [Finding("counterfactual_looks", "share of saccades", *each) for each in shares.items()],
        f"A row for each question that people had in mind. The saccades are {found_by}. "
        "These intervals resample people.",
    )
    shown = [*{clip.name: clip for clip in data.scenes}.values()]
    report.plot(
        "looks",
        partial(figures.looks, saccades, shown[3::5] or shown[:1]),
        "Where saccades ended before the collision. Blue points are counterfactual looks.",
    )


def _saccades(data: Dataset) -> tuple[pl.DataFrame, str]:
    if data.name != NAME:
        return looks.detected_saccade_ends(data), "those that caromlab's detector finds"
    names = set(data.scene_names())
    clips = {index: clip for index, clip in enumerate(study_scenes(NAME)) if clip.name in names}
    people = (person for person in study_people() if person.name in data.people)
    return looks.saccade_ends(people, clips), "the tracker's own"


def _share(saccades: pl.DataFrame, question: str) -> Estimate:
    """Estimate the share of counterfactual looks for one question.

    All people are resampled together, so that the shares of two questions can be subtracted.
    """
    look = np.where(saccades["question"] == question, saccades["look"].cast(float), np.nan)
    person = np.unique(saccades["participant"].to_numpy(), return_inverse=True)[1]
    return Statistic(Moments.mean, look, look, person).estimate(np.arange(person.max() + 1))


def published(name: str) -> Published:
    return {}
