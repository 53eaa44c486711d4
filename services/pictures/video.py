"""Write frames as a GIF, or as a video through PyAV."""

import itertools
from collections.abc import Iterable, Iterator
from fractions import Fraction
from pathlib import Path
from typing import Any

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

_CODECS = {
    ".mp4": ("libx264", {"crf": "14", "preset": "veryfast"}),
    ".webm": ("libvpx-vp9", {"crf": "18", "b": "0", "deadline": "realtime", "cpu-used": "6"}),
}
# Without these, a player guesses the colours' encoding from the size of the picture.
_COLOURS = {
    "colorspace": "bt709",
    "color_primaries": "bt709",
    "color_trc": "iec61966-2-1",
    "color_range": "tv",
}
_CONTAINER = {"libx264": {"movflags": "+faststart"}}  # It plays before all of it has arrived.

Frames = Iterator[tuple[Image, int]]


def save_film(frames: Frames, file: Path) -> None:
    """Write a film in the format that the file's suffix names."""
    if file.suffix.lower() == ".gif":
        _write_gif(frames, file)
    else:
        write_video((image for image, count in frames for _ in range(count)), file, FPS)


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
    """Make one palette for all frames, since a palette for each frame would flicker.

    It holds the blends of each drawing colour with each background.
    """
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


def write_video(images: Iterable[Image], file: Path, fps: float) -> None:
    """Write an .mp4 or .webm that browsers play. An odd last row or column is cut off."""
    import av

    codec, options = _CODECS[file.suffix.lower()]
    rate = Fraction(fps).limit_denominator(1001)
    with av.open(f"file:{file.absolute()}", "w", options=_CONTAINER.get(codec, {})) as container:
        stream: Any = container.add_stream(codec, rate, options=options | _COLOURS)
        for number, image in enumerate(images):
            height_px, width_px = (side // 2 * 2 for side in image.shape[:2])
            if number == 0:
                coder = stream.codec_context
                coder.width, coder.height, coder.pix_fmt = width_px, height_px, "yuv420p"
            frame = av.VideoFrame.from_ndarray(image[:height_px, :width_px], "rgb24")
            container.mux(stream.encode(frame.reformat(format="yuv420p", dst_colorspace="ITU709")))
        container.mux(stream.encode())
