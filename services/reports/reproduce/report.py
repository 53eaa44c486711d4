"""Collect the results of a reproduction: our numbers beside the published ones, and figures."""

import math
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from matplotlib.figure import Figure

from caromlab.agents.data.analysis import measure_label
from caromlab.agents.data.csv_writer import write_csv
from caromlab.agents.stats.bootstrap import RESAMPLES, Estimate
from caromlab.envs.errors import count_of
from caromlab.envs.files.outputs import Permission, check_outputs, writing_folder
from caromlab.services.pages.html import blocks_html, write_page
from caromlab.services.pages.page import (
    Block,
    Chart,
    Details,
    Formatted,
    Heading,
    Notice,
    ResultTable,
    Text,
)
from caromlab.services.pages.svg import join
from caromlab.services.reports.reproduce.verdicts import Verdict

Published = Mapping[str, Mapping[tuple[str, str], str]]
"""What authors reported, digit for digit: by source, then by measure and model."""

PAGE, RESULTS = "report.html", "results.csv"


class Finding(NamedTuple):
    """One number that we computed. What was published is looked up by measure and model."""

    measure: str
    label: str
    model: str
    ours: Estimate | float | int
    ceiling: float = math.nan


def measured(
    measures: Iterable[str],
    estimates: Mapping[str, Mapping[str, Estimate]],
    ceilings: Mapping[str, float],
) -> list[Finding]:
    """Make a finding from each model's `estimate` of each measure that the data have."""
    return [
        Finding(name, measure_label(name), model, scores[name], ceilings.get(name, math.nan))
        for name in measures
        for model, scores in estimates.items()
        if name in scores
    ]


class Plot(NamedTuple):
    """The panels of a figure, with the numbers that they show."""

    panels: Sequence[Figure]
    columns: Mapping[str, Any]


def long_columns(parts: Iterable[Mapping[str, Any]]) -> dict[str, Any]:
    """Stack the columns of several panels. A single value is repeated down its panel."""
    return pl.concat(pl.DataFrame(part) for part in parts).to_dict()


@dataclass(repr=False)
class Reproduction:
    """The result of `reproduce`: a report of a paper's analyses on one data set.

    Read it with `verdicts`, `to_frame` and `limits`, and save it with `write`. A paper's module
    uses the other methods to build the report.
    """

    title: str
    subtitle: str
    published: Published
    blocks: list[Block] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    """Every number that was computed."""
    verdicts: list[Verdict] = field(default_factory=list)
    """The paper's main findings, each marked as held, not held or not testable here."""
    limits: list[str] = field(default_factory=list)
    """The analyses that the data did not allow, each with the reason."""
    _charts: dict[str, Chart] = field(default_factory=dict)
    _csvs: dict[str, Mapping[str, Any]] = field(default_factory=dict)

    def section(self, title: str, text: str) -> None:
        self.blocks += [Heading(title), Text(text)]

    def cannot(self, text: str) -> None:
        """Tell the reader that a part of the paper cannot be reproduced."""
        self.limits.append(text)
        self.blocks.append(Notice(text))

    def find(self, findings: Iterable[Finding], caption: str = "") -> None:
        found = list(findings)
        self.findings += found
        self.blocks.append(self._table(found, caption))

    def find_across(
        self, heading: str, columns: Mapping[str, Iterable[Finding]], caption: str
    ) -> None:
        """Like `find`, but with a row for each label, and published values after each column."""
        cells: dict[str, dict[str, object]] = {}
        for name, findings in columns.items():
            found = list(findings)
            self.findings += found
            cells[name] = {finding.label: finding.ours for finding in found}
            for finding in found:
                for source, value in self._published(finding.measure, finding.model).items():
                    cells.setdefault(f"{name}: {source}", {})[finding.label] = _quoted(value)
        labels = dict.fromkeys(label for column in cells.values() for label in column)
        rows = [[label, *(column.get(label, "") for column in cells.values())] for label in labels]
        self.blocks.append(ResultTable([heading, *cells], rows, caption))

    def ours(self, measure: str, model: str) -> Estimate:
        """Return the value that was computed for a measure and a model, or NaN if none was."""
        found = (f.ours for f in self.findings if (f.measure, f.model) == (measure, model))
        value = next(found, math.nan)
        return value if isinstance(value, Estimate) else Estimate(value, np.full(RESAMPLES, np.nan))

    def plot(self, name: str, draw: Callable[[], Plot], caption: str) -> None:
        self.blocks.append(self.chart(name, draw, caption))

    def chart(self, name: str, draw: Callable[[], Plot], caption: str) -> Chart:
        """Keep a figure that the caller places on the page. It is drawn when shown or saved."""
        self._charts[name] = Chart(partial(self._draw, name, draw), f"{caption} ({name}.svg, .csv)")
        return self._charts[name]

    def _draw(self, name: str, draw: Callable[[], Plot]) -> Sequence[Figure]:
        panels, self._csvs[name] = draw()
        return panels

    def _table(self, findings: list[Finding], caption: str = "") -> ResultTable:
        """Make a table of our values, the noise ceilings and each source's published values."""
        labels = [finding.label for finding in findings]
        columns: dict[str, list[Any]] = {
            "Measure": [Formatted(b, "" if a == b else b) for a, b in pairwise(["", *labels])],
            "Model": [finding.model for finding in findings],
            "Ours": [finding.ours for finding in findings],
        }
        if any(ceilings := ["" if math.isnan(f.ceiling) else f.ceiling for f in findings]):
            columns["Noise ceiling"] = ceilings
        for source, values in self.published.items():
            if any(cells := [values.get((f.measure, f.model), "") for f in findings]):
                columns[source] = list(map(_quoted, cells))
        return ResultTable(list(columns), list(zip(*columns.values(), strict=True)), caption, 2)

    def records(self) -> list[dict[str, Any]]:
        """Return the findings as plain values."""
        return [
            {"measure": measure, "model": model}
            | _plain(ours)
            | {"ceiling": ceiling, "published": self._published(measure, model)}
            for measure, _, model, ours, ceiling in self.findings
        ]

    def to_frame(self) -> pl.DataFrame:
        """Give a table of the results and the published values, as in results.csv."""
        records = self.records()
        columns = {key: [r[key] for r in records] for key in records[0] if key != "published"}
        for source in self.published:
            columns[source] = [_number(record["published"].get(source)) for record in records]
        return pl.DataFrame(columns, strict=False).fill_nan(None)

    def __repr__(self) -> str:
        counts = (
            f"{count_of(len(self.findings), 'result')}, {count_of(len(self._charts), 'figure')}"
        )
        return f"<Reproduction of {self.title:.100}; {counts}>"

    def _repr_html_(self) -> str:
        shown = [block for block in self.blocks if not isinstance(block, Details)]
        return blocks_html([Heading(self.title), Text(self.subtitle), *shown])

    def write(self, out: str | os.PathLike[str], overwrite: Permission = False) -> Path:
        """Save report.html, results.csv and the figures. Return the path of report.html."""
        folder = Path(out)
        stale = [file for file in _earlier_figures(folder) if file.stem not in self._charts]
        check_outputs(stale, overwrite)
        with writing_folder(folder, overwrite) as draft:
            write_csv(draft / RESULTS, self.to_frame())
            for name, chart in self._charts.items():
                svg = join(chart.panels)
                write_csv(draft / "figures" / f"{name}.csv", self._csvs[name])
                (draft / "figures" / f"{name}.svg").write_text(svg, encoding="utf-8")
            write_page(draft / PAGE, self.title, self.blocks, self.subtitle)
        for file in stale:
            file.unlink(missing_ok=True)
        return folder / PAGE

    def _published(self, measure: str, model: str) -> dict[str, str]:
        key = measure, model
        return {source: values[key] for source, values in self.published.items() if key in values}


def _earlier_figures(folder: Path) -> Iterator[Path]:
    """Yield the figure files of an earlier report, which could be mistaken for this one's."""
    if (page := folder / PAGE).is_file():
        for name in re.findall(rb"\((\w+)\.svg, \.csv\)</figcaption>", page.read_bytes()):
            for suffix in (".svg", ".csv"):
                yield folder / "figures" / (name.decode() + suffix)


def _plain(ours: Estimate | float) -> dict[str, float]:
    if isinstance(ours, Estimate):
        return {"ours": ours.value, "low": ours.low, "high": ours.high}
    return {"ours": ours, "low": math.nan, "high": math.nan}


def _quoted(printed: str) -> Formatted:
    """Make a cell for a published value. Pages show its exact text, and JSON has its numbers."""
    if ends := re.search(r"\[(.+), (.+)\]", printed):
        low, high = map(float, ends.groups())
        return Formatted({"value": _number(printed), "low": low, "high": high}, printed)
    return Formatted(_number(printed), printed)


def _number(printed: str | None) -> float:
    return float(printed.split()[0]) if printed else math.nan
