"""A stand-in for pylink, for tests and rehearsal. It has the names that the driver uses."""
# ruff: noqa: N802, N815

import re
from typing import Any

from caromlab.streaming.gaze import codes
from caromlab.streaming.trackers.fake_eyelink.host import FakeHost
from caromlab.streaming.trackers.fake_eyelink.setup import CAMERA_PX, FakeSetup

_TRIAL_ERROR = -1


class KeyInput:
    def __init__(self, key: int, mod: int = 0, state: int = 0) -> None:
        self.__key__ = key


class EyeLinkCustomDisplay:
    def draw_cross_hair(self: Any) -> None:
        """In the pixels of the small picture, whichever the tracker sends."""
        x, y = (side // 2 for side in CAMERA_PX)
        self.draw_line(x - 30, y, x + 30, y, 2)
        self.draw_line(x, y - 30, x, y + 30, 2)
        self.draw_lozenge(x - 70, y - 55, 140, 110, 4)


class FakePylink:
    """Takes the place of the module."""

    KeyInput = KeyInput
    EyeLinkCustomDisplay = EyeLinkCustomDisplay

    def __init__(self, host: FakeHost) -> None:
        self.host = host
        self.display: Any = None

    def EyeLink(self, trackeraddress: str) -> "FakeLink":
        if self.host.was_unplugged(self.host.elapsed_s):
            raise RuntimeError("Could not connect to tracker")
        return FakeLink(self)

    def openGraphicsEx(self, eyeCustomDisplay: Any) -> None:  # noqa: N803
        if self.display:
            raise RuntimeError("a previous EyeLinkCustomDisplay is active")
        self.display = eyeCustomDisplay

    def closeGraphics(self) -> None:
        self.display = None

    def msecDelay(self, delay: int) -> None:
        """Long waits are for a real host's disk, and are cut short."""
        self.host.sleep(min(delay, 10) / 1000)


class FakeLink:
    """Once the cable has been pulled, a link stays dead, as pylink's does."""

    def __init__(self, pylink: FakePylink) -> None:
        self._pylink, self._host = pylink, pylink.host
        self._since_s = self._host.elapsed_s
        self._closed = False
        self._item: Any = None
        self._reply = ""
        self._setup: FakeSetup | None = None

    @property
    def _reached(self) -> FakeHost:
        if not self.isConnected():
            raise RuntimeError("link terminated")
        return self._host

    def isConnected(self) -> int:
        return int(not (self._closed or self._host.was_unplugged(self._since_s)))

    def close(self) -> None:
        self._closed = True

    def getTrackerVersionString(self) -> str:
        return "fake EyeLink"

    def trackerTimeUsec(self) -> float:
        return self._host.read_clock_s() * 1e6

    def sendCommand(self, command_text: str) -> int:
        self._reached.last_commands.append(command_text)
        return 0

    def readRequest(self, text: str) -> int:
        self._reply = {"aux_mouse_simulation": f"{self._reached.faults.mouse_simulation:d}"}[text]
        return 0

    def readReply(self) -> str:
        return self._reply

    def sendMessage(self, message_text: str, offset: int = 0) -> int:
        self._reached.say(message_text)
        return 0

    def openDataFile(self, name: str) -> int:
        if not re.fullmatch(r"\w{1,8}\.EDF", name, re.ASCII | re.IGNORECASE):
            raise RuntimeError("Unexpected EOL")
        self._reached.open_file(name)
        return 0

    def closeDataFile(self) -> int:
        self._reached.close_file()
        return 0

    def setOfflineMode(self) -> None:
        self._reached.stop()

    stopRecording = setOfflineMode

    def startRecording(
        self, file_samples: int, file_events: int, link_samples: int, link_events: int
    ) -> int:
        self._reached.start()
        return 0

    def isRecording(self) -> int:
        return 0 if self._reached.recording else _TRIAL_ERROR

    def waitForBlockStart(self, timeout: int, samples: int, events: int) -> int:
        self._reached.queue.clear()
        return int(self._host.recording)

    def eyeAvailable(self) -> int:
        return codes.EYES.index(self._host.feed.eye)

    def getSampleRate(self) -> float:
        return self._host.feed.rate_hz

    def getNextData(self) -> int:
        if not self.isConnected():
            return 0
        queue = self._host.queue
        if not (queue or self._item):  # Once for each emptying of the queue.
            self._host.advance()
        code, self._item = queue.popleft() if queue else (0, None)
        return code

    def getFloatData(self) -> Any:
        return self._item

    def doTrackerSetup(self) -> None:
        self._setup = FakeSetup(self._reached, self._pylink.display)
        self._setup.run_menu()

    def doDriftCorrect(self, x: int, y: int, draw: int, allow_setup: int) -> int:
        self._setup = FakeSetup(self._reached, self._pylink.display)
        if not self._setup.check_drift(x, y):
            raise RuntimeError("Escape Pressed")
        return 0

    def exitCalibration(self) -> None:
        if self._setup:
            self._setup.leaving = True

    def getCalibrationMessage(self) -> str:
        return self._host.calibration_message
