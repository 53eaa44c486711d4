"""A benchmark's results as tables, for the terminal and for the page."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import takewhile

from caromlab.agents.bench.benchmark import Benchmark
from caromlab.agents.bench.boards import Board, Standing
from caromlab.agents.bench.measures import DIVERGENCE
from caromlab.agents.bench.results import Figures
from caromlab.agents.data.analysis import measure_label
from caromlab.agents.stats.bootstrap import Estimate
from caromlab.envs.errors import count_of
from caromlab.services.pages.page import Formatted, ResultTable, format_briefly, format_cell

LEGEND = (
    "\N{PLUS-MINUS SIGN} is half a 95% interval's width. A blind guess ignores the scene. A "
    "divergence is also given as a percentage of the way from that guess to the noise ceiling."
)

_LIKENESS = (
    "How much each agent is like people. The noise ceiling is the score of a perfect model; for an "
    "error, it is the lowest that can be expected."
)
_TRACKS = {
    "state": "State",
    "vision": "Vision: the frames that participants saw",
    "pixels": "Pixels: the 84 x 84 pictures made for RL",
    "unknown": "Input not stated",
}


def in_page_order(result: Benchmark) -> list[Standing]:
    """Order the suites for the page. Those with data from people come first."""
    return sorted(result.standings.values(), key=lambda each: not each.people)


def size(standing: Standing) -> str:
    limit = standing.loaded.limit
    return count_of(len(standing.loaded.episodes), "scene") + f" (limit {limit})" * bool(limit)


def board_title(standing: Standing, board: Board) -> str:
    return _TRACKS[board.track] + f", tuned on {standing.loaded.suite.study}" * board.tuned


def board_table(standing: Standing, board: Board) -> ResultTable:
    """Make a table of a board's places and main figures that fits 80 columns."""
    skill, likeness = list(standing.entries[standing.reference].skill), standing.headline[:2]
    keys = [*likeness, skill[0]] if likeness else [key for key in skill[:2] if key != skill[-1]]
    keys += ["simulations"] * standing.counts_simulations(board.track)
    rows: list[list[object]] = []
    for agent, place in board.places.items():
        entry, tied = standing.entries[agent], [*board.places.values()].count(place) > 1
        shares = {DIVERGENCE: entry.share_of_ceiling.get(DIVERGENCE)}
        figures = [_brief(entry.figures.get(key), shares.get(key)) for key in keys]
        mark = "flagged" if standing.flags(agent) else _place(place, "=" * tied)
        rows.append([mark, agent, *figures])
    if not board.tuned:
        ahead = takewhile(lambda a: board.places[a] and standing.beats_blind(a), board.places)
        blind = [_brief(standing.blind.get(key)) for key in keys]
        rows.insert(len([*ahead]), ["", "blind guess", *blind])
    if likeness and not board.tuned:
        rows.append(["", "people", *(_brief(standing.people.get(key)) for key in keys)])
        rows.append(["", "noise ceiling", *map(standing.ceilings.get, keys)])
    columns = ["place", board_title(standing, board), *map(measure_label, keys)]
    return ResultTable(columns, rows, _rule(standing, board), names=2)


def _place(place: int | None, suffix: str) -> Formatted | None:
    return Formatted(place, f"{place}{suffix}") if place else None


def _rule(standing: Standing, board: Board) -> str:
    """Say in words how a board is ranked."""
    if board.tuned:
        return "These scores are on data that the agents were tuned on, so they earn no place."
    if not any(map(standing.beats_blind, board.places)):
        return "No agent here is clearly better than a blind guess, so none has a place."
    label = measure_label(standing.ranked_by)
    if standing.counts_simulations(board.track):
        return (
            f"Ranked by high {label} and few simulations, because exact physics always gives the "
            "answer. An agent that reports no simulations counts as using the most."
        )
    proper = ", a proper scoring rule: lower is more like people" * (label == DIVERGENCE)
    return f"Ranked by {label}{proper}. Agents listed below the blind guess do not clearly beat it."


def warnings(standing: Standing) -> list[str]:
    """Return a line of text for each flag and remark on a suite's results."""
    return [
        f"{agent}{lead}: {text} ({standing.loaded.suite.name})"
        for agent in standing.entries
        for lead, texts in ((" is flagged", standing.flags(agent)), ("", standing.remarks(agent)))
        for text in texts
    ]


def agent_table(standing: Standing, result: Benchmark) -> ResultTable | None:
    """Make a table of how each of the user's agents was run."""
    rows: list[list[object]] = []
    for agent in (name for name in result.agents if name in standing.entries):
        profile, _, copies = (scores := standing.entries[agent]).entry
        settings = ", ".join(f"{key}={value}" for key, value in result.settings[agent].items())
        saw = " ".join([profile.track, f"({profile.frames})" * bool(profile.frames)])
        checked = copies and Formatted(
            {"published": copies.published, "altered": copies.altered},
            f"{format_cell(copies.published)} / {format_cell(copies.altered)}",
        )
        tuned = ", ".join(profile.tuned_on)
        invalid = Formatted(scores.invalid_rate, f"{scores.invalid_rate:.1%}")
        said = [text or None for text in (profile.version, settings, saw, tuned)]
        rows.append([agent, *said, invalid, checked or "not checked"])
    figure = f"{measure_label(standing.ranked_by)}: published / altered scenes"
    columns = ["agent", "version", "settings", "saw", "tuned on", "invalid answers", figure]
    return ResultTable(columns, rows) if rows else None


def _brief(figure: Estimate | None, share: Estimate | None = None) -> Formatted | None:
    """Format a figure together with its share of the noise ceiling."""
    if figure is None:
        return None
    if share is None or math.isnan(share.value):
        return Formatted(figure, format_briefly(figure))
    value = figure.as_dict() | {"share_of_ceiling": share.value}
    return Formatted(value, f"{format_briefly(figure)} {share.value:4.0%}")


def skill_table(standing: Standing) -> ResultTable:
    figures = {agent: entry.skill for agent, entry in standing.entries.items()}
    keys = list(figures[standing.reference])
    caption = "Task scores. Simulations are per scene, for agents that report them."
    return _table(figures | ({"people": standing.people} if standing.people else {}), keys, caption)


def difficulty_tables(standing: Standing) -> Iterator[ResultTable]:
    players = {agent: entry.by_difficulty for agent, entry in standing.entries.items()}
    players |= {"people": standing.people_by_difficulty} if standing.people else {}
    columns = [
        f"{level} ({count_of(int(at.sum()), 'scene')})" for level, at in standing.levels.items()
    ]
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
    """Make a table of where each of the user's agents ranks on each suite."""
    rows: list[list[object]] = []
    for agent in result.agents:
        played = [each for each in in_page_order(result) if agent in each.entries]
        for standing in played:
            key, entries, other = standing.ranked_by, standing.entries, standing.reference
            board = next(each for each in standing.boards if agent in each.places)
            place = _place(board.places[agent], f" of {len(board.places)}")
            own = [
                agent,
                standing.loaded.suite.name,
                board.track + ", tuned" * board.tuned,
                measure_label(key),
                entries[agent].figures[key],
                "flagged" if standing.flags(agent) else place,
            ]
            rows.append([*own, other, entries[other].figures[key].value])
    columns = [
        "agent",
        "suite",
        "board",
        "ranked by",
        "value",
        "place",
        "compare with",
        "its value",
    ]
    return ResultTable(columns, rows, names=2)


def likeness_table(standing: Standing) -> ResultTable:
    keys = standing.headline
    figures = {agent: entry.likeness for agent, entry in standing.entries.items()}
    table = _table(figures, keys, _LIKENESS)
    return table._replace(rows=[*table.rows, ["noise ceiling", *map(standing.ceilings.get, keys)]])


def ceiling_table(standing: Standing) -> ResultTable:
    keys = [key for key in standing.headline if key in standing.ceilings]
    figures = {agent: entry.share_of_ceiling for agent, entry in standing.entries.items()}
    caption = (
        "How near each agent comes to the noise ceiling, which is 1. For divergence, 0 is a blind "
        "guess. A correlation is divided by its ceiling, and the lowest expected error by the "
        "agent's error. Only divergence ranks, because a correlation ignores how sure an agent is."
    )
    return _table(figures, keys, caption)


def difference_table(standing: Standing) -> ResultTable:
    keys = [*list(standing.entries[standing.reference].skill)[:1], *standing.headline]
    figures = {a: standing.differences(a) for a in standing.entries if a != standing.reference}
    return _table(figures, keys, f"Each agent minus {standing.reference}, paired by scene.")


def failure_lines(result: Benchmark) -> list[str]:
    """Return a line for each agent and cause of failure, with the suites that were affected."""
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
