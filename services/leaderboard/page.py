"""The leaderboard as one self-contained HTML page."""

from collections.abc import Iterator
from pathlib import Path

from caromlab.agents.bench.results import Standing
from caromlab.agents.bench.run import Benchmark
from caromlab.agents.data.analysis import measure_label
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
        blocks.extend(_section(standing, result.agents))
    stamp = ", ".join(f"{name} {version}" for name, version in versions().items())
    seeds = ", ".join(map(str, result.seeds))
    method = (
        f"Brackets are 95% intervals from {RESAMPLES:,} resamples of groups of related scenes. A "
        "dash is a figure that is undefined, such as the correlation of a constant, or one for "
        "which the agent left out a scene. Nothing is fitted here, so an agent that was tuned on "
        "a study is flattered by it; caromlab compare cross-validates."
    )
    blocks += [Heading("Method"), Text(f"{method} Seeds: {seeds}. Versions: {stamp}.")]
    write_page(path, "Leaderboard", blocks, f"How good, and how human: {', '.join(result.agents)}")


def _section(standing: Standing, named: tuple[str, ...]) -> Iterator[Block]:
    suite, count = standing.loaded.suite, len(standing.loaded.episodes)
    yield Heading(suite.name)
    credit = f" Data: {all_studies()[suite.study].credit}." if suite.study else ""
    yield Text(f"{count} scenes. {suite.summary}{credit}")
    caption = "Dotted lines mark people's own score, and the noise ceiling." * bool(suite.study)
    first = tables.ranked_by(standing)
    caption = f"Ranked by {measure_label(first)}; lines are 95% intervals. {caption}"
    yield Chart(charts.ranking(standing, named), caption)
    if suite.study:
        yield from narrow(tables.likeness_table(standing))
        yield Details("Share of the noise ceiling", narrow(tables.ceiling_table(standing)))
        yield Details("Task scores", [tables.skill_table(standing)])
    else:
        yield tables.skill_table(standing)
    if standing.levels:
        yield Details("By difficulty", list(tables.difficulty_tables(standing)))
    if len(standing.entries) > 1:
        yield Details("Paired comparisons", narrow(tables.difference_table(standing)))
    for agent in named:
        if suite.study and agent in standing.entries:
            scenes = list(standing.least_alike(agent, LEAST_ALIKE))
            chart = charts.least_alike(standing, agent, scenes)
            yield Chart(chart, f"The scenes on which {agent} differs most from people.")
