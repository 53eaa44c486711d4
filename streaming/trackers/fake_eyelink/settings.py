"""The `[tracker]` table for `kind = "fake-eyelink"`."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Self, get_args

import msgspec

from caromlab.streaming.errors import StreamingError
from caromlab.streaming.gaze.channels import GazeInlet
from caromlab.streaming.gaze.settings import SampleRate, SourceContext
from caromlab.streaming.gaze.source import Feed, Source
from caromlab.streaming.gaze.synthetic import SyntheticEye
from caromlab.streaming.gaze.tracker_files import Fetched
from caromlab.streaming.geometry import Screen
from caromlab.streaming.messages.gaze import Tracker
from caromlab.streaming.trackers.eyelink.link import LinkSettings
from caromlab.streaming.trackers.fake_eyelink.faults import Faults


class FakeEyeLinkSettings(LinkSettings, frozen=True):
    file: str = ""
    """The ASC, EDF or XDF file to play, with its own eyes and rate, in place of a synthetic eye."""
    inlet: GazeInlet = GazeInlet()
    seed: Annotated[int, msgspec.Meta(ge=0)] = 0
    faults: Faults = Faults()

    path_keys = ("file",)
    exclusive_keys = ("file", "faults")

    @property
    def follows_looks(self) -> bool:
        return not self.file

    def open(self, context: SourceContext) -> Source:
        from caromlab.streaming.trackers.fake_eyelink.host import FakeHost
        from caromlab.streaming.trackers.fake_eyelink.source import FakeEyeLinkSource
        from caromlab.streaming.trackers.fake_eyelink.transfer import fake_host_folder

        screen, folder = context.screen, fake_host_folder(context.recording)
        host = FakeHost(self._feed(screen), self.faults, screen, folder, context.clock)
        return FakeEyeLinkSource(host, self)

    def _feed(self, screen: Screen) -> Feed:
        from caromlab.streaming.gaze.replay import FileFeed

        if not self.file:
            return SyntheticEye(screen, self.rate_hz, self.eye, self.seed)
        feed = FileFeed(self.file, screen.size_px, self.inlet)
        if feed.rate_hz not in get_args(SampleRate):
            raise StreamingError(f"{self.file}: no EyeLink samples at {feed.rate_hz:g} Hz")
        return feed

    @classmethod
    def fetch_file(
        cls, tracker: Tracker, recording: Path, meanwhile: Callable[[], object], live: Self | None
    ) -> Fetched:
        from caromlab.streaming.trackers.eyelink.transfer import fetch
        from caromlab.streaming.trackers.fake_eyelink import transfer

        folder = transfer.fake_host_folder(recording).absolute()
        program = [transfer.__name__, str(folder), live.faults.transfer if live else "ok"]
        return fetch(program, tracker.edf, recording, ".asc", meanwhile)
