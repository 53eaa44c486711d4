"""A contrast between the levels of one label, or the interaction of several."""

import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from caromlab.agents.data.levels import level_text
from caromlab.agents.personal.population import find_population
from caromlab.envs.arrays import Floats
from caromlab.envs.checks import as_list, plain
from caromlab.envs.errors import InputError, check_known, listing
from caromlab.envs.plugins import suggest
from caromlab.envs.task import Task
from caromlab.services.power.people import (
    PopulationModels,
    SceneBelief,
    SimulatedResponses,
    Stimulus,
)
from caromlab.services.power.sessions import NO_CELL, Pool
from caromlab.services.rig.study.steps import PlacedTrial

ContrastLike = str | Sequence[str] | Mapping[str, Sequence[Any]]

MEASURES = {"accuracy": "accuracy", "score": "score", "rt": "log response time"}
_MOST_LABELS = 3


class Factor(NamedTuple):
    """A label and two of its values, as text. The first is the baseline."""

    label: str
    levels: tuple[str, ...]


@dataclass(frozen=True)
class Contrast:
    """The mean at a label's second level minus that at its first.

    With several labels, it is the difference of those differences, which is their interaction.
    """

    factors: Sequence[Factor]
    measure: str
    effect: float = 0.0
    """The effect that is added to the trials that have the second level of every label."""
    effect_sd: float = 0.0
    """The standard deviation of the effect between people."""

    def __str__(self) -> str:
        parts = (f"{label} = {second} against {first}" for label, (first, second) in self.factors)
        return f"{MEASURES[self.measure]}, {', by '.join(parts)}"

    @property
    def cells(self) -> list[tuple[str, ...]]:
        """The combinations of the labels' levels. A cell's number is its index in this list."""
        return list(itertools.product(*(factor.levels for factor in self.factors)))

    def prepared(self, models: PopulationModels, expected: Sequence[Stimulus]) -> Self:
        return self

    def cell_of(self, trial: PlacedTrial) -> int:
        cell = 0
        for label, levels in self.factors:
            if (text := level_text(_value(trial, label))) not in levels:
                return NO_CELL
            cell = 2 * cell + levels.index(text)
        return cell

    def values(
        self, given: SimulatedResponses, beliefs: dict[str, SceneBelief], truth: str
    ) -> Floats:
        if self.measure == "rt":
            return np.log(given.rt_s)
        return given.accuracy if self.measure == "accuracy" else given.score

    def with_effect(self, pool: Pool, task: Task[Any], random: np.random.Generator) -> Pool:
        """Add the stated effect. Accuracy changes by turning some responses right, or wrong."""
        if not (self.effect or self.effect_sd):
            return pool
        affected = (pool.cell == len(self.cells) - 1) & np.isfinite(pool.value)
        mean = float(pool.value[affected].mean())
        self._check_effect(mean, task)
        own = random.normal(self.effect, self.effect_sd, (len(pool.value), 1))
        if self.measure != "accuracy":
            return pool._replace(value=pool.value + own * affected)
        turned = random.random(affected.shape) * np.where(own > 0, 1 - mean, mean) < np.abs(own)
        return pool._replace(value=np.where(affected & turned, own > 0, pool.value))

    def _check_effect(self, mean: float, task: Task[Any]) -> None:
        ranges = {"accuracy": (0.0, 1.0), "score": task.response.score_range}
        low, high = ranges.get(self.measure, (mean - 3, mean + 3))
        if not low <= mean + self.effect <= high:
            raise InputError(
                f"--effect {self.effect:g} is not possible: the {MEASURES[self.measure]} is "
                f"{mean:.3g} without it, so it can be from {low - mean:.3g} to {high - mean:.3g}"
            )


def make_contrast(
    given: ContrastLike | None,
    trials: Sequence[PlacedTrial],
    task: Task[Any],
    measure: str | None,
    effect: float,
    effect_sd: float,
) -> Contrast:
    """Check a contrast against the trials that a study can give."""
    measure = check_known("measure", measure or task.response.score_name, MEASURES)
    if measure == "score" and task.response.score_name == "accuracy":
        measure = "accuracy"
    if measure == "rt" and not find_population(task.name):
        raise InputError(f"the task {task.name} has no fitted population, so no response times")
    if not (math.isfinite(effect) and 0 <= effect_sd < math.inf):
        raise InputError("--effect must be a number, and --effect-sd a number from 0 up")
    known = _levels(trials)
    wanted = _parsed(given or _usual_label(known))
    if len(wanted) > _MOST_LABELS or len(dict(wanted)) < len(wanted):
        raise InputError(f"a contrast has 1 to {_MOST_LABELS} labels, and each only once")
    factors = [_factor(label, levels, known) for label, levels in wanted]
    return Contrast(factors, measure, effect, effect_sd)


def _value(trial: PlacedTrial, label: str) -> object:
    if label in trial.labels or label not in ("block", "condition"):
        return trial.labels.get(label)
    return getattr(trial, label) or None


def _levels(trials: Sequence[PlacedTrial]) -> dict[str, list[str]]:
    """Return the levels of each label that varies.

    Numbers are sorted, and words keep their order.
    """
    names = dict.fromkeys(["block", "condition", *(name for t in trials for name in t.labels)])
    found = {}
    for name in names:
        values: list[Any] = list(dict.fromkeys(_value(trial, name) for trial in trials))
        values.sort(key=lambda v: (2, 0) if isinstance(v, str) else (v is not None, v or 0))
        found[name] = list(dict.fromkeys(map(level_text, values)))
    return {name: levels for name, levels in found.items() if len(levels) > 1}


def _usual_label(known: Mapping[str, list[str]]) -> str:
    """Choose the default contrast: the groups, the blocks, or the only label with two levels."""
    pairs = [name for name, levels in known.items() if len(levels) == 2]
    if usual := [n for n in ("group", "block") if n in known] or pairs * (len(pairs) == 1):
        return usual[0]
    raise InputError(f"give --models, or --contrast with a label; {_varying(known)}")


def _parsed(given: ContrastLike) -> list[tuple[str, list[str]]]:
    if isinstance(given, Mapping):
        return [(k, [level_text(plain(v)) for v in as_list(each)]) for k, each in given.items()]
    parts = (str(text).partition("=") for text in as_list(given))
    return [(k.strip(), [v.strip() for v in each.split(",") if each]) for k, _, each in parts]


def _factor(label: str, levels: list[str], known: Mapping[str, list[str]]) -> Factor:
    if label not in known:
        raise InputError(f"no label {label[:80]!r} differs between trials; {_varying(known)}")
    levels = levels or known[label]
    if len(levels) != 2 or levels[0] == levels[1]:
        raise InputError(
            f"a contrast needs two levels of {label}, as in {label}={','.join(known[label][:2])}; "
            f"it has {listing(known[label])}"
        )
    for level in levels:
        if level not in known[label]:
            hint = suggest(level, known[label][:20])
            raise InputError(f"no trial has {label} = {level[:80]}; {hint}")
    return Factor(label, tuple(levels))


def _varying(known: Mapping[str, list[str]]) -> str:
    return f"those that vary are {listing([*known], 20)}" if known else "this study varies none"
