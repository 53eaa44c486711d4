"""The `[tracker]` table for `kind = "eyelink"`."""

import ipaddress
from collections.abc import Callable
from pathlib import Path
from typing import Self

from caromlab.streaming.gaze.settings import SourceContext
from caromlab.streaming.gaze.source import Source
from caromlab.streaming.gaze.tracker_files import Fetched
from caromlab.streaming.messages.gaze import Eye, Tracker
from caromlab.streaming.trackers.eyelink.link import LinkSettings, load_pylink


class EyeLinkSettings(LinkSettings, frozen=True):
    rig_lines = """
        # For "eyelink": the address of the host PC. This one is the factory setting.
        # address = "100.1.1.1"
        # The eye is "left", "right" or "both". The rate is 250, 500, 1000 or 2000.
        eye = "right"
        rate_hz = 1000
        calibration = "HV9"
        # The largest errors with which a validation and a drift check still pass.
        max_mean_error_deg = 0.5
        max_error_deg = 1.0
        max_drift_deg = 1.5
    """

    def __post_init__(self) -> None:
        try:
            ipaddress.IPv4Address(self.address)
        except ValueError:
            raise ValueError("an eyelink needs `address`, the host PC's IP address") from None

    @property
    def required_eye(self) -> Eye:
        return self.eye

    def open(self, context: SourceContext) -> Source:
        from caromlab.streaming.trackers.eyelink.source import EyeLinkSource

        return EyeLinkSource(load_pylink(), self, context.screen, context.clock)

    @classmethod
    def fetch_file(
        cls, tracker: Tracker, recording: Path, meanwhile: Callable[[], object], live: Self | None
    ) -> Fetched:
        from caromlab.streaming.trackers.eyelink import transfer

        program = [transfer.__name__, tracker.address]
        return transfer.fetch(program, tracker.edf, recording, ".edf", meanwhile)
