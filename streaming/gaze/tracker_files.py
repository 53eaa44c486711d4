"""What lies beside a recording when a tracker keeps a file of its own."""

import hashlib
from pathlib import Path
from typing import NamedTuple

import msgspec

from caromlab.streaming.messages.task import Scene


def backdrop_name(scene: Scene, screen_px: tuple[int, int]) -> str:
    """Where a trial's picture lies, from the recording's folder. Equal pictures have one name."""
    shown = msgspec.msgpack.encode((scene.scene, scene.condition, scene.placement, screen_px))
    return f"backdrops/{hashlib.sha256(shown).hexdigest()[:16]}.png"


class Fetched(NamedTuple):
    name: str
    path: Path
    problem: str
    """Empty if the file is there."""
