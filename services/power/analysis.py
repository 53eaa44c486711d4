"""Compute the power of every design from pools of simulated people."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from caromlab.agents.personal.population import find_population
from caromlab.envs.errors import InputError
from caromlab.envs.task import get_task
from caromlab.services.power.contrast import Contrast
from caromlab.services.power.design import StudyOutline
from caromlab.services.power.notes import contrast_notes
from caromlab.services.power.result import DesignPower, ExpectedDifference, PowerAnalysis
from caromlab.services.power.sessions import NO_CELL, Pool
from caromlab.services.power.studies import (
    PersonScores,
    between_people,
    draw_studies,
    monte_carlo,
    person_scores,
    verdicts,
)
from caromlab.services.rig.study.base import Study

_MANY_DISMISSED = 0.05


@dataclass(frozen=True)
class PlannedTest:
    """The numbers of people and trials to try, and the settings of the statistical test."""

    study: Study
    outline: StudyOutline
    sizes: Sequence[int]
    lengths: Sequence[int]
    alpha: float
    target: float
    simulated: int
    seed: int

    def __post_init__(self) -> None:
        for name in "alpha", "target":
            if not 0 < (value := getattr(self, name)) < 1:
                raise InputError(f"--{name} must be above 0 and below 1, not {value:g}")


def analyse_contrast(
    test: PlannedTest, contrast: Contrast, pools: Mapping[str, Pool]
) -> PowerAnalysis:
    """Compute the power of a contrast.

    A significant difference in either direction is a success.
    """
    ((model, plain),) = pools.items()
    task, labels = get_task(test.study.task), len(contrast.factors)
    _check_finishers(test, plain)
    names = [", ".join(levels) for levels in contrast.cells]
    for cell, name in enumerate(names):
        if cell not in plain.cell[plain.within(1)]:
            raise InputError(f"no simulated person responded in a trial with {name}")
    pool = contrast.with_effect(plain, task, np.random.default_rng([test.seed, 0, 2]))
    between = between_people(pool, labels)
    cells = np.where(pool.within(1), pool.cell, NO_CELL)
    means = {name: float(pool.value[cells == n].mean()) for n, name in enumerate(names)}
    expected = _expected(test, model, person_scores(pool, 1, labels, between), means)
    kind = "Welch's t test between people" if between else "a paired t test over people"
    method = f"{kind}, on each person's mean {'difference' if len(between) < labels else 'value'}"
    stated = f", with a stated effect of {contrast.effect:g}" * bool(contrast.effect)
    designs = list(_designs(test, model, pool, labels, between))
    notes = list(contrast_notes(contrast, plain, task))
    return _result(test, f"{contrast}{stated}", method, pools, designs, [expected], notes)


def analyse_models(test: PlannedTest, pools: Mapping[str, Pool]) -> PowerAnalysis:
    """Compute the power of a model comparison.

    A success is a significant win for the true model.
    """
    for pool in pools.values():
        _check_finishers(test, pool)
    expected = [_expected(test, k, person_scores(pool, 1, 0, ()), {}) for k, pool in pools.items()]
    designs = [each for name, pool in pools.items() for each in _designs(test, name, pool, 0, ())]
    notes = [
        f"People who are drawn around {each.model} are described no better by it than by the "
        "other model, so no number of them makes the comparison pick it."
        for each in expected
        if each.difference.value <= 0
    ]
    method = (
        "a paired t test over people, on each person's difference in log-likelihood per trial, "
        "with only the lapse rates fitted"
    )
    question = "whether {} or {} made the data".format(*pools)
    return _result(test, question, method, pools, designs, expected, notes)


def _check_finishers(test: PlannedTest, pool: Pool) -> None:
    if not len(pool.number):
        raise InputError(f"it dismissed all of {test.simulated:,} simulated people")


def _expected(
    test: PlannedTest, model: str, scores: PersonScores, means: dict[str, float]
) -> ExpectedDifference:
    if scores.sides.sum(axis=1).min() < 2:
        raise InputError("too few simulated people responded in the trials that are compared")
    found, people = scores.difference, None
    if found.low > 0 or found.high < 0:
        z = ndtri(1 - test.alpha / 2) + ndtri(test.target)
        people = math.ceil((z * scores.sd * len(scores.signs) / found.value) ** 2)
    return ExpectedDifference(model, found, scores.sd, means, people)


def _designs(
    test: PlannedTest, model: str, pool: Pool, labels: int, between: Sequence[int]
) -> Iterator[DesignPower]:
    """Yield the power for each number of people and trials.

    `labels` is 0 for a model comparison.
    """
    random, sizes = np.random.default_rng([test.seed, 0, 3]), test.sizes
    if (studies := draw_studies(pool, test.outline.places, sizes[-1], random)) is None:
        raise InputError(
            f"it dismissed {1 - len(pool.number) / test.simulated:.0%} of the simulated people, "
            f"which leaves too few for studies of {sizes[-1]}; raise --simulations"
        )
    for trials in test.lengths:
        scores = person_scores(pool, trials / test.outline.length, labels, between)
        above, below, positive = verdicts(scores, studies, sizes, test.alpha)
        powers = monte_carlo(above + below if labels else above, sizes, len(pool.number))
        more = np.column_stack([below, positive]).tolist()
        for people, power, shares in zip(sizes, powers, more, strict=True):
            yield DesignPower(model, people, trials, power, *([] if labels else shares))


def _result(
    test: PlannedTest,
    question: str,
    method: str,
    pools: Mapping[str, Pool],
    designs: list[DesignPower],
    expected: list[ExpectedDifference],
    notes: list[str],
) -> PowerAnalysis:
    study = test.study
    dismissed = max(1 - len(pool.number) / test.simulated for pool in pools.values())
    if dismissed >= _MANY_DISMISSED:
        notes.append(f"The study dismisses {dismissed:.0%} of people. Recruit that many more.")
    if not find_population(study.task):
        notes.append(
            f"The task {study.task} has no fitted population, so the simulated people are all "
            "alike, and have no response times. Real people differ, and more will be needed."
        )
    if (people := max(each.rough_people or 0 for each in expected)) > test.sizes[-1]:
        notes.append(
            f"By the normal approximation, the study as written needs about {people:,} people. "
            "Raise --people to simulate that."
        )
    said = f"{method}, two-sided at {100 * test.alpha:g}%"
    found = designs, expected, test.simulated, dismissed, notes
    return PowerAnalysis(study.name, question, said, test.target, test.outline.length, *found)
