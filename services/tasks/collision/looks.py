"""Counterfactual looks: saccades to where B would have gone without A."""

from collections.abc import Iterable, Mapping

import numpy as np
import polars as pl

from caromlab.agents.collision.gaze_targets import UNITS_PER_DEG
from caromlab.agents.collision.study_files import StudyPerson
from caromlab.agents.data.dataset import Dataset
from caromlab.agents.data.trials import GAZE_COLUMNS
from caromlab.envs.arrays import Bools, Floats, Ints
from caromlab.envs.collision.clip import FPS, FRAMES, VIEWINGS, B, Clip
from caromlab.envs.collision.paths import ClipPaths, clip_paths
from caromlab.streaming.gaze.labels import label_gaze

FIRST_FRAME = 15
NEAR_PATH, LEFT_OF_COLLISION = 100.0, 50.0


def saccade_ends(people: Iterable[StudyPerson], clips: Mapping[int, Clip]) -> pl.DataFrame:
    """List the saccades that end before the collision. `clips` are keyed by their index.

    A frame in which a saccade also starts is left out, since its mean gaze is no end point.
    """
    parts = []
    for person in people:
        ends = person.saccade_ends & ~person.saccade_starts & np.isfinite(person.gaze[..., 0])
        for index, clip in clips.items():
            paths = clip_paths(clip)
            window = index, slice(None), slice(FIRST_FRAME, paths.collision_frame)
            points = person.gaze[window][ends[window]]
            parts.append(_rows(person.name, person.question, clip, points))
    return pl.concat(parts)


def detected_saccade_ends(data: Dataset) -> pl.DataFrame:
    """Like `saccade_ends`, but detect the saccades with `label_gaze`.

    A saccade's end is the first sample after it.
    """
    parts = [_rows("", "", data.scenes[0], np.empty((0, 2)))]
    for trial in data.counted.select("participant", "scene_index", *GAZE_COLUMNS).iter_rows():
        person, index, *gaze = trial
        time_s, x, y = (np.array(column or [], float) for column in gaze)
        clip, ends = data.scenes[index], _landings(time_s, x, y)
        frame = np.floor(time_s[ends] * FPS + 1e-6)
        early = (frame % FRAMES >= FIRST_FRAME) & (
            frame % FRAMES < clip_paths(clip).collision_frame
        )
        ends = ends[early & (frame >= 0) & (frame < VIEWINGS * FRAMES)]
        parts.append(_rows(person, data.questions[index], clip, np.column_stack([x, y])[ends]))
    return pl.concat(parts)


def _landings(time_s: Floats, x: Floats, y: Floats) -> Ints:
    order = np.argsort(time_s, kind="stable")[: np.isfinite(time_s).sum()]
    labels = label_gaze(time_s[order], x[order] / UNITS_PER_DEG, y[order] / UNITS_PER_DEG)
    landed = (labels[:-1] == "saccade") & np.isin(labels[1:], ("fixation", "pursuit"))
    return order[1:].compress(landed)


def _rows(person: str, question: str, clip: Clip, points: Floats) -> pl.DataFrame:
    names = {"participant": person, "question": question, "scene": clip.name}
    found = {
        "x": points[:, 0],
        "y": points[:, 1],
        "look": is_counterfactual(clip_paths(clip), points),
    }
    return pl.DataFrame(
        {key: pl.Series([name] * len(points), dtype=pl.String) for key, name in names.items()}
        | found
    )


def is_counterfactual(paths: ClipPaths, points: Floats) -> Bools:
    """Whether each point is near the line on which B was heading, and well past the collision."""
    before, at = paths.alone[paths.collision_frame - 1 : paths.collision_frame + 1, B]
    (along_x, along_y), (x, y) = at - before, (points - at).T
    distance = np.abs(x * along_y - y * along_x) / np.hypot(along_x, along_y)
    found: Bools = (distance < NEAR_PATH) & (x < -LEFT_OF_COLLISION)
    return found
