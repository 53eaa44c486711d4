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
    """The standing of some agents on each suite that they played."""

    agents: tuple[str, ...]
    """Those that were named. The others in the standings are there for comparison."""
    settings: Mapping[str, Mapping[str, Any]]
    seeds: tuple[int, ...]
    standings: Standings
    failures: list[Failure]
    notes: list[str]

    def to_frame(self) -> "pl.DataFrame":
        """A row for each `suite`, `agent` and `measure`, with `value`, `low`, `high`, `ceiling`."""
        groups = (
            ((suite, agent), entry.figures, standing.ceilings)
            for suite, standing in self.standings.items()
            for agent, entry in standing.entries.items()
        )
        return estimate_frame(["suite", "agent"], groups)

    def places(self) -> "pl.DataFrame":
        """A row for each `suite` and `agent`, with its board, place, flags and invalid rate."""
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
