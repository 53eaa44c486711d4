"""Write a data set into a folder."""

import json
import os
from collections.abc import Generator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from msgspec.structs import replace

from caromlab.agents.data.csv_writer import write_csv
from caromlab.envs.arrays import Floats
from caromlab.envs.checks import as_list, check_whole
from caromlab.envs.engine.threads import usable_cores
from caromlab.envs.errors import InputError, check_known
from caromlab.envs.files.outputs import (
    PathLike,
    Permission,
    check_outputs,
    protecting,
    writing_folder,
)
from caromlab.envs.footage import Footage, stimulus_name
from caromlab.envs.progress import Progress
from caromlab.envs.sampling import frame_times_s
from caromlab.envs.scene_files import save_scenes
from caromlab.services.pictures.dataset.readme import readme
from caromlab.services.pictures.dataset.sources import SceneSource, read_source
from caromlab.services.pictures.dataset.tables import answer_table, path_table, question_table
from caromlab.services.pictures.stills import save_png
from caromlab.services.pictures.video import write_video

FORMATS = ("mp4", "webm", "png")
_WIDTH_PX, _SIDES_PX, _MAX_FPS = 800, (32, 4096), 1000
_TABLES = ("stimuli.csv", "questions.csv", "labels/answers.csv", "labels/paths.csv")
_NAME = "s" + "[0-9a-f]" * 12
_OF_STIMULI = (f"stimuli/{_NAME}.*", f"stimuli/{_NAME}/*.png", f"labels/scenes/{_NAME}.json")


class _Medium(NamedTuple):
    format: str
    width_px: int
    height_px: int
    fps: float


def write_dataset(
    source: Any,
    out: PathLike,
    *,
    split: str | None = None,
    n: int | None = None,
    condition: str = "",
    format: str = "mp4",
    size: int | tuple[int, int] | None = None,
    fps: float = 30,
    overwrite: Permission = False,
    progress: Progress | None = None,
) -> dict[str, Any]:
    """Write scenes as videos or images for other programs, as `caromlab dataset` does.

    The correct answers and the balls' paths go into a separate subfolder, `labels`.

    Parameters
    ----------
    source
        Scenes, scene files or folders, a benchmark suite or its name, or a task's name.
    out
        The folder to write to. It gets a README that describes the files.
    split
        With a task's name, the split to take scenes from. The default is `"test"`.
    n
        With a task's name, the number of scenes. The default is 100.
    condition
        One of the task's conditions. If the task has several questions, the default is all of them.
    format
        `"mp4"`, `"webm"`, or `"png"` for a folder of frames. A still scene is always one PNG file.
    size
        The side of a square in pixels, or a width and a height. Each is from 32 to 4096, and must
        be even for a video. The default is 800 wide, in the proportions of the first scene.
    fps
        The number of frames a second, from 1 to 1000.
    overwrite
        Whether to replace a data set that is already in the folder. Its stimuli are removed.
    progress
        A function that is called with a stage, the number of stimuli done and their total.

    Returns
    -------
    dict
        The contents of `manifest.json`.

    Examples
    --------
    >>> cl.write_dataset("bumper", "clips", n=2, size=224, fps=10)["stimuli"]
    2
    """
    if not isinstance(fps, int | float | np.number) or not 1 <= fps <= _MAX_FPS:
        raise InputError(f"fps is from 1 to {_MAX_FPS}, not {fps!r}")
    check_known("format", format, FORMATS)
    files = [it for it in as_list(source) if isinstance(it, str | os.PathLike)]
    folder, overwrite = Path(out), protecting(overwrite, *files)
    old = {file for pattern in _OF_STIMULI for file in folder.glob(pattern)}
    check_outputs(
        [*(folder / it for it in ("manifest.json", "README.md", *_TABLES)), *old], overwrite
    )
    chosen = read_source(source, split, n, condition)
    medium = _Medium(format, *_sides(size, chosen, format), float(fps))
    with writing_folder(folder, overwrite) as draft:
        manifest = _write(chosen, medium, draft, progress)
        stale = [file for file in old if not (draft / file.relative_to(folder)).exists()]
    for file in stale:  # Or the frames of a longer, earlier video would follow the new ones.
        file.unlink()
    return manifest


def _sides(size: Any, source: SceneSource, format: str) -> tuple[int, int]:
    if size is None:
        height_px = source.data.task.stimulus(source.data.scenes[0]).height_px(_WIDTH_PX)
        return _WIDTH_PX, min(max(height_px + height_px % 2, _SIDES_PX[0]), 2 * _WIDTH_PX)
    sides = [check_whole("a side", side, *_SIDES_PX) for side in as_list(size)]
    if len(sides) not in (1, 2):
        raise InputError(f"size is one side, or a width and a height; not {size!r}")
    if format != "png" and any(side % 2 for side in sides):
        raise InputError(f"a video's sides are even numbers of pixels, not {size}; or write png")
    return sides[0], sides[-1]


def _write(
    source: SceneSource, medium: _Medium, folder: Path, progress: Progress | None
) -> dict[str, Any]:
    data = source.data
    rows: list[dict[str, Any]] = []
    shown = {stimulus_name(it[0]): it for it in zip(data.scenes, source.conditions, strict=True)}
    stimuli, questions, answers, paths = (folder / name for name in _TABLES)
    with closing(_write_stimuli([shown[name] for name in sorted(shown)], medium, folder)) as done:
        for row, path in done:
            write_csv(paths, path, append=bool(rows))
            rows.append(row)
            if progress:
                progress("stimuli", len(rows), len(shown))
    write_csv(stimuli, pl.DataFrame(rows))
    files = {row["stimulus"]: row["file"] for row in rows}
    write_csv(questions, question_table(source, files, medium.fps))
    write_csv(answers, answer_table(source))
    scenes = [replace(scene, name=name) for name, (scene, _) in shown.items()]
    save_scenes(data.task, scenes, folder / "labels" / "scenes")
    return _describe(source, medium, len(rows), folder)


def _write_stimuli(
    shown: list[tuple[Any, str]], medium: _Medium, folder: Path
) -> Generator[tuple[dict[str, Any], pl.DataFrame]]:
    """Write the stimuli, and yield each one's row of `stimuli.csv` and its paths, in order.

    Threads are enough to use all cores, since the encoders release the GIL.
    """

    def write(scene: Any, condition: str) -> tuple[dict[str, Any], pl.DataFrame]:
        footage = Footage(scene, condition, medium.width_px, medium.height_px)
        times_s, view = frame_times_s(footage.last_frame_s, medium.fps), footage.canvas.view
        file = _write_pictures(footage, times_s, medium, folder / "stimuli" / stimulus_name(scene))
        row = {"stimulus": file.stem, "file": f"stimuli/{file.name}", "frames": len(times_s)}
        origin = {"x0_px": view.left_px, "y0_px": view.top_px}
        scale = {"px_per_x": view.scale_x, "px_per_y": view.scale_y}
        return row | origin | scale, path_table(footage, times_s)

    (folder / "stimuli").mkdir()
    with ThreadPoolExecutor(usable_cores()) as pool:
        yield from pool.map(write, *zip(*shown, strict=True))


def _write_pictures(footage: Footage, times_s: Floats, medium: _Medium, stem: Path) -> Path:
    motion = footage.motion(times_s)
    images = (footage.frame(motion, index) for index in range(len(times_s)))
    if len(times_s) == 1:
        save_png(next(images), file := stem.with_suffix(".png"))
    elif medium.format == "png":
        (file := stem).mkdir()
        for index, image in enumerate(images):
            save_png(image, file / f"{index:06}.png")
    else:
        write_video(images, file := stem.with_suffix(f".{medium.format}"), medium.fps)
    return file


def _describe(source: SceneSource, medium: _Medium, count: int, folder: Path) -> dict[str, Any]:
    task, response = source.data.task, source.data.task.response
    manifest = {
        "format": "caromlab-dataset",
        "version": 1,
        "caromlab": version("caromlab"),
        "task": task.name,
        "suite": source.suite,
        "stimuli": count,
        "width_px": medium.width_px,
        "height_px": medium.height_px,
        "fps": medium.fps,
        "y_up": task.stimulus(source.data.scenes[0]).y_up,
        "conditions": [name for name in dict.fromkeys(source.conditions) if name],
        "credit": source.credit,
    }
    beliefs = response.belief_columns(np.eye(1, len(response.outcomes)))
    text = readme(manifest, [*response.column_types("response")], [*beliefs])
    (folder / "README.md").write_text(text, encoding="utf-8")
    (folder / "manifest.json").write_text(json.dumps(manifest, indent=2), encoding="utf-8")
    return manifest
