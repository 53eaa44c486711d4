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


def _eyelink(setting: Setting, clock: Clock) -> Source:
    from caromlab.streaming.eyelink.link import load_pylink
    from caromlab.streaming.eyelink.source import EyeLinkSource

    return EyeLinkSource(load_pylink(), setting.tracker, setting.screen, clock)


def _fake_eyelink(setting: Setting, clock: Clock) -> Source:
    from caromlab.streaming.eyelink.fake import FakeEyeLinkSource
    from caromlab.streaming.eyelink.transfer import fake_host_folder

    folder = fake_host_folder(setting.recording)
    return FakeEyeLinkSource(_feed(setting), setting.tracker, setting.screen, folder, clock)


def _lsl(setting: Setting, clock: Clock) -> Source:
    from caromlab.streaming.lsl.inlets import LslSource
    from caromlab.streaming.lsl.library import load_pylsl

    pylsl = load_pylsl(setting.lsl.network)
    return LslSource(pylsl, setting.tracker.inlet, setting.screen.size_px, clock)


_OPENERS: dict[str, Callable[[Setting, Clock], Source]] = {
    "eyelink": _eyelink,
    "fake-eyelink": _fake_eyelink,
    "lsl": _lsl,
    "replay": _played,
    "synthetic": _played,
    "mouse": _played,
}
