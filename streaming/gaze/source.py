"""The base class of gaze sources, and a source that plays a feed of samples in real time."""

import abc
from collections.abc import Callable, Iterator
from typing import Protocol

import msgspec

from caromlab.streaming.gaze.gaze_file import Mode
from caromlab.streaming.gaze.samples import Row, gaze_message
from caromlab.streaming.messages.base import Message
from caromlab.streaming.messages.gaze import (
    Eye,
    EyeEvent,
    Look,
    SetupRequest,
    SetupResult,
    Tracker,
)

Clock = Callable[[], float]

_JUST_BEFORE_S = 1e-6
_MOST_SAMPLES = 4096


class SetupWindow(Protocol):
    """The task window, as a source sees it during a calibration."""

    def show(self, message: Message) -> None: ...

    def keys(self) -> list[str] | None:
        """The keys pressed since the last call, or None if the request is to end now.

        It never waits, since a tracker may ask for each line of its camera's image.
        """


class Source(abc.ABC):
    """The base class for an open eye tracker, which a session asks for samples each millisecond.

    Your subclass sets `tracker` and defines `poll`, and `TrackerSettings.open` returns it. A
    source acts only when it is called, so a test can drive it with a clock of its own.

    Attributes
    ----------
    tracker : Tracker
        The message that describes the source. Replace it with a new one to announce a change.

    Examples
    --------
    >>> from caromlab.streaming.gaze.source import Source, gaze_messages
    >>> class Stare(Source):
    ...     def poll(self):
    ...         row = (1.0, 1.0, np.nan, np.nan, np.nan, 960, 540, 3.1)
    ...         return gaze_messages([row], arrived_t=1.002)
    >>> Stare().poll()[0].x_px
    960
    """

    tracker: Tracker
    reports_events = False
    """Whether `poll` also returns fixations and saccades. If not, caromlab detects them."""
    finished = False
    """Set this to True when no more samples will come, as at the end of a file."""

    @abc.abstractmethod
    def poll(self) -> list[Message]:
        """Return the samples and events since the last call, without waiting."""

    def hear(self, message: Message) -> None:  # noqa: B027
        """Receive a message of the session, such as a trial's onset."""

    def set_up(self, request: SetupRequest, window: SetupWindow) -> SetupResult:
        """Calibrate or check drift, and return the result when that is over."""
        assert request.action != "cancel"
        text = f"{self.tracker.kind} gaze is not calibrated here"
        return SetupResult(action=request.action, ok=True, text=text)

    def close(self) -> list[Message]:
        """Release the device, and return the last messages."""
        return self.poll()


class Feed(Protocol):
    """Samples that can be made on demand. Its time counts from its first sample."""

    rate_hz: float
    eye: Eye
    """Every eye that the feed ever has. Likewise, `rate_hz` is the lowest of its rates."""
    has_events: bool
    finished: bool

    def modes(self) -> Iterator[tuple[float, Mode]]:
        """The rate and eyes at the start and at each change, with its time."""

    def until(self, time_s: float, start_s: float) -> tuple[list[Row], list[EyeEvent]]:
        """The samples and finished events not yet given, with `start_s` added to their times."""

    def look(self, x_px: float, y_px: float) -> None: ...


class PlayedSource(Source):
    """Replayed, synthetic or mouse gaze. A late poll gives more samples, never fewer."""

    def __init__(
        self, feed: Feed, clock: Clock, kind: str, screen_px: tuple[int, int], detail: str = ""
    ) -> None:
        self._feed, self._clock, self._start_s = feed, clock, clock()
        self.reports_events = feed.has_events
        self._modes = feed.modes()
        _, (rate_hz, eye) = next(self._modes)
        self._change = next(self._modes, None)
        self.tracker = Tracker(
            kind=kind,
            simulated=True,
            rate_hz=rate_hz,
            eye=eye,
            screen_px=screen_px,
            detail=detail,
        )

    def poll(self) -> list[Message]:
        played_s, messages = self._clock() - self._start_s, []
        while self._change and self._change[0] - _JUST_BEFORE_S <= played_s:
            (time_s, mode), self._change = self._change, next(self._modes, None)
            t = self._start_s + time_s
            self.tracker = msgspec.structs.replace(self.tracker, t=t, **mode._asdict())
            messages += [*self._play(time_s - _JUST_BEFORE_S), self.tracker]
        return messages + self._play(played_s)

    def _play(self, until_s: float) -> list[Message]:
        rows, events = self._feed.until(until_s, self._start_s)
        self.finished = self._feed.finished
        return [*gaze_messages(rows, self._clock()), *events]

    def hear(self, message: Message) -> None:
        if isinstance(message, Look):
            self._feed.look(message.x_px, message.y_px)


def gaze_messages(rows: list[Row], arrived_t: float) -> list[Message]:
    """Pack rows of samples into `gaze` messages, with at most 4,096 samples in each.

    A row is the session's time, the tracker's time, and then x, y and pupil of the left eye and
    of the right eye.
    """
    starts = range(0, len(rows), _MOST_SAMPLES)
    return [gaze_message(rows[i : i + _MOST_SAMPLES], arrived_t) for i in starts]


def lost_between(last_s: float, next_s: float, tracker: Tracker) -> EyeEvent:
    """Return the event that marks the samples missing between two that arrived."""
    step_s = 1 / tracker.rate_hz if tracker.rate_hz else 0.0
    return EyeEvent(
        kind="lost",
        eye=tracker.eye,
        start_s=last_s + step_s,
        end_s=next_s - step_s,
        detected_by="caromlab",
        lost_samples=max(0, round((next_s - last_s) * tracker.rate_hz) - 1),
    )
