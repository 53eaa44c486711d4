"""Counterfactual looks: saccades to where B would have gone without A."""

from collections.abc import Iterable, Mapping

import numpy as np
import polars as pl

from caromlab.agents.collision.study_files import StudyPerson
from caromlab.envs.arrays import Bools, Floats
from caromlab.envs.collision.clip import B, Clip
from caromlab.envs.collision.paths import ClipPaths, clip_paths

FIRST_FRAME = 15
NEAR_PATH, LEFT_OF_COLLISION = 100.0, 50.0


def saccade_ends(people: Iterable[StudyPerson], clips: Mapping[int, Clip]) -> pl.DataFrame:
    """A row for each saccade that ends before the collision. `clips` are keyed by their index.

    A frame in which a saccade also starts is left out, since its mean gaze is no end point.
    """
    parts = []
    for person in people:
        ends = person.saccade_ends & ~person.saccade_starts & np.isfinite(person.gaze[..., 0])
        for index, clip in clips.items():
            paths = clip_paths(clip)
            window = index, slice(None), slice(FIRST_FRAME, paths.collision_frame)
            points = person.gaze[window][ends[window]]
            names = {"participant": person.name, "question": person.question, "scene": clip.name}
            where = {"x": points[:, 0], "y": points[:, 1]}
            parts.append(pl.DataFrame(names | where | {"look": is_counterfactual(paths, points)}))
    return pl.concat(parts)


def is_counterfactual(paths: ClipPaths, points: Floats) -> Bools:
    """Whether each point is near the line on which B was heading, and well past the collision."""
    before, at = paths.alone[paths.collision_frame - 1 : paths.collision_frame + 1, B]
    (along_x, along_y), (x, y) = at - before, (points - at).T
    distance = np.abs(x * along_y - y * along_x) / np.hypot(along_x, along_y)
    found: Bools = (distance < NEAR_PATH) & (x < -LEFT_OF_COLLISION)
    return found
