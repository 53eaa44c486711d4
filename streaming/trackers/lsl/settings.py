"""The `[tracker]` table for `kind = "lsl"`."""

from caromlab.streaming.gaze.channels import GazeInlet
from caromlab.streaming.gaze.settings import SourceContext, TrackerSettings
from caromlab.streaming.gaze.source import Source


class LslTrackerSettings(TrackerSettings, frozen=True):
    inlet: GazeInlet = GazeInlet()

    rig_lines = """
        # For "lsl": the stream, and the x, y and pupil channels of each eye.
        # In place of channels, you can give a preset:
        # "tobii-pro", "tobiilsl", "gazepoint" or "eyelink-app".
        # inlet = { stream = "MyTracker", right = [0, 1, 2] }
    """

    def open(self, context: SourceContext) -> Source:
        from caromlab.streaming.lsl.library import load_pylsl
        from caromlab.streaming.trackers.lsl.source import LslSource

        pylsl = load_pylsl(context.lsl_network)
        return LslSource(pylsl, self.inlet, context.screen.size_px, context.clock)
