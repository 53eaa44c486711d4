"""The numeric codes of the EyeLink link and files. With these here, pylink stays optional."""

from typing import Any, Literal

from caromlab.streaming.messages.gaze import Eye

END_BLINK, END_SACCADE, END_FIXATION, MESSAGE, LOST_DATA, SAMPLE = 4, 6, 8, 24, 63, 200
END_EVENTS: dict[int, Literal["fixation", "saccade", "blink"]] = {
    END_BLINK: "blink",
    END_SACCADE: "saccade",
    END_FIXATION: "fixation",
}
EYES: tuple[Eye, ...] = ("left", "right", "both")
MISSING = -32768.0
ADD_HALF_MS = 0x0002
ESCAPE, ENTER = 27, 13

KEYS = {
    "escape": ESCAPE,
    "return": ENTER,
    "enter": ENTER,
    "space": ord(" "),
    "tab": ord("\t"),
    "backspace": ord("\b"),
    "up": 0x4800,
    "down": 0x5000,
    "left": 0x4B00,
    "right": 0x4D00,
    "page up": 0x4900,
    "page down": 0x5100,
    **{f"f{n}": 0x3A00 + 0x100 * n for n in range(1, 11)},
}
"""The tracker's code for each of pygame's key names, but for plain characters."""

BEEPS: dict[int, Literal["target", "good", "error"]] = {
    -2: "error",
    -1: "error",
    0: "good",
    1: "target",
    2: "good",
    3: "target",
}


def sample_time_s(stamp_ms: Any, flags: Any) -> Any:
    """At 2000 Hz, a flag marks the second sample of each millisecond. Also takes arrays."""
    return (stamp_ms + 0.5 * ((flags & ADD_HALF_MS != 0) & (stamp_ms % 1 == 0))) / 1000
