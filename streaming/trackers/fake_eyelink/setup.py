"""The fake tracker's setup screens, which drive a display through pylink's callbacks."""

from collections import deque
from typing import Any

import numpy as np

from caromlab.streaming.gaze import codes
from caromlab.streaming.trackers.fake_eyelink.host import FakeHost

TARGET_S = 0.1
CAMERA_PX = (192, 160)
"""The picture of an original EyeLink 1000. Later trackers send one of twice the size."""

_TARGETS = [(0.5, 0.5), (0.5, 0.1), (0.5, 0.9), (0.1, 0.5), (0.9, 0.5)]
_GOOD_BEEP, _TARGET_BEEP = 0, 1
_POLL_S, _FRAME_S, _GIVE_UP_FRAME_S = 0.002, 1 / 30, 0.25
_SPACE, _RUN_KEYS = ord(" "), (ord("c"), ord("v"))


class FakeSetup:
    """Unlike on a real tracker, keys wait their turn, so that a script can send them at once."""

    def __init__(self, host: FakeHost, display: Any) -> None:
        self._host, self._display = host, display
        self._keys: deque[int] = deque()
        self._eyes = ["LEFT", "RIGHT"] if host.feed.eye == "both" else [host.feed.eye.upper()]
        self.leaving = False

    def run_menu(self) -> None:
        key = 0
        while key != codes.ESCAPE:
            self._display.setup_cal_display()
            key = self._await(codes.ESCAPE, codes.ENTER, *_RUN_KEYS)
            if key == codes.ENTER:
                self._show_camera()
            elif key != codes.ESCAPE:
                self._run_targets(validating=key == ord("v"))
        self._display.exit_cal_display()

    def check_drift(self, x: int, y: int) -> bool:
        self._display.setup_cal_display()
        self._display.draw_cal_target(x, y)
        accepted = self._await_fixation()
        self._display.exit_cal_display()
        if accepted:
            offset_deg = self._host.faults.validation_error_deg
            self._report(f"DRIFTCORRECT {{0[0]}} {{0}} at {x},{y}  OFFSET {offset_deg:.2f} deg.")
        return accepted

    def _run_targets(self, validating: bool) -> None:
        """On the result screen, Enter accepts and Esc starts again."""
        mean_deg = self._host.faults.validation_error_deg
        while self._show_targets():
            if validating:
                errors = f"ERROR {mean_deg:.2f} avg. {2 * mean_deg:.2f} max"
                self._report("!CAL VALIDATION HV5 {0[0]} {0} GOOD " + errors)
            else:
                self._host.calibration_message = "calibration_result: 0"
                self._report("!CAL CALIBRATION HV5 {0[0]} {0} GOOD")
            self._display.play_beep(_GOOD_BEEP)
            if self._await(codes.ENTER, codes.ESCAPE) == codes.ENTER:
                break
        self._display.exit_cal_display()

    def _show_targets(self) -> bool:
        """False if Esc was pressed at the first target, which waits for a key."""
        width, height = self._host.screen.size_px
        for index, (across, down) in enumerate(_TARGETS):
            self._display.draw_cal_target(round(across * width), round(down * height))
            self._display.play_beep(_TARGET_BEEP)
            if index == 0 and not self._await_fixation():
                return False
            until_s = self._host.clock() + TARGET_S
            while self._host.clock() < until_s and not self.leaving:
                self._host.sleep(_POLL_S)
                self._poll()
            self._display.erase_cal_target()
        return not self.leaving

    def _report(self, text: str) -> None:
        for eye in self._eyes:
            self._host.say(text.format(eye), over_link=self._host.faults.sends_errors)

    def _show_camera(self) -> None:
        """Return and Esc close the view. C and V close it too, and then go to the menu."""
        width, height = CAMERA_PX
        large = self._display.setup_image_display(2 * width, 2 * height) == 1
        scale = 2 if large and self._host.faults.large_camera else 1
        y, x = np.ogrid[: scale * height, : scale * width]
        radius = np.hypot(x / scale - width / 2, y / scale - height / 2)
        rows = np.select([radius < 18, radius < 45], [10, 110], 200).tolist()
        self._display.set_image_palette(*[list(range(256))] * 3)
        self._display.image_title("A drawing: the fake EyeLink has no camera")
        while not self.leaving:
            if not self._keys:
                self._send_frame(rows)
            elif self._keys[0] in _RUN_KEYS or self._keys.popleft() in (codes.ENTER, codes.ESCAPE):
                break
        self._display.exit_image_display()

    def _send_frame(self, rows: list[list[int]]) -> None:
        """As pylink does, it asks for keys at each line, and gives up a frame that is slow."""
        self._host.sleep(_FRAME_S)
        until_s = self._host.clock() + _GIVE_UP_FRAME_S
        for line, row in enumerate(rows, 1):
            self._poll()
            if self._host.clock() > until_s:
                return
            self._display.draw_image_line(len(row), line, len(rows), row)

    def _await_fixation(self) -> bool:
        return self._await(_SPACE, codes.ENTER, codes.ESCAPE) != codes.ESCAPE

    def _await(self, *wanted: int) -> int:
        while not self.leaving:
            if not self._keys:
                self._host.sleep(_POLL_S)
                self._poll()
            elif (key := self._keys.popleft()) in wanted:
                return key
        return codes.ESCAPE

    def _poll(self) -> None:
        """Of the keys of one poll, pylink keeps only the last."""
        self._keys += [key.__key__ for key in self._display.get_input_key() or []][-1:]
