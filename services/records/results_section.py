"""The section of a session report that gives the results by condition or label."""

import math
from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from caromlab.agents.data.conditions import condition_name
from caromlab.agents.data.levels import Level, level_text, split_trials
from caromlab.agents.stats.people import People, difference, mean_of
from caromlab.envs.arrays import Floats
from caromlab.envs.errors import listing
from caromlab.envs.task import get_task
from caromlab.services.pages.page import Block, Chart, Formatted, Heading, Notice, ResultTable
from caromlab.services.pages.panels import figures_of, named_rows
from caromlab.services.pages.style import MODELS, NONE
from caromlab.services.records.columns import joined
from caromlab.services.records.model_section import named_models
from caromlab.services.records.pursuit import PURSUIT_COLUMNS
from caromlab.services.records.summary import Summary
from caromlab.services.records.trials import TrialRecord
from caromlab.services.rig.study.steps import CATCH

Levels = dict[Level, pl.DataFrame]
Results = dict[Level, dict[str, People]]
Losses = dict[str, dict[int, float]]
"""For each column's name, a model's log loss on each trial, by the trial's `id`."""

_CORRECT, _SCORE, _RT, _MISSED = "Correct (%)", "Score", "RT (s)", "No response (%)"
_EYES = [name for name in PURSUIT_COLUMNS if not name.endswith("_share")]
_MOST_DRAWN = 24
_KEPT_APART_ELSEWHERE = ("condition", "hook_and_limit")


def results_section(summaries: Sequence[Summary], by: Sequence[str]) -> Iterator[Block]:
    """Tasks are kept apart, and so are simulated people from real ones."""
    losses = _losses(summaries)
    everyone = joined(_trials(summary, by, losses) for summary in summaries)
    split_trials(everyone.clear(), by)  # A label that only some of them have is no mistake.
    means = list(dict.fromkeys(name for summary in summaries for name in summary.measures))
    if everyone.is_empty():
        yield Notice(f"No trial counts, so there are no results by {', '.join(by)}.")
    populations = everyone.partition_by("task", "simulated", as_dict=True)
    for (task, simulated), trials in populations.items():
        who = task + ", simulated participants" * simulated
        yield Heading(f"Results by {', '.join(by)}: {who}")
        groups = [_measures(trials, means), *(_measured(trials, g) for g in (_EYES, [*losses]))]
        yield from _results(split_trials(trials, by), by, groups)


def _results(levels: Levels, by: Sequence[str], groups: list[list[str]]) -> Iterator[Block]:
    """Each group of measures has its own tables. The first is also drawn."""
    yield from _pooling(levels)
    for names in filter(None, groups):
        results = {level: {n: _people(rows, n) for n in names} for level, rows in levels.items()}
        yield _means(by, levels, results)
        if names is groups[0] and len(results) <= _MOST_DRAWN:
            caption = f"Results by {', '.join(by)}. Each grey point is a person. "
            caption += "Blue marks are means, with their 95% intervals."
            yield Chart(partial(_figure, results, names), caption)
        if len(results) > 1:
            yield _differences(by, results)


def _trials(summary: Summary, by: Sequence[str], losses: Losses) -> pl.DataFrame:
    """A recording's rows of `trials`, with the person and the condition as analyses name them.

    Gaze that was not a live eye's is left out for real people, so that nothing pools the two.
    """
    trials = summary.session.trials
    columns = [
        pl.Series("participant", [summary.session.person(summary.path)] * len(trials), pl.String),
        pl.Series("condition", list(map(_condition, trials)), pl.String),
        *(pl.Series(k, [v.get(id(t)) for t in trials], pl.Float64) for k, v in losses.items()),
    ]
    if summary.session.gaze_simulated and not summary.session.simulated:
        columns += [pl.Series(name, [None] * len(trials), pl.Float64) for name in _EYES]
    used = pl.Series([_is_used(trial, by) for trial in trials], dtype=pl.Boolean)
    return summary.trials.with_columns(columns).filter(used)


def _is_used(trial: TrialRecord, by: Sequence[str]) -> bool:
    """Whether a trial enters the results. Practice and catch trials do only if `by` names them."""
    unasked = (trial.practice and "practice" not in by) or (trial.catch and CATCH not in by)
    return trial.task is not None and trial.ran_as_planned and not unasked


def _condition(trial: TrialRecord) -> str | None:
    if (task := trial.task) is None:
        return None
    return condition_name(task, trial.condition) or next(iter(task.conditions), "default")


def _losses(summaries: Sequence[Summary]) -> Losses:
    """Different models that share a name are left out, so that they are not pooled."""
    return {
        f"Log loss of {name}": {id(c.trial): float(c.losses.mean()) for c in model.comparisons}
        for name, models in named_models(summaries).items()
        if len(models) == 1
        for model in models.values()
    }


def _pooling(levels: Levels) -> Iterator[Notice]:
    mixed = [
        name
        for name in _KEPT_APART_ELSEWHERE
        if any(name in rows and rows[name].n_unique() > 1 for rows in levels.values())
    ]
    if mixed:
        yield Notice(f"These rows pool trials that differ in {listing(mixed)}; see --by.")


def _measures(trials: pl.DataFrame, means: Sequence[str]) -> list[str]:
    """List the measures to show. The score of a choice is left out, since it equals accuracy."""
    scored = get_task(trials["task"][0]).response.score_name == "score"
    missed = trials["correct"].has_nulls()
    return [_CORRECT, *[_SCORE] * scored, _RT, *[_MISSED] * missed, *_measured(trials, means)]


def _measured(trials: pl.DataFrame, names: Sequence[str]) -> list[str]:
    return [name for name in names if trials[name].dtype.is_numeric() and trials[name].count()]


def _people(trials: pl.DataFrame, measure: str) -> People:
    correct = trials["correct"]
    own = {_CORRECT: 100 * correct.cast(float), _MISSED: 100 * correct.is_null().cast(float)}
    own |= {_SCORE: trials["score"], _RT: trials["rt_s"]}
    values = own[measure] if measure in own else trials[measure]
    frame = pl.DataFrame({"person": trials["participant"], "value": values}).drop_nulls()
    people = frame.group_by("person", maintain_order=True)
    return dict((people.median() if measure == _RT else people.mean()).rows())


def _means(by: Sequence[str], levels: Levels, results: Results) -> ResultTable:
    rows = [
        (
            *(Formatted(value, level_text(value)) for value in level),
            *(trials["participant"].n_unique(), trials["correct"].count()),
            *(mean_of(people, _range(name)) for name, people in results[level].items()),
        )
        for level, trials in levels.items()
    ]
    return ResultTable(
        (*by, "People", "Trials", *next(iter(results.values()))),
        rows,
        "Each person counts once, with their mean, or their median response time. Brackets hold 95%"
        " t intervals over people. Trials are those with a response.",
        names=len(by),
    )


def _differences(by: Sequence[str], results: Results) -> ResultTable:
    (first, baseline), *others = results.items()
    rows = [
        (_name(level), _name(first), *(difference(own[name], baseline[name]) for name in own))
        for level, own in others
    ]
    return ResultTable(
        (", ".join(by), "Minus", *baseline),
        rows,
        "Differences from the first row, with 95% intervals. They are paired, over the people who"
        " are in both rows, unless most people are in only one. None is corrected for the others.",
        names=2,
    )


def _figure(results: Results, names: Sequence[str]) -> list[Figure]:
    row, y = named_rows(map(_name, results), names)
    for axes, name in zip(row, names, strict=True):
        _panel(axes, name, [each[name] for each in results.values()], y)
    return figures_of(row)


def _panel(axes: Axes, name: str, levels: Sequence[People], rows: Floats) -> None:
    for y, people in zip(rows, levels, strict=True):
        mean, spread = mean_of(people, _range(name)), np.linspace(0.3, 0.65, len(people))
        axes.plot(list(people.values()), y + spread, "o", color=NONE, ms=2.5)
        axes.plot([mean.low, mean.high], [y, y], color=MODELS[0])
        axes.plot(mean.value, y, "o", color=MODELS[0], ms=4.5)


def _range(measure: str) -> tuple[float, float]:
    ranges = {_CORRECT: (0, 100), _MISSED: (0, 100), _RT: (0, math.inf)}
    return ranges.get(measure, (-math.inf, math.inf))


def _name(level: Level) -> str:
    return ", ".join(map(level_text, level))
