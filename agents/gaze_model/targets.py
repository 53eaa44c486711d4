"""Targets: the things in a scene that a person could look at.

A task builds its targets with these functions. The gaze model needs nothing else from a task.
"""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from caromlab.envs.arrays import Floats
from caromlab.envs.engine.jit import kernel

RATE_HZ = 30
"""The model's frames a second. It was fitted to gaze at this rate."""
POINTS_ON_PATH, _POINTS_ON_NOISY_PATH = 12, 16
WHOLE = (0.0, np.inf)

Kind = Literal["object", "between", "landmark", "heading", "ahead", "counterfactual", "end"]
PATH_KINDS = ("heading", "ahead", "counterfactual", "end")
"""The kinds of target that come from a simulation."""
ELSEWHERE = "elsewhere"
"""The name of one more target, which is the whole scene."""


class Target(NamedTuple):
    """One thing to look at, as a set of points in each of several frames, in scene units."""

    name: str
    kind: Kind
    points: Floats
    """The points, as (frame, point, xy)."""
    ahead: Floats
    """How far each point lies from its object, along the path; as (frame, point)."""
    velocity: Floats
    """The velocity of the target's object, in units a second, as (frame, xy)."""
    answer: int | None = None
    """The index of the answer that a look at this target is evidence for, if any."""


class Targets(NamedTuple):
    """All the targets of a scene, in the same frames."""

    bounds: tuple[float, float, float, float]
    """The least x and y of the scene, then the greatest."""
    units_per_deg: float
    ball_radius: float
    each: Sequence[Target]
    cues: Floats = np.empty((1, 0))
    """Numbers on which the targets' shares of gaze depend, such as the time; as (frame, cue)."""

    @property
    def names(self) -> list[str]:
        return [*(target.name for target in self.each), ELSEWHERE]

    @property
    def kinds(self) -> list[str]:
        return [*(target.kind for target in self.each), ELSEWHERE]


def on_object(name: str, position: Floats, velocity: Floats) -> Target:
    """Make the target of a moving object. Both arrays have the axes (frame, xy)."""
    return Target(name, "object", position[:, None], np.zeros((len(position), 1)), velocity)


def between(name: str, first: Target, second: Target) -> Target:
    """Make a target of the gap between two objects, with distances measured from `first`."""
    gap = np.array([0.25, 0.5, 0.75])[:, None] * (second.points - first.points)
    velocity = (first.velocity + second.velocity) / 2
    return Target(name, "between", first.points + gap, np.linalg.norm(gap, axis=-1), velocity)


def heading(name: str, target: Target) -> Target:
    """Make a target of where another's first point would go in two seconds, straight on."""
    way = np.array([0.4, 0.8, 1.3, 2.0])[:, None] * target.velocity[:, None]
    points = target.points[:, :1] + way
    return Target(name, "heading", points, np.linalg.norm(way, axis=-1), target.velocity)


def landmark(name: str, points: ArrayLike, frames: int = 1, answer: int | None = None) -> Target:
    """Make a target of places that do not move, which are given as rows of x and y."""
    still = np.tile(np.asarray(points, float), (frames, 1, 1))
    return Target(name, "landmark", still, np.zeros(still.shape[:2]), np.zeros((frames, 2)), answer)


def along_paths(
    name: str, kind: Kind, paths: Sequence[Floats], answer: int, span: tuple[float, float] = WHOLE
) -> Target:
    """Make a target, in one frame, of points along an agent's simulated paths.

    Each path has rows of x and y. `span` gives the distances along a path between which the points
    lie.
    """
    spread = np.empty((len(paths), _POINTS_ON_NOISY_PATH + 1, 3))
    for path, rows in zip(paths, spread, strict=True):
        spread_along(np.ascontiguousarray(path, float), span, rows)
    rows = spread[:, :-1].reshape(1, -1, 3)
    return Target(name, kind, rows[..., :2], rows[..., 2], np.zeros((1, 2)), answer)


def held(target: Target, frames: int) -> Target:
    """Repeat a target of one frame for several frames."""
    points, ahead, velocity = (np.repeat(each, frames, axis=0) for each in target[2:5])
    return target._replace(points=points, ahead=ahead, velocity=velocity)


def joined(parts: Sequence[Targets]) -> Targets:
    """Put the frames of several scenes one after another. They must have the same targets."""
    each = [
        same[0]._replace(
            points=np.vstack([target.points for target in same]),
            ahead=np.vstack([target.ahead for target in same]),
            velocity=np.vstack([target.velocity for target in same]),
        )
        for same in zip(*(part.each for part in parts), strict=True)
    ]
    return parts[0]._replace(each=each, cues=np.vstack([part.cues for part in parts]))


@kernel
def spread_along(path: Floats, span: tuple[float, float], rows: Floats) -> None:
    """Fill `rows` with the x, y and distance of points along a path.

    The points are evenly spaced over `span`, and the last row is the end of that span.
    """
    covered = np.zeros(len(path))
    for i in range(1, len(path)):
        dx, dy = path[i, 0] - path[i - 1, 0], path[i, 1] - path[i - 1, 1]
        covered[i] = covered[i - 1] + np.sqrt(dx * dx + dy * dy)
    start, stop, i = min(span[0], covered[-1]), min(span[1], covered[-1]), 0
    for row in range(len(rows)):
        rows[row, 2] = start + (stop - start) * min((row + 0.5) / (len(rows) - 1), 1.0)
        while i < len(path) - 1 and covered[i] < rows[row, 2]:
            i += 1
        before = max(i - 1, 0)
        back = (covered[i] - rows[row, 2]) / max(covered[i] - covered[before], 1e-9)
        for axis in range(2):
            rows[row, axis] = path[i, axis] + back * (path[before, axis] - path[i, axis])
