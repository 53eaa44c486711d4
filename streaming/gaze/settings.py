"""The base class of tracker plug-ins. Each defines the `[tracker]` table of a rig file."""

from collections.abc import Callable
from pathlib import Path
from typing import ClassVar, Literal, NamedTuple, Self

import msgspec

from caromlab.streaming.gaze.source import Clock, Source
from caromlab.streaming.gaze.tracker_files import Fetched
from caromlab.streaming.geometry import Screen
from caromlab.streaming.messages.gaze import Eye, Tracker

SampleRate = Literal[250, 500, 1000, 2000]
"""An EyeLink's rates. The trackers that stand in for one in a rehearsal take the same."""


class SourceContext(NamedTuple):
    """What a source is told about its session."""

    screen: Screen
    clock: Clock
    """A function that returns the session's time in seconds."""
    recording: Path
    lsl_network: bool = False
    """Whether LSL may reach beyond this machine."""


class TrackerSettings(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """The base class for the settings of an eye tracker that you add to caromlab.

    The fields of your subclass become keys of the rig's `[tracker]` table. The subclass must
    define `open`, and an entry point in the group `caromlab.trackers` must name it. It may check
    its values in `__post_init__`.

    The class attributes say what the tracker can do. Set them without a type annotation, because
    an annotation would make them keys of the rig.

    Attributes
    ----------
    kind : str
        The name of the entry point, which a rig gives as its `kind`.

    Examples
    --------
    >>> from caromlab.streaming.gaze.settings import TrackerSettings
    >>> class Glasses(TrackerSettings):
    ...     port: int = 4242
    ...     calibrates = True
    >>> Glasses(kind="glasses")
    Glasses(port=4242, kind='glasses')
    """

    kind: str

    gives_gaze: ClassVar[bool] = True
    """Whether the tracker gives any gaze. If it does not, the session starts no gaze process."""
    calibrates: ClassVar[bool] = False
    """Whether the tracker calibrates and checks drift in the task window, in `Source.set_up`."""
    keeps_file: ClassVar[bool] = False
    """Whether the tracker records a file of its own, named in `Tracker.edf`. If it does,
    `Source.hear` gets each trial's messages, and you override `fetch_file`."""
    follows_mouse: ClassVar[bool] = False
    """Whether the task window sends the mouse's position to the source, as `look` messages."""
    follows_trials: ClassVar[bool] = False
    """Whether `Source.hear` gets each trial's messages even if the tracker keeps no file."""
    stall_s: ClassVar[float] = 10
    """How long a call to the source may take before the gaze process is restarted."""
    stop_s: ClassVar[float] = 5
    """How long the tracker may take to close and to fetch its files."""
    path_keys: ClassVar[tuple[str, ...]] = ()
    """The settings that are paths. Relative paths start from the rig file's folder."""
    exclusive_keys: ClassVar[tuple[str, ...]] = ()
    """The settings that are an error in a rig with another `kind`. Others are ignored there."""
    rig_lines: ClassVar[str] = ""
    """The tracker's lines in the file that `caromlab rig` writes. Make them comments, so that the
    file also loads without your package."""

    @property
    def follows_looks(self) -> bool:
        """Whether the gaze is made from `look` messages, as a synthetic eye's is."""
        return False

    @property
    def replayed(self) -> str:
        """The person whose stored gaze is played in step with the trials, if any."""
        return ""

    @property
    def required_eye(self) -> Eye | None:
        """The eyes that the device must track for `caromlab doctor` to pass it, if any."""
        return None

    def open(self, context: SourceContext) -> Source:
        """Connect to the device, start sampling, and return the source.

        Import the device's library here, so that rigs also load on machines without it.
        """
        raise NotImplementedError(f"the tracker {self.kind} does not define `open`")

    @classmethod
    def fetch_file(
        cls, tracker: Tracker, recording: Path, meanwhile: Callable[[], object], live: Self | None
    ) -> Fetched:
        """Copy the file named in `tracker.edf` to the recording's folder, unless it is there.

        Call `meanwhile` regularly while you wait. `live` holds the running session's settings if
        that session uses this kind of tracker.
        """
        return Fetched(tracker.edf, recording, f"the tracker {tracker.kind} cannot fetch files")
