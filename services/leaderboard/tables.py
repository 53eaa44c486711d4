"""A benchmark's results as tables, for the terminal and for the page."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from caromlab.agents.bench.results import Figures, Standing
from caromlab.agents.bench.run import Benchmark
from caromlab.agents.data.analysis import get_analysis, measure_label
from caromlab.agents.stats.bootstrap import Estimate
from caromlab.services.pages.page import ResultTable, format_briefly, format_cell

LEGEND = "\N{PLUS-MINUS SIGN} is half a 95% interval's width; % is the share of the noise ceiling."


def headline(standing: Standing) -> list[str]:
    """The measures of likeness that matter most, of those that this suite has."""
    measured = standing.entries[standing.reference].likeness
    return [key for key in get_analysis(standing.loaded.suite.task).headline if key in measured]


def ranked_by(standing: Standing) -> str:
    return [*headline(standing), *standing.entries[standing.reference].skill][0]


def in_page_order(result: Benchmark) -> list[Standing]:
    """Suites with people come first."""
    return sorted(result.standings.values(), key=lambda each: not each.people)


def overview(standing: Standing) -> ResultTable:
    """The main figures, in a form that fits 80 columns."""
    skill, likeness = list(standing.entries[standing.reference].skill), headline(standing)[:2]
    keys = [skill[0], *likeness] if likeness else skill
    rows: list[list[object]] = [
        [agent, *(_brief(entry.figures[key], entry.share_of_ceiling.get(key)) for key in keys)]
        for agent, entry in standing.entries.items()
    ]
    if likeness:
        rows.append(["people", _brief(standing.people[skill[0]]), *[None] * len(likeness)])
        rows.append(["noise ceiling", None, *map(standing.ceilings.get, likeness)])
    return ResultTable(["agent", *map(measure_label, keys)], rows)


def _brief(figure: Estimate, share: Estimate | None = None) -> str:
    """A figure with its share of the noise ceiling."""
    if share is None or math.isnan(share.value):
        return format_briefly(figure)
    return f"{format_briefly(figure)} {share.value:4.0%}"


def skill_table(standing: Standing) -> ResultTable:
    figures = {agent: entry.skill for agent, entry in standing.entries.items()}
    keys = list(figures[standing.reference])
    caption = "Task scores. Simulations are per scene, for agents that report them."
    return _table(figures | ({"people": standing.people} if standing.people else {}), keys, caption)


def difficulty_tables(standing: Standing) -> Iterator[ResultTable]:
    players = {agent: entry.by_difficulty for agent, entry in standing.entries.items()}
    players |= {"people": standing.people_by_difficulty} if standing.people else {}
    columns = [f"{level} ({scenes.sum()} scenes)" for level, scenes in standing.levels.items()]
    for key in standing.entries[standing.reference].skill:
        rows = [
            [player, *(figures[key] for figures in by_level.values())]
            for player, by_level in players.items()
            if all(key in figures for figures in by_level.values())
        ]
        yield ResultTable(
            ["agent", *columns], rows, f"{measure_label(key).capitalize()}, by difficulty."
        )


def summary_table(result: Benchmark) -> ResultTable:
    """Where each named agent stands on each suite, by the figure that ranks it."""
    rows: list[list[object]] = []
    for agent in result.agents:
        played = [each for each in in_page_order(result) if agent in each.entries]
        for standing in played:
            key, entries, other = ranked_by(standing), standing.entries, standing.reference
            place = f"{list(entries).index(agent) + 1} of {len(entries)}"
            name = agent if standing is played[0] else ""
            own = [
                name,
                standing.loaded.suite.name,
                measure_label(key),
                entries[agent].figures[key],
                place,
            ]
            rows.append([*own, f"{other} {format_cell(entries[other].figures[key].value)}"])
    return ResultTable(["agent", "suite", "ranked by", "value", "place", "compare with"], rows)


def likeness_table(standing: Standing) -> ResultTable:
    keys = headline(standing)
    figures = {agent: entry.likeness for agent, entry in standing.entries.items()}
    table = _table(figures, keys, "Likeness to people. For an error, the ceiling is a floor.")
    return table._replace(rows=[*table.rows, ["noise ceiling", *map(standing.ceilings.get, keys)]])


def ceiling_table(standing: Standing) -> ResultTable:
    keys = [key for key in headline(standing) if key in standing.ceilings]
    figures = {agent: entry.share_of_ceiling for agent, entry in standing.entries.items()}
    caption = "The figure over its noise ceiling, or a floor over its error, kept from 0 to 1."
    return _table(figures, keys, caption)


def difference_table(standing: Standing) -> ResultTable:
    keys = [*list(standing.entries[standing.reference].skill)[:1], *headline(standing)]
    figures = {a: standing.differences(a) for a in standing.entries if a != standing.reference}
    return _table(figures, keys, f"Each agent minus {standing.reference}, paired by scene.")


def failure_lines(result: Benchmark) -> list[str]:
    """One line for each agent and cause, with the suites that it cost."""
    places = defaultdict(list)
    for agent, suite, kind, message, scene, _ in result.failures:
        places[agent, kind, " ".join(message.split())].append(
            f"{suite} at {scene}" if scene else suite
        )
    return [
        f"{agent}: {kind}: {message} ({', '.join(where)})"
        for (agent, kind, message), where in places.items()
    ]


def _table(figures: Mapping[str, Figures], keys: Sequence[str], caption: str = "") -> ResultTable:
    rows = [[agent, *map(each.get, keys)] for agent, each in figures.items()]
    return ResultTable(["agent", *map(measure_label, keys)], rows, caption)
