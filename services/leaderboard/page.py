"""The leaderboard as one self-contained HTML page."""

from collections.abc import Iterator
from pathlib import Path

from caromlab.agents.bench.benchmark import Benchmark
from caromlab.agents.bench.boards import Standing
from caromlab.agents.data.studies import all_studies
from caromlab.agents.loading.fit_format import versions
from caromlab.agents.stats.bootstrap import RESAMPLES
from caromlab.services.leaderboard import charts, tables
from caromlab.services.leaderboard.document import LEAST_ALIKE
from caromlab.services.pages.page import (
    Block,
    Chart,
    Code,
    Details,
    Heading,
    Notice,
    Text,
    write_page,
)
from caromlab.services.reports.fit_tables import narrow


def write_leaderboard(result: Benchmark, path: Path) -> None:
    """Failures and a summary, then each suite."""
    blocks: list[Block] = [Notice(line) for line in [*tables.failure_lines(result), *result.notes]]
    traces = {(each.agent, each.traceback): None for each in result.failures if each.traceback}
    for agent, traceback in traces:
        blocks.append(Details(f"Where {agent} failed", [Code(traceback)]))
    if len(result.standings) > 1:
        blocks.append(tables.summary_table(result))
    for standing in tables.in_page_order(result):
        blocks.extend(_section(standing, result))
    stamp = ", ".join(f"{name} {version}" for name, version in versions().items())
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
    blocks += [
        Heading("Method"),
        Text(f"{tables.LEGEND} {method} Seeds: {seeds}. Versions: {stamp}."),
    ]
    write_page(path, "Leaderboard", blocks, f"How good, and how human: {', '.join(result.agents)}")


def _section(standing: Standing, result: Benchmark) -> Iterator[Block]:
    suite, named = standing.loaded.suite, result.agents
    yield Heading(suite.name)
    credit = f" Data: {all_studies()[suite.study].credit}." if suite.study else ""
    yield Text(f"{tables.size(standing)}. {suite.summary}{credit}")
    yield from map(Notice, tables.warnings(standing))
    for board in standing.boards:
        yield tables.board_table(standing, board)
        if standing.counts_simulations(board.track) and (
            svg := charts.costs(standing, board, named)
        ):
            yield Chart(svg, "Skill against the simulations spent. Up and to the left is better.")
    if agents := tables.agent_table(standing, result):
        yield agents
    marks = " Dotted lines mark people's own score, and the noise ceiling." * bool(suite.study)
    yield Chart(charts.ranking(standing, named), f"Lines are 95% intervals.{marks}")
    if suite.study:
        yield Details("Likeness to people", narrow(tables.likeness_table(standing)))
        yield Details("Share of the noise ceiling", narrow(tables.ceiling_table(standing)))
    yield Details("Task scores", [tables.skill_table(standing)])
    if standing.levels:
        yield Details("By difficulty", list(tables.difficulty_tables(standing)))
    if len(standing.entries) > 1:
        yield Details("Paired comparisons", narrow(tables.difference_table(standing)))
    for agent in named:
        if agent in standing.entries and (scenes := [*standing.least_alike(agent, LEAST_ALIKE)]):
            caption = f"The scenes on which {agent} differs most from people."
            yield Chart(charts.least_alike(standing, agent, scenes), _swaps(standing) + caption)


def _swaps(standing: Standing) -> str:
    if not (swap := standing.loaded.data.task.swap):
        return ""
    first, second = swap.pair
    return (
        f"While an agent plays, {first} and {second} trade places on half of the scenes, so that "
        "neither key pays by itself. Scenes and keys are drawn here in the original colours, so an "
        f"agent that always holds {first} is drawn holding {second} on a swapped scene. "
    )
