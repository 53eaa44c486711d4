"""`caromlab dataset`."""

import re
from pathlib import Path
from typing import Literal

from caromlab.services.cli.output import Json, OverwriteFlag, print_fields


def dataset(
    source: list[str],
    /,
    *,
    out: Path,
    split: str | None = None,
    n: int | None = None,
    condition: str = "",
    format: Literal["mp4", "webm", "png"] = "mp4",
    size: str | None = None,
    fps: float = 30,
    overwrite: OverwriteFlag = False,
    json: Json = False,
) -> None:
    """Write videos or frames, paths and labels for other programs.

    Parameters
    ----------
    source
        Scene files or folders, the name of a benchmark suite, or the name of a task.
    out
        The folder to write to. It gets a README that describes the files.
    split
        With a task's name, the split to take scenes from: train, test (the default) or ood.
    n
        With a task's name, the number of scenes. The default is 100.
    condition
        One of the task's conditions or questions. By default, all questions are asked.
    format
        The video format, or png for a folder of frames. A still scene is always one PNG file.
    size
        The size in pixels, such as 224 for a square or 1280x720. Each side is from 32 to 4096, and
        must be even for a video. The default is 800 wide, in the proportions of the first scene.
    fps
        The number of frames a second, from 1 to 1000.
    """
    from caromlab.envs.errors import InputError
    from caromlab.services.cli.long_work import show_progress
    from caromlab.services.pictures.dataset.writing import write_dataset

    sides = re.fullmatch(r"(\d{1,9})(?:x(\d{1,9}))?", (size or "").lower())
    if size is not None and not sides:
        raise InputError(f"--size is like 224 or 1280x720, not {size!r}")
    with show_progress() as progress:
        manifest = write_dataset(
            source,
            out,
            split=split,
            n=n,
            condition=condition,
            format=format,
            size=(int(sides[1]), int(sides[2] or sides[1])) if sides else None,
            fps=fps,
            overwrite=overwrite,
            progress=progress,
        )
    summary = {key: manifest[key] for key in ("task", "stimuli", "width_px", "height_px", "fps")}
    print_fields(summary | {"out": str(out)}, json)
