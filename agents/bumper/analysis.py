"""The bumper table's models, measures and benchmark suites.

A live model imports this, so what needs polars is imported where it is used.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, ClassVar

import numpy as np

from caromlab.agents.agent import Output
from caromlab.agents.bumper.measures import (
    any_key,
    deviations,
    held_out_clock_belief,
    hidden_rows,
    occluded_rows,
    predicted_red,
    red_given_key,
    trial_scores,
)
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
from caromlab.agents.stats.measures import Measure, scene_means
from caromlab.agents.stats.moments import Moments
from caromlab.envs import bumper
from caromlab.envs.arrays import Bools, Floats, Ints
from caromlab.envs.bumper.table import GREEN, RED, XY, Ball, Box, RecordedPath, Table
from caromlab.envs.bumper.task import TASK

LATE_S = 1.5
"""By now most people have reacted, so elapsed time no longer explains who presses."""


def _turned(table: Table) -> Table:
    """The table after half a turn."""

    def point(at: XY) -> XY:
        return table.width - at[0], table.height - at[1]

    def box(it: Box) -> Box:
        return Box(*point((it.right, it.bottom)), *point((it.left, it.top)))

    ball, path = table.ball, table.recording
    return Table(
        *(table.name, table.width, table.height),
        ball=Ball(*point((ball.x, ball.y)), -ball.vx, -ball.vy, ball.radius),
        red=box(table.red),
        green=box(table.green),
        walls=tuple(map(box, table.walls)),
        polygons=tuple(tuple(map(point, corners)) for corners in table.polygons),
        occluders=tuple(map(box, table.occluders)),
        recording=path and RecordedPath(path.fps, tuple(map(point, path.points))),
        speedup=table.speedup,
    )


class BumperAnalysis(TaskAnalysis):
    """The measures are those of Smith and others (2013), with some for occlusion."""

    agents: ClassVar = {
        "online": "caromlab.agents.bumper.online:Online",
        "particle": "caromlab.agents.bumper.particle:Particle",
        "bumper-best": "caromlab.agents.bumper.best:BumperBest",
        "personal": "caromlab.agents.bumper.personal:BumperPersonal",
        "nearest": "caromlab.agents.bumper.baselines:Nearest",
        "straight-line": "caromlab.agents.bumper.baselines:StraightLine",
        "oracle": "caromlab.agents.bumper.baselines:Oracle",
        "clock": "caromlab.agents.bumper.clock:Clock",
        "gaze-reader": "caromlab.agents.bumper.gaze_reader:BumperGazeReader",
    }
    prompt = "caromlab.agents.bumper.prompt:PROMPT"
    paper_agents = ("online",)
    baselines = ("random", "clock", "nearest", "straight-line", "oracle")
    tuned: ClassVar = {
        "bumper2016": ("online", "particle", "bumper-best", "personal", "clock", "gaze-reader"),
        "jtap2025": ("bumper-best", "personal"),
    }
    mirror = Mirror(_turned)
    measures: ClassVar = {
        "any_r": Measure("any-key r", ceiling="r"),
        "any_r_late": Measure(f"any-key r after {LATE_S} s", ceiling="r"),
        "choice_r": Measure("choice r, weighted", ceiling="r"),
        "choice_r_unweighted": Measure("choice r, unweighted", ceiling="r"),
        "deviation": Measure("deviation, pooled", higher_is_better=False, ceiling="error"),
        "deviation_by_table": Measure(
            "deviation, by table", higher_is_better=False, ceiling="error"
        ),
        "score_r2": Measure("trial score R\N{SUPERSCRIPT TWO}", ceiling="trial r2"),
        "mean_score": Measure("mean trial score", is_likeness=False),
        "any_r_occluded": Measure("any-key r, occluded", ceiling="r"),
        "choice_r_occluded": Measure("choice r, weighted, occluded", ceiling="r"),
        "any_r_hidden": Measure("any-key r, fully hidden", ceiling="r"),
        "choice_r_hidden": Measure("choice r, weighted, fully hidden", ceiling="r"),
    }
    headline = (
        *("deviation", "choice_r", "any_r_late", "any_r", "score_r2"),
        *("choice_r_occluded", "choice_r_hidden"),
    )
    csv = CsvConventions(aliases={key: (f"Emp{key}",) for key in TASK.response.outcomes})
    suites = (
        Suite("bumper-test-v1", "Tables of the test split.", "test", 200),
        Suite("bumper-ood-v1", "Tables of the out-of-distribution split.", "ood", 60),
        Suite(
            "bumper-qualitative-v1",
            "One target cannot be reached.",
            "test",
            40,
            {"qualitative": True},
        ),
        Suite("bumper-occluded-v1", "The ball is hidden for a time.", "test", 60, {"occluders": 2}),
        Suite("bumper2016-v3", "Keys held over time.", study="bumper2016"),
        Suite("jtap2025-v3", "Keys held over time, with occlusion.", study="jtap2025"),
    )

    @property
    def studies(self) -> Mapping[str, PublishedStudy]:
        from caromlab.agents.bumper.studies import STUDIES

        return STUDIES

    def statistics(
        self, data: Dataset, belief: Floats, log_effort: Floats, log_rt: Floats | None
    ) -> dict[str, Statistic]:
        scene, tables = data.scene_of_row, np.arange(len(data.scenes))
        pressing = Statistic(Moments.r, any_key(belief), any_key(data.shares), scene)
        choice = Statistic(Moments.r, predicted_red(belief), red_given_key(data.shares), scene)
        presses = any_key(data.counts.astype(float))
        deviation = deviations(belief, data.shares)
        by_table = scene_means(deviation, scene)
        ours, theirs = (trial_scores(p, scene, data.answers) for p in (belief, data.shares))
        found = {
            "any_r": pressing,
            "any_r_late": pressing._replace(weights=(data.time_s > LATE_S + 1e-6).astype(float)),
            "choice_r": choice._replace(weights=presses),
            "choice_r_unweighted": choice,
            "deviation": Statistic(Moments.mean, deviation, deviation, scene),
            "deviation_by_table": Statistic(Moments.mean, by_table, by_table, tables),
            "score_r2": Statistic(Moments.r2, ours, theirs, tables),
            "mean_score": Statistic(Moments.mean, ours, ours, tables),
        }
        for name, rows in (("occluded", occluded_rows(data)), ("hidden", hidden_rows(data))):
            if rows.any():
                found[f"any_r_{name}"] = pressing._replace(weights=rows.astype(float))
                found[f"choice_r_{name}"] = choice._replace(weights=presses * rows)
        return found

    def residuals(self, data: Dataset, output: Output) -> Floats:
        """The squares sum to equation 4, the total distance in (red, green).

        For one person they are plain differences. Equation 4 would there be least for a model
        that is always certain, whatever the person's true probabilities.
        """
        red, green = (output.belief[:, key] - data.shares[:, key] for key in (RED, GREEN))
        if len(data.people) == 1:
            return np.concatenate([red, green])
        root_distance = np.sqrt(np.sqrt(red * red + green * green + 1e-12))
        return np.concatenate([red / root_distance, green / root_distance])

    def signals(self, data: Dataset) -> Mapping[str, Signal]:
        return {"keys": lambda output: float(deviations(output.belief, data.shares).sum())}

    def reference_beliefs(self, data: Dataset, folds: Ints) -> Iterator[tuple[str, str, Floats]]:
        belief = held_out_clock_belief(data, folds)
        yield "clock baseline", "the mean press rate at each time", belief

    def skill(self, taken: Floats, data: Dataset) -> dict[str, Floats]:
        """The paper's score, and the share of the trial for which the right key was held."""
        scene = data.scene_of_row
        correct = taken[np.arange(len(scene)), data.answers[scene]]
        return {
            "score": trial_scores(taken, scene, data.answers),
            "accuracy": scene_means(correct, scene),
        }

    def difficulty(self, scenes: Sequence[Table]) -> Mapping[str, Bools]:
        paths = map(bumper.true_trajectory, scenes)
        bounces = np.array([path.at(path.duration_s).bounces for path in paths])
        return {
            level: (bounces >= span.get("min_bounces", 0))
            & (bounces <= span.get("max_bounces", np.inf))
            for level, span in TASK.difficulties.items()
        }

    def prediction_columns(
        self, belief: Floats, log_effort: Floats, time_s: Floats
    ) -> Mapping[str, Any]:
        none, red, green = belief.T
        return {"time_s": time_s, "p_red": red, "p_green": green, "p_none": none}

    def flags(self, data: Dataset) -> Iterator[str]:
        from caromlab.agents.bumper.studies import flags

        return flags(data)


ANALYSIS = BumperAnalysis(TASK)
