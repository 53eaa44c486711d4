"""Fetch the files that a tracker keeps, and draw the pictures that go beneath their gaze."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path

from PIL import Image

from caromlab.envs.canvas import Canvas
from caromlab.envs.errors import InputError
from caromlab.envs.graphics.raster import Viewport
from caromlab.envs.scene_files import decode_scene
from caromlab.services.rig.accepted import Accepted
from caromlab.services.rig.trackers import tracker_class
from caromlab.streaming.gaze.settings import TrackerSettings
from caromlab.streaming.gaze.tracker_files import Fetched, backdrop_name
from caromlab.streaming.messages.gaze import Tracker
from caromlab.streaming.messages.task import Scene
from caromlab.streaming.recording import Recording


def fetch_files(
    recording: Path,
    address: str = "",
    live: TrackerSettings | None = None,
    meanwhile: Callable[[], object] = lambda: None,
) -> Iterator[Fetched]:
    """Put each tracker file that a recording names beside it, unless it is there already."""
    with Recording(recording) as opened:
        trackers = {tracker.edf: tracker for tracker in opened.read(Tracker) if tracker.edf}
    for tracker in trackers.values():
        try:
            settings = tracker_class(tracker.kind)
        except InputError as error:  # The files of the session's other trackers are still wanted.
            yield Fetched(tracker.edf, recording, str(error))
            continue
        tracker.address = address or tracker.address
        own = live if isinstance(live, settings) else None
        yield settings.fetch_file(tracker, recording, meanwhile, own)


def write_backdrops(recording: Path, meanwhile: Callable[[], object] = lambda: None) -> None:
    """Draw each picture that a session's tracker files name, unless it is beside them already."""
    with Recording(recording) as opened:
        sizes_px = {tracker.screen_px for tracker in opened.read(Tracker) if tracker.edf}
        scenes = Accepted(opened).read(Scene)
    for size_px in sizes_px:
        for scene in scenes:
            path = recording.parent / backdrop_name(scene, size_px)
            if not path.exists() and (image := _first_frame(scene, size_px)):
                path.parent.mkdir(exist_ok=True)
                part = path.with_suffix(f".{os.getpid()}.part")
                image.save(part, "PNG", compress_level=1)
                part.replace(path)
            meanwhile()


def _first_frame(shown: Scene, size_px: tuple[int, int]) -> Image.Image | None:
    """None for an outside experiment's scene that has no place on the screen, or is no scene."""
    if (at := shown.placement) is None:
        return None
    try:
        task, scene = decode_scene(shown.scene, shown.name)
    except InputError:
        return None
    picture = task.stimulus(scene, shown.condition)
    canvas = Canvas(picture, *size_px, view=Viewport(at.px_per_x, at.px_per_y, at.x0_px, at.y0_px))
    return Image.fromarray(canvas.frame(picture.ball_at))
