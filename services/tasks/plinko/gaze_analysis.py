"""The Plinko paper's eye data: heat maps, their regression and the earth mover's distance."""

from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np

from caromlab.agents.data.dataset import Dataset
from caromlab.agents.data.folds import scene_groups
from caromlab.agents.plinko.density import density_map
from caromlab.agents.plinko.gaze_maps import (
    BASELINE,
    GazeResult,
    analyse_gaze,
    dynamic_features,
    gaze_points,
    visual_features,
)
from caromlab.agents.plinko.trace import DropTrace
from caromlab.agents.stats.bootstrap import mean_estimate
from caromlab.envs.errors import listing
from caromlab.services.pages.page import Notice
from caromlab.services.reports.reproduce.report import Finding, Reproduction
from caromlab.services.tasks.plinko.figures import gaze_distances
from caromlab.services.tasks.plinko.pictures import gaze_traces, heat_maps

_NO_GAZE = (
    "These data have no gaze, and the study's own is not available. The analysis runs on your "
    "recordings, or on a CSV given with --gaze."
)
_LABELS = {
    "obstacles": "Obstacles",
    "ball": "Ball",
    "holes": "Holes",
    "centre": "Centre",
    "drop": "Imagined drops",
    "obstacle": "Obstacle collisions",
    "wall": "Wall collisions",
    "ground": "Ground collisions",
}


def analyse_eye_data(
    report: Reproduction,
    data: Dataset,
    traces: Mapping[str, Sequence[DropTrace]],
    examples: Sequence[int],
) -> None:
    report.section(
        "Eye data",
        "All gaze samples on a world make one density map. One regression over all pixels of all "
        "worlds predicts it from four visual maps and four maps of what a model imagined; the "
        "baseline has the visual maps alone. The earth mover's distance is how far, in pixels of "
        "the 600 \N{MULTIPLICATION SIGN} 500 picture, the predicted density must move to match.",
    )
    imagined = [dynamic_features(trace) for trace in traces["sequential"]]
    richest = int(np.argmax([min(map(len, each.values())) for each in imagined]))
    world = data.scenes[richest]
    features = {**visual_features(world), **imagined[richest]}
    maps = [(world, _LABELS[name], density_map(points)) for name, points in features.items()]
    report.plot(
        "feature_maps",
        partial(heat_maps, maps),
        f"The four visual maps of {world.name}, and then the sequential sampler's four. Each has "
        "its own colour scale.",
    )
    if data.gaze is None:
        _without_gaze(report, traces, _NO_GAZE)
        return
    try:
        results = analyse_gaze(data, traces)
    except ModuleNotFoundError as error:
        _without_gaze(report, traces, f"On this machine {error}.")
        return
    _distances(report, data, results)
    _pictures(report, data, results, examples)


def _without_gaze(report: Reproduction, models: Mapping[str, object], reason: str) -> None:
    report.cannot(f"The gaze analysis and its Figures 1 D to F, 3C and 3D are left out. {reason}")
    label = "earth mover's distance"
    report.find(Finding("emd", label, name, np.nan) for name in (*models, BASELINE))


def _distances(report: Reproduction, data: Dataset, results: Mapping[str, GazeResult]) -> None:
    distances_px = {name: result.distances_px for name, result in results.items()}
    if unseen := np.flatnonzero(np.isnan(distances_px[BASELINE])).tolist():
        names = listing(data.scene_names(unseen))
        report.blocks.append(Notice(f"Worlds left out for lack of gaze on the picture: {names}."))
    groups = scene_groups(data)
    means = {name: mean_estimate(distances, groups) for name, distances in distances_px.items()}
    report.find(
        [Finding("emd", "earth mover's distance", name, mean) for name, mean in means.items()]
        + [
            Finding("emd_excess", "distance beyond sequential's", name, mean - means["sequential"])
            for name, mean in means.items()
            if name != "sequential"
        ],
        "The mean over worlds; lower is better. Differences have paired intervals.",
    )
    caption = "Like Figure 3D. Each point is a world; black is the mean with its 95% interval."
    report.plot("gaze_distances", partial(gaze_distances, data, distances_px), caption)
    weights = {
        name.capitalize(): [
            Finding(f"weight:{feature}", _LABELS[feature], name, weight)
            for feature, weight in result.model.weights.items()
        ]
        for name, result in results.items()
    }
    caption = "The regression's weights. The paper does not report them."
    report.find_across("Weight of", weights, caption)


def _pictures(
    report: Reproduction, data: Dataset, results: Mapping[str, GazeResult], examples: Sequence[int]
) -> None:
    people = gaze_points(data)
    seen = [index for index, points in enumerate(people) if len(points)]
    shown = [index for index in examples if index in seen] or seen[:3]
    report.plot(
        "gaze_traces",
        partial(gaze_traces, data, shown),
        "Like Figure 1, D to F. One person's gaze, from yellow (first) to red (last), over its "
        "density.",
    )
    maps = []
    for index in shown[-2:]:
        world = data.scenes[index]
        maps.append((world, f"People, {world.name}", density_map(people[index])))
        for name, (model, distances_px) in results.items():
            title = f"{name.capitalize()}: {distances_px[index]:.0f} px"
            maps.append((world, title, model.predict(index)))
    caption = "Like Figure 3C. People's gaze, and each prediction with its distance from that."
    report.plot("gaze_maps", partial(heat_maps, maps), caption)
