"""No tracker: a session then has no gaze process."""

from caromlab.streaming.gaze.settings import TrackerSettings


class NoTracker(TrackerSettings, frozen=True):
    gives_gaze = False
