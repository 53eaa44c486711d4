"""Results as polars frames, and their display in a notebook."""

import html
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from caromlab.agents.stats.bootstrap import Estimate

if TYPE_CHECKING:
    import polars as pl

_ROWS_SHOWN = 100


class Tabular(ABC):
    """A result that is a table. A notebook shows its `repr`, and then the table."""

    @abstractmethod
    def to_frame(self) -> "pl.DataFrame": ...

    def _repr_html_(self) -> str:
        import polars as pl

        with pl.Config(tbl_rows=_ROWS_SHOWN, float_precision=3, fmt_str_lengths=80):
            return f"<p>{html.escape(repr(self))}</p>{self.to_frame()._repr_html_()}"


def estimate_frame(
    names: Iterable[str], groups: Iterable[tuple[Any, Mapping[str, Estimate], Mapping[str, float]]]
) -> "pl.DataFrame":
    """A row for each measure of each group, given the group's names, estimates and ceilings."""
    import polars as pl

    rows = [
        (*keys, measure, each.value, each.low, each.high, ceilings.get(measure))
        for keys, estimates, ceilings in groups
        for measure, each in estimates.items()
    ]
    schema: dict[str, type] = dict.fromkeys([*names, "measure"], str)
    schema |= dict.fromkeys(["value", "low", "high", "ceiling"], float)
    return pl.DataFrame(rows, schema, orient="row").fill_nan(None)
