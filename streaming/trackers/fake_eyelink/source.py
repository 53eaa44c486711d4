"""The fake EyeLink as a gaze source."""

import msgspec

from caromlab.streaming.messages.base import Message
from caromlab.streaming.messages.gaze import Look
from caromlab.streaming.trackers.eyelink.link import LinkSettings
from caromlab.streaming.trackers.eyelink.source import EyeLinkSource
from caromlab.streaming.trackers.fake_eyelink.host import FakeHost
from caromlab.streaming.trackers.fake_eyelink.link import FakePylink


class FakeEyeLinkSource(EyeLinkSource):
    """The real driver, on a fake link that plays a feed."""

    simulated = True

    def __init__(self, host: FakeHost, settings: LinkSettings) -> None:
        self.host, feed = host, host.feed
        as_fed = msgspec.structs.replace(settings, eye=feed.eye, rate_hz=int(feed.rate_hz))
        super().__init__(FakePylink(host), as_fed, host.screen, host.clock)

    def hear(self, message: Message) -> None:
        if isinstance(message, Look):
            self.host.feed.look(message.x_px, message.y_px)
        super().hear(message)

    def close(self) -> list[Message]:
        last = super().close()
        self.host.close_file()  # If the cable is out, the driver could not.
        return last
