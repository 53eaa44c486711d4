"""Simulated people who take the trials of a real study, each with their own parameters."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from caromlab.agents.agent import Output
from caromlab.agents.data.dataset import SIMULATED, Dataset, without_responses
from caromlab.agents.data.trials import TrialData
from caromlab.agents.personal.population import find_population
from caromlab.envs.arrays import Floats, Ints
from caromlab.envs.responses.base import Rates


def head_count(like: Dataset) -> int:
    """How many people took part, also in a study that has only counts."""
    return len(like.people) or int(like.counts.sum(axis=1).max())


def simulate_study(
    like: Dataset, people: Iterable[tuple[Output, Rates]], random: np.random.Generator
) -> Dataset:
    """The trials of `like`, answered by the likelihood of each person's beliefs and rates."""
    times = _ResponseTimes(like)
    trials = [
        TrialData(f"simulated-{number}", scene, outcomes, rt_ms)
        for number, (person, shown) in enumerate(zip(people, _design(like), strict=True), 1)
        for scene, outcomes, rt_ms in _respond(like, *person, shown, times, random)
    ]
    return _filled(f"simulated {like.name}", like, trials)


def as_counts(data: Dataset) -> Dataset:
    """Reduce a data set to counts of responses, as some published studies give them."""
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
    times: "_ResponseTimes",
    random: np.random.Generator,
) -> Iterator[tuple[int, Ints, float]]:
    times_s = times.draw(output, [scene for scene, _ in shown], random)
    for (scene, length), rt_s in zip(shown, times_s.tolist(), strict=True):
        belief = output.belief[like.starts[scene] :][:length]
        yield scene, like.task.response.draw(belief, random, rates), 1000 * rt_s


class _ResponseTimes:
    """Times from the task's population, if the study has any and the model reports its effort."""

    def __init__(self, like: Dataset) -> None:
        timed = like.rt_ms is not None and not like.task.response.changes_over_time
        self._population = find_population(like.task.name) if timed else None
        self._seen = [it.observations[0] for it in like.episodes()] if self._population else []
        self._rows = like.starts[:-1]
        self._output: Output | None = None
        self._cues = np.empty(0)

    def draw(self, output: Output, scenes: list[int], random: np.random.Generator) -> Floats:
        """One new person's time on each of these scenes, in s, or NaN."""
        population, effort, none = self._population, output.log_effort, np.full(len(scenes), np.nan)
        if not population or effort is None or not np.isfinite(effort).all():
            return none
        if output is not self._output:
            model = population.model
            effort = effort - effort.mean() + (model.usual_log_effort or 0.0)
            each = zip(self._seen, output.belief[self._rows], effort[self._rows], strict=True)
            self._output, self._cues = output, np.array([model.cue(*it, None) for it in each])
        times_s = population.response_times(population.draw(random), self._cues[scenes], random)
        return none if times_s is None else times_s[0]
