"""Draw scenes as separate PNG files, or side by side on one sheet."""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import PIL.Image

from caromlab.envs.arrays import Image
from caromlab.envs.canvas import Canvas, write
from caromlab.envs.engine.threads import in_parts
from caromlab.envs.errors import InputError
from caromlab.envs.graphics.picture import BACKGROUND, Label, Picture
from caromlab.envs.graphics.raster import PIXELS
from caromlab.envs.shapes import draw
from caromlab.envs.task import BaseScene

MAX_SHEET_PIXELS = 80_000_000
_ONE_PX, _SHEET_PX, _LEAST_CELL_PX = 900, 1800, 200


def save_pictures(
    task_name: str, scenes: Sequence[BaseScene], folder: Path, path: bool, width_px: int | None
) -> None:
    """Write one PNG file for each scene, named after the scene."""
    files = [folder / f"{scene.name}.png" for scene in scenes]

    def save(part: slice) -> None:
        for scene, file in zip(scenes[part], files[part], strict=True):
            save_png(_still(draw(task_name, scene, path=path), width_px or _ONE_PX), file)

    in_parts(save, len(scenes), part=1)


def save_sheet(
    task_name: str, scenes: Sequence[BaseScene], file: Path, path: bool, width_px: int | None
) -> None:
    """Write one image of all scenes. They form a grid, each `width_px` wide with its name below."""
    pictures = [draw(task_name, scene, path=path) for scene in scenes]
    if len(scenes) == 1:
        save_png(_still(pictures[0], width_px or _ONE_PX), file)
        return
    columns = math.ceil(math.sqrt(len(scenes)))
    rows = math.ceil(len(scenes) / columns)
    width_px = width_px or max(_SHEET_PX // columns, _LEAST_CELL_PX)
    height_px = min(max(picture.height_px(width_px) for picture in pictures), 2 * width_px)
    text_px = max(12, width_px // 24)
    cell_px = height_px + 2 * text_px
    if rows * cell_px * columns * width_px > MAX_SHEET_PIXELS:
        raise InputError(f"{len(scenes)} scenes make too large a sheet; write to a folder")
    sheet = np.full((rows * cell_px, columns * width_px, 3), BACKGROUND, np.uint8)
    for index, (scene, picture) in enumerate(zip(scenes, pictures, strict=True)):
        top, left = index // columns * cell_px, index % columns * width_px
        cell = sheet[top : top + cell_px, left : left + width_px]
        cell[:height_px] = Canvas(picture, width_px, height_px, fill=0.97).frame(picture.ball_at)
        write(cell, PIXELS, Label(scene.name, width_px / 2, height_px + 0.6 * text_px, text_px))
    save_png(sheet, file)


def _still(picture: Picture, width_px: int) -> Image:
    return Canvas(picture, width_px).frame(picture.ball_at)


def save_png(image: Image, file: Path) -> None:
    PIL.Image.fromarray(image).save(file, "PNG")
