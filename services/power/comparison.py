"""The measure for a comparison of two models: the difference in their log-likelihoods."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from caromlab.agents.scoring.likelihood import Responses, fit_rates, responses_at
from caromlab.envs.arrays import Floats, Ints
from caromlab.envs.responses.base import Rates, ResponseType
from caromlab.services.power.people import (
    PopulationModels,
    SceneBelief,
    SimulatedResponses,
    Stimulus,
)
from caromlab.services.rig.study.steps import PlacedTrial

_PILOT_PEOPLE, _PILOT_SCENES = 200, 200


@dataclass(frozen=True)
class ModelComparison:
    """Scores a trial by its log-likelihood under the true model, minus that under the other."""

    kind: ResponseType
    rates: Mapping[str, Mapping[str, Rates]] = field(default_factory=dict)
    """The lapse rates of each model, by the name of the true model and then of the scored one."""

    def prepared(self, models: PopulationModels, expected: Sequence[Stimulus]) -> Self:
        """Fit the lapse rates to a pilot sample.

        Without them, an overconfident model would lose.
        """
        scenes = expected[:: math.ceil(len(expected) / _PILOT_SCENES)]
        return replace(self, rates={name: _fit(models, name, scenes) for name in models.agents})

    def cell_of(self, trial: PlacedTrial) -> int:
        return 0

    def values(
        self, given: SimulatedResponses, beliefs: dict[str, SceneBelief], truth: str
    ) -> Floats:
        responses, total = _responses(self.kind, [given.outcomes]), np.zeros(len(given.score))
        for name, rates in self.rates[truth].items() if given.outcomes.size else ():
            logs = responses.log_likelihoods(_rows(self.kind, beliefs[name], given), rates)
            total += np.bincount(responses.person, logs) * (1 if name == truth else -1)
        return np.where(np.isnan(given.score), math.nan, total)


def _fit(models: PopulationModels, truth: str, stimuli: Sequence[Stimulus]) -> dict[str, Rates]:
    random, kind, trials = np.random.default_rng([models.seed, 0, 1]), models.task.response, []
    traits = models.draw(random, _PILOT_PEOPLE)
    for scene, condition, _ in stimuli:
        episode = models.task.episode(scene, condition)
        beliefs = models.beliefs(scene, condition, episode)
        trials.append((beliefs, models.respond(traits, beliefs[truth], episode, math.inf, random)))
    responses = _responses(kind, [given.outcomes for _, given in trials])
    return {
        name: fit_rates(responses, np.vstack([_rows(kind, b[name], given) for b, given in trials]))
        for name in models.agents
    }


def _rows(kind: ResponseType, model: SceneBelief, given: SimulatedResponses) -> Floats:
    """Return the model's beliefs for only those decisions that the people made."""
    return model.belief[: given.outcomes.shape[1]] if kind.changes_over_time else model.belief[-1:]


def _responses(kind: ResponseType, scenes: Sequence[Ints]) -> Responses:
    """Join the scenes' outcomes, each of shape (people, decisions), one scene after another."""
    outcome = np.hstack(scenes)
    person, row = np.indices(outcome.shape).reshape(2, -1)
    scene = np.repeat(np.arange(len(scenes)), [each.shape[1] for each in scenes])[row]
    whose = np.indices((len(outcome), len(scenes))).reshape(2, -1)
    return responses_at(kind, person * len(scenes) + scene, row, outcome.ravel(), *whose)
