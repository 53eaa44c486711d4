"""A paper's findings are judged from the data, so planted data change the verdicts."""

import numpy as np
import pytest

import caromlab as cl
from caromlab.agents.predict import predict
from caromlab.agents.stats.bootstrap import Estimate
from caromlab.services.reports.reproduce.report import Finding, Reproduction
from caromlab.services.reports.reproduce.verdicts import (
    STRONG,
    Measurement,
    above,
    below,
    judge,
    within,
)
from caromlab.services.tasks.bumper import findings as bumper
from caromlab.services.tasks.collision import findings as collision
from caromlab.services.tasks.plinko import findings as plinko

HELD, NOT_HELD, NOT_TESTABLE = "held", "not held", "not testable here"


def about(value, margin=0.02):
    return Estimate(value, value + margin * np.linspace(-1, 1, 2000))


@pytest.mark.parametrize(
    ("estimate", "rule", "verdict", "reason"),
    [
        (about(0.1), above(0), HELD, ""),
        (about(0.1, 0.2), above(0), NOT_HELD, "do not show it"),
        (about(-0.1), above(0), NOT_HELD, "Refuted"),
        (about(-0.1), below(0), HELD, ""),
        (about(0.1), below(0), NOT_HELD, "Refuted"),
        (about(0.05), within(0.1), HELD, ""),
        (about(0.05, 0.2), within(0.1), NOT_HELD, "do not show it"),
        (about(0.8, 0.9), STRONG, NOT_HELD, "do not show it"),
        (about(0.5), STRONG, NOT_HELD, "Refuted"),
        (about(0.9, np.nan), STRONG, NOT_TESTABLE, "at least 5 unrelated scenes"),
        (about(np.nan), STRONG, NOT_TESTABLE, "It needs gaze."),
    ],
)
def test_a_verdict_follows_the_interval(estimate, rule, verdict, reason):
    found = judge("So.", "0.9", [Measurement("r", estimate, rule, "Refuted.")], "gaze")
    assert (found.verdict, reason in found.reason) == (verdict, True)


def test_people_who_do_the_opposite_of_the_sampler_flip_the_verdicts():
    task = cl.get_task("plinko")
    worlds = task.generate(12, seed=1)
    model = predict("sequential", task, worlds)
    chosen, effort = model.belief.argmax(axis=1), model.log_effort

    def verdicts(holes, log_rt):
        rows = {"participant": "a", "scene": [world.name for world in worlds]}
        rows |= {"response": 1 + holes % 3, "rt_ms": 2000 * np.exp(log_rt)}
        judgments, _, times, _, gaze = cl.reproduce(rows, scenes=worlds).verdicts
        return judgments.verdict, times.verdict, gaze.verdict

    assert verdicts(chosen, effort / 2) == (HELD, HELD, NOT_TESTABLE)
    assert verdicts(chosen + 1, -effort / 2) == (NOT_HELD, NOT_HELD, NOT_TESTABLE)


@pytest.mark.parametrize(
    ("paper", "words", "measure", "numbers"),
    [
        (bumper, "when people hold", "any_r", {"online, CV": 0.95, "clock, CV": 0.8}),
        (bumper, "qualitative effect", "qualitative_score", {"people": 100, "online": 40}),
        (collision, "the difference", "counterfactual_looks", {"causal": 0.2, "outcome": 0.1}),
        (plinko, "where people look", "emd", {"sequential": 4, "uniform": 6, "visual features": 7}),
    ],
)
def test_a_finding_holds_until_its_two_sides_change_places(paper, words, measure, numbers):
    def verdict(values):
        found = [
            Finding(measure, "", who, about(x)) for who, x in zip(numbers, values, strict=True)
        ]
        report = Reproduction("", "", {}, findings=found)
        (only,) = (each for each in paper.verdicts(report) if words in each.finding)
        return only.verdict

    values = list(numbers.values())
    assert (verdict(values), verdict(values[::-1])) == (HELD, NOT_HELD)
