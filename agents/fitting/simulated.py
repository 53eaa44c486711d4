"""Simulated people who take the trials of a real study, each with their own parameters."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from caromlab.agents.agent import Output
from caromlab.agents.data.dataset import SIMULATED, Dataset, without_responses
from caromlab.agents.data.trials import TrialData
from caromlab.envs.arrays import Ints
from caromlab.envs.responses.base import Rates

# Log response time in ms against log effort, near the Plinko study's line and spread.
_RT_INTERCEPT, _RT_SLOPE, _RT_SD = 7.4, 0.4, 0.6


def head_count(like: Dataset) -> int:
    """How many people took part, also in a study that has only counts."""
    return len(like.people) or int(like.counts.sum(axis=1).max())


def simulate_study(
    like: Dataset, people: Iterable[tuple[Output, Rates]], random: np.random.Generator
) -> Dataset:
    """The trials of `like`, answered by the likelihood of each person's beliefs and rates."""
    trials = [
        TrialData(f"simulated-{number}", scene, outcomes, rt_ms)
        for number, (person, shown) in enumerate(zip(people, _design(like), strict=True), 1)
        for scene, outcomes, rt_ms in _respond(like, *person, shown, random)
    ]
    return _filled(f"simulated {like.name}", like, trials)


def as_counts(data: Dataset) -> Dataset:
    """The same responses, as a study that has only counts holds them."""
    parts, none = np.split(data.counts, data.starts[1:-1]), np.empty(0, np.int64)
    trials = [TrialData(None, scene, none, counts=counts) for scene, counts in enumerate(parts)]
    return _filled(data.name, data, trials)


def _filled(name: str, like: Dataset, trials: Iterable[TrialData]) -> Dataset:
    conditions = like.questions or [like.conditions[0]] * len(like.scenes)
    asked = (trial._replace(condition=conditions[trial.scene]) for trial in trials)
    data = without_responses(name, like.task, like.scenes).with_trials(asked)
    return data.for_analysis().noting(SIMULATED)


def _design(like: Dataset) -> list[list[tuple[int, int]]]:
    """For each person, the scene and the number of decisions of each trial."""
    if not like.people:
        return [list(enumerate(np.diff(like.starts).tolist()))] * head_count(like)
    trial, row, _ = like.decisions
    lengths = np.zeros(len(like.counted), np.int64)
    np.maximum.at(lengths, trial, like.step_of_row[row] + 1)
    people: list[list[tuple[int, int]]] = [[] for _ in like.people]
    for person, scene, length in zip(
        like.person_of_trial, like.scene_of_trial, lengths, strict=True
    ):
        people[person].append((int(scene), int(length)))
    return people


def _respond(
    like: Dataset,
    output: Output,
    rates: Rates,
    shown: Sequence[tuple[int, int]],
    random: np.random.Generator,
) -> Iterator[tuple[int, Ints, float]]:
    effort = output.log_effort
    if effort is None or like.rt_ms is None or not np.isfinite(effort).all():
        effort = np.full(len(output.belief), np.nan)
    for scene, length in shown:
        start = like.starts[scene]
        outcomes = like.task.response.draw(output.belief[start : start + length], random, rates)
        log_rt = _RT_INTERCEPT + _RT_SLOPE * effort[start] + _RT_SD * random.normal()
        yield scene, outcomes, float(np.exp(log_rt))
