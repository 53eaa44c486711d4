"""A reproduction as it is collected: findings beside published values, and figures."""

import math
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl
from matplotlib.figure import Figure

from caromlab.agents.data.analysis import measure_label
from caromlab.agents.data.csv_writer import write_csv
from caromlab.agents.stats.bootstrap import Estimate
from caromlab.envs.files.outputs import Permission, check_outputs, writing_folder
from caromlab.services.pages.page import (
    Block,
    Chart,
    Details,
    Heading,
    Notice,
    ResultTable,
    Text,
    blocks_html,
    write_page,
)
from caromlab.services.pages.style import to_svg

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
    """Findings for those of `measures` that the data have, from each model's `estimate`."""
    return [
        Finding(name, measure_label(name), model, scores[name], ceilings.get(name, math.nan))
        for name in measures
        for model, scores in estimates.items()
        if name in scores
    ]


class Plot(NamedTuple):
    """A figure, with the numbers that it shows."""

    figure: Figure
    columns: Mapping[str, Any]


def long_columns(parts: Iterable[Mapping[str, Any]]) -> dict[str, Any]:
    """Stack the columns of several panels. A single value is repeated down its panel."""
    return pl.concat(pl.DataFrame(part) for part in parts).to_dict()


@dataclass(repr=False)
class Reproduction:
    """A paper's analyses of one data set. The paper's module adds to it, section by section."""

    title: str
    subtitle: str
    published: Published
    blocks: list[Block] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    limits: list[str] = field(default_factory=list)
    """What could not be reproduced, and why."""
    _svgs: dict[str, str] = field(default_factory=dict)
    _csvs: dict[str, Mapping[str, Any]] = field(default_factory=dict)

    def section(self, title: str, text: str) -> None:
        self.blocks += [Heading(title), Text(text)]

    def cannot(self, text: str) -> None:
        """Say what cannot be reproduced."""
        self.limits.append(text)
        self.blocks.append(Notice(text))

    def find(self, findings: Iterable[Finding], caption: str = "") -> None:
        found = list(findings)
        self.findings += found
        self.blocks.append(self._table(found, caption))

    def find_across(
        self, heading: str, columns: Mapping[str, Iterable[Finding]], caption: str
    ) -> None:
        """As `find`, with a row for each label, and the published values after each column."""
        cells: dict[str, dict[str, object]] = {}
        for name, findings in columns.items():
            found = list(findings)
            self.findings += found
            cells[name] = {finding.label: finding.ours for finding in found}
            for finding in found:
                for source, value in self._published(finding.measure, finding.model).items():
                    cells.setdefault(f"{name}: {source}", {})[finding.label] = value
        labels = dict.fromkeys(label for column in cells.values() for label in column)
        rows = [[label, *(column.get(label, "") for column in cells.values())] for label in labels]
        self.blocks.append(ResultTable([heading, *cells], rows, caption))

    def plot(self, name: str, plot: Plot, caption: str) -> None:
        self.blocks.append(self.chart(name, plot, caption))

    def chart(self, name: str, plot: Plot, caption: str) -> Chart:
        """Keep a figure for saving, and leave it to the caller to place it on the page."""
        self._svgs[name], self._csvs[name] = to_svg(plot.figure), plot.columns
        return Chart(self._svgs[name], f"{caption} ({name}.svg, .csv)")

    def _table(self, findings: list[Finding], caption: str = "") -> ResultTable:
        """Ours, the ceiling, and a column for each source that published any of the findings."""
        labels = [finding.label for finding in findings]
        columns: dict[str, list[Any]] = {
            "Measure": ["" if a == b else b for a, b in pairwise(["", *labels])],
            "Model": [finding.model for finding in findings],
            "Ours": [finding.ours for finding in findings],
        }
        if any(ceilings := ["" if math.isnan(f.ceiling) else f.ceiling for f in findings]):
            columns["Noise ceiling"] = ceilings
        for source, values in self.published.items():
            if any(cells := [values.get((f.measure, f.model), "") for f in findings]):
                columns[source] = cells
        return ResultTable(list(columns), list(zip(*columns.values(), strict=True)), caption)

    def records(self) -> list[dict[str, Any]]:
        """The findings as plain values."""
        return [
            {"measure": measure, "model": model}
            | _plain(ours)
            | {"ceiling": ceiling, "published": self._published(measure, model)}
            for measure, _, model, ours, ceiling in self.findings
        ]

    def to_frame(self) -> pl.DataFrame:
        """The findings, with a column for each published source, as in results.csv."""
        records = self.records()
        columns = {key: [r[key] for r in records] for key in records[0] if key != "published"}
        for source in self.published:
            columns[source] = [_number(record["published"].get(source)) for record in records]
        return pl.DataFrame(columns, strict=False).fill_nan(None)

    def __repr__(self) -> str:
        counts = f"{len(self.findings)} findings, {len(self._svgs)} figures"
        return f"<Reproduction of {self.title:.100}; {counts}>"

    def _repr_html_(self) -> str:
        shown = [block for block in self.blocks if not isinstance(block, Details)]
        return blocks_html([Heading(self.title), Text(self.subtitle), *shown])

    def write(self, out: str | os.PathLike[str], overwrite: Permission = False) -> Path:
        """Write report.html, results.csv and each figure as SVG and CSV. Returns the page."""
        folder = Path(out)
        stale = [file for file in _earlier_figures(folder) if file.stem not in self._svgs]
        check_outputs(stale, overwrite)
        with writing_folder(folder, overwrite) as draft:
            write_csv(draft / RESULTS, self.to_frame())
            for name, svg in self._svgs.items():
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
    """Those that an earlier report names, which could pass for results of this one."""
    if (page := folder / PAGE).is_file():
        for name in re.findall(rb"\((\w+)\.svg, \.csv\)</figcaption>", page.read_bytes()):
            for suffix in (".svg", ".csv"):
                yield folder / "figures" / (name.decode() + suffix)


def _plain(ours: Estimate | float) -> dict[str, float]:
    if isinstance(ours, Estimate):
        return {"ours": ours.value, "low": ours.low, "high": ours.high}
    return {"ours": ours, "low": math.nan, "high": math.nan}


def _number(printed: str | None) -> float:
    return float(printed.split()[0]) if printed else math.nan
