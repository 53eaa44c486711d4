"""The leaderboard as one self-contained HTML page."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from caromlab.agents.bench.benchmark import Benchmark
from caromlab.agents.bench.boards import Board, Standing
from caromlab.agents.data.studies import all_studies
from caromlab.agents.loading.fit_format import versions_text
from caromlab.agents.stats.bootstrap import RESAMPLES
from caromlab.services.leaderboard import tables
from caromlab.services.pages.html import write_page
from caromlab.services.pages.page import (
    Block,
    Chart,
    Code,
    Details,
    Heading,
    Notice,
    Text,
)

LEAST_ALIKE = 4


def write_leaderboard(result: Benchmark, path: Path) -> None:
    subtitle = f"Skill, and likeness to people, of {', '.join(result.agents)}"
    write_page(path, "Leaderboard", page_blocks(result), subtitle)


def page_blocks(result: Benchmark) -> list[Block]:
    """Return the contents of the page: failures and a summary, then each suite."""
    blocks: list[Block] = [Notice(line) for line in [*tables.failure_lines(result), *result.notes]]
    traces = {(each.agent, each.traceback): None for each in result.failures if each.traceback}
    for agent, traceback in traces:
        blocks.append(Details(f"Where {agent} failed", [Code(traceback)]))
    if len(result.standings) > 1:
        blocks.append(tables.summary_table(result))
    for standing in tables.in_page_order(result):
        blocks.extend(_section(standing, result))
    seeds = ", ".join(map(str, result.seeds))
    method = (
        f"Brackets are 95% intervals from {RESAMPLES:,} resamples of groups of related scenes. A "
        "dash is a figure that is undefined, such as the correlation of a constant, or one for "
        "which the agent left out a scene. A blind guess knows only the time and the question. "
        "A cross-validated agent answered each scene with parameters fitted to other scenes. An "
        "invalid answer counts as no key where keys are held, and otherwise as an even guess. "
        "Agents report their own simulations and tuning; one that reports no simulations counts as "
        "the most costly."
    )
    return [
        *blocks,
        Heading("Method"),
        Text(f"{method} Seeds: {seeds}. Versions: {versions_text()}."),
    ]


def _section(standing: Standing, result: Benchmark) -> Iterator[Block]:
    suite, named = standing.loaded.suite, result.agents
    yield Heading(suite.name)
    credit = f" Data: {all_studies()[suite.study].credit}." if suite.study else ""
    yield Text(f"{tables.size(standing)}. {suite.summary}{credit}")
    yield Text(tables.LEGEND)
    yield from map(Notice, tables.warnings(standing))
    for board in standing.boards:
        yield tables.board_table(standing, board)
        if standing.counts_simulations(board.track) and len(costs := _costs(standing, board)) > 1:
            caption = "Skill against the simulations spent. Up and to the left is better."
            yield _chart(caption, "costs", costs, standing.ranked_by, named)
    if agents := tables.agent_table(standing, result):
        yield agents
    marks = " Dotted lines mark people's own score, and the noise ceiling." * bool(suite.study)
    yield _chart(f"Lines are 95% intervals.{marks}", "ranking", standing, named)
    if suite.study:
        yield Details("Likeness to people", [tables.likeness_table(standing)])
        yield Details("Share of the noise ceiling", [tables.ceiling_table(standing)])
    yield Details("Task scores", [tables.skill_table(standing)])
    if standing.levels:
        yield Details("By difficulty", list(tables.difficulty_tables(standing)))
    if len(standing.entries) > 1:
        yield Details("Paired comparisons", [tables.difference_table(standing)])
    for agent in named:
        if agent in standing.entries and (scenes := [*standing.least_alike(agent, LEAST_ALIKE)]):
            caption = f"The scenes on which {agent} differs most from people."
            yield _chart(_swaps(standing) + caption, "least_alike", standing, agent, scenes)


def _chart(caption: str, function: str, *arguments: object) -> Chart:
    """Make a chart with a function of `charts`. Matplotlib is loaded only if it is drawn."""

    def draw() -> Any:
        from caromlab.services.leaderboard import charts

        return getattr(charts, function)(*arguments)

    return Chart(draw, caption)


def _costs(standing: Standing, board: Board) -> dict[str, tuple[float, float]]:
    """List the simulations and the skill of each agent that reports its simulations."""
    key, skills = standing.ranked_by, {a: standing.entries[a].skill for a in board.places}
    points = {a: (s["simulations"].value, s[key].value) for a, s in skills.items()}
    return {agent: at for agent, at in points.items() if math.isfinite(sum(at))}


def _swaps(standing: Standing) -> str:
    if not (swap := standing.loaded.data.task.swap):
        return ""
    first, second = swap.pair
    return (
        f"While an agent plays, {first} and {second} trade places on half of the scenes, so that "
        "neither key pays by itself. Scenes and keys are drawn here in the original colours, so an "
        f"agent that always holds {first} is drawn holding {second} on a swapped scene. "
    )
