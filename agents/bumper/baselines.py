"""Simple agents to measure the models against. None has noise or a lag."""

import abc
import math

import numpy as np

from caromlab.agents.agent import Decision
from caromlab.envs.arrays import Observation
from caromlab.envs.bumper.geometry import FAR, Quad, meet_box, reciprocal, shape_at
from caromlab.envs.bumper.layout import LEFT, TARGETS, Layout
from caromlab.envs.bumper.observation import read_observation
from caromlab.envs.bumper.stepping import KNOT_COLUMNS, roll
from caromlab.envs.bumper.table import GREEN, MAX_DURATION_S, NONE, RED, Box
from caromlab.envs.bumper.trajectory import MAX_KNOTS
from caromlab.envs.engine.jit import kernel


class Baseline(abc.ABC):
    """Chooses from the ball in view, and holds its key while the ball is hidden."""

    simulations = 0.0

    def __init__(self) -> None:
        self.reset(0)

    @abc.abstractmethod
    def choose(self, layout: Layout, ball: Quad) -> int: ...

    def reset(self, seed: int) -> None:
        self._action = NONE

    def act(self, observation: Observation) -> Decision:
        _, ball, layout = read_observation(observation)
        if ball is not None:
            self._action = self.choose(layout, ball)
        return Decision(self._action, np.eye(3)[self._action])


class Nearest(Baseline):
    """The target that is nearer to the ball now."""

    def choose(self, layout: Layout, ball: Quad) -> int:
        targets = layout.shapes[:TARGETS, LEFT:].tolist()
        return _nearer(*(Box(*target).distance_to(ball[0], ball[1]) for target in targets))


class StraightLine(Baseline):
    """The first target on the ball's line, through any wall. No key if the line misses both."""

    def choose(self, layout: Layout, ball: Quad) -> int:
        return _nearer(*_distances_ahead(layout, ball))


class Oracle(Baseline):
    """The true physics, with no noise, run on from the observation."""

    def __init__(self) -> None:
        super().__init__()
        self._knots = np.empty((MAX_KNOTS, KNOT_COLUMNS))

    def act(self, observation: Observation) -> Decision:
        self.simulations = 0.0
        return super().act(observation)

    def choose(self, layout: Layout, ball: Quad) -> int:
        if not (ball[2] or ball[3]):
            return NONE
        self.simulations = 1.0
        return roll(layout, ball, MAX_DURATION_S, self._knots)[1]


def _nearer(to_red: float, to_green: float) -> int:
    return NONE if to_red == to_green else RED if to_red < to_green else GREEN


@kernel
def _distances_ahead(layout: Layout, ball: Quad) -> tuple[float, float]:
    """How far the ball's line runs to each target; FAR if it misses."""
    x, y, vx, vy = ball
    speed = math.hypot(vx, vy) or 1.0
    ray = (x, y, vx / speed, vy / speed)
    inverse = (reciprocal(ray[2]), reciprocal(ray[3]))
    to_red = meet_box(shape_at(layout.shapes, 0), ray, inverse, layout.radius)[0]
    to_green = meet_box(shape_at(layout.shapes, 1), ray, inverse, layout.radius)[0]
    return min(to_red, FAR), min(to_green, FAR)
