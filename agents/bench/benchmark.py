"""The result of a benchmark."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

from caromlab.agents.bench.boards import Standing
from caromlab.agents.bench.suites import split_version
from caromlab.agents.stats.frames import Tabular, estimate_frame
from caromlab.envs.errors import listing

if TYPE_CHECKING:
    import polars as pl


class Failure(NamedTuple):
    agent: str
    suite: str
    kind: str
    message: str
    scene: str | None
    traceback: str


class Standings(dict[str, Standing]):
    """By suite. As for `--suite`, a name may have an earlier version, or none."""

    def __missing__(self, name: str) -> Standing:
        for key, standing in self.items():
            if split_version(key)[0] == split_version(name)[0]:
                return standing
        raise KeyError(name)


@dataclass(frozen=True, repr=False)
class Benchmark(Tabular):
    """The result of `bench`: the figures and places of all agents on each suite."""

    agents: tuple[str, ...]
    """The agents that you named. The baselines and published models are not listed here."""
    settings: Mapping[str, Mapping[str, Any]]
    """The parameter values of each agent."""
    seeds: tuple[int, ...]
    """The seeds of the runs."""
    standings: Standings
    """The results of each suite, by the suite's name."""
    failures: list[Failure]
    """Each failure of an agent, with its suite, message, scene and traceback."""
    notes: list[str]
    """Messages about the run, such as a suite that was skipped."""

    def to_frame(self) -> "pl.DataFrame":
        """Return a table with one row for each `suite`, `agent` and `measure`.

        The other columns are the `value`, its 95% interval (`low`, `high`) and the noise `ceiling`.
        """
        groups = (
            ((suite, agent), entry.figures, standing.ceilings)
            for suite, standing in self.standings.items()
            for agent, entry in standing.entries.items()
        )
        return estimate_frame(["suite", "agent"], groups)

    def places(self) -> "pl.DataFrame":
        """Return each agent's board, place, flags and rate of invalid answers on each suite."""
        import polars as pl

        rows = [
            (suite, track, tuned, agent, place, each.flags(agent), each.entries[agent].invalid_rate)
            for suite, each in self.standings.items()
            for track, tuned, places in each.boards
            for agent, place in places.items()
        ]
        schema: Any = {"suite": str, "track": str, "tuned": bool, "agent": str, "place": int}
        return pl.DataFrame(
            rows, schema | {"flags": list[str], "invalid_rate": float}, orient="row"
        )

    def __repr__(self) -> str:
        failed = listing([*dict.fromkeys(failure.agent for failure in self.failures)], 3)
        suites = listing(list(self.standings), 3) or "no suite"
        return (
            f"<Benchmark of {listing(self.agents, 3)} on {suites}{failed and '; failed: '}{failed}>"
        )
