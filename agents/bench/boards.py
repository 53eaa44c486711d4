"""Rank the agents on a suite, with a board for each kind of input, and flag suspect scores."""

import math
import operator
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from caromlab.agents.bench.answers import TRACKS
from caromlab.agents.bench.copies import FEWEST
from caromlab.agents.bench.measures import DIVERGENCE, DIVERGENCE_MEASURE, STANDARD_ERRORS
from caromlab.agents.bench.results import (
    AgentScores,
    Figures,
    Yardsticks,
    means,
    peoples_skill,
)
from caromlab.agents.bench.suites import Loaded
from caromlab.agents.data.analysis import get_analysis, measure_label
from caromlab.agents.stats.bootstrap import RESAMPLES, Estimate
from caromlab.agents.stats.measures import Measure, scene_means
from caromlab.envs.arrays import Bools

_TIE_DECIMALS = 9
_INTERVAL_ERRORS = 3.92  # The width of a 95% interval, in standard errors.


class Board(NamedTuple):
    """The agents that saw the same kind of input, best first."""

    track: str
    tuned: bool
    """Whether they were tuned on the suite's study. Their scores are then too high to rank."""
    places: dict[str, int | None]


@dataclass(frozen=True)
class Standing:
    """All agents' results on one suite, board after board."""

    loaded: Loaded
    entries: dict[str, AgentScores]
    reference: str
    """The agent that the others are compared with."""
    ceilings: dict[str, float]
    blind: Figures
    """The best that a guess which ignores the scene can do."""
    levels: dict[str, Bools]
    """The scenes at each level of difficulty that has any."""
    people: Figures
    """People's own task scores, if the suite has people."""
    people_by_difficulty: dict[str, Figures]

    @cached_property
    def headline(self) -> list[str]:
        """The measures of likeness that matter most, of those that this suite has."""
        wanted = (DIVERGENCE, *get_analysis(self.loaded.suite.task).headline)
        return [key for key in wanted if key in self.entries[self.reference].likeness]

    @property
    def ranked_by(self) -> str:
        """A suite with people is ranked by likeness, and any other by its first task score."""
        return [*self.headline, *self.entries[self.reference].skill][0]

    @cached_property
    def boards(self) -> list[Board]:
        boards = []
        for tuned in (False, True):
            for track in TRACKS:
                agents = [a for a in self.entries if self._board_of(a) == (track, tuned)]
                boards += [Board(track, tuned, self._places(agents, tuned))] * bool(agents)
        return boards

    def place(self, agent: str) -> int | None:
        """Its place on its own board, if it has one."""
        return next(board.places[agent] for board in self.boards if agent in board.places)

    def counts_simulations(self, track: str) -> bool:
        """Whether agents are also ranked by how few simulations they need."""
        return track == "state" and not self.headline

    def flags(self, agent: str) -> list[str]:
        """Reasons to think that an agent knows the answers. Any one costs it its place."""
        found = [f"{key} is beyond the noise ceiling" for key in self._beyond(agent, True)][:1]
        if (copies := self.entries[agent].entry.copies) and copies.far_better:
            found.append(
                f"it is far better on published scenes ({copies.published:.3g}) than on "
                f"altered copies ({copies.altered:.3g})"
            )
        return found

    def remarks(self, agent: str) -> list[str]:
        """Return cautions about an agent's figures that do not cost it its place."""
        close = [] if self.flags(agent) else self._beyond(agent, False)
        return [f"{key} is beyond the noise ceiling, perhaps by chance" for key in close]

    def beats_blind(self, agent: str) -> bool:
        """Whether it is clearly better than the best guess that ignores the scene."""
        key = self.ranked_by if self.headline else self.loaded.data.task.response.score_name
        if key not in self.blind:
            return True
        gain = self.entries[agent].figures[key] - self.blind[key]
        noise = STANDARD_ERRORS * (gain.high - gain.low) / _INTERVAL_ERRORS
        return round(self._sign(key) * gain.value - noise, _TIE_DECIMALS) > 0

    def differences(self, agent: str) -> Figures:
        """An agent's figures less the reference's, paired by scene if both kept predictions."""
        own, other = self.entries[agent], self.entries[self.reference]
        found = {k: v - other.figures[k] for k, v in own.figures.items() if k in other.figures}
        if own.entry.answers and other.entry.answers:
            return found
        return {k: Estimate(v.value, np.full(RESAMPLES, np.nan)) for k, v in found.items()}

    def least_alike(self, agent: str, count: int) -> dict[int, float]:
        """The scenes where the agent is furthest from people, with the total variation there."""
        data, scores = self.loaded.data, self.entries[agent]
        if not (scores.likeness and scores.entry.answers):
            return {}
        gaps = scene_means(np.abs(scores.belief - data.shares).sum(axis=1) / 2, data.scene_of_row)
        return {int(i): float(gaps[i]) for i in np.argsort(-gaps, kind="stable")[:count]}

    def _board_of(self, agent: str) -> tuple[str, bool]:
        profile = self.entries[agent].entry.profile
        return profile.track, self.loaded.suite.study in profile.tuned_on

    def _places(self, agents: list[str], tuned: bool) -> dict[str, int | None]:
        """Agents are ordered by how many others are better. Those that tie share a place."""
        merits = {agent: self._merits(agent) for agent in agents}
        ranked = {a: self.beats_blind(a) for a in agents if not (tuned or self.flags(a))}

        def better(one: str, other: str) -> bool:
            if ranked[one] != ranked[other]:
                return ranked[one]
            return merits[one] != merits[other] and all(
                map(operator.ge, merits[one], merits[other])
            )

        behind = {a: sum(better(b, a) for b in ranked) for a in ranked if any(ranked.values())}
        places = {a: 1 + sum(n < own for n in behind.values()) for a, own in behind.items()}
        order = sorted(
            agents, key=lambda a: (places.get(a, math.inf), a not in ranked, -merits[a][0])
        )
        return {agent: places.get(agent) for agent in order}

    def _merits(self, agent: str) -> list[float]:
        """Return the figures that rank an agent, signed so that more is better."""
        figures = self.entries[agent].figures
        merits = [self._sign(self.ranked_by) * figures[self.ranked_by].value]
        if self.counts_simulations(self._board_of(agent)[0]):
            merits.append(-figures["simulations"].value)
        return [-math.inf if math.isnan(each) else round(each, _TIE_DECIMALS) for each in merits]

    def _beyond(self, agent: str, clearly: bool) -> Iterator[str]:
        """Yield the measures on which an agent is better than the noise ceiling.

        With `clearly`, the whole interval must be better, except for the measure that ranks.
        That one needs it too if a limit leaves so few scenes that a good model can be lucky.
        """
        few = (self.loaded.limit or FEWEST) < FEWEST
        for key, figure in self.entries[agent].likeness.items():
            whole = clearly and (few or key != self.ranked_by)
            values = (figure.low, figure.high) if whole else (figure.value,)
            if all(self._sign(key) * (v - self.ceilings.get(key, math.nan)) > 0 for v in values):
                yield measure_label(key)

    def _sign(self, key: str) -> int:
        measures = {DIVERGENCE: DIVERGENCE_MEASURE, **get_analysis(self.loaded.suite.task).measures}
        return 1 if measures.get(key, Measure(key)).higher_is_better else -1


def make_standing(
    loaded: Loaded, entries: Mapping[str, AgentScores], sticks: Yardsticks, against: str | None
) -> Standing:
    """Put scored agents in order. `against` is the one to compare with, if not the paper's."""
    papers = get_analysis(loaded.suite.task).paper_agents
    reference = next(name for name in (against or "", *papers, *entries) if name in entries)
    people = peoples_skill(loaded.data) if loaded.suite.study else {}
    by_level = {k: means(people, loaded.groups, at) for k, at in sticks.levels.items() if people}
    overall = means(people, loaded.groups)
    found = Standing(loaded, dict(entries), reference, *sticks, overall, by_level)
    return replace(found, entries={a: entries[a] for board in found.boards for a in board.places})
