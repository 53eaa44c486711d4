"""A synthetic eye that follows the simulated participant."""

from typing import Annotated

import msgspec

from caromlab.streaming.gaze.settings import SampleRate, SourceContext, TrackerSettings
from caromlab.streaming.gaze.source import PlayedSource, Source
from caromlab.streaming.gaze.synthetic import SyntheticEye
from caromlab.streaming.messages.gaze import Eye


class SyntheticSettings(TrackerSettings, frozen=True):
    eye: Eye = "right"
    rate_hz: SampleRate = 1000
    seed: Annotated[int, msgspec.Meta(ge=0)] = 0
    """For the eye's noise and blinks."""

    follows_looks = True

    def open(self, context: SourceContext) -> Source:
        feed = SyntheticEye(context.screen, self.rate_hz, self.eye, self.seed)
        return PlayedSource(feed, context.clock, self.kind, context.screen.size_px)
