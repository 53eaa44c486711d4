"""Comparisons of models, as a JSON document and as tables."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

from caromlab.agents.data.analysis import get_analysis, measure_label
from caromlab.agents.fitting.compare import POOLED, Comparison
from caromlab.agents.fitting.likelihoods import LOG_LIKELIHOOD
from caromlab.agents.fitting.per_level import PerLevel
from caromlab.agents.loading.fit_format import versions
from caromlab.services.pages.page import Formatted, ResultTable
from caromlab.services.reports.fit_tables import (
    Described,
    describe_levels,
    intervals,
    name_all,
    narrow,
)


def describe_comparisons(found: PerLevel[Comparison]) -> Described:
    """Describe the comparison of each level, as a JSON document and as tables.

    Every level's tables have the measures of all levels, so that their columns line up.
    """
    described = {
        level: (_document(each), _tables(each, found.values()))
        for level, each in found.levels.items()
    }
    return describe_levels(found.by, described)


def ranking_table(comparison: Comparison) -> ResultTable:
    ranked, own = comparison.ranking(), comparison.each_person
    rows: list[list[object]] = []
    for rank, model in enumerate(ranked, 1):
        score = model.scores[LOG_LIKELIHOOD]
        behind = score - ranked[0].scores[LOG_LIKELIHOOD] if rank > 1 else None
        rows.append(
            [rank, model.name, score, behind, *([score - model.scores[POOLED]] if own else [])]
        )
    columns = ["rank", "model", "held-out log likelihood", "minus the first"]
    caption = (
        "Higher is better. Each model's lapse rate is fitted inside each fold too. Values that are "
        "not refitted, such as a shipped prior, flatter a model if they came from these data."
    )
    if own:
        columns.append("gain from each person's own values")
    return ResultTable(columns, rows, caption, names=2)


def score_table(comparison: Comparison, beside: Iterable[Comparison] = ()) -> ResultTable:
    shown, models = _measures(comparison, beside), comparison.ranking()
    rows: list[list[object]] = [[model.name, *map(model.scores.get, shown)] for model in models]
    rows.append(["noise ceiling", *map(comparison.ceilings.get, shown)])
    caption = (
        f"{comparison.data.name}: held-out scenes of {comparison.fold_of_scene.max() + 1} folds, "
        "with 95% intervals from resampling groups of related scenes. The noise ceiling is the "
        "score of a perfect model; for an error, it is the lowest that can be expected."
    )
    return ResultTable(["model", *map(measure_label, shown)], rows, caption)


def difference_table(comparison: Comparison, beside: Iterable[Comparison] = ()) -> ResultTable:
    shown = [LOG_LIKELIHOOD, *_measures(comparison, beside)]
    rows = [
        [model.name, model.against, *map(comparison.differences(model).get, shown)]
        for model in comparison.ranking()
        if model.name != model.against
    ]
    columns = ["model", "minus", *map(measure_label, shown)]
    return ResultTable(columns, rows, "The differences between models, paired by scene.", names=2)


def people_table(comparison: Comparison) -> ResultTable:
    """Make a table of each model's held-out log likelihood for each person."""
    ranked, best = comparison.ranking(), comparison.best_for_each()
    rows: list[list[object]] = [
        [who, *(Formatted(it.people[who], f"{it.people[who]:.1f}") for it in ranked), name]
        for who, name in best.items()
    ]
    wins = ", ".join(f"{name} for {n}" for name, n in Counter(best.values()).most_common())
    caption = f"Each person's held-out log likelihood. The best model is {wins}."
    return ResultTable(["participant", *(model.name for model in ranked), "best"], rows, caption)


def procedure_table(comparison: Comparison) -> ResultTable:
    columns = ["model", "fitted inside each fold", "left at the agent's values"]
    rows = [[it.name, it.procedure, ", ".join(it.unfitted)] for it in comparison.ranking()]
    return ResultTable(columns, rows)


def unidentified_table(comparison: Comparison) -> ResultTable:
    rows = [[model.name, name_all(model.unidentified)] for model in comparison.ranking()]
    return ResultTable(["model", "the data cannot identify, for one person"], rows)


def _tables(comparison: Comparison, beside: Iterable[Comparison]) -> list[ResultTable]:
    each = (people_table, unidentified_table) if comparison.each_person else ()
    differences = difference_table(comparison, beside)
    return [
        ranking_table(comparison),
        *narrow(score_table(comparison, beside)),
        *(narrow(differences) if differences.rows else ()),
        *(table(comparison) for table in (*each, procedure_table)),
    ]


def _measures(comparison: Comparison, beside: Iterable[Comparison]) -> list[str]:
    scored = {key for each in (comparison, *beside) for key in each.models[0].scores}
    return [key for key in get_analysis(comparison.data.task.name).headline if key in scored]


def _document(comparison: Comparison) -> dict[str, Any]:
    data, ranking = comparison.data, [model.name for model in comparison.ranking()]
    folds = comparison.fold_of_scene.tolist()
    return {
        "data": data.name,
        "seed": comparison.seed,
        "each_person": comparison.each_person,
        "versions": versions(),
        "fold_of_scene": dict(zip(data.scene_names(), folds, strict=True)),
        "ceilings": comparison.ceilings,
        "ranking": ranking,
        "best_for_each": comparison.best_for_each(),
        "models": [
            model._asdict()
            | {
                "scores": intervals(model.scores),
                "differences": intervals(comparison.differences(model)),
            }
            for model in comparison.models
        ],
    }
