"""Write frames as a GIF, or as a video through ffmpeg."""

import itertools
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

import PIL.Image

from caromlab.envs import shapes
from caromlab.envs.arrays import Image
from caromlab.envs.errors import InputError
from caromlab.envs.graphics import picture
from caromlab.services.live.presentation import FPS

SUFFIXES = (".gif", ".mp4", ".webm")
MAX_GIF_PIXELS = 500_000_000
"""A GIF is put together in memory. This is about a minute of motion at the default size."""

GAZE: picture.Colour = (226, 24, 160)

Frames = Iterator[tuple[Image, int]]


def save_film(frames: Frames, file: Path) -> None:
    """Write a film in the format that the file's suffix names."""
    (_write_gif if file.suffix.lower() == ".gif" else _write_video)(frames, file.absolute())


def _write_gif(frames: Frames, file: Path) -> None:
    images, durations_ms, palette = [], [], _palette()
    for image, count in frames:
        images.append(
            PIL.Image.fromarray(image).quantize(palette=palette, dither=PIL.Image.Dither.NONE)
        )
        durations_ms.append(1000 * count // FPS)
        if len(images) * image[..., 0].size > MAX_GIF_PIXELS:
            raise InputError(f"{file.name}: too long for a GIF; give fewer scenes, or an .mp4")
    images[0].save(file, save_all=True, append_images=images[1:], duration=durations_ms, loop=0)


def _palette() -> PIL.Image.Image:
    """Each colour of a picture as it fades into each ground. One for each frame would flicker."""
    grounds = (picture.SURFACE, picture.BACKGROUND, picture.COVER)
    inks = (picture.INK, picture.SOLID, picture.COVER, picture.BALL, picture.RED, picture.GREEN)
    colours = {
        shapes.mix(ground, ink, step / 9)
        for ground, ink in itertools.product(grounds, (*inks, GAZE, *picture.HOLE_COLOURS))
        for step in range(10)
    }
    palette = PIL.Image.new("P", (1, 1))
    palette.putpalette(bytes(itertools.chain(*sorted(colours))))
    return palette


def _write_video(frames: Frames, file: Path) -> None:
    if (ffmpeg := shutil.which("ffmpeg")) is None:
        raise InputError(f"{file.name}: a video needs the program ffmpeg; a .gif does not")
    first = next(frames)
    height_px, width_px, _ = first[0].shape
    source = f"-f rawvideo -pix_fmt rgb24 -s {width_px}x{height_px} -r {FPS} -i -"
    # Most players need yuv420p, and that needs even sides.
    target = "-vf crop=trunc(iw/2)*2:trunc(ih/2)*2 -pix_fmt yuv420p"
    command = [ffmpeg, *f"-loglevel error {source} {target}".split(), f"file:{file}"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdin
        for image, count in itertools.chain([first], frames):
            try:
                process.stdin.writelines([image.tobytes()] * count)
            except OSError:  # It has stopped reading, and says why below.
                break
        complaint = process.communicate()[1].decode(errors="replace").strip()
    if process.returncode:
        raise InputError(f"{file.name}: ffmpeg failed: {complaint[-300:]}")
