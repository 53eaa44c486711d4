"""The report's part on results by condition."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl
from matplotlib.axes import Axes

from caromlab.agents.data.conditions import condition_name
from caromlab.agents.data.levels import Level, level_text, split_trials
from caromlab.agents.stats.people import People, difference, mean_of
from caromlab.envs.errors import listing
from caromlab.envs.task import get_task
from caromlab.services.pages.page import Block, Chart, Heading, Notice, ResultTable
from caromlab.services.pages.style import MODELS, NONE, new_figure, to_svg
from caromlab.services.records.columns import joined
from caromlab.services.records.summary import Summary
from caromlab.services.records.trials import CATCH

Results = dict[Level, dict[str, People]]

_CORRECT, _SCORE, _RT, _MISSED = "Correct (%)", "Score", "RT (s)", "No response (%)"
_MOST_DRAWN, _PANELS_IN_A_ROW = 24, 4
_SHOWN_TO_ALL = ("condition", "hook", "time_limit_s")


def results_section(summaries: Sequence[Summary], by: Sequence[str]) -> Iterator[Block]:
    """Tasks are kept apart, and so are simulated people from real ones."""
    everyone = joined(_trials(summary, by) for summary in summaries)
    split_trials(everyone.clear(), by)  # A label that only some of them have is no mistake.
    means = list(dict.fromkeys(name for summary in summaries for name in summary.measures))
    if everyone.is_empty():
        yield Notice(f"No trial counts, so there are no results by {', '.join(by)}.")
    for (task, simulated), trials in everyone.partition_by(
        "task", "simulated", as_dict=True
    ).items():
        yield Heading(
            f"Results by {', '.join(by)}: {task}" + ", simulated participants" * simulated
        )
        levels = split_trials(trials, by)
        yield from _pooling(levels)
        names = _measures(trials, means)
        results = {level: {n: _people(rows, n) for n in names} for level, rows in levels.items()}
        yield _means(by, levels, results)
        if len(results) <= _MOST_DRAWN:
            caption = "Each grey point is a person. Blue marks are means, with their intervals."
            yield Chart(_figure(by, results, names), caption)
        if len(results) > 1:
            yield _differences(by, results)


def _trials(summary: Summary, by: Sequence[str]) -> pl.DataFrame:
    """Unanswered trials are among them. Practice and catch trials are only if `by` names those."""
    session = summary.session
    used = [
        bool(t.task)
        and t.ran_as_planned
        and ("practice" in by or not t.practice)
        and (CATCH in by or not t.catch)
        for t in session.trials
    ]
    task = session.task
    names = [
        (condition_name(task, t.condition) or next(iter(task.conditions), "default"))
        if task
        else ""
        for t in session.trials
    ]
    person = pl.lit(session.person(summary.path), pl.String)
    trials = summary.trials.with_columns(
        participant=person, condition=pl.Series(names, dtype=pl.String)
    )
    return trials.filter(pl.Series(used, dtype=pl.Boolean))


def _pooling(levels: dict[Level, pl.DataFrame]) -> Iterator[Notice]:
    mixed = [
        name
        for name in _SHOWN_TO_ALL
        if any(name in rows and rows[name].n_unique() > 1 for rows in levels.values())
    ]
    if mixed:
        yield Notice(f"These rows pool trials that differ in {listing(mixed)}; see --by.")


def _measures(trials: pl.DataFrame, means: Sequence[str]) -> list[str]:
    """A choice's score only repeats the share that is correct."""
    scored = get_task(trials["task"][0]).response.score_name == "score"
    numeric = [name for name in means if trials[name].dtype.is_numeric() and trials[name].count()]
    missed = trials["correct"].has_nulls()
    return [_CORRECT, *[_SCORE] * scored, _RT, *[_MISSED] * missed, *numeric]


def _people(trials: pl.DataFrame, measure: str) -> People:
    correct = trials["correct"]
    own = {_CORRECT: 100 * correct.cast(float), _MISSED: 100 * correct.is_null().cast(float)}
    own |= {_SCORE: trials["score"], _RT: trials["rt_s"]}
    values = own[measure] if measure in own else trials[measure]
    frame = pl.DataFrame({"person": trials["participant"], "value": values}).drop_nulls()
    people = frame.group_by("person", maintain_order=True)
    return dict((people.median() if measure == _RT else people.mean()).rows())


def _means(by: Sequence[str], levels: dict[Level, pl.DataFrame], results: Results) -> ResultTable:
    rows = [
        (
            *map(level_text, level),
            *(trials["participant"].n_unique(), trials["correct"].count()),
            *(mean_of(people, _range(name)) for name, people in results[level].items()),
        )
        for level, trials in levels.items()
    ]
    return ResultTable(
        (*by, "People", "Trials", *next(iter(results.values()))),
        rows,
        "Each person counts once, with their mean, or their median response time. Brackets hold 95%"
        " t intervals over people. Trials without a response count only in “No response”.",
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
    )


def _figure(by: Sequence[str], results: Results, names: Sequence[str]) -> str:
    rows = math.ceil(len(names) / _PANELS_IN_A_ROW)
    figure = new_figure(height_in=rows * (0.9 + 0.3 * len(results)))
    grid = figure.subplots(rows, math.ceil(len(names) / rows), sharey=True, squeeze=False)
    for axes, name in zip(grid.flat, names, strict=False):
        _panel(axes, name, [each[name] for each in results.values()])
    for axes in grid.flat[len(names) :]:
        axes.remove()
    grid[0, 0].set_yticks(range(len(results)), [_name(level)[:40] for level in results])
    grid[0, 0].set(ylim=(len(results) - 0.5, -0.5), ylabel=", ".join(by)[:40])
    return to_svg(figure)


def _panel(axes: Axes, name: str, levels: Sequence[People]) -> None:
    axes.set_xlabel(name[:40])
    for row, people in enumerate(levels):
        mean, spread = mean_of(people, _range(name)), np.linspace(0.15, 0.35, len(people))
        axes.plot(list(people.values()), row + spread, "o", color=NONE, ms=2.5)
        axes.plot([mean.low, mean.high], [row, row], color=MODELS[0])
        axes.plot(mean.value, row, "o", color=MODELS[0], ms=4.5)


def _range(measure: str) -> tuple[float, float]:
    ranges = {_CORRECT: (0, 100), _MISSED: (0, 100), _RT: (0, math.inf)}
    return ranges.get(measure, (-math.inf, math.inf))


def _name(level: Level) -> str:
    return ", ".join(map(level_text, level))
