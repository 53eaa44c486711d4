"""The model of individual differences that a task supplies for the agent `personal`."""

import abc
from collections.abc import Mapping
from typing import ClassVar

import numpy as np

from caromlab.envs.arrays import Floats, Observation

TIME_S = 0
"""In a model without `log_rt`, this column of the cues is the time of the decision."""


class PersonModel(abc.ABC):
    """How a person's traits turn a scene model's output into responses and response times.

    Traits are unbounded numbers, with a row for each person. Cues are what the traits act on, with
    a row for each decision of an episode.
    """

    task: ClassVar[str]
    agent: ClassVar[str]
    """The built-in scene model."""
    traits: ClassVar[Mapping[str, tuple[float, float]]]
    """Each trait's name, with the mean and SD from which the fit of a population starts."""
    persistence: ClassVar[float]
    """The correlation of a person's traits from one trial to the next. People change slowly."""
    decision_weight: ClassVar[float] = 1.0
    """The weight of one decision as evidence. It is below 1 if decisions are correlated."""
    steady_decisions: ClassVar[float] = 1.0
    """The number of decisions over which a simulated person's noise is correlated."""
    usual_log_effort: ClassVar[float | None] = None
    """The scene model's mean log effort, if the cues use it. It puts other models on its scale."""

    @abc.abstractmethod
    def cue(
        self, observation: Observation, belief: Floats, log_effort: float, previous: Floats | None
    ) -> Floats:
        """The cues of one decision, from the scene model's output and the cues before them."""

    @abc.abstractmethod
    def probabilities(self, traits: Floats, cues: Floats) -> Floats:
        """The probability of each outcome, as (people, decisions, outcomes). None is 0."""

    def log_rt(self, traits: Floats, cues: Floats) -> tuple[Floats, Floats] | None:
        """The median and the logistic scale of the log response time in s, as (people, decisions).

        It is for trials of one decision. It is None if the decisions say when a person responds.
        """
        return None

    def cues(self, observations: Observation, belief: Floats, log_effort: Floats) -> Floats:
        """The cues of a whole episode."""
        rows: list[Floats] = []
        for step in zip(observations, belief, log_effort, strict=True):
            rows.append(self.cue(*step, rows[-1] if rows else None))
        return np.array(rows)

    def named(self, traits: Floats) -> dict[str, Floats]:
        """Each trait by its name, as a column with a row for each person."""
        return dict(zip(self.traits, traits.T[..., None], strict=True))


def logistic(x: Floats) -> Floats:
    """The logistic function. A live model cannot wait to import SciPy's `expit`."""
    return 0.5 + 0.5 * np.tanh(0.5 * x)
