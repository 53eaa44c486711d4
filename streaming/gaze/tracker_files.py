"""The files that are kept beside a recording when a tracker records a file of its own."""

import hashlib
from pathlib import Path
from typing import NamedTuple

import msgspec

from caromlab.streaming.messages.task import Scene


def backdrop_name(scene: Scene, screen_px: tuple[int, int]) -> str:
    """Return a trial's picture file, relative to the recording. Equal pictures share one."""
    shown = msgspec.msgpack.encode((scene.scene, scene.condition, scene.placement, screen_px))
    return f"backdrops/{hashlib.sha256(shown).hexdigest()[:16]}.png"


class Fetched(NamedTuple):
    name: str
    path: Path
    problem: str
    """Empty if the file is there."""
