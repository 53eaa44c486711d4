"""Baselines without noisy simulation, with which the samplers are compared."""

from abc import ABC, abstractmethod

import numpy as np

from caromlab.agents.agent import Decision
from caromlab.envs.arrays import Floats, Observation
from caromlab.envs.draws import check_seed
from caromlab.envs.plinko.observation import MAX_HEARD, Seen, checked, read, true_landing
from caromlab.envs.plinko.world import BALL_RADIUS, HOLE_X, RIGHT, Obstacle

_TIE = 1e-3  # In physics units; above the observation's rounding.


class _BestGuess(ABC):
    """Chooses the hole whose predicted drop is most like the observed one, and ties at random."""

    seed, simulations = 0, 0.0

    def reset(self, seed: int) -> None:
        self.seed = check_seed(seed)

    @abstractmethod
    def _misses(self, row: Observation, seen: Seen) -> Floats:
        """How badly each hole explains the observation."""

    def act(self, observation: Observation) -> Decision:
        row = checked(observation)
        misses = self._misses(row, read(row))
        best = misses <= misses.min() + _TIE
        belief = best / best.sum()
        draws = np.random.default_rng([self.seed, *row.view(np.uint32)])
        return Decision(int(draws.choice(3, p=belief)), belief)


def _distances(landings: list[float], seen: Seen) -> Floats:
    return np.zeros(3) if seen.ball_x is None else np.abs(np.array(landings) - seen.ball_x)


class NearestHole(_BestGuess):
    """The hole nearest to the ball, whatever stands between them."""

    def _misses(self, row: Observation, seen: Seen) -> Floats:
        return _distances(list(HOLE_X), seen)


class StraightFall(_BestGuess):
    """A ball without momentum: it falls straight down, and steps round each obstacle it meets."""

    def _misses(self, row: Observation, seen: Seen) -> Floats:
        from_the_top = sorted(seen.obstacles, key=lambda it: -it.y)
        return _distances([_step_round(x, from_the_top) for x in HOLE_X], seen)


def _step_round(x: float, obstacles: list[Obstacle]) -> float:
    for obstacle in obstacles:
        corners = obstacle.vertices
        left, right = min(corners)[0] - BALL_RADIUS, max(corners)[0] + BALL_RADIUS
        if left < x < right:
            peak_x, _ = max(corners, key=lambda corner: corner[1])
            x = left if x < peak_x else right
    return x


class NoiseFree(_BestGuess):
    """The oracle: one drop from each hole under the true physics, from the observation alone."""

    def _misses(self, row: Observation, seen: Seen) -> Floats:
        self.simulations = 3.0
        final_x, collisions, landed = zip(
            *(true_landing(row, hole) for hole in range(3)), strict=True
        )
        miscounted = np.minimum(collisions, MAX_HEARD) != seen.heard if seen.heard else False
        return np.asarray(
            _distances(list(final_x), seen) + RIGHT * (miscounted | ~np.array(landed))
        )
