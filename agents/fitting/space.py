"""The map between some of an agent's `Free` parameters and the unit cube."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from caromlab.agents.agent import Free
from caromlab.envs.arrays import Floats
from caromlab.envs.errors import InputError

Values = dict[str, Any]


class Space:
    """Some named parameters, each along one axis. `free` is as `free_parameters` gives it."""

    def __init__(self, free: Mapping[str, tuple[Free, type[Any]]], names: Iterable[str]) -> None:
        self.names = tuple(names)
        self._axes = [free[name] for name in self.names]
        for name, (span, _) in zip(self.names, self._axes, strict=True):
            if not (0 if span.log else -math.inf) < span.low < span.high < math.inf:
                raise InputError(f"{name}: {span} needs low < high, and 0 < low on a log scale")

    def __len__(self) -> int:
        return len(self.names)

    def steps(self, most: int | Floats) -> Floats:
        """Return each axis's step when it is cut into `most` parts, or into whole numbers."""
        whole = [span.high - span.low if kind is int else np.inf for span, kind in self._axes]
        return np.asarray(1 / np.clip(whole, 1.0, most))

    def intervals(self, point: Floats, reach: Floats) -> dict[str, tuple[float, float]]:
        """The parameters at this distance on either side of a point, within their ranges."""
        low, high = self.values(point - reach), self.values(point + reach)
        return {name: (low[name], high[name]) for name in self.names}

    def values(self, point: Floats) -> Values:
        """The parameters at a point."""
        values, shares = {}, np.clip(point, 0, 1).tolist()
        for name, (span, number), share in zip(self.names, self._axes, shares, strict=True):
            if span.log:
                value = span.low * (span.high / span.low) ** share
            else:
                value = span.low + (span.high - span.low) * share
            value = min(max(float(f"{value:.6g}"), span.low), span.high)
            values[name] = round(value) if number is int else float(value)
        return values

    def point(self, values: Mapping[str, Any]) -> Floats:
        """The point nearest to these parameters."""
        shares = []
        for name, (span, _) in zip(self.names, self._axes, strict=True):
            scale = math.log if span.log else float
            value = min(max(values[name], span.low), span.high)
            shares.append((scale(value) - scale(span.low)) / (scale(span.high) - scale(span.low)))
        return np.array(shares)
