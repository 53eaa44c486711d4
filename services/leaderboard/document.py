"""A benchmark's results as JSON, stamped with all that is needed to repeat it."""

from typing import Any

from caromlab.agents.bench.results import Figures, Standing
from caromlab.agents.bench.run import Benchmark
from caromlab.agents.loading.fit_format import versions
from caromlab.agents.stats.bootstrap import RESAMPLES
from caromlab.envs.task import get_task
from caromlab.services.reports.fit_tables import intervals

LEAST_ALIKE = 4


def to_document(result: Benchmark) -> dict[str, Any]:
    return {
        "format": "caromlab-bench",
        "version": 1,
        "versions": versions(),
        "seeds": result.seeds,
        "resamples": RESAMPLES,
        "agents": result.settings,
        "suites": {name: _suite(standing) for name, standing in result.standings.items()},
        "failures": [failure._asdict() for failure in result.failures],
        "notes": result.notes,
    }


def _suite(standing: Standing) -> dict[str, Any]:
    loaded = standing.loaded
    return {
        "env": get_task(loaded.suite.task).env_id,
        "scenes": len(loaded.episodes),
        "checksum": loaded.checksum,
        "reference": standing.reference,
        "ceilings": standing.ceilings,
        "people": intervals(standing.people),
        "people_by_difficulty": _by_level(standing.people_by_difficulty),
        "scenes_by_difficulty": {level: int(at.sum()) for level, at in standing.levels.items()},
        "agents": {agent: _entry(standing, agent) for agent in standing.entries},
    }


def _by_level(figures: dict[str, Figures]) -> dict[str, Any]:
    return {level: intervals(each) for level, each in figures.items()}


def _entry(standing: Standing, agent: str) -> dict[str, Any]:
    entry = standing.entries[agent]
    gaps = standing.least_alike(agent, LEAST_ALIKE) if entry.likeness else {}
    return {
        "skill": intervals(entry.skill),
        "by_difficulty": _by_level(entry.by_difficulty),
        "likeness": intervals(entry.likeness),
        "share_of_ceiling": intervals(entry.share_of_ceiling),
        "minus_reference": intervals(standing.differences(agent)),
        "least_alike": {standing.loaded.title(index): gap for index, gap in gaps.items()},
    }
