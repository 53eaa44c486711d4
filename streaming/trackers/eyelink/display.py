"""pylink's calibration callbacks, turned into messages for the process that has the window.

pylink calls these by name, from inside `doTrackerSetup` and `doDriftCorrect`.
"""

import contextlib
import io
import math
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import msgspec
from PIL import Image, ImageDraw

from caromlab.streaming.gaze import codes
from caromlab.streaming.gaze.source import Clock, SetupWindow
from caromlab.streaming.messages.gaze import Camera, SetupResult, SetupView
from caromlab.streaming.trackers.eyelink.link import is_up

_KEYS = {
    "menu": "Return: camera view     C: calibrate     V: validate     Esc: leave",
    "camera": "Up, Down: pupil threshold     +, -: corneal threshold     Left, Right: other view\n"
    "Return: close     C: calibrate     V: validate",
    "first target": "Space: start, once the eye is on the dot     Esc: back",
    "result": "After a validation, note its average and maximum error on the host PC.\n"
    "Return: accept     Esc: start again",
}
"""What each screen says of its keys. The later targets have no text, which would draw the eye."""
_POLL_EVERY_S = 0.01
_FRAME_EVERY_S = 1 / 15
_OVERLAY_COLOURS = {3: "lime", 4: "red", 5: "red", 6: "lime", 7: "red"}


def status_text(so_far: SetupResult) -> str:
    """Whether leaving the setup now would pass the gate."""
    if math.isnan(so_far.max_error_deg):
        return (
            f"Eye tracker setup: calibrate, then validate.\n{so_far.text.capitalize()}.\n"
            "If a validation's errors do not show here, you type them in on leaving."
        )
    return f"{'Passed' if so_far.ok else 'Not passed'}: {so_far.text}."


class CalibrationDisplay:
    """Receives pylink's calibration callbacks, and sends them on to the window.

    `meanwhile` is called at each poll for keys. It returns the status to show, or None to show no
    menus.
    """

    def __init__(
        self,
        pylink: Any,
        link: Any,
        window: SetupWindow,
        clock: Clock,
        meanwhile: Callable[[], str | None],
    ) -> None:
        self._pylink, self._link, self._window = pylink, link, window
        self._clock, self._meanwhile = clock, meanwhile
        self._view = SetupView()
        self._palette = b""
        self._lines: list[bytes] = []
        self._frame_due_s = -math.inf
        self._pen: ImageDraw.ImageDraw | None = None
        self._overlay_size = (1.0, 1.0)
        self._overlay_scale = (1.0, 1.0)
        self._keys: deque[int] = deque()
        self._poll_due_s = -math.inf
        self._screen, self._title, self._status = "", "", meanwhile()
        self.cancelled = self.showed_targets = False

    def _show(self, **changes: Any) -> None:
        status = self._status if self._screen in ("menu", "result") else ""
        lines = [self._title, status, _KEYS[self._screen]] if self._screen in _KEYS else []
        text = "\n".join(filter(None, lines)) if self._status else self._title
        view = msgspec.structs.replace(self._view, text=text, **changes)
        self._window.show(view)
        self._view = msgspec.structs.replace(view, beep="")

    def _open(self, screen: str, target_px: tuple[float, float] | None = None) -> None:
        self._screen, self._title = screen, ""
        self._show(target_px=target_px, camera=screen == "camera")

    # Targets

    def setup_cal_display(self) -> None:
        self._open("menu")

    clear_cal_display = exit_image_display = setup_cal_display

    def exit_cal_display(self) -> None:
        self._open("")

    record_abort_hide = exit_cal_display

    def draw_cal_target(self, x: float, y: float) -> None:
        self.showed_targets = True
        self._open("target" if "target" in self._screen else "first target", (float(x), float(y)))

    def erase_cal_target(self) -> None:
        self._screen = self._screen.removeprefix("first ")
        self._show(target_px=None)

    def play_beep(self, beepid: int) -> None:
        beep = codes.BEEPS.get(beepid, "")
        if beep != "target":  # The closing beep is the only sign that the targets are over.
            self._screen = "result"
        self._show(beep=beep)

    def alert_printf(self, msg: str) -> None:
        self.image_title(msg)

    # Input

    def get_input_key(self) -> list[Any]:
        """One key at a time, since pylink keeps only the last of a list.

        pylink calls this at each line of a camera frame, and gives a frame up after 250 ms. So it
        never waits, and most calls do no work.
        """
        if self._clock() >= self._poll_due_s:
            self._poll()
            self._poll_due_s = self._clock() + _POLL_EVERY_S
        return [self._pylink.KeyInput(self._keys.popleft(), 0)] if self._keys else []

    def _poll(self) -> None:
        if (status := self._meanwhile()) != self._status:
            self._status = status
            self._show()
        names = self._window.keys()
        if self.cancelled or names is None or not is_up(self._link):
            self.cancelled = True
            self._link.exitCalibration()
            self._keys.clear()
            names = ["escape"]
        self._keys += filter(None, map(key_code, names))

    def get_mouse_state(self) -> tuple[tuple[int, int], int]:
        """The search limits are set with the host's own mouse."""
        return (0, 0), 0

    # The camera view

    def setup_image_display(self, width: int, height: int) -> int:
        """pylink passes twice the size of the grid in which it then draws the cross hairs."""
        self._overlay_size = (width / 2, height / 2)
        self._open("camera")
        return 1  # Asks for the large picture, if the tracker has one.

    def image_title(self, title: str) -> None:
        self._title = title
        self._show()

    def set_image_palette(
        self, red: Sequence[int], green: Sequence[int], blue: Sequence[int]
    ) -> None:
        self._palette = bytes(v & 255 for rgb in zip(red, green, blue, strict=True) for v in rgb)

    def draw_image_line(self, width: int, line: int, totlines: int, buff: Sequence[int]) -> None:
        """Lines count from 1."""
        if line == 1:
            self._lines = []
        if self._clock() >= self._frame_due_s:
            self._lines.append(bytes(buff[:width]))
        if line == totlines == len(self._lines):
            self._frame_due_s = self._clock() + _FRAME_EVERY_S
            self._send_frame(Image.frombytes("P", (width, totlines), b"".join(self._lines)))

    def _send_frame(self, indexed: Image.Image) -> None:
        indexed.putpalette(self._palette[: 3 * 256])
        image, file = indexed.convert("RGB"), io.BytesIO()
        self._pen = ImageDraw.Draw(image)
        self._overlay_scale = (
            image.width / self._overlay_size[0],
            image.height / self._overlay_size[1],
        )
        self.draw_cross_hair()  # type: ignore[attr-defined]  # pylink's; it calls the two below.
        image.save(file, "JPEG", quality=85)
        self._window.show(Camera(jpeg=file.getvalue()))

    def draw_line(self, x1: float, y1: float, x2: float, y2: float, colorindex: int) -> None:
        if self._pen:
            self._pen.line(self._scaled(x1, y1, x2, y2), _OVERLAY_COLOURS.get(colorindex, "white"))

    def draw_lozenge(
        self, x: float, y: float, width: float, height: float, colorindex: int
    ) -> None:
        if self._pen and min(width, height) > 0:
            left, top, right, bottom = box = self._scaled(x, y, x + width, y + height)
            colour = _OVERLAY_COLOURS.get(colorindex, "white")
            self._pen.rounded_rectangle(box, min(right - left, bottom - top) / 2, outline=colour)

    def _scaled(self, x1: float, y1: float, x2: float, y2: float) -> tuple[float, ...]:
        across, down = self._overlay_scale
        return x1 * across, y1 * down, x2 * across, y2 * down


def key_code(name: str) -> int:
    """0 for a key that the tracker has no use for. pygame puts the keypad's keys in brackets."""
    character = name[1] if len(name) == 3 and name[0] + name[2] == "[]" else name
    plain = len(character) == 1 and character.isascii()
    return ord(character) if plain else codes.KEYS.get(name, 0)


@contextlib.contextmanager
def forwarding(
    pylink: Any, link: Any, window: SetupWindow, clock: Clock, meanwhile: Callable[[], str | None]
) -> Iterator[CalibrationDisplay]:
    """Register a forwarder as pylink's display, which must be of pylink's own class."""
    base = pylink.EyeLinkCustomDisplay
    display = type("Display", (CalibrationDisplay, base), {})(
        pylink, link, window, clock, meanwhile
    )
    base.__init__(display)
    pylink.openGraphicsEx(display)
    try:
        yield display
    finally:
        pylink.closeGraphics()
