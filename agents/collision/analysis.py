"""The collision task's models, measures and benchmark suites."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import numpy as np
from msgspec.structs import astuple

from caromlab.agents.agent import Output
from caromlab.agents.data.analysis import (
    CsvConventions,
    Mirror,
    PublishedStudy,
    Suite,
    TaskAnalysis,
)
from caromlab.agents.data.dataset import Dataset
from caromlab.agents.stats.bootstrap import Statistic
from caromlab.agents.stats.measures import Measure
from caromlab.agents.stats.moments import Moments
from caromlab.envs import collision
from caromlab.envs.arrays import Bools, Floats
from caromlab.envs.collision.clip import HEIGHT, QUESTIONS, BallStart, Clip, StoredPaths
from caromlab.envs.collision.task import TASK

_SD_WEIGHT = 0.1


def _mirrored(clip: Clip) -> Clip:
    """Return the clip upside down. The gate stays where it is."""
    a, b = (BallStart(it.x, HEIGHT - it.y, it.vx, -it.vy) for it in (clip.a, clip.b))
    if clip.stored is None:
        return Clip(clip.name, a, b)
    paths = (tuple((x, HEIGHT - y) for x, y in path) for path in astuple(clip.stored))
    return Clip(clip.name, a, b, StoredPaths(*paths))


class CollisionAnalysis(TaskAnalysis):
    """Compares a model with people's mean ratings, separately for each question."""

    agents: ClassVar = {
        "counterfactual": "caromlab.agents.collision.counterfactual:CounterfactualSimulation",
        "oracle": "caromlab.agents.collision.baselines:oracle",
        "actual-only": "caromlab.agents.collision.baselines:actual_only",
        "gaze-reader": "caromlab.agents.collision.gaze_reader:CollisionGazeReader",
    }
    gaze = "caromlab.agents.collision.gaze:GAZE"
    prompt = "caromlab.agents.collision.prompt:PROMPT"
    paper_agents = ("counterfactual",)
    baselines = ("random", "actual-only", "oracle")
    tuned: ClassVar = {"collision2017": ("counterfactual",)}
    mirror = Mirror(_mirrored)
    measures: ClassVar = {
        "log_loss": TaskAnalysis.measures["log_loss"],
        **{f"{name}_r": Measure(f"{name} r", ceiling="r") for name in QUESTIONS},
        "judgment_rmse": TaskAnalysis.measures["judgment_rmse"],
    }
    headline = ("causal_r", "counterfactual_r", "outcome_r", "judgment_rmse", "log_loss")
    csv = CsvConventions(
        aliases={"response": ("rating",), "scene": ("clip",), "condition": ("question",)},
        scene_prefix="clip_",
    )
    suites = (
        Suite("collision-test-v1", "Three questions about clips of the test split.", "test", 180),
        Suite("collision-ood-v1", "Three questions about faster balls.", "ood", 90),
        Suite("collision2017-v2", "Ratings for the three questions.", study="collision2017"),
    )

    @property
    def studies(self) -> Mapping[str, PublishedStudy]:
        from caromlab.agents.collision.studies import STUDIES

        return STUDIES

    def statistics(
        self, data: Dataset, belief: Floats, log_effort: Floats, log_rt: Floats | None
    ) -> dict[str, Statistic]:
        found = super().statistics(data, belief, log_effort, log_rt)
        _, ours, theirs, scene, _ = found["judgment_rmse"]
        asked = np.array(data.scene_conditions)[scene]
        for name in set(asked):
            rows = asked == name
            found[f"{name}_r"] = Statistic(Moments.r, ours[rows], theirs[rows], scene[rows])
        return {name: found[name] for name in self.measures if name in found}

    def residuals(self, data: Dataset, output: Output) -> Floats:
        """Compare mean ratings, as the paper does. The SDs are added to fit the spread."""
        ours, theirs = map(TASK.response.belief_columns, (output.belief, data.shares))
        return np.append(ours["mean"] - theirs["mean"], _SD_WEIGHT * (ours["sd"] - theirs["sd"]))

    def difficulty(self, scenes: Sequence[Clip]) -> Mapping[str, Bools]:
        """A clip's level is its number of close calls, with A and without A."""
        facts = map(collision.clip_facts, scenes)
        counts = np.array([(it.actual, it.counterfactual).count("close") for it in facts])
        return {level: counts == span["close_calls"] for level, span in TASK.difficulties.items()}

    def prediction_columns(
        self, belief: Floats, log_effort: Floats, time_s: Floats
    ) -> Mapping[str, Any]:
        return TASK.response.belief_columns(belief)


ANALYSIS = CollisionAnalysis(TASK)
