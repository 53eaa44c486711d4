"""The tables of a data set: what is asked, the answers, and the balls' paths."""

import contextlib
from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl

from caromlab.envs.arrays import Floats
from caromlab.envs.errors import InputError
from caromlab.envs.footage import BallMotion, Footage, stimulus_name
from caromlab.envs.labels import label_text
from caromlab.envs.sampling import frame_times_s, velocities
from caromlab.envs.vision import seen_until_s
from caromlab.services.pictures.dataset.sources import SceneSource


def path_table(footage: Footage, times_s: Floats) -> pl.DataFrame:
    """Make a table with a row for each ball in each frame.

    For a still picture, further rows give the path that is not shown.
    """
    paths = [_rows(footage, times_s, footage.motion(times_s))]
    with contextlib.suppress(InputError):  # A task need not have true paths.
        path = footage.task.unseen_path(footage.scene) if len(times_s) == 1 else {}
        if path.keys() >= {"time_s", "x", "y"}:
            unseen = _rows(footage, *_unseen(path))
            paths.append(unseen.with_columns(frame=pl.lit(None, pl.Int64)))
    return pl.concat(paths)


def _unseen(path: Mapping[str, Any]) -> tuple[Floats, BallMotion]:
    times_s, points = np.asarray(path["time_s"], float), np.column_stack([path["x"], path["y"]])
    speeds = velocities(points, np.diff(times_s)[:, None]) if len(points) > 1 else 0 * points
    return times_s, BallMotion(
        np.hstack([points, speeds])[:, None], np.zeros((len(points), 1), bool)
    )


def _rows(footage: Footage, times_s: Floats, motion: BallMotion) -> pl.DataFrame:
    balls, view = motion.visible.shape[1], footage.canvas.view
    x, y, vx, vy = motion.states.reshape(-1, 4).astype(float).T
    return pl.DataFrame(
        {
            "stimulus": stimulus_name(footage.scene),
            "frame": np.arange(len(times_s), dtype=np.int64).repeat(balls),
            "time_s": times_s.repeat(balls),
            "ball": np.tile(footage.task.ball_names[:balls], len(times_s)),
            "x": x,
            "y": y,
            "vx": vx,
            "vy": vy,
            "visible": motion.visible.ravel(),
            "x_px": view.left_px + view.scale_x * x,
            "y_px": view.top_px + view.scale_y * y,
        }
    )


def question_table(source: SceneSource, files: Mapping[str, str], fps: float) -> pl.DataFrame:
    """Make `questions.csv`. Each decision has a row with its last frame and an empty response."""
    data, response = source.data, source.data.task.response
    keys = _keys(source)[data.scene_of_row]
    if response.changes_over_time:
        keys = keys.with_columns(time_s=data.time_s)
    last_frames = [_last_frames(source, index, fps) for index in range(len(data.scenes))]
    return keys.with_columns(
        file=pl.col("stimulus").replace_strict(files),
        last_frame=np.concatenate(last_frames),
        **dict.fromkeys(response.column_types("response"), pl.lit(None, pl.String)),
    ).sort("stimulus", maintain_order=True)


def _last_frames(source: SceneSource, index: int, fps: float) -> Any:
    data, condition = source.data, source.conditions[index]
    scene, asked_s = data.scenes[index], data.time_s[data.starts[index] : data.starts[index + 1]]
    steps = np.searchsorted(data.task.episode(scene, condition).time_s, asked_s - 1e-6)
    frames_s = frame_times_s(data.task.last_frame_s(scene), fps)
    return np.searchsorted(frames_s, seen_until_s(scene, condition)[steps] + 1e-9) - 1


def answer_table(source: SceneSource) -> pl.DataFrame:
    """Make `answers.csv`, with the name, correct answer and labels of each scene and question."""
    scenes, response = source.data.scenes, source.data.task.response
    answers = [response.encode(response.check(answer)) for answer in source.data.answers]
    own = pl.DataFrame({"scene": [it.name for it in scenes], **response.columns("answer", answers)})
    table = _keys(source).hstack(own)
    labels = {
        f"label_{key}" if key in table.columns else key: [
            label_text(scene.labels[key]) if key in scene.labels else None for scene in scenes
        ]
        for key in dict.fromkeys(key for scene in scenes for key in scene.labels)
    }
    return table.hstack(pl.DataFrame(labels)) if labels else table


def _keys(source: SceneSource) -> pl.DataFrame:
    data = source.data
    questions = {"question": data.questions} if data.questions else {}
    return pl.DataFrame({"stimulus": [*map(stimulus_name, data.scenes)], **questions})
