"""An eye-tracker file, played in real time."""

from pathlib import Path

from caromlab.streaming.gaze.channels import GazeInlet
from caromlab.streaming.gaze.settings import SourceContext, TrackerSettings
from caromlab.streaming.gaze.source import PlayedSource, Source


class ReplaySettings(TrackerSettings, frozen=True):
    file: str = ""
    loop: bool = True
    """Whether the file starts again at its end. If not, the gaze process ends there."""
    inlet: GazeInlet = GazeInlet()
    """For an XDF file: the stream, and what its channels mean."""

    path_keys = ("file",)
    exclusive_keys = ("file", "loop")
    rig_lines = """
        # For "replay": the ASC, EDF or XDF file to play.
        # file = "pilot.asc"
    """

    def __post_init__(self) -> None:
        if not self.file:
            raise ValueError("a replay needs `file`")

    def open(self, context: SourceContext) -> Source:
        from caromlab.streaming.gaze.replay import FileFeed

        size_px = context.screen.size_px
        feed = FileFeed(self.file, size_px, self.inlet, self.loop)
        return PlayedSource(feed, context.clock, self.kind, size_px, Path(self.file).name)
