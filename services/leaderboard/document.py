"""A benchmark's results as JSON, with the versions and seeds that are needed to repeat it."""

from itertools import pairwise
from typing import Any

import numpy as np

from caromlab.agents.bench.answers import Answers
from caromlab.agents.bench.benchmark import Benchmark
from caromlab.agents.bench.boards import Standing
from caromlab.agents.bench.results import Figures
from caromlab.agents.bench.suites import Loaded
from caromlab.agents.loading.fit_format import versions
from caromlab.agents.stats.bootstrap import RESAMPLES
from caromlab.envs.task import get_task
from caromlab.services.leaderboard.page import LEAST_ALIKE, page_blocks
from caromlab.services.pages.json_tables import json_tables
from caromlab.services.reports.fit_tables import intervals

FORMAT, FORMAT_VERSION = "caromlab-bench", 2


def to_document(result: Benchmark) -> dict[str, Any]:
    return {
        "format": FORMAT,
        "version": FORMAT_VERSION,
        "versions": versions(),
        "seeds": result.seeds,
        "resamples": RESAMPLES,
        "agents": result.settings,
        "suites": {name: _suite(standing) for name, standing in result.standings.items()},
        "failures": [failure._asdict() for failure in result.failures],
        "notes": result.notes,
        "tables": json_tables(page_blocks(result)),
    }


def _suite(standing: Standing) -> dict[str, Any]:
    loaded = standing.loaded
    return {
        "env": get_task(loaded.suite.task).env_id,
        "scenes": len(loaded.episodes),
        "limit": loaded.limit,
        "definition": loaded.suite._asdict(),
        "checksum": loaded.checksum,
        "reference": standing.reference,
        "ranked_by": standing.ranked_by,
        "boards": [board._asdict() for board in standing.boards],
        "blind_guess": intervals(standing.blind),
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
    profile, answers, copies = entry.entry
    gaps = standing.least_alike(agent, LEAST_ALIKE)
    return {
        **profile._asdict(),
        "place": standing.place(agent),
        "flags": standing.flags(agent),
        "remarks": standing.remarks(agent),
        "invalid_rate": entry.invalid_rate,
        "altered_copies": copies and copies._asdict(),
        "skill": intervals(entry.skill),
        "by_difficulty": _by_level(entry.by_difficulty),
        "likeness": intervals(entry.likeness),
        "share_of_ceiling": intervals(entry.share_of_ceiling),
        "minus_reference": intervals(standing.differences(agent)),
        "least_alike": {standing.loaded.title(index): gap for index, gap in gaps.items()},
        "predictions": answers and _predictions(standing.loaded, answers),
    }


def _predictions(loaded: Loaded, answers: Answers) -> dict[str, Any]:
    """For each scene, its times, and each of the answers' arrays by run and decision."""
    data, found = loaded.data, {}
    for scene, (first, end) in enumerate(pairwise(data.starts)):
        arrays = {"time_s": data.time_s[first:end], **answers.at(np.s_[:, first:end])._asdict()}
        found[loaded.title(scene)] = {name: each.tolist() for name, each in arrays.items()}
    return found
