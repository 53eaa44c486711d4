"""The trace of a bumper model: the paths that it simulated at one moment."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from caromlab.envs.arrays import Floats, Singles
from caromlab.envs.bumper.flight import LEGS, OUTCOME

TRACED_PATHS = 32


class DrawnPath(NamedTuple):
    """One simulated path."""

    points: Floats
    """Rows of (x, y) in scene units."""
    time_s: Floats
    """When the ball would be at each point, from the trial's onset."""
    outcome: int
    """RED, GREEN, or NONE if it reached neither."""


@dataclass(frozen=True, eq=False)
class PathTrace:
    """The shares of all the paths, and a sample of the paths themselves."""

    shares: Floats
    """Red, green and uncertain, before any policy or lag."""
    now_s: float
    starts_s: Floats
    ends: Singles
    trails: Singles

    def paths(self, n: int = 12) -> list[DrawnPath]:
        """Return the remaining part of up to `n` paths. At most TRACED_PATHS are kept."""
        return [self._ahead(path) for path in range(min(n, len(self.trails)))]

    def _ahead(self, path: int) -> DrawnPath:
        age_s, x, y = self.trails[path, : int(self.ends[path, LEGS]) + 1].astype(np.float64).T
        time_s = self.starts_s[path] + age_s
        later = time_s > self.now_s
        here = [np.interp(self.now_s, time_s, x), np.interp(self.now_s, time_s, y)]
        points = np.vstack([here, np.column_stack([x, y])[later]])
        return DrawnPath(
            points, np.append(self.now_s, time_s[later]), int(self.ends[path, OUTCOME])
        )
