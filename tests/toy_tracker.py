"""A tracker from outside caromlab. `tests/plugins` installs it, with three that are broken."""

from typing import Annotated

import msgspec

from caromlab.streaming.gaze.samples import UNSEEN
from caromlab.streaming.gaze.settings import TrackerSettings
from caromlab.streaming.gaze.source import Source, gaze_messages
from caromlab.streaming.messages.gaze import Tracker


class StareSettings(TrackerSettings):
    stare_px: tuple[float, float]
    rate_hz: Annotated[int, msgspec.Meta(gt=0)] = 120
    licence: str = ""

    path_keys = ("licence",)
    rig_lines = "# stare_px = [100, 200]"

    def open(self, context):
        return StareSource(self, context)


class MistypedSettings(TrackerSettings):
    port: "Undefined" = 0  # noqa: F821


class StareSource(Source):
    def __init__(self, settings, context):
        self.settings, self.clock, self.next_s = settings, context.clock, context.clock()
        self.tracker = Tracker(
            kind=settings.kind,
            simulated=True,
            rate_hz=settings.rate_hz,
            eye="right",
            screen_px=context.screen.size_px,
        )

    def poll(self):
        rows, now_s = [], self.clock()
        while self.next_s <= now_s:
            rows.append((self.next_s, self.next_s, *UNSEEN, *self.settings.stare_px, 3.0))
            self.next_s += 1 / self.settings.rate_hz
        return gaze_messages(rows, now_s)
