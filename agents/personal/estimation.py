"""Fit a population to people's trials, by expectation-maximisation."""

from collections.abc import Sequence

import numpy as np

from caromlab.agents.personal.model import PersonModel
from caromlab.agents.personal.population import Population
from caromlab.agents.personal.posterior import Posterior
from caromlab.envs.arrays import Floats, Ints

Trials = Sequence[tuple[Floats, Ints, float]]
"""One person's trials: the cues, the outcomes and the response time of each."""


def fit_population(model: PersonModel, people: Sequence[Trials], rounds: int = 5) -> Population:
    """Each round learns every person afresh, and takes the next prior from their posteriors."""
    mean, sd = np.array([*model.traits.values()]).T
    prior = Posterior(model, mean, np.diag(sd**2))
    for _ in range(rounds):
        learnt = [_learn(prior, trials) for trials in people]
        spread = np.mean([person.covariance for person in learnt], axis=0)
        population = Population(model, np.array([person.mean for person in learnt]), spread)
        prior = population.gaussian()
    return population


def _learn(posterior: Posterior, trials: Trials) -> Posterior:
    for trial in trials:
        posterior = posterior.updated(*trial)
    return posterior
