"""Open the gaze source that a rig names. Each kind imports only what it needs."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from caromlab.streaming.gaze.settings import TrackerSettings
from caromlab.streaming.gaze.source import Clock, Feed, PlayedSource, Source
from caromlab.streaming.gaze.synthetic import PointerFeed, SyntheticEye
from caromlab.streaming.geometry import Screen
from caromlab.streaming.lsl.settings import LslSettings


class Setting(NamedTuple):
    """All that a source may need to know."""

    tracker: TrackerSettings
    lsl: LslSettings
    screen: Screen
    recording: Path


def open_source(setting: Setting, clock: Clock) -> Source:
    return _OPENERS[setting.tracker.kind](setting, clock)


def _feed(setting: Setting) -> Feed:
    tracker, screen = setting.tracker, setting.screen
    if tracker.file:
        from caromlab.streaming.gaze.replay import FileFeed

        return FileFeed(tracker.file, screen.size_px, tracker.inlet, tracker.loop)
    if tracker.kind == "mouse":
        return PointerFeed(screen, tracker.rate_hz, tracker.eye)
    return SyntheticEye(screen, tracker.rate_hz, tracker.eye, tracker.seed)


def _played(setting: Setting, clock: Clock) -> Source:
    kind, name = setting.tracker.kind, Path(setting.tracker.file).name
    return PlayedSource(_feed(setting), clock, kind, setting.screen.size_px, name)


_OPENERS: dict[str, Callable[[Setting, Clock], Source]] = {
    "replay": _played,
    "synthetic": _played,
    "mouse": _played,
}
