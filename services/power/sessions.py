"""Take simulated people through a study, by its own sequencing, with no window and no clock.

People go in cohorts of a fixed size. A cohort's random numbers derive from its number, so no result
depends on which worker ran it.
"""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Protocol, Self

import numpy as np

from caromlab.agents.fitting.workers import Compute, Job, Run, open_workers
from caromlab.envs.arrays import Bools, Floats, Ints
from caromlab.envs.responses.base import Value
from caromlab.envs.task import Episode
from caromlab.services.power.people import (
    Beliefs,
    PopulationModels,
    SceneBelief,
    SimulatedResponses,
    Stimulus,
)
from caromlab.services.rig.settings import Rig
from caromlab.services.rig.study.base import Participant, Study
from caromlab.services.rig.study.rehearsal import rehearse_study
from caromlab.services.rig.study.steps import Dismissal, PlacedStep, PlacedTrial
from caromlab.services.runtime.keys import TIMED_OUT
from caromlab.streaming.messages.task import Trial

COHORT = 200
NO_CELL = -1
"""The cell of a trial that the analysis does not use."""

_SCENES_A_JOB = 16


class Analysis(Protocol):
    """How a contrast or a model comparison turns each trial into a value."""

    def prepared(self, models: PopulationModels, expected: Sequence[Stimulus]) -> Self:
        """Return the analysis, with anything that it must first fit to the models."""

    def cell_of(self, trial: PlacedTrial) -> int:
        """Return the number of the trial's combination of contrasted levels, or `NO_CELL`."""

    def values(
        self, given: SimulatedResponses, beliefs: dict[str, SceneBelief], truth: str
    ) -> Floats:
        """Return the measure for each person. The people follow the model named `truth`."""


class Pool(NamedTuple):
    """The test trials of the simulated people who finished the study, with a row for each person.

    Each row is ordered so that its first trials form a shorter study with the same proportions.
    After the study's own trials, the same trials come again with new responses.
    """

    number: Ints
    """The person's place in the order of enrolment."""
    length: Ints
    """How many trials the study itself gave them."""
    value: Floats
    cell: Ints
    stimulus: Ints
    stimuli: list[Stimulus]

    def within(self, share: float) -> Bools:
        """Which trials have a value, in a study with this share of the real one's length."""
        shown = np.arange(self.value.shape[1]) < np.rint(share * self.length)[:, None]
        kept: Bools = shown & np.isfinite(self.value)
        return kept


@dataclass(frozen=True)
class StudySimulation:
    """All that a worker process needs to simulate the study."""

    study: Study
    rig: Rig
    models: PopulationModels
    rounds: int
    """How often each person does their trials, for the designs that are longer than the study."""


def participant(study: Study, number: int) -> Participant:
    """Return the person with this number. People fill the groups in turn, and then the orders."""
    groups = study.groups or [""]
    turn, place = divmod(number, len(groups))
    return Participant(f"{number + 1:03}", groups[place], turn % study.orders(groups[place]) + 1)


def counts(step: PlacedStep) -> bool:
    """Whether a step is a trial that analyses use."""
    return isinstance(step, PlacedTrial) and step.is_test


def simulate_pools(
    simulation: StudySimulation,
    analysis: Analysis,
    expected: Sequence[Stimulus],
    cohorts: int,
    compute: Compute,
) -> dict[str, Pool]:
    """A pool of people for each model. The models are first run on the `expected` stimuli."""
    truths = list(simulation.models.agents)
    with open_workers(simulation, compute, threads=False) as run:
        starts = range(0, len(expected), _SCENES_A_JOB)
        jobs: list[Job] = [(_run_models, expected[at : at + _SCENES_A_JOB]) for at in starts]
        known = {k: v for part in _run_jobs(run, jobs, "scenes", compute) for k, v in part.items()}
        simulation.models.known.update(known)
        analysis = analysis.prepared(simulation.models, expected)
        jobs = [(_cohort, known, analysis, truth, n) for truth in truths for n in range(cohorts)]
        parts = _run_jobs(run, jobs, "sessions", compute)
    return {name: _join(parts[n * cohorts : (n + 1) * cohorts]) for n, name in enumerate(truths)}


def _run_jobs(run: Run, jobs: list[Job], stage: str, compute: Compute) -> list[Any]:
    done = {}
    for index, result in run(jobs):
        done[index] = result
        compute.progress(stage, len(done), len(jobs))
    return [done[index] for index in range(len(jobs))]


def _run_models(simulation: StudySimulation, stimuli: Sequence[Stimulus]) -> Beliefs:
    models = replace(simulation.models, known={})
    for scene, condition, _ in stimuli:
        models.beliefs(scene, condition, models.task.episode(scene, condition))
    return models.known


def _cohort(
    simulation: StudySimulation, known: Beliefs, analysis: Analysis, truth: str, number: int
) -> Pool:
    simulation.models.known.update(known)
    return _Cohort(simulation, analysis, truth, number).run()


class _Shown(NamedTuple):
    """A stimulus, and what the whole cohort would do on each viewing of it."""

    number: int
    episode: Episode
    answer: Value
    beliefs: dict[str, SceneBelief]
    viewings: list[tuple[SimulatedResponses, Floats]]


class _Cohort:
    """Simulates `COHORT` people.

    When the first person reaches a stimulus, the responses of all are drawn at once.
    """

    def __init__(
        self, simulation: StudySimulation, analysis: Analysis, truth: str, number: int
    ) -> None:
        self._simulation, self._models = simulation, simulation.models
        self._analysis, self._truth = analysis, truth
        self._random = np.random.default_rng([self._models.seed, number])
        self._traits, self._first = self._models.draw(self._random, COHORT), number * COHORT
        self._shown: dict[Stimulus, _Shown] = {}
        kind, swapped = self._models.task.response, self._models.task.swapped_outcomes()
        values = np.fromiter(map(kind.encode, map(kind.action_of, range(len(swapped)))), object)
        self._values = values, values[swapped]
        """Each outcome as messages hold it, without and with the colours swapped."""

    def run(self) -> Pool:
        rows = {self._first + person: self._session(person) for person in range(COHORT)}
        kept = {number: row for number, row in rows.items() if row}
        table = _padded([np.array(row).T for row in kept.values()], (3,))
        length = np.array([len(row) // self._simulation.rounds for row in kept.values()], int)
        cell, stimulus = np.nan_to_num(table[:, 1:], nan=NO_CELL).astype(np.int32).swapaxes(0, 1)
        return Pool(np.array([*kept], int), length, table[:, 0], cell, stimulus, [*self._shown])

    def _session(self, person: int) -> list[tuple[float, int, int]]:
        """Return the value, cell and stimulus of each test trial, or nothing after a dismissal."""
        simulation, seen = self._simulation, Counter[int]()
        done: list[tuple[PlacedTrial, _Shown, float]] = []

        def view(shown: _Shown, limit_s: float | None) -> tuple[SimulatedResponses, Floats]:
            seen[shown.number] += 1
            if seen[shown.number] > len(shown.viewings):
                shown.viewings.append(self._viewing(shown, limit_s or math.inf))
            return shown.viewings[seen[shown.number] - 1]

        def respond(trial: PlacedTrial, number: int) -> Trial:
            given, values = view(shown := self._find(trial), trial.time_limit_s)
            done.append((trial, shown, values[person]))
            return self._end(trial, number, shown, given, person)

        place = participant(simulation.study, self._first + person)
        steps = rehearse_study(simulation.study, simulation.rig, place, respond)
        if any(isinstance(step, Dismissal) for step in steps):
            return []
        done = [each for each in done if counts(each[0])]
        cells = [self._analysis.cell_of(trial) for trial, _, _ in done]
        order = _in_proportion([(it[0].block, cell) for it, cell in zip(done, cells, strict=True)])
        return [
            (view(shown, trial.time_limit_s)[1][person] if again else value, cells[n], shown.number)
            for again in range(simulation.rounds)
            for n in order
            for trial, shown, value in [done[n]]
        ]

    def _find(self, trial: PlacedTrial) -> _Shown:
        if not (shown := self._shown.get(stimulus := Stimulus.of(trial))):
            task = self._models.task
            episode = task.episode(trial.scene, trial.condition)
            answer = task.response.encode(episode.answer)
            beliefs = self._models.beliefs(trial.scene, trial.condition, episode)
            shown = self._shown[stimulus] = _Shown(len(self._shown), episode, answer, beliefs, [])
        return shown

    def _viewing(self, shown: _Shown, limit_s: float) -> tuple[SimulatedResponses, Floats]:
        model = shown.beliefs[self._truth]
        given = self._models.respond(self._traits, model, shown.episode, limit_s, self._random)
        values = self._analysis.values(given, shown.beliefs, self._truth)
        small = np.min_scalar_type(len(self._values[0]))  # A cohort may keep thousands of viewings.
        return given._replace(outcomes=given.outcomes.astype(small)), values

    def _end(
        self, trial: PlacedTrial, number: int, shown: _Shown, given: SimulatedResponses, person: int
    ) -> Trial:
        task, score = self._models.task, given.score.item(person)
        made = self._values[trial.swapped][given.outcomes[person]].tolist()
        response = None if math.isnan(score) else made[-1]
        cut = response is None or (trial.time_limit_s or math.inf) < shown.episode.time_s[-1]
        return Trial(
            trial=number,
            event="end",
            response=response,
            answer=task.swap.outcome(shown.answer) if task.swap and trial.swapped else shown.answer,
            rt_s=given.rt_s.item(person),
            score=score,
            polls=made * task.response.changes_over_time,
            flags=[TIMED_OUT] * bool(cut),
        )


def _in_proportion(kinds: Sequence[object]) -> list[int]:
    """Return indices that spread each kind of item evenly, and keep the order within a kind."""
    totals, seen = Counter(kinds), Counter[object]()

    def depths() -> Iterator[float]:
        for kind in kinds:
            seen[kind] += 1
            yield (seen[kind] - 0.5) / totals[kind]

    return sorted(range(len(kinds)), key=list(depths()).__getitem__)


def _padded(rows: Sequence[Floats], shape: tuple[int, ...]) -> Floats:
    """Stack arrays whose last axes differ in length, padded with NaN. `shape` is the other axes."""
    table = np.full((len(rows), *shape, max((row.shape[-1] for row in rows), default=0)), math.nan)
    for place, row in zip(table, rows, strict=True):
        place[..., : row.shape[-1]] = row
    return table


def _join(parts: Sequence[Pool]) -> Pool:
    index = {each: n for n, each in enumerate({it: None for p in parts for it in p.stimuli})}
    width = max(part.cell.shape[1] for part in parts)

    def stacked(tables: Sequence[Any], fill: float) -> Any:
        missing = [(it, ((0, 0), (0, width - it.shape[1]))) for it in tables]
        return np.vstack([np.pad(*each, constant_values=fill) for each in missing])

    renumbered = [np.array([*map(index.get, p.stimuli), -1], np.int32)[p.stimulus] for p in parts]
    return Pool(
        np.concatenate([part.number for part in parts]),
        np.concatenate([part.length for part in parts]),
        stacked([part.value for part in parts], math.nan),
        stacked([part.cell for part in parts], NO_CELL),
        stacked(renumbered, -1),
        list(index),
    )
