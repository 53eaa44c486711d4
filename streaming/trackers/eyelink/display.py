"""pylink's calibration callbacks, turned into messages for the process that has the window.

pylink calls these by name, from inside `doTrackerSetup` and `doDriftCorrect`.
"""

import contextlib
import io
import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import msgspec
import numpy as np
from PIL import Image, ImageDraw

from caromlab.streaming.gaze import codes
from caromlab.streaming.gaze.source import Clock, SetupWindow
from caromlab.streaming.messages.gaze import Camera, SetupResult, SetupView
from caromlab.streaming.trackers.eyelink.link import is_up

_KEYS = "Return: camera view     C: calibrate     V: validate     Esc: leave"
_FRAME_EVERY_S = 1 / 15
_OVERLAY_COLOURS = {3: "lime", 4: "red", 5: "red", 6: "lime", 7: "red"}


def menu_text(so_far: SetupResult) -> str:
    """The setup's menu, which says whether leaving it now would pass the gate."""
    if math.isnan(so_far.max_error_deg):
        return f"Eye tracker setup: calibrate, then validate.\n{_KEYS}"
    return f"{'Passed' if so_far.ok else 'Not passed'}: {so_far.text}.\n{_KEYS}"


class CalibrationDisplay:
    """`meanwhile` is called at each poll for keys, and gives the menu's text."""

    def __init__(
        self,
        pylink: Any,
        link: Any,
        window: SetupWindow,
        clock: Clock,
        meanwhile: Callable[[], str],
    ) -> None:
        self._pylink, self._link, self._window = pylink, link, window
        self._clock, self._meanwhile = clock, meanwhile
        self._view = SetupView()
        self._palette = b""
        self._lines: list[bytes] = []
        self._frame_due_s = -np.inf
        self._pen: ImageDraw.ImageDraw | None = None
        self._overlay_size = (1, 1)
        self._overlay_scale = (1.0, 1.0)
        self.cancelled = False
        self._menu = meanwhile()

    def _show(self, **changes: Any) -> None:
        view = msgspec.structs.replace(self._view, **changes)
        self._window.show(view)
        self._view = msgspec.structs.replace(view, beep="")

    # Targets

    def setup_cal_display(self) -> None:
        self._show(target_px=None, text=self._menu, camera=False)

    clear_cal_display = exit_image_display = setup_cal_display

    def exit_cal_display(self) -> None:
        self._show(target_px=None, text="", camera=False)

    record_abort_hide = exit_cal_display

    def draw_cal_target(self, x: float, y: float) -> None:
        self._show(target_px=(float(x), float(y)), text="", camera=False)

    def erase_cal_target(self) -> None:
        self._show(target_px=None)

    def play_beep(self, beepid: int) -> None:
        beep = codes.BEEPS.get(beepid, "")
        # The closing beep is the only sign that the targets are over.
        self._show(beep=beep, text="" if beep == "target" else self._menu)

    def alert_printf(self, msg: str) -> None:
        self._show(text=f"{msg}\n{self._menu}")

    # Input

    def get_input_key(self) -> list[Any]:
        old, self._menu = self._menu, self._meanwhile()
        if old != self._menu and self._view.text.endswith(old):
            self._show(text=self._view.text.removesuffix(old) + self._menu)
        names = self._window.keys()
        if names is None or not is_up(self._link):
            self.cancelled = True
            self._link.exitCalibration()
            names = ["escape"]
        return [self._pylink.KeyInput(code, 0) for name in names if (code := key_code(name))]

    def get_mouse_state(self) -> tuple[tuple[int, int], int]:
        """The search limits are set with the host's own mouse."""
        return (0, 0), 0

    # The camera view

    def setup_image_display(self, width: int, height: int) -> int:
        self._overlay_size = (width, height)
        self._show(target_px=None, text=self._menu, camera=True)
        return 1

    def image_title(self, title: str) -> None:
        self._show(text=f"{title}\n{self._menu}")

    def set_image_palette(
        self, red: Sequence[int], green: Sequence[int], blue: Sequence[int]
    ) -> None:
        self._palette = bytes(v & 255 for rgb in zip(red, green, blue, strict=True) for v in rgb)

    def draw_image_line(self, width: int, line: int, totlines: int, buff: Sequence[int]) -> None:
        """Lines count from 1."""
        if line == 1:
            self._lines = []
        if self._clock() >= self._frame_due_s:
            self._lines.append(bytes(index & 255 for index in buff[:width]))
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
    pylink: Any, link: Any, window: SetupWindow, clock: Clock, meanwhile: Callable[[], str]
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
