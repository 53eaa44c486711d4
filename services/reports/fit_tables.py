"""Fits, recoveries and comparisons, each as a JSON document and as tables."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from caromlab.agents.data.analysis import get_analysis, measure_label
from caromlab.agents.data.levels import Level, level_text
from caromlab.agents.fitting.compare import Comparison
from caromlab.agents.fitting.fit import Fit
from caromlab.agents.fitting.recovery import Recovery
from caromlab.agents.loading.fit_format import versions
from caromlab.agents.stats.bootstrap import Estimate
from caromlab.agents.stats.measures import pearson
from caromlab.envs.errors import listing
from caromlab.services.pages.page import ResultTable

Described = tuple[dict[str, Any], list[ResultTable]]

_WIDEST = 4


def intervals(estimates: Mapping[str, Estimate]) -> dict[str, dict[str, float]]:
    """Estimates as JSON holds them."""
    return {name: each.as_dict() for name, each in estimates.items()}


def narrow(table: ResultTable, names: int = 1) -> list[ResultTable]:
    """A table of intervals in parts that fit a page, each starting with its columns of names."""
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
    """Join the results of several levels. Like tables become one, with a column for each label."""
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
    folds = [f"fold {number + 1}" for number in range(len(fit.fold_params))]
    rows = [
        [key, *(f"{each[key]:.4g}" for each in [file.params, *fit.fold_params])]
        for key in file.fitted
    ]
    who = "simulated people" if file.simulated else "people"
    people = (
        f"{len(file.people)} of the {who} ({listing(file.people, 3)})"
        if file.people
        else f"all {who}"
    )
    caption = f"{file.agent}, fitted to {people} in {file.data}: {file.procedure}."
    if fit.at_limit:
        caption += (
            f"\nAt the edge of its range, so the best may lie beyond: {listing(fit.at_limit)}."
        )
    columns = {"all scenes": file.scores} | (
        {"cross-validated": file.cross_validated} if folds else {}
    )
    scores = [
        [measure_label(key), *(each[key] for each in columns.values())] for key in file.scores
    ]
    return document, [
        ResultTable(["parameter", "fitted", *folds], rows, caption),
        ResultTable(["measure", *columns], scores, f"Wrote {out}"),
    ]


def describe_recovery(samples: Sequence[Recovery]) -> Described:
    correlations = dict.fromkeys(samples[0].true, math.nan)
    if len(samples) > 2:
        for key in correlations:
            correlations[key] = pearson(*zip(*((t[key], f[key]) for t, f in samples), strict=True))
    rows: list[list[object]] = [
        [str(number), *(f"{true[key]:.4g}, {fitted[key]:.4g}" for key in correlations)]
        for number, (true, fitted) in enumerate(samples, 1)
    ]
    rows.append(["r", *correlations.values()])
    document = {"samples": [each._asdict() for each in samples], "r": correlations}
    caption = "True and fitted values for each sample of simulated people, and their correlation."
    return document, [ResultTable(["sample", *correlations], rows, caption)]


def describe_comparison(comparison: Comparison, beside: Iterable[Comparison] = ()) -> Described:
    """The tables also have the measures of the comparisons `beside` it, so that they line up."""
    models, ceilings, data = comparison.models, comparison.ceilings, comparison.data
    folds = comparison.fold_of_scene
    document = {
        "data": data.name,
        "seed": comparison.seed,
        "versions": versions(),
        "fold_of_scene": dict(zip(data.scene_names(), folds.tolist(), strict=True)),
        "ceilings": ceilings,
        "models": [
            model._asdict()
            | {
                "scores": intervals(model.scores),
                "differences": intervals(comparison.differences(model)),
            }
            for model in models
        ],
    }
    scored = {key for each in (comparison, *beside) for key in each.models[0].scores}
    shown = [key for key in get_analysis(data.task.name).headline if key in scored]
    labels = [measure_label(key) for key in shown]
    scores: list[list[object]] = [[model.name, *map(model.scores.get, shown)] for model in models]
    scores.append(["noise ceiling", *(ceilings.get(key) for key in shown)])
    paired = [
        [model.name, model.against, *map(comparison.differences(model).get, shown)]
        for model in models
        if model.name != model.against
    ]
    caption = (
        f"{data.name}: held-out scenes of {folds.max() + 1} folds, with 95% intervals from "
        "resampling groups of related scenes. For an error, the ceiling is a floor."
    )
    fitted = [[model.name, model.procedure, ", ".join(model.unfitted)] for model in models]
    return document, [
        *narrow(ResultTable(["model", *labels], scores, caption)),
        *narrow(
            ResultTable(["model", "minus", *labels], paired, "Differences, paired by scene."), 2
        ),
        ResultTable(["model", "fitted inside each fold", "left at the agent's values"], fitted),
    ]
