"""The particle filter that the paper proposes: a few paths, kept for as long as they fit."""

from functools import lru_cache
from typing import Annotated

import numpy as np
from msgspec import Meta

from caromlab.agents.agent import Free
from caromlab.agents.bumper.bundle import Bundle, imagine, launch
from caromlab.agents.bumper.params import LUCE_POLICY, NOISE, Alpha, Beta, Gamma, PaperParams, Radii
from caromlab.agents.bumper.policy import delay, lag_weights, luce_decisions
from caromlab.agents.bumper.simulator import Evidence, Simulator
from caromlab.agents.bumper.tracking import choose_parents, whereabouts
from caromlab.envs.arrays import Bools, Floats
from caromlab.envs.bumper.flight import X, Y, spread_of
from caromlab.envs.bumper.geometry import Quad
from caromlab.envs.bumper.observation import TableState
from caromlab.envs.bumper.table import ACTIONS
from caromlab.envs.draws import Key


class ParticleParams(PaperParams, frozen=True):
    """The tolerance and the policy are from scripts/fit_bumper.py, on bumper2016."""

    alpha: Alpha = 0.141
    beta: Beta = 2.46
    gamma: Gamma = 2.45
    particles: Annotated[int, Meta(ge=1, le=30)] = 5
    """How many paths one person keeps."""
    people: Annotated[int, Meta(ge=1, le=3000)] = 100
    """The number of simulated people over whom the belief is averaged."""
    tolerance_radii: Annotated[Radii, Free(0.5, 8.0, log=True)] = 0.771
    """A path is replaced once it is this far from the visible ball. At 0, no path is kept."""
    tracks: bool = True
    """Whether a path is replaced if it comes into view while the real ball is still hidden."""


class Particle(Simulator[ParticleParams]):
    """Each simulated person keeps a few paths, and applies the paper's policy to them.

    A path that strays from the visible ball gives way to a new one from the ball. While the ball
    is hidden, a path that comes into view gives way to a branch of one that is still hidden.
    """

    Params = ParticleParams

    def imagine(self, view: TableState, key: Key) -> Bundle | None:
        if self.bundle is None:
            count = self.params.people * self.params.particles
            return None if view.ball is None else self._fresh(view, view.ball, count, key)
        if not self.is_new_poll:
            return self.bundle
        if view.ball is not None:
            self._replace_strays(view, view.ball, self.bundle, key)
        elif self.params.tracks:
            self._replace_exposed(view, self.bundle, key)
        return self.bundle

    def weigh(self, view: TableState, bundle: Bundle) -> Floats:
        """The share of people with each split of their paths, as in `_decisions_by_split`."""
        people = self.params.people
        first = np.arange(people).repeat(self.params.particles) * len(ACTIONS)
        counts = np.bincount(first + bundle.outcomes, minlength=people * len(ACTIONS))
        _, red, green = counts.reshape(people, -1).T
        reached = red + green
        split = reached * (reached + 1) // 2 + green
        return np.bincount(split, minlength=self.evidence_size(self.params)) / len(split)

    @staticmethod
    def evidence_size(params: ParticleParams) -> int:
        return (params.particles + 1) * (params.particles + 2) // 2

    @staticmethod
    def policy(params: ParticleParams, evidence: Evidence) -> Floats:
        each = _decisions_by_split(params.particles, params.alpha, params.beta, params.gamma)
        return delay(evidence.rows @ each, evidence.starts, lag_weights(params.lag_s))

    def _fresh(self, view: TableState, ball: Quad, count: int, key: Key) -> Bundle:
        self.simulations = count / self.params.people
        spread, horizon_s = spread_of(self.params.noise), self.params.horizon_s
        return imagine(view.layout, ball, view.time_s, count, horizon_s, spread, key, count)

    def _replace_strays(self, view: TableState, ball: Quad, bundle: Bundle, key: Key) -> None:
        places, going, _ = whereabouts(view.layout, bundle, view.time_s - bundle.starts_s)
        error = np.hypot(places[:, X] - ball[0], places[:, Y] - ball[1])
        stray: Bools = ~going | (error >= self.params.tolerance_radii * view.layout.radius)
        bundle.replace(stray, self._fresh(view, ball, int(stray.sum()), key))

    def _replace_exposed(self, view: TableState, bundle: Bundle, key: Key) -> None:
        params = self.params
        places, _, covered = whereabouts(view.layout, bundle, view.time_s - bundle.starts_s)
        if not covered.any():  # Every person has lost the ball, and keeps their last guess.
            return
        starts = places[choose_parents(covered.astype(np.float64), params.particles, key)[~covered]]
        self.simulations = len(starts) / params.people
        course = (bundle.speed, view.time_s, params.horizon_s, spread_of(params.noise))
        bundle.replace(~covered, launch(view.layout, starts, *course, key, len(starts)))


@lru_cache(maxsize=16)
def _decisions_by_split(particles: int, alpha: float, beta: float, gamma: float) -> Floats:
    """For every way that some paths can end in red, green and uncertain."""
    reached, green = np.tril_indices(particles + 1)
    shares = np.column_stack([reached - green, green, particles - reached]) / particles
    return luce_decisions(shares, alpha, beta, gamma)


Particle.fitting = Particle.plan(
    policy=LUCE_POLICY,
    held=NOISE,
    draft={"people": 30},
    mechanisms={"keeping paths": {"tolerance_radii": 0.0}, "tracking": {"tracks": False}},
)
