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
        Scene files or folders, the name of a suite, or the name of a task for one of its splits.
    out
        The folder to write to. Its README describes the files.
    split
        With a task's name: train, test (the default) or ood.
    n
        With a task's name: how many scenes, by default 100.
    condition
        One of the task's conditions or questions.
    format
        Videos, or png for a folder of frames. A still scene is always one PNG file.
    size
        The pixels of a square, such as 224, or a width and a height, such as 1280x720. The
        default is 800 wide, and as high as the first scene needs.
    fps
        The frames a second.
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
