"""What a tracker plug-in is: the `[tracker]` table of a rig file, which can open its source."""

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
    """What a source may need to know of its session."""

    screen: Screen
    clock: Clock
    """Gives the session's time in seconds."""
    recording: Path
    lsl_network: bool = False
    """Whether LSL may reach beyond this machine."""


class TrackerSettings(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """The base class of a tracker plug-in: its settings, what it can do, and how it opens.

    The fields of a subclass are its keys in the rig's ``[tracker]`` table. An entry point in the
    group ``caromlab.trackers`` names the subclass. It must define `open`. It may set the class
    attributes below, without annotations, and check its values in ``__post_init__``.

    Parameters
    ----------
    kind : str
        The name of the entry point, as the rig gives it.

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
    calibrates: ClassVar[bool] = False
    """Whether it calibrates and checks drift in the task window, through `Source.set_up`."""
    keeps_file: ClassVar[bool] = False
    """Whether it records to a file of its own. Its source then hears of each trial."""
    follows_mouse: ClassVar[bool] = False
    follows_trials: ClassVar[bool] = False
    """Whether its source hears of each trial, even if it keeps no file."""
    stall_s: ClassVar[float] = 10
    """How long a call to its source may take before the gaze process is restarted."""
    stop_s: ClassVar[float] = 5
    """How long it may take to close, and to fetch its files."""
    path_keys: ClassVar[tuple[str, ...]] = ()
    """The settings that are paths, which count from the rig's folder."""
    exclusive_keys: ClassVar[tuple[str, ...]] = ()
    """The settings that would mislead if another kind passed them over, and so are refused."""
    rig_lines: ClassVar[str] = ""
    """Its lines in the file that `caromlab rig` writes."""

    @property
    def follows_looks(self) -> bool:
        """Whether its gaze is made from `look` messages."""
        return False

    @property
    def replayed(self) -> str:
        """Whose stored gaze it plays in step with the trials, if anyone's."""
        return ""

    @property
    def required_eye(self) -> Eye | None:
        """The eyes that the device must track for `caromlab doctor` to pass it, if any."""
        return None

    def open(self, context: SourceContext) -> Source:
        """Connect and start to sample. Import the device's library here, not in the module."""
        raise NotImplementedError(f"the tracker {self.kind} does not define `open`")

    @classmethod
    def fetch_file(
        cls, tracker: Tracker, recording: Path, meanwhile: Callable[[], object], live: Self | None
    ) -> Fetched:
        """Put the file that `tracker.edf` names beside the recording, unless it is there already.

        Call `meanwhile` while waiting. `live` is the running session's settings, if of this kind.
        """
        return Fetched(tracker.edf, recording, f"the tracker {tracker.kind} cannot fetch files")
