"""The map between some of an agent's `Free` parameters and the unit cube."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from caromlab.agents.loading.parameters import free_parameters
from caromlab.envs.arrays import Floats
from caromlab.envs.errors import InputError

Values = dict[str, Any]


class Space:
    """The named parameters of a parameter type, each along one axis."""

    def __init__(self, kind: type[Any], names: Iterable[str]) -> None:
        free = free_parameters(kind)
        self.names = tuple(names)
        self._axes = [free[name] for name in self.names]
        for name, (span, _) in zip(self.names, self._axes, strict=True):
            if not (0 if span.log else -math.inf) < span.low < span.high < math.inf:
                raise InputError(f"{name}: {span} needs low < high, and 0 < low on a log scale")

    def __len__(self) -> int:
        return len(self.names)

    def values(self, point: Floats) -> Values:
        """The parameters at a point."""
        values = {}
        for name, (span, number), share in zip(self.names, self._axes, point.tolist(), strict=True):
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
