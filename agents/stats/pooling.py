"""Partial pooling: estimate people's parameters together with their normal population.

Parameters lie in the unit cube. The population is found by expectation-maximisation, with each
person's log-likelihood taken as a quadratic (Laplace's approximation).
"""

from typing import NamedTuple

import numpy as np

from caromlab.envs.arrays import Floats

FLAT_PRECISION = 12.0
"""The precision of a value that is only known to lie between 0 and 1."""

USUAL_SD = 0.1
"""How much people are taken to differ before any is seen. It counts as much as one person."""

_EM_STEPS = 60
_PINNED = 1e9


class Quadratics(NamedTuple):
    """Each person's log-likelihood near a point. Every field has a row for each person."""

    point: Floats
    value: Floats
    gradient: Floats
    information: Floats


class NormalPopulation(NamedTuple):
    """Independent normal distributions, one for each parameter."""

    mean: Floats
    sd: Floats

    def log_density(self, points: Floats) -> Floats:
        squares = ((points - self.mean) / self.sd) ** 2
        return np.asarray(-0.5 * (squares + np.log(2 * np.pi * self.sd**2)).sum(axis=-1))

    def precisions(self, people: Quadratics) -> Floats:
        """Return the precision matrix of each person's posterior, given this population."""
        return np.asarray(people.information + np.diag(self.sd**-2.0))

    def covariances(self, people: Quadratics) -> Floats:
        """Return the covariance of each person's posterior, given this population."""
        return np.asarray(np.linalg.inv(self.precisions(people)), float)

    def modes(self, people: Quadratics) -> Floats:
        """Each person's most probable point in the cube."""
        precision = self.precisions(people)
        pull = people.gradient + _times(people.information, people.point) + self.mean / self.sd**2
        pinned, edges = np.zeros_like(pull), np.zeros_like(pull)
        while True:
            stiff = precision + pinned[..., None] * np.eye(len(self.sd))
            modes = np.linalg.solve(stiff, (pull + pinned * edges)[..., None])[..., 0]
            if not (outside := (np.abs(modes - 0.5) > 0.5) & (pinned == 0)).any():
                return np.clip(modes, 0, 1)
            pinned[outside], edges[outside] = _PINNED, modes[outside] > 1

    def log_evidence(self, people: Quadratics) -> Floats:
        """Each person's log-likelihood with their parameters integrated out, from their mode."""
        volume = 0.5 * np.linalg.slogdet(2 * np.pi * self.covariances(people))[1]
        return np.asarray(people.value + self.log_density(people.point) + volume)

    def reliability(self, people: Quadratics) -> Floats:
        """The share of each parameter's variance between people that their own data reveal."""
        unknown = np.diagonal(self.covariances(people), axis1=1, axis2=2).mean(axis=0)
        return np.asarray(1 - unknown / self.sd**2)

    def errors(self, people: Quadratics) -> tuple[Floats, Floats]:
        """The standard errors of the mean, and of each person, whose mean is uncertain too."""
        own, prior = self.covariances(people), np.diag(self.sd**-2.0)
        known = (prior - prior @ own @ prior).sum(axis=0) + FLAT_PRECISION * np.eye(len(prior))
        of_mean, lean = np.linalg.inv(known), own @ prior
        total = own + lean @ of_mean @ lean.transpose(0, 2, 1)
        return np.sqrt(np.diag(of_mean)), np.sqrt(np.diagonal(total, axis1=1, axis2=2))


def population_of(means: Floats, covariances: Floats) -> tuple[Floats, Floats]:
    """The mean and covariance of the population, given each person's normal posterior."""
    apart = means - means.mean(axis=0)
    return means.mean(axis=0), apart.T @ apart / len(means) + covariances.mean(axis=0)


def pool(people: Quadratics, start: NormalPopulation) -> NormalPopulation:
    """The population that best explains these people."""
    found, count = start, len(people.point)
    for _ in range(_EM_STEPS):
        mean, covariance = population_of(found.modes(people), found.covariances(people))
        variance = (count * np.diag(covariance) + USUAL_SD**2) / (count + 1)
        found = NormalPopulation(mean, np.sqrt(variance))
    return found


def _times(matrices: Floats, vectors: Floats) -> Floats:
    return (matrices @ vectors[..., None])[..., 0]
