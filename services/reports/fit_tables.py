"""Fits as a JSON document and as tables, and what comparisons and recoveries share with them."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from caromlab.agents.data.analysis import measure_label
from caromlab.agents.data.levels import Level, level_text
from caromlab.agents.fitting.fit import Fit
from caromlab.agents.loading.fit_format import Criteria, FitFile, Intervals, PopulationFit
from caromlab.agents.stats.bootstrap import Estimate
from caromlab.agents.stats.people import Interval
from caromlab.envs.errors import count_of, listing
from caromlab.services.pages.page import ResultTable

Described = tuple[dict[str, Any], list[ResultTable]]

_WIDEST = 4


def intervals(estimates: Mapping[str, Estimate]) -> dict[str, dict[str, float]]:
    """Convert estimates and their intervals to plain values for JSON."""
    return {name: each.as_dict() for name, each in estimates.items()}


def narrow(table: ResultTable) -> list[ResultTable]:
    """Split a wide table into parts that fit a terminal. Each repeats the columns of names."""
    names = table.names
    count = len(table.columns) - names
    parts = np.array_split(np.arange(names, names + count), math.ceil(count / _WIDEST) or 1)
    return [
        ResultTable(
            [table.columns[i] for i in (*range(names), *part)],
            [[row[i] for i in (*range(names), *part)] for row in table.rows],
            table.caption if part is parts[-1] else "",
        )
        for part in parts
    ]


def describe_levels(by: Sequence[str], levels: Mapping[Level, Described]) -> Described:
    """Join the results of several levels.

    Tables with the same columns become one table, which gets a column for each label.
    """
    if not by:
        return levels[()]
    documents = [
        {"labels": dict(zip(by, level, strict=True))} | document
        for level, (document, _) in levels.items()
    ]
    rows: dict[tuple[str, ...], list[list[object]]] = defaultdict(list)
    captions: dict[tuple[str, ...], dict[str, None]] = defaultdict(dict)
    for level, (_, tables) in levels.items():
        for table in tables:
            columns = (*by, *table.columns)
            rows[columns] += [[*map(level_text, level), *row] for row in table.rows]
            captions[columns][table.caption] = None
    joined = [ResultTable(list(key), rows[key], "\n".join(captions[key]).strip()) for key in rows]
    return {"by": list(by), "levels": documents}, joined


def describe_fit(fit: Fit, out: Path) -> Described:
    file = fit.file
    document = msgspec.to_builtins(file)
    document |= {"fold_params": fit.fold_params, "at_limit": fit.at_limit, "out": str(out)}
    tables = [_parameter_table(fit), _score_table(file)]
    if file.likelihood:
        tables.append(_criteria_table(file, file.likelihood))
    if file.each_person:
        tables += [_population_table(file, file.each_person), *_people_tables(file.each_person)]
    last = tables.pop()
    return document, [*tables, last._replace(caption=f"{last.caption}\nWrote {out}".strip())]


def _parameter_table(fit: Fit) -> ResultTable:
    file = fit.file
    folds = [f"fold {number + 1}" for number in range(len(fit.fold_params))]
    rows = [
        [key, _cell(key, file.params, file.intervals), *(_cell(key, it) for it in fit.fold_params)]
        for key in file.fitted
    ]
    kind = "simulated " if file.simulated else ""
    count = count_of(len(file.people), f"{kind}person", f"{kind}people")
    people = f"{count} ({listing(file.people, 3)})" if file.people else f"all {kind}people"
    lines = [f"{file.agent}, fitted to {people} in {file.data}: {file.procedure}."]
    if fit.at_limit:
        lines.append(
            f"At the edge of its range, so the best may lie beyond: {name_all(fit.at_limit)}."
        )
    if file.likelihood:
        lines.append("Brackets are 95% intervals, for new people and new scenes.")
        lines.append(f"Parameters that the data cannot identify: {name_all(file.unidentified)}.")
    return ResultTable(["parameter", "fitted", *folds], rows, "\n".join(lines))


def _score_table(file: FitFile) -> ResultTable:
    columns = {"all scenes": (file.scores, file.score_intervals)}
    if file.cross_validated:
        columns["cross-validated"] = file.cross_validated, file.cross_validated_intervals
    rows = [
        [measure_label(key), *(_score(each[key], ends.get(key)) for each, ends in columns.values())]
        for key in file.scores
    ]
    caption = "Brackets are 95% intervals, from resampling scenes." * bool(file.score_intervals)
    return ResultTable(["measure", *columns], rows, caption)


def _criteria_table(file: FitFile, pooled: Criteria) -> ResultTable:
    fits = {"everyone alike": pooled}
    if file.each_person:
        fits["each person"] = file.each_person.likelihood
    rows: list[list[object]] = [
        [
            name,
            f"{it.log_likelihood:.1f}",
            it.parameters,
            it.trials,
            f"{it.aic:.1f}",
            f"{it.bic:.1f}",
        ]
        for name, it in fits.items()
    ]
    caption = "Lower AIC and BIC are better."
    if file.each_person:
        caption += " For each person, their own values are integrated out."
    return ResultTable(
        ["fit", "log likelihood", "parameters", "trials", "AIC", "BIC"], rows, caption
    )


def _population_table(file: FitFile, each: PopulationFit) -> ResultTable:
    rows = [
        [
            key,
            _cell(key, each.mean, each.intervals),
            f"{low:.3g} to {high:.3g}",
            f"{each.reliability[key]:.2f}",
        ]
        for key, (low, high) in each.spans.items()
    ]
    lines = [
        "Reliability is the share of the differences between people that their trials reveal.",
        f"Parameters that one person's data cannot identify: {name_all(each.unidentified)}.",
    ]
    if shared := [key for key in file.fitted if key not in each.mean]:
        lines.append(f"The same for everyone, so that simulations are shared: {name_all(shared)}.")
    columns = ["parameter", "population mean", "95% of people", "reliability"]
    return ResultTable(columns, rows, "\n".join(lines))


def _people_tables(each: PopulationFit) -> list[ResultTable]:
    values = [
        [name, *(_cell(key, it.params, it.intervals) for key in each.mean)]
        for name, it in each.people.items()
    ]
    fits: list[list[object]] = [
        [name, it.trials, f"{it.pooled_log_likelihood:.1f}", f"{it.log_likelihood:.1f}"]
        for name, it in each.people.items()
    ]
    caption = "Log likelihood on the fitted trials. For held-out trials, use caromlab compare."
    return [
        *narrow(ResultTable(["participant", *each.mean], values, "Each person's values.")),
        ResultTable(["participant", "trials", "everyone's values", "own values"], fits, caption),
    ]


def _cell(key: str, values: Mapping[str, Any], intervals: Intervals | None = None) -> str:
    ends = " [{:.3g}, {:.3g}]".format(*intervals[key]) if intervals else ""
    return f"{values[key]:.4g}{ends}"


def _score(value: float | None, ends: tuple[float, float] | None) -> object:
    return Interval(value, np.empty(0), ends) if value is not None and ends else value


def name_all(names: Sequence[str]) -> str:
    return ", ".join(names) or "none"
