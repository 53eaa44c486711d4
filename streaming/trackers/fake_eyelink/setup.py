"""The fake tracker's setup menu, which drives a display through pylink's callbacks."""

from collections import deque
from typing import Any

import numpy as np

from caromlab.streaming.gaze import codes
from caromlab.streaming.trackers.fake_eyelink.host import FakeHost

TARGET_S = 0.1
CAMERA_PX = (192, 160)

_TARGETS = [(0.5, 0.5), (0.5, 0.1), (0.5, 0.9), (0.1, 0.5), (0.9, 0.5)]
_GOOD_BEEP, _TARGET_BEEP = 0, 1


class FakeSetup:
    """Keys wait their turn, so that a script can send them all at once."""

    def __init__(self, host: FakeHost, display: Any) -> None:
        self._host, self._display = host, display
        self._keys: deque[int] = deque()
        self._eyes = ["LEFT", "RIGHT"] if host.feed.eye == "both" else [host.feed.eye.upper()]
        self.leaving = False

    def run_menu(self) -> None:
        self._display.setup_cal_display()
        key = self._next_key()
        while key != codes.ESCAPE:
            if key == codes.ENTER:
                key = self._show_camera()
                continue
            if key == ord("c"):
                self._show_targets("!CAL CALIBRATION HV5 {0[0]} {0} GOOD")
            elif key == ord("v"):
                mean_deg = self._host.faults.validation_error_deg
                errors = f"ERROR {mean_deg:.2f} avg. {2 * mean_deg:.2f} max"
                self._show_targets("!CAL VALIDATION HV5 {0[0]} {0} GOOD " + errors)
            key = self._next_key()
        self._display.exit_cal_display()

    def check_drift(self, x: int, y: int) -> bool:
        self._display.setup_cal_display()
        self._display.draw_cal_target(x, y)
        while (key := self._next_key()) not in (codes.ESCAPE, codes.ENTER, ord(" ")):
            pass
        self._display.exit_cal_display()
        offset_deg = self._host.faults.validation_error_deg
        for eye in self._eyes if key != codes.ESCAPE else []:
            self._host.say(f"DRIFTCORRECT {eye[0]} {eye} at {x},{y}  OFFSET {offset_deg:.2f} deg.")
        return key != codes.ESCAPE

    def _show_targets(self, report: str) -> None:
        width, height = self._host.screen.size_px
        for across, down in _TARGETS:
            self._display.draw_cal_target(round(across * width), round(down * height))
            self._display.play_beep(_TARGET_BEEP)
            until_s = self._host.clock() + TARGET_S
            while self._host.clock() < until_s and not self.leaving:
                self._pump()
            self._display.erase_cal_target()
        self._display.play_beep(_GOOD_BEEP)
        for eye in [] if self.leaving else self._eyes:
            self._host.say(report.format(eye))

    def _show_camera(self) -> int:
        """Gives the key that ended the view; return and escape lead back to the menu."""
        width, height = CAMERA_PX
        y, x = np.ogrid[:height, :width]
        radius = np.hypot(x - width / 2, y - height / 2)
        rows = np.select([radius < 18, radius < 45], [10, 110], 200).tolist()
        self._display.setup_image_display(width, height)
        self._display.set_image_palette(*[list(range(256))] * 3)
        self._display.image_title("A drawing: the fake EyeLink has no camera")
        while not (self._keys or self.leaving):
            for line, row in enumerate(rows, 1):
                self._display.draw_image_line(width, line, height, row)
            self._pump()
        self._display.exit_image_display()
        key = self._next_key()
        return 0 if key in (codes.ENTER, codes.ESCAPE) else key

    def _next_key(self) -> int:
        while not (self._keys or self.leaving):
            self._pump()
        return codes.ESCAPE if self.leaving else self._keys.popleft()

    def _pump(self) -> None:
        self._keys += [key.__key__ for key in self._display.get_input_key() or []]
