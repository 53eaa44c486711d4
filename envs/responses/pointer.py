"""Responses that are given with the mouse: a click in the scene, or a rating on a slider."""

import itertools
import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from gymnasium.spaces import Box
from numpy.typing import ArrayLike

from caromlab.envs.arrays import Floats, Ints
from caromlab.envs.errors import InputError
from caromlab.envs.responses.base import ResponseType, Value

MAX_CELLS = 10_000


class _Continuous(ResponseType):
    """Coordinates within bounds. The outcomes are the cells of an even grid."""

    def __init__(self, low: ArrayLike, high: ArrayLike, bins: ArrayLike, tolerance: float) -> None:
        self.low, self.high = np.array(low, float, ndmin=1), np.array(high, float, ndmin=1)
        spans = self.high - self.low
        if not (np.isfinite(spans).all() and spans.min() >= 0 and spans.max() > 0):
            raise InputError(f"a response's bounds run from low to high, not {low!r} to {high!r}")
        self._free = spans > 0
        self.bins: Ints = np.where(self._free, bins, 1)
        whole = self.bins.dtype.kind == "i" and self.bins.min() >= 1
        if not (whole and 2 <= math.prod(self.bins.tolist()) <= MAX_CELLS):
            raise InputError(f"a response's grid has 2 to {MAX_CELLS:,} cells, not {bins!r}")
        if not 0 <= tolerance < math.inf:
            raise InputError(f"a response's tolerance is a distance, not {tolerance!r}")
        self._steps = spans / self.bins
        self.tolerance = tolerance or 0.1 * float(spans.max())
        cells = np.array(list(itertools.product(*map(range, self.bins))))
        self.centres: Floats = self.low + (cells + 0.5) * self._steps
        # A cell is named after its centre, with enough digits to tell it from the next.
        cells_from_zero = np.abs(self.centres).max() / self._steps[self._free].min()
        digits = max(6, 2 + math.ceil(math.log10(cells_from_zero)))
        self.outcomes = tuple(" ".join(f"{x:.{digits}g}" for x in at) for at in self.centres)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.encode(self.low)} to {self.encode(self.high)})"

    def space(self) -> "Box[np.float64]":
        return Box(self.low, self.high, dtype=np.float64)

    def check(self, action: object) -> Floats:
        return self._within(action, self.low.shape)

    def check_batch(self, actions: ArrayLike, count: int) -> Floats:
        return self._within(actions, (count, len(self.low)))

    def nearest(self, coordinates: ArrayLike) -> Floats:
        """The closest valid action, as for a click beside the bounds."""
        return np.asarray(np.clip(np.asarray(coordinates, float), self.low, self.high))

    def outcomes_of(self, actions: ArrayLike) -> Ints:
        offsets = np.asarray(actions, float).reshape(-1, len(self.low)) - self.low
        cells = np.clip(offsets // np.where(self._free, self._steps, 1), 0, self.bins - 1)
        return np.asarray(np.ravel_multi_index(tuple(cells.astype(int).T), tuple(self.bins)))

    def action_of(self, outcome: int) -> Floats:
        centre: Floats = self.centres[outcome].copy()
        return centre

    def decode(self, value: object) -> Floats:
        return self.check(value)

    def score(self, actions: Sequence[Floats], answer: Floats) -> float:
        return float(self.closeness(np.asarray(actions[-1]), answer))

    def expected_score(self, belief: Floats, answer: Floats) -> float:
        return float(belief[-1] @ self.closeness(self.centres, answer))

    def is_correct(self, action: Floats, answer: Floats) -> bool:
        return math.dist(np.ravel(action), np.ravel(answer)) <= self.tolerance

    def means(self, belief: Floats) -> Floats:
        return belief @ self.centres[:, self._free]

    def coordinates(self, actions: ArrayLike) -> Floats:
        return np.asarray(actions, float).reshape(-1, len(self.low))[:, self._free]

    def agreement(self, belief: Floats, action: Floats) -> Floats:
        distances = np.linalg.norm(belief @ self.centres - action, axis=1)
        return np.asarray(distances <= self.tolerance, float)

    def belief_columns(self, belief: Floats) -> dict[str, Floats]:
        mean = belief @ self.centres
        sd = np.sqrt(np.maximum(belief @ self.centres**2 - mean**2, 0)) * self._free
        return {
            column: values[:, axis]
            for name, values in (("mean", mean), ("sd", sd))
            for axis, column in enumerate(self.column_types(name))
        }

    def describe(self) -> dict[str, Any]:
        return {"low": self.low.tolist(), "high": self.high.tolist(), "bins": self.bins.tolist()}

    def closeness(self, actions: Floats, answer: Floats) -> Floats:
        """The score of each action, against one answer or against one for each."""
        closeness: Floats = 0.5 ** (np.square(actions - answer).sum(axis=-1) / self.tolerance**2)
        return closeness

    def _within(self, given: Any, shape: tuple[int, ...]) -> Floats:
        # Single precision, as a network gives it, may round a bound to just outside.
        slack = 1e-6 * np.maximum(np.abs(self.low), np.abs(self.high))
        try:
            values = np.asarray(given, float).reshape(shape)
            if ((values >= self.low - slack) & (values <= self.high + slack)).all():
                return self.nearest(values)
        except (TypeError, ValueError, OverflowError):
            pass
        low, high = self.encode(self.low), self.encode(self.high)
        raise InputError(f"an action lies from {low} to {high}, not {given!r:.80}")


class Point(_Continuous):
    """The response type of a task in which a person clicks on a place in the scene.

    An agent's action is an array of x and y, in scene units. Its belief is a probability for each
    cell of a grid, and `belief_from` makes a belief from sampled points. People's clicks are stored
    exactly. The score is 1 on the correct place, and falls with distance like a Gaussian.

    Parameters
    ----------
    x
        The smallest and the largest x.
    y
        The smallest and the largest y. If the bounds of x or y are equal, responses lie on a line.
    bins
        The number of cells along each coordinate that can vary.
    tolerance
        The distance at which a response scores 0.5. A closer response counts as correct. The
        default is a tenth of the longer side.

    Examples
    --------
    >>> floor = cl.Point(x=(0, 100), y=(5, 5), bins=4)
    >>> floor.belief_from([(10, 5), (20, 5), (60, 5), (99, 5)]).tolist()
    [0.5, 0.0, 0.25, 0.25]
    """

    def __init__(
        self, x: tuple[float, float], y: tuple[float, float], bins: int = 32, tolerance: float = 0.0
    ) -> None:
        super().__init__((x[0], y[0]), (x[1], y[1]), bins, tolerance)
        self.mean_names = tuple(itertools.compress("xy", self._free))

    def encode(self, action: Floats) -> tuple[float, float]:
        return float(action[0]), float(action[1])

    def column_types(self, name: str) -> Mapping[str, type]:
        return {f"{name}_x": float, f"{name}_y": float}

    def columns(self, name: str, values: Sequence[Any]) -> dict[str, list[Any]]:
        return {
            column: [v[axis] if isinstance(v, tuple | list) else None for v in values]
            for axis, column in enumerate(self.column_types(name))
        }


class Rating(_Continuous):
    """The response type of a task in which a person sets a slider.

    An agent's action is a number on the scale, alone or in an array. Its belief is a probability
    for each of `bins` equal parts of the scale. People's ratings are stored exactly. The score is 1
    on the correct rating, and falls with distance like a Gaussian.

    Parameters
    ----------
    low
        The value at the left end of the scale.
    high
        The value at the right end.
    labels
        The words at the left and the right end.
    bins
        The number of parts into which a belief divides the scale.
    tolerance
        The distance at which a response scores 0.5. A closer response counts as correct. The
        default is a tenth of the scale.

    Examples
    --------
    >>> sure = cl.Rating(0, 100, labels=("not at all", "very much"))
    >>> sure.score([sure.check(60)], answer=sure.check(70))
    0.5
    """

    def __init__(
        self,
        low: float = 0.0,
        high: float = 100.0,
        labels: tuple[str, str] | None = None,
        bins: int = 20,
        tolerance: float = 0.0,
    ) -> None:
        super().__init__(low, high, bins, tolerance)
        self.mean_names = ("rating",)
        self.labels = labels or (f"{low:g}", f"{high:g}")

    def encode(self, action: Floats) -> Value:
        return float(np.ravel(action)[0])

    def column_types(self, name: str) -> Mapping[str, type]:
        return {name: float}

    def columns(self, name: str, values: Sequence[Value | None]) -> dict[str, list[Any]]:
        return {name: [float(v) if isinstance(v, int | float) else None for v in values]}

    def describe(self) -> dict[str, Any]:
        return super().describe() | {"labels": self.labels}
