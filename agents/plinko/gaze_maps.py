"""The Plinko paper's gaze analysis: regress people's gaze density on maps of features."""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple, Protocol

import numpy as np

from caromlab.agents.data.dataset import Dataset
from caromlab.agents.plinko.density import (
    HEIGHT_PX,
    WIDTH_PX,
    blocks,
    density_map,
    density_maps,
    earth_movers_distance,
)
from caromlab.envs.arrays import Bools, Floats
from caromlab.envs.engine.threads import usable_cores
from caromlab.envs.errors import InputError
from caromlab.envs.plinko.world import CENTRE, HOLE_X, REST_Y, TOP, World, image_x, image_y

VISUAL = ("obstacles", "ball", "holes", "centre")
DYNAMIC = ("drop", "obstacle", "wall", "ground")
BASELINE = "visual features"
COARSE_STEP_PX = 20

Features = Mapping[str, Floats]
"""The points of each feature, in image pixels."""


class Looks(Protocol):
    """What a model's trace must offer: for each of DYNAMIC, its points in scene units."""

    @property
    def points(self) -> Mapping[str, Floats]: ...


class GazeModel(NamedTuple):
    """One regression over all pixels of all worlds."""

    intercept: float
    weights: Mapping[str, float]
    features: Sequence[Features]
    """Those of each world."""

    def predict(self, world: int) -> Floats:
        """The predicted map. A weighted sum of KDEs is one KDE of weighted points."""
        points = [self.features[world][name] for name in self.weights]
        counts = np.array([len(each) for each in points])
        masses = np.repeat(list(self.weights.values()) / np.maximum(counts, 1), counts)
        return self.intercept + density_map(np.concatenate(points), masses)

    def predict_blocks(self, world: int) -> Floats:
        return blocks(self.predict(world))


class GazeResult(NamedTuple):
    model: GazeModel
    distances_px: Floats
    """Each world's earth mover's distance from people; NaN where there is no gaze."""


def to_image(points: Floats) -> Floats:
    """From (n, 2) in scene units to image pixels."""
    return np.column_stack([image_x(points[:, 0]), image_y(points[:, 1])])


def on_picture(x: Floats, y: Floats) -> Bools:
    """Which points, in scene units, lie within the paper's picture."""
    x_px, y_px = image_x(x), image_y(y)
    return (x_px > 0) & (x_px < WIDTH_PX) & (y_px > 0) & (y_px < HEIGHT_PX)


def gaze_points(data: Dataset) -> list[Floats]:
    """Each world's samples that lie on the picture, pooled over people, in image pixels."""
    if data.gaze is None:
        raise InputError(f"{data.name} has no gaze")
    x, y = data.gaze.x, data.gaze.y
    kept = np.flatnonzero(on_picture(x, y))
    if not len(kept):
        raise InputError(f"{data.name} has no gaze that lies on the picture")
    kept = kept[np.argsort(data.gaze.scene[kept], kind="stable")]
    ends = np.searchsorted(data.gaze.scene[kept], np.arange(1, len(data.scenes)))
    return [to_image(np.column_stack([x[rows], y[rows]])) for rows in np.split(kept, ends)]


def visual_features(world: World) -> Features:
    places = (
        [(obstacle.x, obstacle.y) for obstacle in world.obstacles],
        [(world.ball_x, REST_Y)],
        [(x, TOP) for x in HOLE_X],
        [(CENTRE, CENTRE)],
    )
    return {n: to_image(np.reshape(p, (-1, 2))) for n, p in zip(VISUAL, places, strict=True)}


def dynamic_features(trace: Looks) -> Features:
    return {name: to_image(trace.points[name]) for name in DYNAMIC}


def analyse_gaze(data: Dataset, traces: Mapping[str, Sequence[Looks]]) -> dict[str, GazeResult]:
    """Fit and score each named model, given its trace on each world, and then BASELINE."""
    earth_movers_distance(np.ones((1, 1)), np.ones((1, 1)))  # Without POT, fail before the work.
    people = gaze_points(data)
    seen = [world for world, points in enumerate(people) if len(points)]
    visual = [visual_features(world) for world in data.scenes]
    dynamic = {name: [dynamic_features(t) for t in each] for name, each in traces.items()}

    def summarise(world: int) -> tuple[Floats, Floats]:
        """A world's maps are 2.4 MB each, so only their products and blocks are kept."""
        simulated = [points for each in dynamic.values() for points in each[world].values()]
        maps = [density_map(p) for p in (*visual[world].values(), *simulated, people[world])]
        return _products(np.stack([np.ones_like(maps[0]), *maps])), blocks(maps[-1])

    with ThreadPoolExecutor(usable_cores()) as threads:
        products, observed = zip(*threads.map(summarise, seen), strict=True)
        results = {}
        for name, model in _fit_models(np.sum(products, axis=0), visual, dynamic).items():
            predicted = list(threads.map(model.predict_blocks, seen))
            distances_px = np.full(len(people), np.nan)
            distances_px[seen] = list(threads.map(earth_movers_distance, predicted, observed))
            results[name] = GazeResult(model, distances_px)
    return results


class HeatmapError:
    """The regression's squared error, as a share of the variance: the grid's third signal.

    A search calls it thousands of times, so maps are sampled every COARSE_STEP_PX.
    """

    def __init__(self, data: Dataset) -> None:
        people = gaze_points(data)
        self._seen = [world for world, points in enumerate(people) if len(points)]
        self._people = np.concatenate([_coarse_maps([people[world]]) for world in self._seen])
        visual = [visual_features(data.scenes[world]) for world in self._seen]
        fixed = [_coarse_maps([features[name] for features in visual]) for name in VISUAL]
        self._fixed = [np.ones_like(self._people), *fixed]

    def __call__(self, traces: Sequence[Looks]) -> float:
        """`traces` has one trace for each of the data's worlds."""
        points = [traces[world].points for world in self._seen]
        dynamic = [_coarse_maps([p[name] for p in points], in_scene_units=True) for name in DYNAMIC]
        products = _products(np.stack([*self._fixed, *dynamic, self._people]))
        explained = _solve(products, range(len(products) - 1)) @ products[:-1, -1]
        return float((products[-1, -1] - explained) / (self._people.size * self._people.var()))


def _coarse_maps(point_sets: Sequence[Floats], in_scene_units: bool = False) -> Floats:
    counts = np.array([len(points) for points in point_sets])
    which, points = np.repeat(np.arange(len(counts)), counts), np.concatenate(point_sets)
    points = to_image(points) if in_scene_units else points
    return density_maps(points, 1 / counts[which], which, len(counts), COARSE_STEP_PX)


def _products(maps: Floats) -> Floats:
    """Every map's inner product with every other: all that least squares needs of them."""
    flat = maps.reshape(len(maps), -1)
    return flat @ flat.T


def _solve(products: Floats, predictors: Sequence[int]) -> Floats:
    """The weights that best predict the last map. One that is all zeros gets none."""
    scale = np.sqrt(np.diag(products)[list(predictors)])
    scale[scale == 0] = 1
    normalised = products[np.ix_(predictors, predictors)] / np.outer(scale, scale)
    weights: Floats = np.linalg.lstsq(normalised, products[predictors, -1] / scale, 1e-10)[0]
    return weights / scale


def _fit_models(
    products: Floats, visual: Sequence[Features], dynamic: Mapping[str, Sequence[Features]]
) -> dict[str, GazeModel]:
    """The maps are in the order: constant, VISUAL, each model's DYNAMIC, people."""

    def fit(own: range, features: Sequence[Features]) -> GazeModel:
        intercept, *weights = _solve(products, [*range(1 + len(VISUAL)), *own]).tolist()
        return GazeModel(intercept, dict(zip(features[0], weights, strict=True)), features)

    models = {}
    for place, (name, simulated) in enumerate(dynamic.items()):
        first = 1 + len(VISUAL) + place * len(DYNAMIC)
        features = [{**a, **b} for a, b in zip(visual, simulated, strict=True)]
        models[name] = fit(range(first, first + len(DYNAMIC)), features)
    return models | {BASELINE: fit(range(0), visual)}
