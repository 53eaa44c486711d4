"""Plinko's models, measures and benchmark suites."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import numpy as np
from msgspec.structs import replace

from caromlab.agents.agent import Output
from caromlab.agents.data.analysis import (
    CsvConventions,
    Mirror,
    PublishedStudy,
    Signal,
    Suite,
    TaskAnalysis,
)
from caromlab.agents.data.dataset import Dataset
from caromlab.agents.stats.bootstrap import Statistic
from caromlab.agents.stats.measures import Measure
from caromlab.agents.stats.moments import Moments, line_residuals
from caromlab.envs import plinko
from caromlab.envs.arrays import Bools, Floats
from caromlab.envs.plinko.task import TASK
from caromlab.envs.plinko.world import CENTRE, World, scene_x, scene_y


def _mirrored(world: World) -> World:
    """Left and right exchanged."""
    obstacles = tuple(
        replace(it, x=2 * CENTRE - it.x, rotation_rad=-it.rotation_rad) for it in world.obstacles
    )
    return World(world.name, obstacles, 4 - world.hole, 2 * CENTRE - world.ball_x)


class PlinkoAnalysis(TaskAnalysis):
    """The measures are those of Beller, Xu, Linderman and Gerstenberg (2022)."""

    agents: ClassVar = {
        "uniform": "caromlab.agents.plinko.uniform:UniformSampler",
        "sequential": "caromlab.agents.plinko.sequential:SequentialSampler",
        "plinko-best": "caromlab.agents.plinko.best:PlinkoBest",
        "personal": "caromlab.agents.plinko.personal:PlinkoPersonal",
        "sequential-search": "caromlab.agents.plinko.search:SearchSampler",
        "gaze-reader": "caromlab.agents.plinko.gaze_reader:PlinkoGazeReader",
        "nearest": "caromlab.agents.plinko.baselines:NearestHole",
        "straight-line": "caromlab.agents.plinko.baselines:StraightFall",
        "oracle": "caromlab.agents.plinko.baselines:NoiseFree",
    }
    env_adapters: ClassVar = {"caromlab/PlinkoSearch-v0": "caromlab.agents.plinko.search:Searcher"}
    prompt = "caromlab.agents.plinko.prompt:PROMPT"
    paper_agents = ("sequential", "uniform")
    baselines = ("random", "nearest", "straight-line", "oracle")
    tuned: ClassVar = {
        "plinko2022": (*paper_agents, "plinko-best", "personal", "sequential-search", "gaze-reader")
    }
    mirror = Mirror(_mirrored, (2, 1, 0))
    measures: ClassVar = {
        "p_correct": Measure("probability of the true hole", is_likeness=False),
        **TaskAnalysis.measures,
    }
    headline = ("judgment_r", "rt_r", "judgment_rmse")
    csv = CsvConventions(
        aliases={"response": ("hole",)},
        scene_prefix="world_",
        gaze_units={("x_image", "y_image"): lambda x, y: (scene_x(x), scene_y(y))},
    )
    suites = (
        Suite("plinko-test-v1", "Worlds of the test split.", "test", 600),
        Suite("plinko-ood-v1", "Worlds of the out-of-distribution split.", "ood", 300),
        Suite("plinko2022-v2", "Choices and response times.", study="plinko2022"),
    )

    @property
    def studies(self) -> Mapping[str, PublishedStudy]:
        from caromlab.agents.plinko.studies import STUDIES

        return STUDIES

    def statistics(
        self, data: Dataset, belief: Floats, log_effort: Floats, log_rt: Floats | None
    ) -> dict[str, Statistic]:
        correct = belief[data.scene_of_row, data.answers]
        found = super().statistics(data, belief, log_effort, log_rt)
        del found["log_loss"]  # For the paper's samplers it would mostly measure the lapse rate.
        return {"p_correct": Statistic(Moments.mean, correct, correct, data.scene_of_row), **found}

    def residuals(self, data: Dataset, output: Output) -> Floats:
        """The squares sum to the unexplained shares of the variance of choices and of log times."""
        choices = (output.belief - data.shares).ravel() / _spread(data.shares)
        times = _time_residuals(data, output)
        if not len(times):
            return choices
        return np.concatenate([choices, times / _spread(data.mean_log_rt)])

    def signals(self, data: Dataset) -> Mapping[str, Signal]:
        """The paper's three squared errors."""

        def choices(output: Output) -> float:
            return float(np.square(output.belief - data.shares).sum())

        def times(output: Output) -> float:
            residuals = _time_residuals(data, output)
            return float(residuals @ residuals) if len(residuals) else math.nan

        signals: dict[str, Signal] = {"choices": choices, "response times": times}
        if data.gaze is not None and len(data.gaze.x):
            from caromlab.agents.plinko.gaze_maps import HeatmapError  # It loads SciPy.

            heatmaps = HeatmapError(data)
            signals["gaze"] = lambda output: heatmaps(output.traces) if output.traces else math.nan
        return signals

    def difficulty(self, scenes: Sequence[World]) -> Mapping[str, Bools]:
        """By the entropy of the posterior over holes, as in the paper."""
        nats = np.array([plinko.difficulty.difficulty(world) for world in scenes])
        return {
            level: (nats >= span["min_entropy"]) & (nats < span["max_entropy"])
            for level, span in TASK.difficulties.items()
        }

    def prediction_columns(
        self, belief: Floats, log_effort: Floats, time_s: Floats
    ) -> Mapping[str, Any]:
        p1, p2, p3 = belief.T
        return {"p1": p1, "p2": p2, "p3": p3, "log_effort": log_effort}


ANALYSIS = PlinkoAnalysis(TASK)


def _time_residuals(data: Dataset, output: Output) -> Floats:
    """Those of mean log response time regressed on log effort; none if either is absent.

    Parameters that leave out the effort of any timed scene explain none of the times.
    """
    timed = np.isfinite(data.mean_log_rt)
    if output.log_effort is None or not timed.any():
        return np.empty(0)
    effort, log_rt = output.log_effort[timed], data.mean_log_rt[timed]
    return line_residuals(effort if np.isfinite(effort).all() else np.zeros(len(effort)), log_rt)


def _spread(values: Floats) -> float:
    known = values[np.isfinite(values)]
    known -= known.sum() / len(known)
    return math.sqrt(known @ known) or 1.0
