"""Whether the participant is looking at the central cross."""

import math

from caromlab.services.live.screen.display import Frame
from caromlab.services.live.screen.presenter import Presenter
from caromlab.streaming.messages.base import Message
from caromlab.streaming.messages.gaze import Gaze

_STALE_S = 0.25
"""A gap in the gaze that is longer than this restarts the count."""


def has_gaze(presenter: Presenter) -> bool:
    """Whether fixation can be checked: the rig has a tracker, and its gaze is arriving."""
    return presenter.rig.tracker.gives_gaze and not presenter.tracker_fault


class FixationGate:
    """Opens once the gaze has stayed near the cross for long enough. A blink restarts the count."""

    def __init__(self, presenter: Presenter) -> None:
        self._presenter, self._protocol = presenter, presenter.rig.protocol
        mouse = presenter.rig.tracker.follows_mouse
        self.frame = Frame(cross=True, footer=presenter.words("point_at_cross") * mouse)
        self._until_t = presenter.bus.now() + self._protocol.fixation_timeout_s
        self._since_t, self._seen_t = math.inf, -math.inf

    @property
    def is_open(self) -> bool:
        return self._seen_t - self._since_t >= self._protocol.fixation_s

    @property
    def has_failed(self) -> bool:
        """Whether the tracker has failed, or the time has run out by the gaze's own clock."""
        return bool(self._presenter.tracker_fault) or self._seen_t > self._until_t

    def take(self, message: Message) -> None:
        if not isinstance(message, Gaze):
            return
        screen = self._presenter.rig.screen
        off_deg = screen.angle_deg(message.x_px, message.y_px, *screen.centre_px)
        if not off_deg <= self._protocol.fixation_radius_deg:
            self._since_t = math.inf
        elif self._since_t == math.inf or message.t - self._seen_t > _STALE_S:
            self._since_t = message.t
        self._seen_t = message.t
