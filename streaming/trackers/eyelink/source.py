"""An EyeLink as a gaze source. It records all session long, except during a calibration."""

import contextlib
import math
from collections import deque
from collections.abc import Callable, Iterator
from typing import Any, Literal

import msgspec
import numpy as np

from caromlab.streaming.errors import StreamingError
from caromlab.streaming.gaze import codes
from caromlab.streaming.gaze.samples import TIME, TRACKER_TIME, Row, as_samples
from caromlab.streaming.gaze.source import Clock, SetupWindow, Source, gaze_messages, lost_between
from caromlab.streaming.geometry import Screen
from caromlab.streaming.messages.base import Message
from caromlab.streaming.messages.gaze import Gaze, SetupRequest, SetupResult, SetupView, Tracker
from caromlab.streaming.messages.system import Note
from caromlab.streaming.messages.task import Scene
from caromlab.streaming.trackers.eyelink import link
from caromlab.streaming.trackers.eyelink.acceptance import ask_for_errors
from caromlab.streaming.trackers.eyelink.clock import TrackerClock
from caromlab.streaming.trackers.eyelink.display import forwarding, status_text
from caromlab.streaming.trackers.eyelink.link import LinkSettings
from caromlab.streaming.trackers.eyelink.reader import drain
from caromlab.streaming.trackers.eyelink.verdict import (
    judge_calibration,
    judge_drift,
    judge_gaze,
    judge_typed_errors,
)
from caromlab.streaming.trackers.eyelink.viewer import EdfMessage, ViewerLines

SILENCE_S = 2.0
RETRY_S = 1.0
_CHECK_EVERY_S = 0.25
_REPORT_WAIT_MS, _DRIFT_GAZE_MS, _SETUP_POLL_MS = 500, 300, 10


class EyeLinkSource(Source):
    """The EyeLink driver. It reconnects by itself if the link is lost.

    `pylink` is SR Research's module, or a `FakePylink`.
    """

    reports_events = True
    simulated = False

    def __init__(self, pylink: Any, settings: LinkSettings, screen: Screen, clock: Clock) -> None:
        self._pylink, self._settings, self._screen, self._clock = pylink, settings, screen, clock
        self._link: Any = None
        self._out: list[Message] = []
        self._lines: deque[EdfMessage] = deque()
        self._viewer = ViewerLines(clock(), screen.size_px)
        self._texts: deque[str] = deque(maxlen=1000)
        self._summary = ""
        self._last: Row | None = None
        self._retry_due_s = self._check_due_s = -math.inf
        self._connect()

    def poll(self) -> list[Message]:
        if self._link is None and self._clock() >= self._retry_due_s:
            self._reconnect()
        if self._link is not None:
            with self._link_may_fail():
                self._work()
        out, self._out = self._out, []
        return out

    def hear(self, message: Message) -> None:
        lines = self._viewer.hear(message)
        if self._link is not None:
            self._lines += lines
            if lines and isinstance(message, Scene):
                with self._link_may_fail():
                    self._link.sendCommand(f"record_status_message 'Trial {message.trial}'")

    def set_up(self, request: SetupRequest, window: SetupWindow) -> SetupResult:
        assert request.action != "cancel"
        if self._link is not None:
            with self._link_may_fail():
                self._stop_recording()
                self._last = None  # A pause is no loss.
                return self._set_up(request, window)
        return SetupResult(action=request.action, ok=False, text="the tracker is not connected")

    def close(self) -> list[Message]:
        if self._link is not None:
            with self._link_may_fail():
                self._stop_recording()
                self._link.setOfflineMode()
                self._pylink.msecDelay(500)  # As the makers' examples do, for the host's disk.
                self._link.closeDataFile()
                self._link.close()
        return self._out

    # The link

    def _connect(self) -> None:
        address, edf = self._settings.address, link.new_edf_name()
        self._link = opened = link.connect(self._pylink, address)
        try:
            refused = link.prepare(opened, edf, self._settings, self._screen)
            self._tracker_clock = TrackerClock(self._clock, lambda: opened.trackerTimeUsec() / 1e6)
            self.tracker = Tracker(
                kind=self._settings.kind,
                simulated=self.simulated,
                rate_hz=self._settings.rate_hz,
                eye=self._settings.eye,
                screen_px=self._screen.size_px,
                needs_calibration=True,
                detail=opened.getTrackerVersionString(),
                address=address,
                edf=edf,
            )
            self._mark_simulation()
            self._start_recording()
        except RuntimeError as error:
            self._hang_up()
            raise StreamingError(f"the EyeLink at {address} cannot be used: {error}") from None
        if refused:
            self._note("tracker_settings", f"the tracker refused: {'; '.join(refused)}")

    def _reconnect(self) -> None:
        before = self.tracker
        try:
            self._connect()
        except StreamingError:
            self.tracker, self._retry_due_s = before, self._clock() + RETRY_S
        else:
            self._note("tracker_link", f"the tracker is back, and records to {self.tracker.edf}")

    @contextlib.contextmanager
    def _link_may_fail(self) -> Iterator[None]:
        try:
            yield
        except RuntimeError as error:
            self._hang_up()
            self._retry_due_s = self._clock() + RETRY_S
            self.tracker = msgspec.structs.replace(self.tracker, connected=False)
            self._note("tracker_link", f"the link to the tracker is lost: {error}", "alarm")

    def _hang_up(self) -> None:
        with contextlib.suppress(RuntimeError):
            self._link.close()
        self._link = None
        self._lines.clear()

    def _mark_simulation(self) -> None:
        """The host's options can be changed before a connection, and during a setup."""
        mouse = link.simulates_gaze(self._pylink, self._link)
        self.tracker = msgspec.structs.replace(self.tracker, simulated=self.simulated or mouse)
        if mouse:
            self._note("tracker_simulation", "the host PC simulates gaze with its mouse")

    def _start_recording(self) -> None:
        link.start_recording(self._link)
        self._heard_s = self._clock()
        eye_code, rate_hz = self._link.eyeAvailable(), float(self._link.getSampleRate())
        if eye_code < 0 or rate_hz <= 0:
            raise RuntimeError("it tracks no eye")
        if (now := (codes.EYES[eye_code], rate_hz)) != (self.tracker.eye, self.tracker.rate_hz):
            self.tracker = msgspec.structs.replace(self.tracker, eye=now[0], rate_hz=rate_hz)
            wanted = f"{self._settings.eye} at {self._settings.rate_hz} Hz"
            text = f"the tracker gives {now[0]} at {rate_hz:g} Hz; the rig asks for {wanted}"
            self._note("tracker_mode", text)

    def _stop_recording(self) -> None:
        while self._lines:
            self._link.sendMessage(self._lines.popleft().at(self._clock()))
            self._pylink.msecDelay(1)
        self._link.stopRecording()
        self._drain()

    # Data

    def _work(self) -> None:
        asked_s = self._clock()
        self._drain()
        if self._lines:  # One a poll: the host drops messages that come in a burst.
            self._link.sendMessage(self._lines.popleft().at(self._clock()))
        if asked_s >= self._check_due_s:
            self._check_due_s = asked_s + _CHECK_EVERY_S
            if not link.is_up(self._link):
                raise RuntimeError("it does not answer")
            if code := self._link.isRecording():  # 0 means that all is well.
                raise RuntimeError(f"it stopped recording, code {code}")
            if asked_s - self._heard_s > SILENCE_S:
                raise RuntimeError(f"it sent nothing for {SILENCE_S:g} s")
        for fit in self._tracker_clock.poll():
            self._out.append(fit)
            self._link.sendMessage(f"CAROMLAB_TIME {self._clock():.6f}")

    def _drain(self) -> None:
        rows, events, texts, overflowed = drain(self._link, self._tracker_clock)
        self._texts += texts
        if overflowed:
            self._note("tracker_overflow", "the link lost data; the tracker's own file has it")
        if rows:
            self._heard_s = self._clock()
            self._out += gaze_messages(rows, self._heard_s)
            self._mark_gaps(rows)
        self._out += events

    def _mark_gaps(self, rows: list[Row]) -> None:
        longest_s = 1.5 / self.tracker.rate_hz
        for row in rows:
            if self._last and abs(row[TRACKER_TIME] - self._last[TRACKER_TIME]) > longest_s:
                self._out.append(lost_between(self._last[TIME], row[TIME], self.tracker))
            self._last = row

    def _note(self, kind: str, text: str, level: Literal["warning", "alarm"] = "warning") -> None:
        self._out.append(Note(kind=kind, text=text, level=level))

    # Calibration

    def _set_up(self, request: SetupRequest, window: SetupWindow) -> SetupResult:
        self._texts.clear()
        self._summary = self._link.getCalibrationMessage()
        calibrating = request.action == "calibrate"
        result = self._calibrate(window) if calibrating else self._check_drift(request, window)
        result.tracker_texts = list(self._texts)
        return result

    def _calibrate(self, window: SetupWindow) -> SetupResult:
        def verdict() -> SetupResult:
            return judge_calibration(self._texts, self.tracker.eye, self._settings)

        def meanwhile() -> str:
            self._listen()
            return status_text(verdict())

        with forwarding(self._pylink, self._link, window, self._clock, meanwhile) as display:
            display.setup_cal_display()
            self._link.doTrackerSetup()
        if display.cancelled:  # It may have replaced the calibration that was validated.
            result = SetupResult(action="calibrate", ok=False, text="it was cancelled")
        elif math.isnan((result := self._await_report(verdict)).max_error_deg):
            # Keys from before the question, such as a second Esc, are no answer to it.
            asking = display.showed_targets and window.keys() is not None
            if asking and (errors_deg := ask_for_errors(window, lambda: self._await_keys(window))):
                result = judge_typed_errors(*errors_deg, self._settings)
        self.tracker = msgspec.structs.replace(self.tracker, needs_calibration=not result.ok)
        self._mark_simulation()
        self._start_recording()
        return result

    def _check_drift(self, request: SetupRequest, window: SetupWindow) -> SetupResult:
        given = math.isfinite(request.x_px + request.y_px)
        x_px, y_px = map(round, (request.x_px, request.y_px) if given else self._screen.centre_px)
        with forwarding(self._pylink, self._link, window, self._clock, self._listen):
            try:
                accepted = self._link.doDriftCorrect(x_px, y_px, 1, 0) == 0
            except RuntimeError:  # How pylink reports the escape key, whatever its docstring says.
                accepted = False
        if not accepted:
            self._start_recording()
            return SetupResult(action="drift_check", ok=False, text="it was cancelled")
        window.show(SetupView(target_px=(x_px, y_px)))  # It holds the eye, if we have to measure.
        eye, gate = self.tracker.eye, self._settings
        result = self._await_report(lambda: judge_drift(self._texts, eye, gate))
        self._start_recording()
        if not math.isnan(result.max_error_deg):
            return result
        first = len(self._out)
        for _ in range(_DRIFT_GAZE_MS // _SETUP_POLL_MS):
            self._wait()
        gaze = [message.array() for message in self._out[first:] if isinstance(message, Gaze)]
        samples = np.concatenate([as_samples([]), *gaze])
        return judge_gaze(samples, eye, (x_px, y_px), self._screen, gate)

    def _await_report(self, verdict: Callable[[], SetupResult]) -> SetupResult:
        """The host's messages can trail pylink's return, and a new recording would discard them."""
        for _ in range(_REPORT_WAIT_MS // _SETUP_POLL_MS):
            self._wait()
            if not math.isnan((result := verdict()).max_error_deg):
                break
        return result

    def _await_keys(self, window: SetupWindow) -> list[str] | None:
        while (names := window.keys()) == []:
            if not link.is_up(self._link):
                return None
            self._wait()
        return names

    def _wait(self) -> None:
        self._pylink.msecDelay(_SETUP_POLL_MS)
        self._listen()

    def _listen(self) -> None:
        """Also called from inside pylink, which an exception must not cross."""
        with contextlib.suppress(RuntimeError):
            if (summary := self._link.getCalibrationMessage()) != self._summary:
                self._summary = summary
                self._texts.append(summary)  # First, so that the fuller messages overrule it.
            self._drain()
            self._out += self._tracker_clock.poll()
