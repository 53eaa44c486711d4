"""The mouse pointer as gaze."""

from caromlab.streaming.gaze.settings import SampleRate, SourceContext, TrackerSettings
from caromlab.streaming.gaze.source import PlayedSource, Source
from caromlab.streaming.gaze.synthetic import PointerFeed
from caromlab.streaming.messages.gaze import Eye


class MouseSettings(TrackerSettings, frozen=True):
    eye: Eye = "right"
    rate_hz: SampleRate = 1000

    follows_mouse = follows_looks = True

    def open(self, context: SourceContext) -> Source:
        feed = PointerFeed(context.screen, self.rate_hz, self.eye)
        return PlayedSource(feed, context.clock, self.kind, context.screen.size_px)
